"""Scores of rolled forecasts: one value a series, NaN where a series gives nothing to score."""

import numpy as np

from sitcast.core.history import Floats, History
from sitcast.evaluate.rolling import Rolled

SKILL_FLOOR = 0.01  # of the reference's loss: one perfectly forecast series must not decide a geometric mean


def known_mean(values: Floats, axis: int | tuple[int, ...] | None = None) -> Floats:
    """NumPy's `nanmean`, without a warning where nothing is known."""
    with np.errstate(invalid="ignore"):
        mean: Floats = np.nansum(values, axis=axis) / (~np.isnan(values)).sum(axis=axis)
    return mean


def absolute_errors(rolled: Rolled) -> Floats:
    """Paper 2's eq. 22, shaped (origin, series, horizon)."""
    return np.abs(rolled.actual - rolled.points)


def mae(rolled: Rolled) -> Floats:
    return known_mean(absolute_errors(rolled), (0, 2))


def mse(rolled: Rolled) -> Floats:
    return known_mean(absolute_errors(rolled) ** 2, (0, 2))


def mre(rolled: Rolled) -> Floats:
    """Error over the actual value (paper 2's eq. 23), leaving out the buckets where that is zero."""
    return known_mean(absolute_errors(rolled) / _nonzero(np.abs(rolled.actual)), (0, 2))


def mase(rolled: Rolled, history: History) -> Floats:
    """Error over the mean one-step change before each origin."""
    changes = np.abs(np.diff(history.values, axis=1))
    scales = np.array([known_mean(changes[:, : max(origin - 1, 0)], 1) for origin in rolled.origins])
    return known_mean(absolute_errors(rolled) / _nonzero(scales)[:, :, None], (0, 2))


def quantile_loss(rolled: Rolled) -> Floats:
    """The pinball loss, averaged over levels."""
    error = rolled.actual[..., None] - rolled.quantiles
    return known_mean(np.maximum(rolled.levels * error, (rolled.levels - 1) * error), (0, 2, 3))


def coverage(rolled: Rolled) -> Floats:
    """The share of values under each quantile, shaped (series, level). Counts often tie, and a tie counts as half."""
    return known_mean((np.sign(rolled.quantiles - rolled.actual[..., None]) + 1) / 2, (0, 2))


def interval_coverage(rolled: Rolled) -> Floats:
    """The share of values from the lowest quantile to the highest, ends included."""
    above, below = rolled.actual - rolled.quantiles[..., 0], rolled.quantiles[..., -1] - rolled.actual
    return known_mean(np.heaviside(np.minimum(above, below), 1), (0, 2))


def relative_loss(loss: Floats, reference: Floats) -> float:
    """The geometric mean over series of loss / reference; under 1 is better. NaN if the reference never errs."""
    return float(np.exp(known_mean(np.log(np.maximum(loss / _nonzero(reference), SKILL_FLOOR)))))


def _nonzero(values: Floats) -> Floats:
    return np.where(values > 0, values, np.nan)
