"""Row-wise operations on series with gaps."""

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


def last_known(values: Floats) -> NDArray[np.intp]:
    """At each bucket, the latest one up to it with a known value; 0 before the first."""
    return np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(values.shape[-1])), axis=-1)


def carried_forward(values: Floats) -> Floats:
    return np.take_along_axis(values, last_known(values), axis=-1)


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
