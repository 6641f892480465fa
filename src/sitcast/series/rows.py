"""Checks the rows of a series frame and puts them in order, one for each series and time."""

from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from typing import NoReturn

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitcast.core.errors import SitcastError
from sitcast.core.zones import check_zone
from sitcast.readers.distinct import Distinct
from sitcast.readers.tables.series import series_times
from sitcast.series.spacing import HOUR, Ticks

MAX_VALUE = 1e30
ONLY_SERIES = "series"


@dataclass(frozen=True)
class SeriesRows:
    frame: pl.DataFrame  # ds, y, tick (elapsed microseconds, or the integer ds), and perhaps parent and line
    ids: pl.Series
    starts: Ticks  # series i has the rows from starts[i] up to ends[i]
    ends: Ticks
    zone: str  # of the local clock
    file: str | None
    notes: tuple[str, ...]

    @property
    def time_type(self) -> pl.DataType:
        return self.frame["ds"].dtype

    @cached_property
    def clock(self) -> Ticks:
        """What the local clock showed."""
        if getattr(self.time_type, "time_zone", None):
            return self._local(self.frame["tick"])
        return self.frame["ds"].cast(pl.Datetime("us")).to_physical().to_numpy()

    @cached_property
    def unskipped_clock(self) -> Ticks:
        """The same, but at the instant of a clock change, what the clock would have shown without it."""
        return self._local(self.frame["tick"] - 1) + 1 if getattr(self.time_type, "time_zone", None) else self.clock

    def refuse(self, row: int, problem: str) -> NoReturn:
        series = self.ids.filter((self.starts <= row) & (row < self.ends))
        _refuse(self.frame[row].with_columns(series), self.file, problem)

    def _local(self, ticks: pl.Series) -> Ticks:
        times = ticks.cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(self.zone)
        return times.dt.replace_time_zone(None).to_physical().to_numpy()


def sort_rows(
    frame: pl.DataFrame,
    *,
    tz: str | None,
    date_format: str | None = None,
    file: str | None = None,
    notes: tuple[str, ...] = (),
) -> SeriesRows:
    if frame.is_empty():
        raise SitcastError("there are no rows, which is too little history for a forecast", file)
    if "unique_id" not in frame.columns:
        frame = frame.with_columns(unique_id=pl.lit(ONLY_SERIES))
    if frame["ds"].dtype == pl.String:
        times, assumed = series_times(frame["ds"], tz=tz, date_format=date_format)
        frame, notes = frame.with_columns(ds=times), notes + assumed
    zone = check_zone(tz) if tz else getattr(frame["ds"].dtype, "time_zone", None) or "UTC"
    frame = _with_ticks(_checked(frame, file), zone, file)
    return _without_repeats(SeriesRows(*_sorted(frame), zone, file, notes))


def _refuse(row: pl.DataFrame, file: str | None, problem: str) -> NoReturn:
    first = row.row(0, named=True)
    raise SitcastError(f"{first['ds']} in series {first['unique_id']!r} {problem}", file, first.get("line"))


def _checked(frame: pl.DataFrame, file: str | None) -> pl.DataFrame:
    time_type, value_type = frame["ds"].dtype, frame["y"].dtype
    if not (time_type.is_integer() or time_type in (pl.Date, pl.Datetime)):
        raise SitcastError(f"ds must hold dates, times or integers, not {time_type}", file)
    if not (value_type.is_numeric() or value_type in (pl.Boolean, pl.Null)):
        raise SitcastError(f"y must hold numbers, not {value_type}", file)
    for name in ("unique_id", "ds"):
        if frame[name].has_nulls():
            raise SitcastError(f"{name} is empty in row {frame[name].is_null().arg_max()}, counting from 0", file)
    frame = frame.with_columns(pl.col("y").cast(pl.Float64))
    y = pl.col("y").fill_nan(None)
    low, high = frame.select(low=pl.col("y").min(), high=pl.col("y").max()).row(0)
    if low is not None and (low < 0 or high > MAX_VALUE):
        row = frame.filter((y < 0) | (y > MAX_VALUE))
        value = row["y"][0]
        why = f"must be finite and at most {MAX_VALUE:g}" if abs(value) > MAX_VALUE else "cannot be negative"
        _refuse(row, file, f"has the value {value:g}; counts and risk {why}. Leave a value empty if it is unknown")
    return frame


def _with_ticks(frame: pl.DataFrame, zone: str, file: str | None) -> pl.DataFrame:
    ds, kind = pl.col("ds"), frame["ds"].dtype
    if kind.is_integer():
        if frame.select(ds.is_between(19_700_101, 21_001_231).all()).item():
            _refuse(frame, file, "looks like a date written as a number; give ds as dates or as text")
        return frame.with_columns(tick=ds.cast(pl.Int64))
    if zone == "UTC" or getattr(kind, "time_zone", None):
        return frame.with_columns(tick=ds.dt.epoch("us"))
    # Of two rows in the hour that a clock change doubles, the second in time's direction is the later.
    newest_first = (ds.first() > ds.last()).over("unique_id")
    row = pl.struct("unique_id", "ds")
    earlier = pl.when(newest_first).then(row.is_last_distinct()).otherwise(row.is_first_distinct())
    which = pl.when(earlier).then(pl.lit("earliest")).otherwise(pl.lit("latest"))
    clock = ds.cast(pl.Datetime("us"))
    hour = pl.duration(hours=1)
    placed = clock.dt.replace_time_zone(zone, ambiguous=which, non_existent="null")
    skipped = (clock - hour).dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null") + hour
    frame = frame.with_columns(tick=pl.coalesce(placed, skipped).dt.epoch("us"), skipped=placed.is_null())
    # A resampled series has an empty row for the hour that never was.
    padding = pl.col("skipped") & pl.struct("unique_id", "tick").is_duplicated()
    if len(wrong := frame.filter(padding & (pl.col("y").fill_nan(0) > 0))):
        _refuse(wrong, file, f"never showed on the clocks of {zone}; check --tz")
    return frame.filter(~padding).drop("skipped")


def _sorted(frame: pl.DataFrame) -> tuple[pl.DataFrame, pl.Series, Ticks, Ticks]:
    """Each series' rows together and in order, and the sorted ids with their rows. Rows move only if they must."""
    names, frame = frame["unique_id"], frame.drop("unique_id")
    ticks, lengths = frame["tick"].to_numpy(), None
    if len(names.head(1000).rle()) < 500:  # series come in runs, so the runs' names are enough
        runs = names.rle().struct.unnest()
        names, lengths = runs["value"], runs["len"].to_numpy().astype(np.int64)
    distinct = Distinct(names)
    ids = names[distinct.rows].alias("unique_id")
    numbers = distinct.expand(ids.arg_sort().arg_sort()).to_numpy()
    sizes = np.bincount(numbers, lengths).astype(np.int64)
    if lengths is not None and len(names) == len(ids):
        ends = lengths.cumsum()[numbers.argsort()]
    else:
        ends = sizes.cumsum()
        frame = frame[_nearly_sorting(numbers if lengths is None else numbers.repeat(lengths), ticks)]
        ticks = frame["tick"].to_numpy()
    starts = ends - sizes
    backward = ticks[1:] < ticks[:-1]
    backward[starts[starts > 0] - 1] = False
    if backward.any():
        order = np.arange(len(frame))
        for start, end in zip(starts, ends, strict=True):
            order[start:end] = start + ticks[start:end].argsort(kind="stable")
        frame = frame[order]
    return frame, ids.sort(), starts, ends


def _nearly_sorting(series: NDArray[np.uint32], ticks: Ticks) -> NDArray[np.uint32]:
    """The rows by series, then by as many of the time's leading bits as fit: sorting one number is far quicker."""
    row_bits = len(ticks).bit_length()
    time_bits = 63 - row_bits - int(series.max()).bit_length()
    keys: Ticks = ticks - ticks.min()
    keys >>= max(int(keys.max()).bit_length() - time_bits, 0)
    keys |= np.left_shift(series, time_bits, dtype=np.int64)
    keys <<= row_bits
    keys |= np.arange(len(keys), dtype=np.uint32)
    keys.sort()
    keys &= (1 << row_bits) - 1
    return keys.astype(np.uint32)


def _without_repeats(rows: SeriesRows) -> SeriesRows:
    ticks = rows.frame["tick"].to_numpy()
    repeated = ticks[1:] == ticks[:-1]
    repeated[rows.starts[rows.starts > 0] - 1] = False
    repeats = np.flatnonzero(repeated) + 1
    if not len(repeats):
        return rows
    y = rows.frame["y"].to_numpy(writable=True)
    differing = repeats[(y[repeats] != y[repeats - 1]) & ~(np.isnan(y[repeats]) & np.isnan(y[repeats - 1]))]
    notes = []
    if len(differing):
        doubled = _may_be_doubled_hour(rows, differing) & ~np.isin(differing, np.append(repeats + 1, repeats - 1))
        if not doubled.all():
            row = int(differing[doubled.argmin()])
            values = f"{y[row - 1]:g} and {y[row]:g}"
            rows.refuse(row, f"appears twice, with {values}; add the rows up, or tell them apart by a unique_id column")
        y[differing - 1] = (y[differing - 1] + y[differing]) / 2
        moment = rows.frame["ds"][int(differing[0])]
        notes.append(f"{moment} appears twice, as when clocks go back, and its mean is used; --tz keeps both rows")
    if copies := len(repeats) - len(differing):
        notes.append(f"{copies:,} of the rows repeat another exactly and count once")
    kept = np.append(True, ~repeated)
    return replace(
        rows,
        frame=rows.frame.with_columns(y=y).filter(kept),
        starts=rows.starts - np.searchsorted(repeats, rows.starts),
        ends=rows.ends - np.searchsorted(repeats, rows.ends),
        notes=(*rows.notes, *notes),
    )


def _may_be_doubled_hour(rows: SeriesRows, repeats: Ticks) -> NDArray[np.bool_]:
    """Times without a zone, in the night to a Sunday in the season when clocks go back, an hour or less apart."""
    times = rows.frame["ds"].gather(repeats)
    if times.dtype != pl.Datetime or getattr(times.dtype, "time_zone", None) or rows.zone != "UTC":
        return np.zeros(len(repeats), bool)
    ticks = rows.frame["tick"].to_numpy()
    night = times + timedelta(hours=1)
    in_season = (night.dt.weekday() == 7) & (night.dt.hour() <= 4) & night.dt.month().is_in([3, 4, 10, 11])
    return np.asarray(in_season.to_numpy() & (np.abs(ticks[repeats] - ticks[np.maximum(repeats - 2, 0)]) <= HOUR))
