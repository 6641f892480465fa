"""Series with no noise at all: constants, straight lines and fixed schedules. A network only comes near these."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sitcast.core.history import Floats
from sitcast.models.auto.calendar import Ints

FEWEST_REPEATS = 11
TOLERANCE = 1e-7  # of the largest value


@dataclass(frozen=True)
class Pattern:
    """Each value has been the one a cycle earlier plus `drift`, `repeats` times out of `repeats`."""

    cycle: Floats
    drift: float
    repeats: int

    def at(self, ahead: Ints) -> Floats:
        cycles, phase = np.divmod(ahead - 1, len(self.cycle))
        return np.maximum(self.cycle[phase] + (cycles + 1) * self.drift, 0)

    def sharpen(self, quantiles: Floats, levels: Floats, ahead: Ints, window: int) -> Floats:
        """The pattern's own values, except at levels too extreme for so few repeats to vouch for."""
        exact = self.at(ahead[:, None] - np.arange(window)).mean(axis=1, keepdims=True)
        doubt = 1 / self.repeats
        low, high = np.minimum(quantiles, exact), np.maximum(quantiles, exact)
        return np.where(levels < doubt, low, np.where(levels > 1 - doubt, high, exact))


def patterns(values: Floats, periods: Ints) -> Iterator[tuple[int, Pattern]]:
    """The rows of `values` that repeat exactly with one of their `periods`, which is shaped (candidate, series)."""
    series, last = np.arange(len(values)), values.shape[1] - 1
    peak = np.fmax.reduce(values, axis=1)
    peak_at = last - (values[:, ::-1] == peak[:, None]).argmax(axis=1)
    periods = periods.clip(max=last // 2)

    def change(at: Ints | int) -> Floats:
        return np.asarray(values[series, at] - values[series, at - periods])

    # Nearly every series fails on its last values or on its peak, which spares reading the rest.
    drifts, tolerance = change(last), TOLERANCE * peak
    likely = np.abs(change(last - 1) - drifts) <= tolerance
    likely &= ~(np.abs(change(np.maximum(peak_at, periods)) - drifts) > tolerance)
    for row in np.flatnonzero(likely.any(axis=0)):
        for period, drift in zip(periods[likely[:, row], row], drifts[likely[:, row], row], strict=True):
            misses = np.abs(values[row, period:] - values[row, :-period] - drift)
            repeats, cycle = np.count_nonzero(misses <= tolerance[row]), values[row, -period:]
            unbroken = not (misses > tolerance[row]).any() and not np.isnan(cycle).any()
            if unbroken and repeats >= max(2 * period, FEWEST_REPEATS):
                yield int(row), Pattern(cycle, float(drift), int(repeats))
                break
