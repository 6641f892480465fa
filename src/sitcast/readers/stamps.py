"""Reads time stamps into three columns: "time" where they have a zone, or else "local" and "yearless"."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache

import polars as pl

from sitcast.core.alerts import TIME
from sitcast.core.grid import from_micros, micros
from sitcast.readers.date_words import ZONE_HOURS, month_number
from sitcast.readers.distinct import per_value

STAND_IN_YEAR = 2000  # a leap year, so that 29 February can be held
CLOCK = ["time", "local", "yearless"]

# Every text stamp is cut at the colon after its hour. The part before it seldom changes, so it is parsed once.
# Nothing in the pattern is ambiguous, which lets the regex engine fill the groups in one pass.
_ZONE = r"Z|[+-][0-9]{2}:?(?:[0-9]{2})?"
STAMP = rf"(?<hour>[ -9;-~]+):(?<rest>[0-9]{{2}}:[0-9]{{2}}(?:[.,][0-9]+)?)(?<zone>{_ZONE})?"
_WHOLE_STAMP = r"^(?<hour>[^:]+):(?<rest>[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?)(?<zone>[^0-9.,].*)?"
_ENDING = re.compile(r" ?([A-Z]+)? ?(?:([+-])([0-9]{2}):?([0-9]{2})?)?(?: ?((?:19|20)[0-9]{2}))?")
_PLACES = pl.Series([10 ** (6 - digits) for digits in range(7)])
_HOUR = r"(?P<hour>\d\d?)"
_DATES = [
    re.compile(r"(?:<\d+>(?:1 )? ?)?(?:[A-Z][a-z]{2} (?!\d\d? ))?" + layout + _HOUR + r"(?: (?P<late_year>\d{4}))?")
    for layout in (
        r"(?P<year>\d{4})[-/](?P<month>\d\d)[-/](?P<day>\d\d)[T ]",
        r"(?P<month>[^\W\d]{3,}|\d\d?(?=[月월]))[.月월]? +(?P<day>\d\d?),?(?: (?P<year>\d{4}))?(?: @)? ",
        r"(?P<month>\d\d)/(?P<day>\d\d)(?:/(?P<year>\d{4}))?-",
        r"(?P<year>\d{4}) (?P<month>[A-Z][a-z]{2}) +(?P<day>\d\d?) ",
        r"(?P<day>\d\d)/(?P<month>[A-Z][a-z]{2})/(?P<year>\d{4}) ",
    )
]
MONTH_FIRST = re.compile(r"(?P<month>\d\d)/(?P<day>\d\d)/(?P<year>\d\d)-" + _HOUR)
YEAR_FIRST = re.compile(r"(?P<year>\d\d)/(?P<month>\d\d)/(?P<day>\d\d)-" + _HOUR)
ShortYears = tuple[re.Pattern[str], ...]  # the orders to try for a date with a two-digit year


@lru_cache(maxsize=1 << 14)
def _hour(text: str | None, short_years: ShortYears) -> tuple[int | None, bool]:
    """The hour's start in microseconds, and whether its year only stands in."""
    for layout in (*_DATES, *short_years):
        if found := layout.fullmatch(text or ""):
            written, month = found["year"] or found.groupdict().get("late_year"), found["month"]
            year = written or str(STAND_IN_YEAR)
            with suppress(ValueError):
                full_year = int(year) if len(year) == 4 else 1990 + (int(year) - 90) % 100
                start = datetime(full_year, month_number(month) or int(month), int(found["day"]), int(found["hour"]))
                return micros(start.replace(tzinfo=UTC)), not written
    return None, False


def yearless_day(text: str) -> date | None:
    """A month and day as a stamp has them before its hour, such as "Mar  2 ", in the stand-in year."""
    start, is_yearless = _hour(text + "00", ())
    return from_micros(start).date() if start is not None and is_yearless else None


def _hours(distinct: pl.DataFrame, short_years: ShortYears) -> pl.DataFrame:
    hours = [_hour(text, short_years) for text in distinct["value"].to_list()]
    return pl.DataFrame(hours, {"hour": pl.Int64, "yearless": pl.Boolean}, orient="row")


def _ending(text: str | None) -> tuple[int | None, str | None]:
    """The zone's offset in microseconds, and the year, in what follows the seconds. CST and the like give no offset."""
    name, sign, hours, minutes, year = _ENDING.match(text or "").groups()  # type: ignore[union-attr]
    if sign:
        return int(sign + "1") * (int(hours) * 60 + int(minutes or 0)) * 60_000_000, year
    known = ZONE_HOURS.get((name or "").lower())
    return None if known is None else known * 3_600_000_000, year


def _endings(distinct: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame(map(_ending, distinct["value"]), {"offset": pl.Int64, "year": pl.String}, orient="row")


def from_pieces(frame: pl.DataFrame, short_years: ShortYears = ()) -> pl.DataFrame:
    """Replaces the groups of STAMP with the clock columns."""
    hour, endings = frame["hour"], per_value(frame["zone"], _endings) if frame["zone"].count() else None
    if endings is not None and endings["year"].count():
        hour = hour + (" " + endings["year"]).fill_null("")
    hours = per_value(hour, lambda distinct: _hours(distinct, short_years))
    rest = frame["rest"].str
    minute, second = (rest.slice(start, 2).cast(pl.Int64, strict=False) for start in (0, 3))
    wall = hours["hour"].cast(pl.Int64) + (minute * 60 + second) * 1_000_000
    if (rest.len_bytes() > 5).any():
        fraction = rest.slice(6, 6)
        wall += fraction.cast(pl.Int64, strict=False).fill_null(0) * _PLACES.gather(fraction.str.len_bytes())
    wall = wall.set((minute > 59) | (second > 60), None)
    time, yearless = wall.clear(wall.len()), hours["yearless"]
    if endings is not None:
        time = (wall - endings["offset"]).set(yearless, None)
        wall = wall.set(time.is_not_null(), None)
    clock = {"time": time.cast(TIME), "local": wall.cast(pl.Datetime("us")), "yearless": yearless}
    return frame.drop("hour", "rest", "zone").with_columns(**clock)


def from_epoch(number: pl.Series) -> pl.Series:
    """Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by their size."""
    value = pl.col("time")
    unit = pl.when(value < 1e11).then(1e6).when(value < 1e14).then(1e3).when(value < 1e17).then(1.0).otherwise(1e-3)
    time = pl.when(value.is_between(0, 1e20)).then(value * unit + 0.5).cast(pl.Int64).cast(TIME)
    return number.cast(pl.Float64, strict=False).to_frame("time").select(time).to_series()


def from_text(text: pl.Series, short_years: ShortYears = ()) -> pl.DataFrame:
    """The clock columns for stamps of any known kind, epochs included; null where there is none."""
    if text.len() and ":" not in (text[0] or ":") and not (times := from_epoch(text)).has_nulls():
        return times.to_frame().with_columns(local=pl.lit(None, pl.Datetime("us")), yearless=False)
    pieces = text.str.extract_groups(_WHOLE_STAMP).struct.unnest()
    clock = from_pieces(pieces, short_years).select(CLOCK)
    return clock.with_columns(clock["time"].fill_null(from_epoch(text))) if pieces["hour"].has_nulls() else clock


def with_clock(frame: pl.DataFrame, text: pl.Expr, short_years: ShortYears = ()) -> pl.DataFrame:
    return frame.with_columns(from_text(frame.select(text).to_series(), short_years))


def cut_header(lines: pl.DataFrame, pattern: str) -> pl.DataFrame:
    """The groups of an ASCII pattern at the start of "text", and what follows it as "message"."""
    groups = pl.col("text").str.extract_groups(f"^(?<header>{pattern})").struct.unnest()
    frame = lines.with_columns(groups).filter(pl.col("header").is_not_null())
    return frame.with_columns(message=pl.col("text").str.slice(pl.col("header").str.len_bytes())).drop("header", "text")
