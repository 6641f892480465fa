"""Lays series on grids: one history for each group of series that share a step and an origin."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitcast.core.errors import SitcastError
from sitcast.core.grid import MAX_BUCKETS, MICROSECOND, WEEK, Grid, format_duration, from_micros
from sitcast.core.history import History
from sitcast.models.tree import generations
from sitcast.series import spacing
from sitcast.series.rows import SeriesRows
from sitcast.series.spacing import DAY, HOUR, Irregular, Spacing, Ticks

MAX_CELLS = 250_000_000  # series times buckets: 2 GB
A_MONDAY = datetime(2001, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Group:
    members: NDArray[np.intp]  # the history's rows, as ascending positions among the panel's ids
    history: History
    time_type: pl.DataType
    absent: int  # buckets within a series that have no row
    numbering: tuple[int, int] | None = None  # for integer times: the first bucket's number, and the step

    def times(self, start: int, count: int) -> pl.Series:
        """The `ds` of `count` buckets from bucket `start`, in the input's type. The origin is `history.length`."""
        if self.numbering:
            first, step = self.numbering
            numbers = pl.Series("ds", first + step * np.arange(start, start + count))
            if (fitted := numbers.cast(self.time_type, strict=False)).has_nulls():
                raise SitcastError(f"the forecast's times do not fit ds's type {self.time_type}; make it Int64")
            return fitted
        times = self.history.grid.shifted(start).times(count)
        zone = getattr(self.time_type, "time_zone", None)
        return (times.dt.convert_time_zone(zone) if zone else times.dt.replace_time_zone(None)).cast(self.time_type)


def group_series(rows: SeriesRows, parents: NDArray[np.intp], every: timedelta | None) -> tuple[Group, ...]:
    if every is not None and not spacing.SMALLEST_STEP <= every // MICROSECOND <= spacing.LARGEST_STEP:
        raise SitcastError("--every must be from 1m to 27d")
    numbered = rows.time_type.is_integer()
    spacings = _spacings(rows, every // MICROSECOND if every and not numbered else None)
    origins = _origins(rows, spacings, parents)
    members = defaultdict(list)
    for series, found in enumerate(spacings):
        members[found.step, found.wall, origins[series]].append(series)

    y, cells, groups = rows.frame["y"].to_numpy(), 0, []
    for (step, wall, last), series_of_group in members.items():
        spans = [(last - spacings[i].last) // step + int(spacings[i].buckets[-1]) + 1 for i in series_of_group]
        length = max(spans)
        if length > MAX_BUCKETS or (cells := cells + length * len(spans)) > MAX_CELLS:
            limits = f"{MAX_BUCKETS:,} buckets a series and {MAX_CELLS:,} in all"
            problem = f"starts {length:,} buckets, and the limits are {limits}; leave out old rows or some series"
            rows.refuse(int(rows.starts[series_of_group[spans.index(length)]]), problem)
        values = np.full((len(spans), length), np.nan)
        for row, series, span in zip(values, series_of_group, spans, strict=True):
            row[length - span :][spacings[series].buckets] = y[rows.starts[series] : rows.ends[series]]
        first = last - (length - 1) * step
        # Numbered buckets are weeks unless `every` says otherwise, since weeks have no season to mislead a model.
        grid = Grid(A_MONDAY, every or WEEK) if numbered else _grid(first, step, wall, rows.zone)
        history = History(values, grid)
        absent = sum(int(spacings[i].buckets[-1]) + 1 - len(spacings[i].buckets) for i in series_of_group)
        groups.append(
            Group(np.array(series_of_group), history, rows.time_type, absent, (first, step) if numbered else None)
        )
    return tuple(groups)


def _grid(first: int, step: int, wall: bool, zone: str) -> Grid:
    start, clock = from_micros(first), ZoneInfo(zone)
    return Grid(start.replace(tzinfo=clock) if wall else start.astimezone(clock), step * MICROSECOND, wall)


def _spacings(rows: SeriesRows, stated: int | None) -> list[Spacing]:
    """A series too sparse to show its own step takes the one that most others have."""
    ticks = rows.frame["tick"].to_numpy()
    distinct: dict[bytes, int] = {}  # most series have the same times, which are then examined once
    parts = [slice(start, end) for start, end in zip(rows.starts.tolist(), rows.ends.tolist(), strict=True)]
    alike = [distinct.setdefault(ticks[part].tobytes(), series) for series, part in enumerate(parts)]
    found = {series: _attempt(rows, ticks, parts[series], stated) for series in distinct.values()}
    steps = Counter((own.sure, own.step) for series in alike if isinstance(own := found[series], Spacing))
    usual = max(steps, key=lambda key: (key[0], steps[key]))[1] if steps else None
    spacings = {}
    for series, own in found.items():
        if usual and (isinstance(own, Irregular) or (not own.sure and own.step > usual)):
            borrowed = _attempt(rows, ticks, parts[series], usual)
            own = borrowed if isinstance(borrowed, Spacing) else own
        if isinstance(own, Irregular):
            rows.refuse(parts[series].start + own.row, own.problem)
        spacings[series] = own
    return [spacings[series] for series in alike]


def _attempt(rows: SeriesRows, ticks: Ticks, part: slice, stated: int | None) -> Spacing | Irregular:
    ticks = ticks[part]
    if not stated and len(ticks) == 1:
        return Irregular(0, "is the only row, which is too little history for a forecast")
    try:
        if rows.time_type.is_integer():
            return spacing.on_lattice(ticks, stated) if stated else spacing.infer(ticks, units=(1,))
        return _timed(rows, ticks, part, stated)
    except Irregular as irregular:
        return irregular


def _timed(rows: SeriesRows, ticks: Ticks, part: slice, stated: int | None) -> Spacing:
    def fit(ticks: Ticks, wall: bool) -> Spacing:
        return spacing.on_lattice(ticks, stated, wall=wall) if stated else spacing.infer(ticks, wall=wall)

    closest = stated or int(np.diff(ticks).min())
    if 28 * DAY - HOUR <= closest <= 31 * DAY:
        raise Irregular(1, "is about a month after the row before; months differ in length, so count by day or week")
    found = None
    if closest > HOUR or (not stated and rows.zone != "UTC" and np.median(np.diff(ticks[:9])) > HOUR):
        with suppress(Irregular):  # steps of elapsed time may still fit
            found = fit(spacing.mend_skipped(rows.clock[part], rows.unskipped_clock[part]), wall=True)
    if found is None or found.step <= HOUR:
        try:
            found = fit(ticks, wall=False)
        except Irregular as irregular:
            hint = "A series needs one row a bucket (--every states its size; --tz, the zone whose days it follows)"
            raise Irregular(irregular.row, f"{irregular.problem}: the spacing is irregular. {hint}") from None
    if not spacing.SMALLEST_STEP <= found.step <= spacing.LARGEST_STEP:
        apart = format_duration(found.step * MICROSECOND)
        raise Irregular(1, f"is spaced at {apart}, and buckets must be from 1m to 27d; `sitcast assess` counts events")
    return found


def _origins(rows: SeriesRows, spacings: list[Spacing], parents: NDArray[np.intp]) -> list[int]:
    """Each series' last tick. A tree has one, its latest, so that its forecasts can be compared."""
    roots = np.arange(len(parents))
    for children, ancestors in generations(parents):
        roots[children] = ancestors
    for series in np.flatnonzero(parents >= 0):
        own, root = spacings[series], spacings[roots[series]]
        if (own.step, own.wall) != (root.step, root.wall) or (own.last - root.last) % own.step:
            rows.refuse(int(rows.starts[series]), "starts a series whose buckets differ from its parent's")
    lasts = np.array([found.last for found in spacings])
    np.maximum.at(lasts, roots, lasts.copy())
    return list(lasts[roots].tolist())
