"""Row-wise operations on series with gaps."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sitcast.core.errors import SitcastError
from sitcast.core.history import Floats, History


def checked(history: History) -> Floats:
    """The values, if every series has some and none is negative."""
    values = history.values
    if np.isnan(values).all(axis=1).any():
        raise SitcastError("a series has no known value to forecast from")
    if (values < 0).any() or np.isinf(values).any():
        raise SitcastError("this model forecasts counts and risk, but a series has negative or infinite values")
    return values


def trailing_sums(values: NDArray[Any], window: int) -> NDArray[Any]:
    """Each bucket's sum with the `window - 1` before it, or with as many as there are."""
    sums = values.cumsum(axis=1, dtype=np.result_type(values, np.int32))
    sums[:, window:] -= sums[:, :-window].copy()
    return sums


def carried_forward(values: Floats) -> Floats:
    """Each gap filled with the last known value before it."""
    last_known = np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(values.shape[-1])), axis=-1)
    return np.take_along_axis(values, last_known, axis=-1)


def latest(values: Floats, count: int) -> Floats:
    """Each row's last `count` known values, padded in front with NaN."""
    tail = values[:, -count:].copy()
    gappy = np.isnan(tail).any(axis=1)
    order = np.argsort(~np.isnan(values[gappy]), axis=1, kind="stable")
    tail[gappy] = np.take_along_axis(values[gappy], order[:, -count:], axis=1)
    return tail


def row_quantiles(values: Floats, levels: Floats) -> Floats:
    """NumPy's `nanquantile` over the last axis, without its loop over rows. A row with nothing known gives NaN."""
    ordered = np.sort(values, axis=-1)
    place = np.maximum((~np.isnan(values)).sum(axis=-1, keepdims=True) - 1, 0) * levels
    below, above = (np.take_along_axis(ordered, i.astype(np.intp), axis=-1) for i in (np.floor(place), np.ceil(place)))
    quantiles: Floats = np.maximum.accumulate(below + (above - below) * (place % 1), axis=-1)
    return quantiles
