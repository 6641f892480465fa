"""Places times that were written without a zone, or without a year, looking only at the lines before them."""

import calendar
from collections.abc import Iterable
from datetime import date, datetime
from typing import Any

import polars as pl

from sitcast.core.alerts import TIME

DAY = 86_400_000_000
_MINUTE = 60_000_000
_EPOCH = date(1970, 1, 1).toordinal()
# A step back of more days than this is New Year. Logs run forwards, so it takes a longer step to mean last year.
_BACK, _FORWARD = 180, 300
_STRAY = 30
_JITTER = 5 * _MINUTE  # a step back of more than this, in the hour that a clock shows twice, is the clock's


def first_year(first: datetime, latest: datetime) -> int:
    """The last year in which a day and month, given in the stand-in year, were not after `latest`."""
    return latest.year - ((first.month, first.day) > (latest.month, latest.day))


def with_years(local: pl.Series, memory: dict[str, Any]) -> pl.Series:
    """Times in the stand-in year, in file order, moved to their own. `memory["year"]` is that of the line before."""
    micros = local.cast(pl.Int64)
    days = micros // DAY
    runs = days.rle().struct.field("value")
    shifts = pl.Series(list(_shifts(runs, memory)), dtype=pl.Int64)
    return (micros + shifts.gather(days.rle_id())).cast(local.dtype)


def _shifts(days: Iterable[int], memory: dict[str, Any]) -> Iterable[int | None]:
    for day in days:
        last, year = memory.get("day", day), memory["year"]
        if day != last:
            before = memory.get("before")
            if before and abs(day - before[0]) <= 2 < abs(day - last):
                year = before[1]  # the day between was a stray one
                if abs(day - last) > _STRAY and memory["furthest"] == [memory["year"], last]:
                    memory["furthest"] = before
            else:
                year += (day - last < -_BACK) - (day - last > _FORWARD)
            memory["before"] = [last, memory["year"]]
        memory.update(day=day, year=year)
        memory["furthest"] = max(memory.get("furthest", [year, day]), [year, day])
        written = date.fromordinal(_EPOCH + day)
        if (written.month, written.day) == (2, 29):
            memory["leap_day"] = year
        missing = (written.month, written.day) == (2, 29) and not calendar.isleap(year)
        yield None if missing or not 1 <= year <= 9999 else (written.replace(year=year) - written).days * DAY


def in_zone(local: pl.Series, zone: str, memory: dict[str, Any]) -> pl.Series:
    """Wall-clock times, in file order, as instants."""
    if zone == "UTC":
        return local.cast(pl.Int64).cast(TIME)
    micros = local.cast(pl.Int64)
    minutes = micros // _MINUTE * _MINUTE
    distinct, places = minutes.rle().struct.field("value"), minutes.rle_id()
    early, late = (_offsets(distinct, zone, choice) for choice in ("earliest", "latest"))
    # A time that the clock skipped was written by a clock not yet put forward.
    skipped = _offsets(distinct - 3 * 60 * _MINUTE, zone, "earliest") if early.has_nulls() else early
    offsets = early.fill_null(skipped).gather(places)
    if (early != late).any():
        twice = (early != late).gather(places).arg_true()
        again = twice.filter(_second_pass(micros.gather(twice), memory))
        offsets = offsets.scatter(again, late.gather(places.gather(again)))
    return (micros - offsets).cast(TIME)


def _offsets(micros: pl.Series, zone: str, ambiguous: Any) -> pl.Series:
    placed = micros.cast(pl.Datetime("us")).dt.replace_time_zone(zone, ambiguous=ambiguous, non_existent="null")
    return micros - placed.cast(pl.Int64)


def _second_pass(micros: pl.Series, memory: dict[str, Any]) -> pl.Series:
    """Which times in the repeated hour come after the clock went back."""
    latest, repeated = memory.get("repeated_hour", (0, False))
    passes = []
    for time in micros:
        if abs(time - latest) > DAY:
            latest, repeated = time, False
        latest, repeated = max(latest, time), repeated or latest - time > _JITTER
        passes.append(repeated)
    memory["repeated_hour"] = [latest, repeated]
    return pl.Series(passes)
