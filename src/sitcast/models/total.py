"""The total over a window, whose quantiles are not the sum of its buckets' quantiles."""

from typing import Protocol, runtime_checkable

import numpy as np

from sitcast.core.errors import SitcastError
from sitcast.core.history import Floats, History
from sitcast.models.arrays import trailing_sums
from sitcast.models.base import Model


@runtime_checkable
class ForecastsTotals(Protocol):
    def totals(self, history: History, horizon: int, levels: Floats) -> Floats: ...


def total_quantiles(model: Model, history: History, horizon: int, levels: Floats) -> Floats:
    """Quantiles of the sum of the next `horizon` buckets, shaped (series, level)."""
    if isinstance(model, ForecastsTotals):
        return model.totals(history, horizon, levels)
    # The running total of the last `horizon` buckets is a series too, and `horizon` steps on it is the wanted sum.
    running = running_totals(history, horizon)
    return model.fit(running, horizon).quantiles(running, horizon, levels)[:, -1]


def running_totals(history: History, window: int) -> History:
    """Each bucket's sum with the `window - 1` before it. A window that is at least half known is scaled up."""
    if history.length < window:
        raise SitcastError(f"a total over {window} buckets needs at least that much history with this model")
    known = ~np.isnan(history.values)
    sums, counts = (
        trailing_sums(each, window)[:, window - 1 :] for each in (np.where(known, history.values, 0), known)
    )
    totals = np.where(2 * counts >= window, sums * (window / np.maximum(counts, 1)), np.nan)
    return History(totals, history.grid.shifted(window - 1))
