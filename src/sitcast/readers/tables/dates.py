"""The one reader of dates and times in tables."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from itertools import pairwise
from typing import Self
from zoneinfo import ZoneInfo

import polars as pl

from sitcast.core.alerts import TIME
from sitcast.core.errors import SitcastError
from sitcast.readers.stamps import from_epoch
from sitcast.readers.tables.minutes import split_minutes
from sitcast.readers.tables.spellings import CLOCK_REWRITES, Spelling, read_spelling
from sitcast.readers.tables.zones import stated_zone
from sitcast.readers.wall_clock import in_zone

NAIVE = pl.Datetime("us")
# clock: as written. offset: its seconds ahead of UTC, where it says. timed: whether it has more than a date.
TIMES = pl.Schema({"clock": NAIVE, "offset": pl.Int64(), "timed": pl.Boolean()})
EARLIEST, LATEST = datetime(1900, 1, 1), datetime(2200, 1, 1)
SERIALS = (32_874, 73_051)  # 1990 to 2099, in a spreadsheet's days
SERIAL_OF_1970 = 25_569
SAY_WHICH = "say which with --date-format %d/%m/%Y or --date-format %m/%d/%Y"


@dataclass(frozen=True)
class DateStyle:
    """What a column's first rows settle for all of them."""

    order: str | None = None  # of day, month and year; None if the first rows never raised the question
    pattern: str | None = None
    numbers: str | None = None  # "epoch", "compact" (20260131) or "serial"
    zone: str = "UTC"
    first: datetime | None = None  # dates without a year take the one that puts them in the year from here

    @classmethod
    def of(
        cls,
        values: pl.Series,
        lines: pl.Series,
        file: str | None,
        *,
        pattern: str | None = None,
        zone: str = "UTC",
        year: int | None = None,
    ) -> Self:
        if values.dtype.is_temporal():
            return cls()
        text = values.cast(pl.String).str.strip_chars()
        numbers = _number_kind(text)
        if numbers and 2 * (rounded := text.str.contains(r"^\d[.,]\d{1,5}[eE]\+?\d+$")).sum() > text.count():
            problem = f"{text.filter(rounded)[0]!r} has lost its last digits, as long numbers do in a spreadsheet"
            raise SitcastError(f"{problem}; use the file as it was exported", file, lines.filter(rounded)[0])
        if numbers and not pattern:
            return cls(numbers=numbers, zone=zone)
        top = text.drop_nulls().head(100)
        stems, _ = split_minutes(text if _with_usual_colons(top).equals(top) else _with_usual_colons(text))
        rows = zip(stems.values, text[stems.rows], lines[stems.rows], strict=True)
        spelled = [(spelling, text, line) for stem, text, line in rows if (spelling := read_spelling(stem or ""))]
        if not pattern:
            return cls(_order(spelled, file), None, None, zone, _first_day(spelled, year, file))
        order = "ymd" if re.search("%y.*%-?m", pattern) else "mdy" if re.search("%-?m.*%-?[de]", pattern) else "dmy"
        pattern = pattern.replace(".%f", "%.f").replace("%z", "%#z").replace("%:z", "%#z")
        return cls(order, pattern, numbers, zone, _first_day(spelled, year, file) if year else None)

    def read(self, values: pl.Series) -> pl.DataFrame:
        """TIMES, with a null clock for what is no time."""
        if values.dtype.is_temporal():
            return _typed(values)
        text = values.cast(pl.String).str.strip_chars()
        ways: list[Callable[[pl.Series], pl.DataFrame]] = (
            [partial(_patterned, pattern=self.pattern)] if self.pattern else []
        )
        ways += [partial(_numbered, kind=self.numbers)] if self.numbers else []
        ways += [self._spelled, lambda text: self._spelled(_with_usual_colons(text))]
        times = ways[0](text)
        for way in ways[1:]:
            if len(unread := (times["clock"].is_null() & text.is_not_null()).arg_true()):
                found = way(text.gather(unread))
                times = pl.DataFrame([times[name].scatter(unread, found[name]) for name in TIMES])
        return times.with_columns(pl.when(pl.col("clock").is_between(EARLIEST, LATEST)).then("clock"))

    def _spelled(self, text: pl.Series) -> pl.DataFrame:
        stems, rest = split_minutes(text)
        hours = pl.DataFrame([self._hour(read_spelling(stem or "")) for stem in stems.values], TIMES, orient="row")
        return stems.expand(hours).with_columns(pl.col("clock") + rest.cast(pl.Duration("us")))

    def _hour(self, spelling: Spelling | None) -> tuple[datetime | None, int | None, bool]:
        if spelling is None or not (spelling.year or self.first):
            return None, None, False
        year = self.first.year + (spelling.month < self.first.month) if self.first else 0
        clock, offset = spelling.clock(self.order or "dmy", year), spelling.offset
        if spelling.mark and not self.order:
            if clock and (other := spelling.clock("mdy")) and other != clock:
                raise SitcastError(f"{clock:%d/%m/%Y} may have the day or the month first; {SAY_WHICH}")
            clock = clock or spelling.clock("mdy")
        if clock and spelling.zone:
            local = (clock.replace(tzinfo=ZoneInfo(self.zone), fold=fold) for fold in (0, 1))
            fitting = [time.utcoffset() for time in local if str(time.tzname()).lower() == spelling.zone]
            clock, offset = (clock, int((fitting[0] or timedelta()).total_seconds())) if fitting else (None, None)
        return clock, offset, spelling.hour is not None


def instants(times: pl.DataFrame, zone: str) -> pl.Series:
    """In UTC. A time without an offset is on the zone's clock, and the rows' order settles an hour shown twice."""
    stated = (times["clock"].cast(pl.Int64) - times["offset"] * 1_000_000).cast(TIME).alias("time")
    places = (stated.is_null() & times["clock"].is_not_null()).arg_true()
    if places.is_empty():
        return stated
    if zone == "UTC":
        return stated.fill_null(times["clock"].cast(pl.Int64).cast(TIME))
    places = places.reverse() if times["clock"][places[0]] > times["clock"][places[-1]] else places
    return stated.scatter(places, in_zone(times["clock"].gather(places), zone, {}))


def in_stated_zones(times: pl.DataFrame, labels: pl.Series | str) -> pl.DataFrame:
    """Gives times without an offset that of the zone which their column's name, or a cell beside each, states."""
    for label in [labels] if isinstance(labels, str) else labels.drop_nulls().unique():
        if (zone := stated_zone(label)) is None:
            continue
        rows = (times["offset"].is_null() & (isinstance(labels, str) or labels == label)).arg_true()
        own = times[rows]
        ahead = zone if isinstance(zone, int) else (own["clock"].dt.epoch("s") - instants(own, zone).dt.epoch("s"))
        times = times.with_columns(times["offset"].scatter(rows, ahead))
    return times


def _order(spelled: list[tuple[Spelling, str, int]], file: str | None) -> str | None:
    open_rows = [row for row in spelled if row[0].mark]
    if short := [row for row in open_rows if row[0].short_year and row[0].clock("ymd")]:
        # In 26-03-14, the year is the end that changes less.
        years, others = {row[0].year for row in short}, {row[0].day for row in short}
        if len(years) > len(others) or (len(years) == len(others) and short[0][0].mark == "-"):
            fix = "say which with a pattern such as --date-format %y-%m-%d"
            raise SitcastError(f"{short[0][1]!r} may have the year first or last; {fix}", file, short[0][2])
    day_first = [row for row in open_rows if row[0].clock("dmy") and not row[0].clock("mdy")]
    month_first = [row for row in open_rows if row[0].clock("mdy") and not row[0].clock("dmy")]
    if day_first and month_first:
        (_, text, line), (_, other, other_line) = day_first[0], month_first[0]
        problem = f"{text!r} has the day first, but {other!r} in line {other_line} the month"
        raise SitcastError(f"{problem}; {SAY_WHICH}", file, line)
    for spelling, text, line in open_rows if not (day_first or month_first) else ():
        if spelling.mark != "." and spelling.clock("mdy") != spelling.clock("dmy"):  # dots go with the day first
            raise SitcastError(f"{text!r} may have the day or the month first; {SAY_WHICH}", file, line)
    return "mdy" if month_first else "dmy" if day_first or any(row[0].mark == "." for row in open_rows) else None


def _first_day(spelled: list[tuple[Spelling, str, int]], year: int | None, file: str | None) -> datetime | None:
    yearless = [row for row in spelled if row[0].year is None]
    if 2 * len(yearless) <= len(spelled):
        return None
    spelling, text, line = yearless[0]
    if year is None:
        raise SitcastError(f"{text!r} has no year; write it out, or give a log command --year", file, line)
    moments = [(row[0].month, row[0].day, row[0].hour or 0) for row in yearless]
    newest_first = 2 * sum(earlier > later for earlier, later in pairwise(moments)) >= len(moments)
    if newest_first and spelling.month < 12:
        return datetime(year - 1, spelling.month + 1, 1)
    return datetime(year, 1 if newest_first else spelling.month, 1)


def _numbers(text: pl.Series) -> pl.Series:
    text = text.str.strip_prefix("/Date(").str.strip_suffix(")/")  # as PowerShell writes epochs in JSON
    return text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)


def _number_kind(text: pl.Series) -> str | None:
    text = text.drop_nulls().head(1000)
    numbers = _numbers(text).drop_nulls().drop_nans().sort()
    if 2 * len(numbers) <= len(text):
        return None
    middle = numbers[len(numbers) // 2]
    if re.fullmatch(r"(?:199|20\d)\d(?:0[1-9]|1[0-2])[0-3]\d(?:\d\d){0,3}\.0", f"{middle:.1f}"):
        return "compact"
    return "serial" if SERIALS[0] <= middle <= SERIALS[1] else "epoch" if middle > 3e8 else None


def _numbered(text: pl.Series, kind: str) -> pl.DataFrame:
    numbers = _numbers(text)
    number, offset, timed = pl.col("number"), pl.lit(None, pl.Int64), pl.lit(True)
    if kind == "compact":
        digits = number.cast(pl.Int64, strict=False).cast(pl.String)
        clock = digits.str.pad_end(14, "0").str.to_datetime("%Y%m%d%H%M%S", time_unit="us", strict=False)
        timed = digits.str.len_bytes() > 8
    elif kind == "serial":
        seconds = ((pl.when(number.is_between(*SERIALS)).then(number) - SERIAL_OF_1970) * 86_400).round()
        clock, timed = (seconds.cast(pl.Int64) * 1_000_000).cast(NAIVE), number % 1 > 0
    else:
        clock = pl.when(number >= 1e8).then(from_epoch(numbers).cast(pl.Int64).cast(NAIVE))
        offset = pl.lit(0, pl.Int64)
    return numbers.to_frame("number").with_columns(clock=clock, offset=offset, timed=timed).drop("number")


def _patterned(text: pl.Series, pattern: str) -> pl.DataFrame:
    timed = bool(re.search("%-?[HIklTRXcs+]", pattern))
    if re.search("%-?[HI]", pattern) and "%M" not in pattern:  # Polars wants minutes with hours
        text, pattern = text + " 00", pattern + " %M"
    try:
        times = _typed(text.str.to_datetime(pattern, time_unit="us", strict=False))
    except pl.exceptions.PolarsError:
        raise SitcastError(f"--date-format {pattern!r} is not a pattern such as %d/%m/%Y %H:%M") from None
    offset = pl.lit(0, pl.Int64) if pattern == "%s" else pl.col("offset")
    return times.with_columns(pl.when(pl.col("clock") >= EARLIEST).then("clock"), offset=offset, timed=timed)


def _typed(values: pl.Series) -> pl.DataFrame:
    offset = pl.lit(0 if getattr(values.dtype, "time_zone", None) else None, pl.Int64)
    clock = values.dt.epoch("us").cast(NAIVE)
    return clock.to_frame("clock").with_columns(offset=offset, timed=pl.lit(values.dtype != pl.Date))


def _with_usual_colons(text: pl.Series) -> pl.Series:
    for written, usual in CLOCK_REWRITES.items():
        text = text.str.replace(written, usual)
    return text
