"""Finds the bucket size of one series from its times, which are whole microseconds or plain integers."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sitcast.core import grid

Ticks = NDArray[np.int64]
MINUTE, HOUR, DAY = (span // grid.MICROSECOND for span in (grid.MINUTE, grid.HOUR, grid.DAY))
SMALLEST_STEP, LARGEST_STEP = MINUTE, 27 * DAY


class Irregular(Exception):
    def __init__(self, row: int, problem: str) -> None:
        self.row, self.problem = row, problem


@dataclass(frozen=True)
class Spacing:
    step: int
    wall: bool  # counted on the local clock
    last: int  # the last row's tick: on that clock if `wall`, otherwise elapsed
    buckets: Ticks  # each row's bucket, from the first row's
    sure: bool  # whether so many neighbours are one step apart that a finer step with missing rows is unlikely


def on_lattice(ticks: Ticks, step: int, *, wall: bool = False, sure: bool = True) -> Spacing:
    """`ticks` ascend. Each must lie a whole number of steps from the others."""
    buckets, remainders = np.divmod(ticks - ticks[0], step)
    if remainders.any():
        raise Irregular(int(np.argmax(remainders != _commonest(remainders))), "is off the spacing of the other times")
    if buckets[-1] > max(1000, 20 * len(ticks)):
        _refuse_outlier(buckets)
    return Spacing(step, wall, int(ticks[-1]), buckets, sure)


def infer(ticks: Ticks, *, wall: bool = False, units: tuple[int, ...] = (HOUR, DAY)) -> Spacing:
    """The spacing of two or more ascending ticks. Rows may be missing, but one stray time must not halve the step.

    A step in `units` is believed even where few neighbours are that close.
    """
    gaps = np.diff(ticks)
    step = int(gaps.min())
    if step <= 0:
        raise Irregular(int(gaps.argmin()) + 1, "is off the spacing of the other times")
    closest = np.count_nonzero(gaps == step)
    if 2 * closest <= len(gaps):
        usual = _commonest(gaps)
        if np.count_nonzero(gaps == usual) >= max(3, 0.6 * len(gaps)):
            step = usual
        elif (divisor := int(np.gcd.reduce(gaps))) in units:
            step = divisor
        elif closest < 3:
            step = usual
    return on_lattice(ticks, step, wall=wall, sure=bool(closest >= 2 and 2 * closest > len(gaps)))


def mend_skipped(clock: Ticks, unskipped: Ticks) -> Ticks:
    """Where a clock change skips a bucket's start, such as midnight in Santiago, its row is an hour late."""
    if len(clock) < 3 or (clock == unskipped).all():
        return clock
    step = max(_commonest(np.diff(clock)), 1)
    return np.where(clock % step == _commonest(clock % step), clock, unskipped)


def _refuse_outlier(buckets: Ticks) -> None:
    gaps = np.diff(buckets)
    widest = int(gaps.argmax())
    if len(gaps) > 4 and widest in (0, len(gaps) - 1) and gaps[widest] > 0.9 * buckets[-1]:
        raise Irregular(widest and widest + 1, "is far from all the other times")


def _commonest(values: Ticks) -> int:
    distinct, counts = np.unique(values, return_counts=True)
    return int(distinct[counts.argmax()])
