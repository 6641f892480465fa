"""Finds series that follow daylight saving time although their own clock, often UTC, does not.

Such a rhythm moves by an hour twice a year, and earlier weeks would then put the morning's rise in the wrong place.
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from zoneinfo import ZoneInfo

import numpy as np

from sitcast.core.grid import HOUR, WEEK, Grid
from sitcast.core.history import Floats
from sitcast.models.auto.scaling import Array

ZONES = ("Europe/Berlin", "America/New_York", "Australia/Sydney")  # most others change on the same dates as one of them
MOST_MISMATCH = 0.9  # with the past moved, as a share of the mismatch without
FEWEST_HOURS = 12  # that are known on both sides of the change


@dataclass(frozen=True)
class ClockChange:
    position: int  # the first bucket after it
    buckets: int  # by which the clocks went forward


def clock_changes(grid: Grid, length: int) -> list[ClockChange]:
    """Those of the usual zones during a grid's first buckets. None if the grid's own zone has one."""
    if HOUR % grid.step or any(_changes_in(grid.zone, grid, length)):
        return []
    return [change for zone in ZONES for change in _changes_in(zone, grid, length)]


def _changes_in(zone: str, grid: Grid, length: int) -> Iterator[ClockChange]:
    def offset(position: int) -> timedelta:
        return grid.at(position).astimezone(ZoneInfo(zone)).utcoffset() or timedelta()

    first, last = offset(0), offset(length - 1)
    if first != last:
        position = bisect_left(range(length), True, key=lambda position: offset(position) == last)
        yield ClockChange(position, (last - first) // grid.step)


def realigned(values: Floats, changes: list[ClockChange], step: timedelta) -> Floats:
    """Each row, with its past moved to today's clock if its weekly rhythm then fits better."""
    if not changes:
        return values
    roots = np.sqrt(values / np.fmax.reduce(values, axis=1, keepdims=True)).astype(np.float32)
    mismatches = np.array([_mismatch(roots, change, step) for change in changes])
    follows = mismatches.min(axis=0) < MOST_MISMATCH
    values = values.copy()
    for number, change in enumerate(changes):
        rows = follows & (mismatches.argmin(axis=0) == number)
        values[rows, : change.position] = _moved(values[rows, : change.position], change.buckets)
    return values


def _moved(past: Floats, earlier: int) -> Floats:
    padded = np.pad(past, ((0, 0), (abs(earlier), abs(earlier))), constant_values=np.nan)
    return padded[:, abs(earlier) + earlier :][:, : past.shape[1]]


def _mismatch(values: Array, change: ClockChange, step: timedelta) -> Array:
    """How unlike the weeks before and after the change are with the past moved, relative to leaving it."""
    week, hour = WEEK // step, HOUR // step
    before = _hourly_rises(values[:, : change.position], -change.position % week, week, hour)
    after = _hourly_rises(values[:, change.position :], 0, week, hour)
    kept, moved = ((after - np.roll(before, -hours, axis=1)) ** 2 for hours in (0, change.buckets // hour))
    known = ~np.isnan(kept + moved)
    ratio = (moved.sum(axis=1, where=known) + 1e-9) / (kept.sum(axis=1, where=known) + 1e-9)
    return np.where(known.sum(axis=1) >= FEWEST_HOURS, ratio, 1)


def _hourly_rises(values: Array, phase: int, week: int, hour: int) -> Array:
    """The mean rise into each hour of the week, for values that begin `phase` buckets into it."""
    padded = np.full((len(values), -(-(phase + values.shape[1]) // week) * week), np.nan, np.float32)
    padded[:, phase : phase + values.shape[1]] = values
    weeks = padded.reshape(len(values), -1, week // hour, hour)
    with np.errstate(invalid="ignore"):
        means = np.fmax(weeks, 0).sum(axis=(1, 3)) / (weeks == weeks).sum(axis=(1, 3), dtype=np.float32)
    return np.asarray(means - np.roll(means, 1, axis=1))
