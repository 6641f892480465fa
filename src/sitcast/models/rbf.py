"""Paper 1's RBF network: Gaussian units at k-means centres, and a least-squares output."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np
from annotated_types import Interval
from scipy.cluster.vq import kmeans
from scipy.linalg import solve
from scipy.spatial.distance import cdist, pdist

from sitcast.core.history import Floats
from sitcast.models.learner import Learner, Predictor
from sitcast.models.settings import Lags
from sitcast.models.transforms import MinMax
from sitcast.models.windows import Indexes, ceiling_of, recurse, target_buckets, windows_before

RIDGE = 1e-3  # overlapping units are nearly collinear
WINDOWS_PER_CENTRE = 4


@dataclass(frozen=True)
class Rbf(Learner):
    lags: Lags = 5
    centres: Annotated[int, Interval(ge=1, le=1000)] = 12

    @property
    def longest_window(self) -> int:
        return self.lags

    def learn(self, values: Floats) -> "RbfNetwork":
        scale, buckets = MinMax.of(values, bottom=-1), target_buckets(values, self.lags)
        inputs, targets = scale.apply(windows_before(values, buckets, self.lags)), scale.apply(values[buckets])
        count = max(min(self.centres, len(inputs) // WINDOWS_PER_CENTRE), 1)
        centres, _ = kmeans(inputs, np.random.default_rng(self.seed).permutation(np.unique(inputs, axis=0))[:count])
        width = float(pdist(centres).mean()) / 2 if len(centres) > 1 else 1.0
        units = _units(inputs, centres, width)
        weights = solve(units.T @ units + RIDGE * np.eye(units.shape[1]), units.T @ targets)
        return RbfNetwork(self, centres, width, weights, scale, ceiling_of(values))


@dataclass(frozen=True)
class RbfNetwork:
    settings: Rbf
    centres: Floats
    width: float
    weights: Floats
    scale: MinMax
    ceiling: float
    trace: Floats = field(default_factory=lambda: np.empty(0))

    def relearn(self, values: Floats) -> Predictor:
        return self.settings.learn(values)

    def paths(self, values: Floats, origins: Indexes, horizon: int) -> Floats:
        def step(windows: Floats) -> Floats:
            return self.scale.invert(_units(self.scale.apply(windows), self.centres, self.width) @ self.weights)

        return recurse(step, windows_before(values, origins, self.settings.lags), horizon, self.ceiling)


def _units(inputs: Floats, centres: Floats, width: float) -> Floats:
    return np.column_stack([np.exp(-cdist(inputs, centres, "sqeuclidean") / (2 * width**2)), np.ones(len(inputs))])
