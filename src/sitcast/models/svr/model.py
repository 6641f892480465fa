"""`cmaes-svr`, and its rivals that differ by a setting: another optimiser, or none."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval

from sitcast.core.history import Floats
from sitcast.models.learner import Learner, Predictor
from sitcast.models.settings import Budget, Lags, Share
from sitcast.models.svr.accumulation import Accumulation, Embedding
from sitcast.models.svr.machine import Machine, Parameters, Validation
from sitcast.models.svr.solver import MAX_SAMPLES
from sitcast.models.windows import Indexes, ceiling_of, recurse, target_buckets, windows_before
from sitcast.optimize import SearchName, get_optimizer

Positive = Annotated[float, Interval(ge=1e-6, le=1e6)]

DIMENSIONS = (2, 3, 5, 7, 12, 24)
VALUES_PER_DIMENSION = 4
VALIDATED_SHARE = 0.4
# Each dimension is tried with a narrow, a middling and a wide kernel, and the search then runs on the best alone.
PROBES = (Parameters(3, 0.3, 0.003), Parameters(3, 1, 0.003), Parameters(30, 3, 0.003))


@dataclass(frozen=True)
class Svr(Learner):
    max_points: Annotated[int, Interval(ge=12, le=MAX_SAMPLES)] = 600
    accumulation: Accumulation = "window"
    lags: Lags | Literal["auto"] = "auto"
    search: SearchName = "cmaes"
    budget: Budget = 105
    tolerance: Share = 0.0
    folds: Annotated[int, Interval(ge=1, le=20)] = 2
    # Used when there is no search. These are LIBSVM's defaults, for three lags.
    c: Positive = 1.0
    width: Positive = 1.5**0.5
    epsilon: Share = 0.1

    def __post_init__(self) -> None:
        if self.search != "none":
            get_optimizer(self.search)  # loads its library now, so that a backtest does not count that as fitting

    @property
    def longest_window(self) -> int:
        return min(DIMENSIONS) if self.lags == "auto" else self.lags

    def learn(self, values: Floats) -> "Regression":
        lags = self._dimension(values) if self.lags == "auto" else self.lags
        parameters, trace = Parameters(self.c, self.width, self.epsilon), np.empty(0)
        if self.search != "none":
            validation = self.validation(values, Embedding.of(values, self.accumulation, lags))
            parameters, trace = validation.tune(self.search, self.budget, self.seed, self.tolerance)
        return self.regression(values, lags, parameters, trace)

    def regression(self, values: Floats, lags: int, parameters: Parameters, trace: Floats) -> "Regression":
        embedding = Embedding.of(values, self.accumulation, lags)
        machine = Machine.fit(*embedding.pairs(values, target_buckets(values, lags)), parameters)
        return Regression(self, embedding, parameters, machine, ceiling_of(values), trace)

    def validation(self, values: Floats, embedding: Embedding) -> Validation:
        """The same last buckets are judged whatever the dimension, so that dimensions can be compared."""
        buckets = target_buckets(values, embedding.lags)
        judged = min(round(VALIDATED_SHARE * (len(buckets) + embedding.lags)), len(buckets) - 2)
        cuts = np.unique(np.linspace(len(buckets) - judged, len(buckets), self.folds + 1).astype(int)[:-1])
        return Validation(*embedding.pairs(values, buckets), cuts.tolist())

    def _dimension(self, values: Floats) -> int:
        def error(lags: int) -> float:
            embedding = Embedding.of(values, self.accumulation, lags)
            return min(map(self.validation(values, embedding).mse, probes)) * embedding.scale.unit**2

        probes = [Parameters(self.c, self.width, self.epsilon)] if self.search == "none" else PROBES
        most = max(int((~np.isnan(values)).sum()) // VALUES_PER_DIMENSION, min(DIMENSIONS))
        return min((lags for lags in DIMENSIONS if lags <= most), key=error)


@dataclass(frozen=True)
class Regression:
    settings: Svr
    embedding: Embedding
    parameters: Parameters
    machine: Machine
    ceiling: float
    trace: Floats

    def relearn(self, values: Floats) -> Predictor:
        return self.settings.regression(values, self.embedding.lags, self.parameters, self.trace)

    def paths(self, values: Floats, origins: Indexes, horizon: int) -> Floats:
        totals = self.embedding.totals(values, origins)

        def step(windows: Floats) -> Floats:
            inputs, last_sums = self.embedding.encode(windows, totals)
            totals[:] += windows[:, 0]
            return self.embedding.decode(self.machine.predict(inputs), last_sums)

        return recurse(step, windows_before(values, origins, self.embedding.lags), horizon, self.ceiling)
