"""Reads one spelling of a date and hour. Minutes and seconds are taken off beforehand, so few spellings differ."""

import re
import unicodedata
from datetime import date, datetime
from functools import lru_cache
from typing import NamedTuple

from sitcast.readers.date_words import ZONE_HOURS, month_number

CLOCK = "\x01"  # stands for the minutes and seconds

# Other ways to write a time of day, each with the usual one.
CLOCK_REWRITES = {
    r"/(\d{4}):": "/${1} ",  # a web server's 14/Mar/2026:15:04:00
    r"^(\d{8})[T _-](\d\d)(\d\d)(\d\d)": "${1} ${2}:${3}:${4}",
    r"(\d\.?) (?:klo? |kl\. )?(\d\d?)\.(\d\d)\.(\d\d)$": "${1} ${2}:${3}:${4}",
    r"(\d\.?) (?:klo? |kl\. )?(\d\d?)[.h](\d\d)$": "${1} ${2}:${3}",
    r"^(\d{4}-\d\d-\d\d[T ]\d\d)(Z?)$": "${1}:00${2}",
    r"(?:오전|上午|午前) ?([\d:]+)$": "${1} am",
    r"(?:오후|下午|午後) ?([\d:]+)$": "${1} pm",
}
_WEEKDAY = r"(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?|(?:mo|di|mi|do|fr|sa|so)[a-z]*\.?,|[a-z]+di|dimanche"
_WEEKDAY += "|(?:lunes|martes|miércoles|jueves|viernes|sábado|domingo),?"
# A weekday before the date, and a zone's name behind its offset, add nothing.
_NEEDLESS = re.compile(rf"^(?:{_WEEKDAY}) |(?<=[+-]\d{{4}}) \(.*|(?<=[+-]\d\d:\d\d)\[.*")
_TIMED = re.compile(
    rf"""(?P<date>.+?) (?:t|[ _:,@-]+(?:at\ )?) (?P<hour>\d\d?) (?:{CLOCK}|(?=\ ?[ap]\.?m))
    \ ?(?:(?P<half>[ap])(?:\.\ ?)?m\.?|uhr)?
    \ ?(?P<zone>[a-z]{{1,4}})?
    \ ?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?:\ [a-z]{{3,4}})?)?
    (?:\ (?P<year>\d{{4}}))?""",
    re.VERBOSE | re.ASCII,
)
_NUMERIC = re.compile(r"(\d{1,4})([-/.年년 ]) ?(\d\d?)[-/.月월 ] ?(\d{1,4})[.日일]?", re.ASCII)


class Spelling(NamedTuple):
    year: int | None
    month: int
    day: int
    hour: int | None = None
    offset: int | None = None  # seconds
    zone: str | None = None  # an abbreviation whose offset depends on the country
    mark: str | None = None  # between numbers whose order is open; they are kept as if it were 31/01/2026
    short_year: bool = False

    def clock(self, order: str, year: int = 2000) -> datetime | None:
        """`order` is "dmy", "mdy" or "ymd", and `year` stands in for a missing one."""
        year, month, day = self.year or year, self.month, self.day
        if self.mark and order == "mdy":
            month, day = day, month
        elif self.short_year and order == "ymd":
            year, day = _full_year(day), year % 100
        try:
            return datetime(year, month, day, self.hour or 0)
        except ValueError:
            return None


@lru_cache(maxsize=1 << 16)
def read_spelling(stem: str) -> Spelling | None:
    text = _NEEDLESS.sub("", " ".join(unicodedata.normalize("NFKC", stem[:80]).lower().split()).strip("[]'"))
    if not (timed := _TIMED.fullmatch(text)):
        return _date(text)
    if not (day := _date(f"{timed['date']} {timed['year'] or ''}".strip())):
        return None
    hour, zone = int(timed["hour"]), timed["zone"]
    if timed["half"] and hour <= 12:
        hour = hour % 12 + 12 * (timed["half"] == "p")
    offset = 3600 * ZONE_HOURS[zone] if zone in ZONE_HOURS else None
    if timed["sign"]:
        offset = int(timed["sign"] + "1") * (3600 * int(timed["hours"]) + 60 * int(timed["minutes"] or 0))
    if abs(offset or 0) > 18 * 3600:
        return None
    return day._replace(hour=hour, offset=offset, zone=zone if offset is None else None)


@lru_cache(maxsize=1 << 12)
def looks_like_date(text: str) -> bool:
    for written, usual in CLOCK_REWRITES.items():
        text = re.sub(written, usual.replace("${", r"\g<").replace("}", ">"), text[:80])
    epoch = re.fullmatch(r"1\d{9}(?:\d{3}){0,3}(?:\.\d+)?|/Date\(\d+\)/|20\d\d[01]\d[0-3]\d", text)
    return bool(epoch or read_spelling(re.sub(r":\d\d(?::\d\d(?:[.,]\d+)?)?", CLOCK, text[:80], count=1)))


@lru_cache(maxsize=1 << 12)
def _date(text: str) -> Spelling | None:
    if numeric := _NUMERIC.fullmatch(text):
        first, second, third = int(numeric[1]), int(numeric[3]), int(numeric[4])
        if len(numeric[1]) == 4:
            return Spelling(first, second, third)
        if len(numeric[4]) in (2, 4) and len(numeric[1]) < 3:
            return Spelling(_full_year(third), second, first, mark=numeric[2], short_year=third < 100)
    if compact := re.fullmatch(r"(\d{4})(\d\d)(\d\d)|(\d{4})-(\d\d)", text, re.ASCII):
        year, month, day = (*(int(part) for part in compact.groups() if part), 1)[:3]
        return Spelling(year, month, day)
    if week := re.fullmatch(r"([12]\d{3})[- ]?w(0?[1-9]|[1-4]\d|5[0-3])", text, re.ASCII):
        monday = date.fromordinal(date.fromisocalendar(int(week[1]), 1, 1).toordinal() + 7 * (int(week[2]) - 1))
        return Spelling(monday.year, monday.month, monday.day)
    return _worded(re.sub(r"(?<=\d)(?:st|nd|rd|th)\b| de\b| of\b", "", text))


def _worded(text: str) -> Spelling | None:
    words, numbers = re.findall(r"[^\W\d]+", text), re.findall("[0-9]+", text)
    if len(words) != 1 or not 1 <= len(numbers) <= 2 or not (month := month_number(words[0])):
        return None
    if len(numbers[0]) == 4:
        numbers = [*numbers, "1"][1::-1]
    day, *year = numbers
    if len(day) > 2 or (year and len(year[0]) not in (2, 4)):
        return None
    return Spelling(_full_year(int(year[0])) if year else None, month, int(day))


def _full_year(year: int) -> int:
    return year if year > 99 else year + (2000 if year < 70 else 1900)
