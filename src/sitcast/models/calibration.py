"""Quantiles around a point forecast, from its errors on a span that it did not learn from.

A few lags cannot see the level or the season of a bursty series. So the model's quantiles are averaged with plain
quantiles of the past, each weighted by how well it did on that same span. An accurate model takes all the weight.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sitcast.core.history import Floats
from sitcast.models.arrays import row_quantiles
from sitcast.models.transforms import Logarithm
from sitcast.models.windows import Indexes

JUDGED_LEVELS = np.array([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99])
MOST_JUDGED_ORIGINS = 40
SHARPNESS = 8  # a loss 9% higher halves a weight
SEASONS = 14
LONGEST_WINDOW = 10_000
BIAS_KEPT = 0.5  # the final model has also learnt from the held-out span, which removes some of the bias seen there
FEWEST_ERRORS = 8
TAIL_SHARE = 0.5  # a sample's largest values already hold part of its tail


@dataclass(frozen=True)
class Past:
    """One series, and the plain forecasts that it offers."""

    values: Floats
    recent: int
    season_before: NDArray[np.int64]

    @property
    def known(self) -> Indexes:
        return np.flatnonzero(~np.isnan(self.values))

    def outcomes(self, origins: Indexes, horizon: int) -> Floats:
        return _at(self.values, origins[:, None] + np.arange(horizon))

    def samples(self, origins: Indexes, horizon: int) -> list[Floats]:
        """A short window, a long one, and the same time in earlier seasons; each (origin, horizon or 1, value)."""
        known = self.known

        def window(size: int) -> Floats:
            size = min(size, max(len(known), SEASONS))
            places = known.searchsorted(origins)[:, None, None] + np.arange(-min(size, LONGEST_WINDOW), 0)
            return _at(self.values[known], places)

        def earlier(buckets: Indexes) -> Indexes:
            return np.where(buckets < 0, -1, self.season_before[np.maximum(buckets, 0)])

        seasons = [origins[:, None] + np.arange(horizon)]
        while (ahead := seasons[0] >= origins[:, None]).any():
            seasons[0] = np.where(ahead, earlier(seasons[0]), seasons[0])
        while len(seasons) < SEASONS:
            seasons.append(earlier(seasons[-1]))
        seasonal = _at(self.values, np.stack(seasons, axis=-1))
        unseen = np.isnan(seasonal).all(axis=-1, keepdims=True)
        seasonal = np.where(unseen, window(SEASONS), seasonal)
        return [window(max(self.recent // 4, 4)), window(self.recent * 4), seasonal]


@dataclass(frozen=True)
class Calibration:
    logarithm: Logarithm
    errors: tuple[Floats, ...]  # pooled over steps 1, 2, 3-4, 5-8 and so on
    weights: Floats | None  # the model's, then those of `Past.samples`; None for the model alone

    @classmethod
    def of(cls, past: Past, origins: Indexes, forecasts: Floats, logarithm: Logarithm, *, blend: bool) -> Self:
        """`forecasts` are shaped (origin, horizon), and come from a model that learnt before the first origin."""
        horizon = forecasts.shape[1]
        outcomes, pools = past.outcomes(origins, horizon), _pool_of_step(horizon)
        misses = logarithm.apply(outcomes) - logarithm.apply(forecasts)
        errors: list[Floats] = []
        for pool in range(pools[-1] + 1):
            pooled = misses[:, pools == pool]
            pooled = pooled[~np.isnan(pooled)]
            pooled = np.append(errors[-1], pooled) if errors and len(pooled) < FEWEST_ERRORS else pooled
            errors.append(pooled)
        if not blend:
            return cls(logarithm, tuple(errors), None)
        alone = cls(logarithm, tuple(pooled - (1 - BIAS_KEPT) * np.median(pooled) for pooled in errors), None)
        # A prime stride, so that the judged origins do not all fall at one time of day.
        stride = next((n for n in (1, 5, 11) if len(origins) <= n * MOST_JUDGED_ORIGINS), 13)
        members = alone._members(past, origins[::stride], forecasts[::stride], JUDGED_LEVELS)
        compress = Logarithm.of(past.values[origins]).apply  # or one burst would decide the weights
        miss = compress(outcomes[::stride, :, None]) - compress(members)
        losses = np.nanmean(np.maximum(JUDGED_LEVELS * miss, (JUDGED_LEVELS - 1) * miss), axis=(1, 2, 3)) + 1e-12
        weights = (losses.min() / losses) ** SHARPNESS
        return cls(logarithm, alone.errors, weights / weights.sum())

    def quantiles(self, past: Past, points: Floats, levels: Floats) -> Floats:
        """Shaped (horizon, level), from the end of `past`."""
        members = self._members(past, np.array([len(past.values)]), points[None], levels)[:, 0]
        if self.weights is None:  # the median is the model's own forecast, and no other quantile may cross it
            lowest, highest = (
                np.where(levels >= 0.5, points[:, None], 0),
                np.where(levels <= 0.5, points[:, None], np.inf),
            )
            quantiles = np.clip(members[0], lowest, highest)
        else:
            weights = self.weights[:, None, None]
            # An average is rarely exactly zero, so quiet buckets would always fall under it. A vote decides instead.
            quantiles = np.where((weights * (members == 0)).sum(axis=0) > 0.5, 0, (weights * members).sum(axis=0))
        return np.asarray(np.maximum.accumulate(quantiles, axis=-1))

    def _members(self, past: Past, origins: Indexes, points: Floats, levels: Floats) -> Floats:
        """The model's quantiles, then those of each plain sample; shaped (member, origin, horizon, level)."""
        horizon, to_logs = points.shape[1], self.logarithm.apply
        pools = np.minimum(_pool_of_step(horizon), len(self.errors) - 1)
        spreads = np.array([row_quantiles(e, levels) + _tail(e) * _beyond(e, levels) for e in self.errors])
        tails = np.array([_tail(pooled) for pooled in self.errors])[pools, None]
        members = [to_logs(points)[..., None] + spreads[pools]]
        for sample in past.samples(origins, horizon):
            members.append(to_logs(row_quantiles(sample, levels)) + tails * _beyond(sample, levels))
        return np.maximum(self.logarithm.invert(np.array(members)), 0)


def _tail(errors: Floats) -> float:
    """The scale of an exponential tail, from how far the largest fifth of the errors exceed the rest."""
    edge = row_quantiles(errors, np.array([0.8]))
    return TAIL_SHARE * float(np.mean(errors[errors >= edge] - edge))


def _beyond(sample: Floats, levels: Floats) -> Floats:
    """How far each level lies past n / (n + 1), the highest that n values can show, in units of that scale."""
    count = (~np.isnan(sample)).sum(axis=-1, keepdims=True)
    beyond: Floats = np.maximum(-np.log((1 - levels) * (np.maximum(count, 2) + 1)), 0)
    return beyond


def _pool_of_step(horizon: int) -> Indexes:
    return np.ceil(np.log2(np.arange(1, horizon + 1))).astype(np.intp)


def _at(values: Floats, places: Indexes) -> Floats:
    """NaN outside the series."""
    return np.where((places >= 0) & (places < len(values)), values.take(places, mode="clip"), np.nan)
