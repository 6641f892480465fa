"""The default forecaster."""

from dataclasses import dataclass

import numpy as np

from sitcast.core.history import Floats, History


@dataclass(frozen=True)
class Auto:
    def fit(self, history: History, horizon: int) -> "Auto":
        return self

    def quantiles(self, history: History, horizon: int, levels: Floats) -> Floats:
        recent = np.sort(history.values[:, -336:], axis=1)
        known = np.maximum((~np.isnan(recent)).sum(axis=1), 1)
        picked = np.take_along_axis(recent, np.ceil(levels * (known[:, None] - 1)).astype(int), axis=1)
        return np.repeat(np.maximum(np.nan_to_num(picked), 0)[:, None, :], horizon, axis=1)
