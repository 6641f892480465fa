"""The rolling-origin backtest. A model is handed only the buckets before each origin."""

from collections.abc import Sequence
from dataclasses import dataclass
from time import thread_time

import numpy as np

from sitcast.core.errors import SitcastError
from sitcast.core.history import Floats, History
from sitcast.models.base import Model
from sitcast.models.points import PointFitted


@dataclass(frozen=True)
class Rolled:
    """Forecasts beside what happened. Forecasts are NaN where a series had not begun."""

    origins: tuple[int, ...]  # each the first bucket forecast
    levels: Floats
    quantiles: Floats  # (origin, series, horizon, level)
    points: Floats  # (origin, series, horizon): the model's own point forecast, or else its median
    actual: Floats  # (origin, series, horizon); NaN where unknown
    seconds: float  # of processor time, in the calling thread
    traces: tuple[Floats, ...] = ()  # of the searches that the fits ran


def spread_origins(length: int, horizon: int, count: int, first: int | None = None) -> list[int]:
    """Up to `count` origins, evenly from `first` (default: halfway) to the last with a whole horizon after it."""
    last = length - horizon
    if last < 1:
        raise SitcastError(f"{length} buckets are too few to backtest a horizon of {horizon}")
    first = min(max(length // 2 if first is None else first, 1), last)
    return sorted({int(origin) for origin in np.linspace(last, first, min(count, last - first + 1))})


def roll(
    model: Model,
    history: History,
    horizon: int,
    levels: Floats,
    origins: Sequence[int],
    *,
    refit_every: int = 1,
    fewest: int = 1,
) -> Rolled:
    """Forecasts from each of the ascending `origins`, fitting afresh at every `refit_every`th.

    A series takes part once it has `fewest` known values.
    """
    started = thread_time()
    asked = np.union1d(levels, [0.5])
    quantiles = np.full((len(origins), len(history.values), horizon, len(asked)), np.nan)
    points, actual = np.full((2, *quantiles.shape[:3]), np.nan)
    fitted, fitted_rows = None, None
    traces: list[Floats] = []
    for i, origin in enumerate(origins):
        outcome = history.values[:, origin : origin + horizon]
        actual[i, :, : outcome.shape[1]] = outcome
        rows = (~np.isnan(history.values[:, :origin])).sum(axis=1) >= fewest
        if not rows.any():
            continue
        past = History(history.values[rows, :origin], history.grid)  # a copy, so no view reaches later buckets
        if fitted is None or i % refit_every == 0 or (rows != fitted_rows).any():
            fitted, fitted_rows = model.fit(past, horizon), rows
            traces += fitted.traces if isinstance(fitted, PointFitted) else []
        quantiles[i, rows] = forecast = fitted.quantiles(past, horizon, asked)
        if not np.isfinite(forecast).all():
            raise SitcastError("the model's forecast is not finite")
        own = isinstance(fitted, PointFitted) and fitted
        points[i, rows] = own.points(past, horizon) if own else forecast[..., np.searchsorted(asked, 0.5)]
    kept = quantiles[..., np.searchsorted(asked, levels)]
    return Rolled(tuple(origins), levels, kept, points, actual, thread_time() - started, tuple(traces))
