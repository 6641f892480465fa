"""Which past buckets resemble a bucket on the local clock. One calendar serves every series of a call."""

from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]

HOUR, DAY, WEEK = 3600, 86_400, 604_800  # seconds
SHORT_CYCLES, LONG_CYCLES, KIND_CYCLES = 21, 8, 6
LATEST_PROBES, SPREAD_PROBES = 14, 30
PROBES = LATEST_PROBES + SPREAD_PROBES


def context_length(step: float) -> int:
    """How many buckets the network reads: eight weeks, within bounds."""
    return 768 if step >= DAY else min(max(round(8 * WEEK / step), 768), 4200)


def furthest(step: float) -> int:
    """How many buckets ahead the network is trained for. Beyond, the seasons go on and the spread stays."""
    return min(max(round(30 * DAY / step), 120), 2016)


def cycles(step: float) -> tuple[float, float]:
    """The short and the long cycle, in seconds."""
    if step < DAY:
        return max(DAY, 2 * step), WEEK
    short = 7 * step if step < WEEK else 4 * step  # seven buckets of whole days are whole weeks
    return short, max(52 * WEEK, 2 * short)


def is_weekend(clock: Ints) -> NDArray[np.bool_]:
    return clock % WEEK >= 5 * DAY


@dataclass(frozen=True)
class Calendar:
    """Positions count buckets from the context's start, and -1 stands for a bucket that is not in it.

    The lag tables are shaped (cycles back, probes + targets). Probes are recent buckets, on which each way of
    looking back can be scored before it is trusted with the targets.
    """

    step: float
    context: int
    ahead: Ints  # 1 is the bucket after the context
    probes: Ints
    short: Ints
    long: Ints
    same_kind: Ints  # short cycles back, on working days for a working day and on weekends for a weekend
    weekend: NDArray[np.bool_]  # of the context's last bucket, then of each target
    lead: Ints  # at each position, the buckets by which clock changes have put the clock forward

    @property
    def cycle(self) -> int:
        """Buckets in the short cycle."""
        return min(round(cycles(self.step)[0] / self.step), self.context // 2)

    @classmethod
    def of(cls, clock: Ints, step: float, ahead: Ints) -> "Calendar":
        """`clock` is in seconds since a Monday's midnight, and covers the context and every bucket ahead."""
        context = context_length(step)
        short_cycle, long_cycle = cycles(step)
        stride = min(ceil(WEEK / step / 34) | 1, context // 64) if step < DAY else 2
        ages = np.r_[np.arange(LATEST_PROBES), LATEST_PROBES + stride * np.arange(SPREAD_PROBES)]
        probes = context - 1 - ages
        positions = np.r_[probes, context - 1 + ahead]
        past = np.maximum.accumulate(clock[:context])  # the clock runs back once a year

        def lags(cycle: float, count: int) -> Ints:
            first = np.maximum(np.ceil((clock[positions] - past[-1] - step / 2) / cycle), 1)
            wanted = clock[positions] - (first + np.arange(count)[:, None]) * cycle - step / 2
            return np.where(wanted > past[0] - step, np.searchsorted(past, wanted).clip(max=context - 1), -1)

        short = lags(short_cycle, SHORT_CYCLES)
        weekend = is_weekend(clock) & (step <= DAY)
        differs = weekend[short] != weekend[positions]
        alike_first = np.argsort(differs, axis=0, kind="stable")[:KIND_CYCLES]
        same_kind = np.take_along_axis(np.where(differs, -1, short), alike_first, axis=0)
        long = lags(long_cycle, LONG_CYCLES)
        lead = ((clock - clock[0]) / step - np.arange(len(clock))).round().astype(np.int64)
        return cls(step, context, ahead, probes, short, long, same_kind, weekend[context - 1 + np.r_[0, ahead]], lead)
