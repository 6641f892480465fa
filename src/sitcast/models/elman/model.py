"""`ga-elman`, and its rivals that differ by a setting: `elman` starts at random, and `bp` has no context either."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from annotated_types import Interval

from sitcast.core.errors import SitcastError
from sitcast.core.history import Floats
from sitcast.models.elman.network import forward, population_errors, weight_count
from sitcast.models.elman.training import train
from sitcast.models.learner import Learner, Predictor
from sitcast.models.settings import Budget, Lags, Share
from sitcast.models.transforms import MinMax
from sitcast.models.windows import Indexes, ceiling_of, recurse, target_buckets, windows_before
from sitcast.optimize import SearchName, get_optimizer
from sitcast.optimize.genetic import Breeding, Genetic
from sitcast.optimize.search import minimize

STOPPING_SHARE = 0.2


@dataclass(frozen=True)
class Elman(Learner):
    lags: Lags = 5
    hidden: Annotated[int, Interval(ge=1, le=64)] = 6
    context: bool = True
    search: SearchName = "ga"
    budget: Budget = 2000
    goal: Annotated[float, Interval(ge=0, le=4)] = 0.0
    weight_range: Annotated[float, Interval(gt=0, le=100)] = 0.5
    population: Annotated[int, Interval(ge=2, le=10_000)] = 32
    elites: Annotated[int, Interval(ge=0)] | Literal["adaptive"] = 2
    crossover: Share = 0.7
    mutation: Share = 0.005
    bits: Annotated[int, Interval(ge=2, le=16)] = 12
    epochs: Annotated[int, Interval(ge=0, le=100_000)] = 1000
    rate: Annotated[float, Interval(gt=0, le=100)] = 0.01
    momentum: Annotated[float, Interval(ge=0, lt=1)] = 0.95
    early_stopping: bool = True

    def __post_init__(self) -> None:
        if self.elites != "adaptive" and self.elites >= self.population:
            raise SitcastError(f"{self.elites} elites leave no room for children in a population of {self.population}")

    @property
    def context_units(self) -> int:
        return self.hidden if self.context else 0

    @property
    def longest_window(self) -> int:
        return self.lags

    def learn(self, values: Floats) -> "Network":
        scale, buckets = MinMax.of(values, bottom=-1), target_buckets(values, self.lags)
        inputs, targets = scale.apply(windows_before(values, buckets, self.lags)), scale.apply(values[buckets])
        taught = len(targets) - (round(STOPPING_SHARE * len(targets)) if self.early_stopping else 0)
        weights, trace = self.start(inputs[:taught], targets[:taught])
        shape, epochs = (self.hidden, self.context_units), self.epochs
        if taught < len(targets):  # the tail only chooses how long to train; then it is learnt from as well
            epochs = train(weights.copy(), inputs, targets, taught, *shape, epochs, self.rate, self.momentum)
        train(weights, inputs, targets, len(targets), *shape, epochs, self.rate, self.momentum)
        return Network(self, weights, scale, ceiling_of(values), trace)

    def start(self, inputs: Floats, targets: Floats) -> tuple[Floats, Floats]:
        """The initial weights, and the trace of the search for them."""
        count = weight_count(self.lags, self.hidden, self.context_units)
        if self.search == "none":
            return self._decode(np.random.default_rng(self.seed).random(count)), np.empty(0)
        breeding = Breeding(self.population, self.elites, self.crossover, self.mutation, self.bits)
        found = minimize(
            Genetic(count, self.seed, breeding)
            if self.search == "ga"
            else get_optimizer(self.search)(count, self.seed),
            lambda points: population_errors(self._decode(points), inputs, targets, self.hidden, self.context_units),
            self.budget,
            goal=self.goal,
        )
        return self._decode(found.best), found.trace

    def _decode(self, points: Floats) -> Floats:
        return (2 * points - 1) * self.weight_range


@dataclass(frozen=True)
class Network:
    settings: Elman
    weights: Floats
    scale: MinMax
    ceiling: float
    trace: Floats

    def relearn(self, values: Floats) -> Predictor:
        return self.settings.learn(values)

    def paths(self, values: Floats, origins: Indexes, horizon: int) -> Floats:
        lags, context = self.settings.lags, self.settings.context_units
        buckets = target_buckets(values, lags)
        states = np.zeros((len(buckets) + 1, self.settings.hidden))
        inputs = self.scale.apply(windows_before(values, buckets, lags))
        forward(self.weights, inputs, context, states, states[1:], np.empty(len(buckets)))
        state = states[buckets.searchsorted(origins)]

        def step(windows: Floats) -> Floats:
            outputs = np.empty(len(windows))
            forward(self.weights, self.scale.apply(windows), context, state.copy(), state, outputs)
            return self.scale.invert(outputs)

        return recurse(step, windows_before(values, origins, lags), horizon, self.ceiling)
