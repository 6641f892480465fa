"""The forecasts that any model has to beat. They learn nothing, so each is its own fitted form."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sitcast.core.history import Floats, History
from sitcast.models.arrays import carried_forward, checked, latest, row_quantiles
from sitcast.models.seasons import recent, season, season_before

ERROR_WINDOWS = 4  # past errors come from this many recent windows


class Baseline:
    def fit(self, history: History, horizon: int) -> Self:
        checked(history)
        return self


@dataclass(frozen=True)
class RecentQuantiles(Baseline):
    def quantiles(self, history: History, horizon: int, levels: Floats) -> Floats:
        window = latest(checked(history), recent(history.grid.step))
        return np.repeat(row_quantiles(window, levels)[:, None, :], horizon, axis=1)


@dataclass(frozen=True)
class Naive(Baseline):
    def quantiles(self, history: History, horizon: int, levels: Floats) -> Floats:
        known = latest(checked(history), ERROR_WINDOWS * recent(history.grid.step))
        # A change over more than half of the history has too few examples, so later steps keep the spread so far.
        longest = np.maximum((~np.isnan(known)).sum(axis=1) // 2, 1)
        spread = np.zeros((len(known), horizon, len(levels)))
        for step in range(1, horizon + 1):
            spread[:, step - 1] = spread[:, max(step - 2, 0)]
            rows = (step <= longest) & (step < known.shape[1])
            if rows.any():
                spread[rows, step - 1] = _spread(known[rows, step:] - known[rows, :-step], levels)
        return np.maximum(known[:, -1, None, None] + spread, 0)


@dataclass(frozen=True)
class SeasonalNaive(Baseline):
    def quantiles(self, history: History, horizon: int, levels: Floats) -> Floats:
        values, length = checked(history), season(history.grid.step)
        if length == 1 or history.length <= length:
            return Naive().quantiles(history, horizon, levels)
        source = season_before(history.grid, history.length + horizon)
        filled = np.pad(values, ((0, 0), (0, horizon)), constant_values=np.nan)
        expected = np.full_like(filled, np.nan)
        stride = max(int((np.arange(len(source)) - source).min()), 1)
        for start in range(0, len(source), stride):  # a gap takes the value of the season before it
            block = np.flatnonzero(source[start : start + stride] >= 0) + start
            expected[:, block] = filled[:, source[block]]
            filled[:, block] = np.where(np.isnan(filled[:, block]), expected[:, block], filled[:, block])
        points = carried_forward(filled)[:, history.length :, None]
        errors = latest(values - expected[:, : history.length], ERROR_WINDOWS * recent(history.grid.step))
        forecast: Floats = np.maximum(points + _spread(errors, levels)[:, None, :], 0)
        unseasoned = np.isnan(errors).all(axis=1)
        if unseasoned.any():
            forecast[unseasoned] = Naive().quantiles(History(values[unseasoned], history.grid), horizon, levels)
        return forecast


def _spread(errors: Floats, levels: Floats) -> Floats:
    """Quantiles of the errors taken with both signs, which keeps the median at the baseline's own value."""
    order = np.argsort(np.abs(2 * levels - 1))
    sizes = np.empty((len(errors), len(levels)))
    sizes[:, order] = row_quantiles(np.abs(errors), np.abs(2 * levels - 1)[order])
    spread: Floats = np.sign(levels - 0.5) * np.nan_to_num(sizes)
    return spread
