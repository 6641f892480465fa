"""Gives a year to times that were written without one, so that wrongly dated lines never move the others."""

import calendar
from datetime import date, datetime, timedelta
from typing import Any

import polars as pl

from sitcast.readers.wall_clock import DAY

SLACK = timedelta(days=1)  # by which a line may seem to be from the future: zones differ, and clocks run ahead
_EPOCH = date(1970, 1, 1)
# A step back of more days than this is New Year. Logs run forwards, so it takes a longer step to mean last year.
_BACK, _FORWARD = 180, 300
_FAR = 30  # days
_MOST_REMEMBERED = 3


def last_year_with(day: date, latest: date) -> int:
    """The last year in which this day and month were not after `latest`."""
    return latest.year - ((day.month, day.day) > (latest.month, latest.day))


def with_years(local: pl.Series, first_year: int | None, clock: dict[str, Any]) -> pl.Series:
    """Moves times from the stand-in year to their own. They are in file order, and `clock` follows them."""
    micros = local.cast(pl.Int64)
    days = micros // DAY
    if "year" not in clock:
        guess = clock.get("expected_year") or last_year_with(local[0], datetime.now() + SLACK)
        clock["year"] = clock["first_year"] = first_year or guess
    shifts = []
    for lines, day in days.rle().struct.unnest().rows():
        written = _EPOCH + timedelta(day)
        placed = in_year(written, year_of(written, lines, clock))
        shifts.append(placed and (placed - written).days * DAY)
    return (micros + pl.Series(shifts, dtype=pl.Int64).gather(days.rle_id())).cast(local.dtype)


def in_year(day: date, year: int) -> date | None:
    is_missing = (day.month, day.day) == (2, 29) and not calendar.isleap(year)
    return None if is_missing or not 1 <= year <= 9999 else day.replace(year=year)


def year_of(written: date, lines: int, clock: dict[str, Any]) -> int:
    """The year of the next few `lines`, which all bear this day of the stand-in year.

    When the dates jump, the place that they leave is remembered. Lines that come back to it go on in its year, so a
    clock that was wrong for a while moves nothing after it.
    """
    day = (written - _EPOCH).days
    last, year = clock.get("day", day), clock["year"]
    step = _days_between(last, day)
    new_year = _year_after(year, last, day)
    if step:
        clock["left"] = [place | {"days": place["days"] + 1} for place in clock.get("left", []) if place["days"] < _FAR]
    if abs(step) > _FAR:
        left = [*clock["left"], {"year": year, "day": last, "lines": clock.get("lines", 0), "days": 0}]
        found = next((place for place in left if -2 <= _days_between(place["day"], day) <= 1 + place["days"]), None)
        new_year = _year_after(found["year"], found["day"], day) if found else new_year
        clock["lines"] = found["lines"] if found else 0
        others = sorted((place for place in left if place is not found), key=lambda place: place["lines"])
        clock["left"] = others[-_MOST_REMEMBERED:]
    if step not in (0, 1) and "today" in clock:
        today = date.fromisoformat(clock["today"])
        near = (today + offset * SLACK for offset in (-1, 0, 1))
        new_year = next(
            (each.year for each in near if (each.month, each.day) == (written.month, written.day)), new_year
        )
    clock.update(day=day, year=new_year, lines=clock.get("lines", 0) + lines)
    return new_year


def growing(clock: dict[str, Any], today: date) -> dict[str, Any]:
    """The clock for lines that were just added to a log: where their dates jump to today, the year is this one."""
    return clock | {"today": today.isoformat()}


def _days_between(day: int, other: int) -> int:
    """The shorter way round the year."""
    return (other - day + 183) % 366 - 183


def _year_after(year: int, last: int, day: int) -> int:
    return year + (day - last < -_BACK) - (day - last > _FORWARD)
