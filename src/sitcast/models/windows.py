"""Embedding: a series as windows of past values, and forecasts of several steps from a one-step rule."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from sitcast.core.history import Floats
from sitcast.models.arrays import carried_forward

Indexes = NDArray[np.intp]


def target_buckets(values: Floats, lags: int) -> Indexes:
    """The known buckets with a whole window before them: n - lags of them in a series without gaps."""
    return np.flatnonzero(~np.isnan(values))[lags:]


def windows_before(values: Floats, buckets: Indexes, lags: int) -> Floats:
    """Shaped (bucket, lag), oldest first. A gap repeats the last known value; the series starts with a known one."""
    windows: Floats = carried_forward(values)[np.maximum(buckets[:, None] + np.arange(-lags, 0), 0)]
    return windows


def recurse(step: Callable[[Floats], Floats], windows: Floats, horizon: int, ceiling: float) -> Floats:
    """Feeds each forecast back as the newest input, held between zero and `ceiling` so that no path runs away."""
    lags = windows.shape[1]
    paths = np.concatenate([windows, np.empty((len(windows), horizon))], axis=1)
    for ahead in range(horizon):
        paths[:, lags + ahead] = np.clip(step(paths[:, ahead : lags + ahead]), 0, ceiling)
    return paths[:, lags:]


def ceiling_of(values: Floats) -> float:
    """As far above the highest training value as that is above the lowest."""
    return float(2 * np.nanmax(values) - np.nanmin(values))
