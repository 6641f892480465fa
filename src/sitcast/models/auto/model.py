"""The default forecaster."""

from dataclasses import dataclass

import numpy as np

from sitcast.core.errors import SitcastError
from sitcast.core.history import Floats, History
from sitcast.models.auto.calendar import DAY, Calendar, Ints, context_length
from sitcast.models.auto.daylight_saving import clock_changes, realigned
from sitcast.models.auto.exact import patterns
from sitcast.models.auto.features import describe
from sitcast.models.auto.network import forward, readout, shipped_weights
from sitcast.models.auto.tail import LAST_UNCHANGED, shortened
from sitcast.models.seasons import recent

MOST_SERIES, MOST_TARGETS, MOST_PAIRS = 128, 1024, 12_000  # described at once; a pair is a series and a target
PAIRS_IN_CACHE = 512


@dataclass(frozen=True)
class Auto:
    """A small network, trained beforehand on simulated series. It reads a history and has nothing to fit."""

    def fit(self, history: History, horizon: int) -> "Auto":
        return self

    def quantiles(self, history: History, horizon: int, levels: Floats) -> Floats:
        return _forecast(history, np.arange(1, horizon + 1), 1, levels)

    def totals(self, history: History, horizon: int, levels: Floats) -> Floats:
        """Quantiles of the sum of the next `horizon` buckets, shaped (series, level)."""
        return horizon * _forecast(history, np.array([horizon]), horizon, levels)[:, 0]


def _forecast(history: History, ahead: Ints, window: int, levels: Floats) -> Floats:
    """Quantiles of the mean of the `window` buckets that end at each step `ahead`."""
    step, levels = history.grid.step.total_seconds(), np.asarray(levels, float)
    length = context_length(step)
    values = history.values[:, -length:]
    forecast = np.zeros((len(values), len(ahead), len(levels)))
    if not forecast.size or not values.size:
        return forecast
    peaks = np.fmax.reduce(values, axis=1)
    if (values < 0).any() or np.isinf(peaks).any():
        raise SitcastError("auto forecasts counts and risk, so every value must be finite and not negative")

    clock = _clock(history, length, int(ahead[-1]))
    changes = clock_changes(history.grid.shifted(history.length - length), length)
    active, to_quantiles = np.flatnonzero(peaks > 0), readout(np.r_[levels, LAST_UNCHANGED])
    record_span = min(2 * recent(history.grid.step), length)
    at_once = min(MOST_SERIES, MOST_PAIRS // min(len(ahead), MOST_TARGETS))
    for start in range(0, len(ahead), MOST_TARGETS):
        targets = slice(start, start + MOST_TARGETS)
        calendar = Calendar.of(clock, step, ahead[targets])
        for first in range(0, len(active), at_once):
            rows = active[first : first + at_once]
            padded = np.full((len(rows), length), np.nan)
            padded[:, length - values.shape[1] :] = values[rows]
            features = describe(realigned(padded, changes, history.grid.step), calendar, window)
            output = forward(shipped_weights(), features.series, features.targets, at_once=PAIRS_IN_CACHE)
            quantiles = features.scale.restore(np.tensordot(to_quantiles, output, 1))
            quantiles = shortened(quantiles[:-1], quantiles[-1], levels, padded[:, -record_span:], window)
            forecast[rows, targets] = np.maximum.accumulate(quantiles).T
            for row, pattern in patterns(padded, _periods(features.period, calendar)):
                sharp = pattern.sharpen(forecast[rows[row], targets], levels, ahead[targets], window)
                forecast[rows[row], targets] = sharp

    # A series that has gone unwatched for the whole context is forecast from where it stopped.
    for row in np.flatnonzero(np.isnan(peaks)).tolist():
        known = np.flatnonzero(~np.isnan(history.values[row]))
        if len(known):
            earlier = History(history.values[row : row + 1, : known[-1] + 1], history.grid)
            forecast[row] = _forecast(earlier, ahead + history.length - earlier.length, window, levels)[0]
    return forecast


def _periods(own: Ints, calendar: Calendar) -> Ints:
    """Periods to try for an exact pattern. Across a clock change, counting buckets would put a schedule an hour out."""
    changes = np.ptp(calendar.lead[calendar.context - 1 :]) > 0
    return np.stack(
        [np.broadcast_to(1 if changes else p, own.shape) for p in (1, calendar.cycle, 7 * calendar.cycle, own)]
    )


def _clock(history: History, length: int, horizon: int) -> Ints:
    """The local clock from `length` buckets before the origin to the horizon."""
    step = history.grid.step.total_seconds()
    if step < DAY:
        return history.grid.shifted(history.length - length).clock(length + horizon)
    origin = history.grid.shifted(history.length).clock(1)
    return origin + (step * np.arange(-length, horizon)).astype(np.int64)
