"""Two logistic regressions, fitted on the site's own past: whether a source comes, and in how many hours if it does."""

from dataclasses import dataclass, field

import numpy as np

from sitcast.blocklist.activity import Activity, Floats
from sitcast.blocklist.features import Features, features_at

TRAINING_HOURS = 10 * 24
HALF_LIFE = 3 * 24  # of an example's weight
EXAMPLES_A_DAY = 1000  # at most, of the sources that came, and again of those that did not
# Before anything is learnt, the odds follow a source's recent rate, and most that were seen once never return.
# Counts grow with the length of a young log, so the same count means less in a longer one.
PRIOR = {"rate": 1.0, "one hour": -1.0, "history": -0.5}
PRIOR_STRENGTH = 3.0
PRIOR_OF_HOURS, PRIOR_STRENGTH_OF_HOURS = {"rate": 0.5}, 12.0
# Attacks come in spells, so twice the horizon brings less than twice the odds.
GROWTH_WITH_HORIZON = 0.7


@dataclass(frozen=True)
class Regression:
    intercept: float
    slopes: dict[str, float]

    def log_odds(self, features: Features) -> Floats:
        total = np.full(len(features.sources), self.intercept, np.float32)
        for name, slope in self.slopes.items():
            total += slope * features.columns[name]
        return total


@dataclass(frozen=True)
class Model:
    comes: Regression
    stays: Regression  # the share of the horizon's other hours in which a source that comes is active
    horizon: int  # in hours
    learnt_horizon: int  # shorter, if the logs are too short to hold whole examples

    def predict(self, features: Features) -> tuple[Floats, Floats]:
        """Each source's chance of coming, and the active hours to expect of it."""
        stretch = GROWTH_WITH_HORIZON * float(np.log(self.horizon / self.learnt_horizon))
        chance = _logistic(self.comes.log_odds(features) + stretch)
        return chance, chance * (1 + (self.horizon - 1) * _logistic(self.stays.log_odds(features)))


@dataclass(frozen=True)
class Examples:
    inputs: Floats  # shaped (source, feature), after a column of ones
    hours: Floats  # in which each then came
    weights: Floats


@dataclass
class Trainer:
    """Fits the model as it would have been at any earlier origin. Origins share their examples."""

    activity: Activity
    horizon: int
    _features: dict[int, Features] = field(default_factory=dict)
    _examples: dict[tuple[int, int], Examples | None] = field(default_factory=dict)

    def features(self, lag: int) -> Features:
        if lag not in self._features:
            self._features[lag] = features_at(self.activity, lag)
        return self._features[lag]

    def model(self, lag: int) -> Model:
        """From the examples whose outcome was known `lag` hours ago."""
        known = self.activity.hours - lag
        horizon = max(1, min(self.horizon, known // 2))
        # Whole days back, so that the examples share the forecast's time of day.
        newest = horizon if known < 2 * horizon + 24 else -(-horizon // 24) * 24
        inputs, hours, weights, names = [], [], [], []
        for back in range(newest, min(known, newest + TRAINING_HOURS), 24):
            if examples := self._examples_at(lag + back, horizon):
                inputs.append(examples.inputs)
                hours.append(examples.hours)
                weights.append(examples.weights * 0.5 ** ((back - newest) / HALF_LIFE))
                names = list(self.features(lag + back).columns)

        comes = Regression(GROWTH_WITH_HORIZON * float(np.log(horizon / 24)), PRIOR)
        stays = Regression(-2.5, PRIOR_OF_HOURS)
        if inputs:
            x, y, weight = (np.concatenate(each) for each in (inputs, hours, weights))
            came, others = y > 0, horizon - 1
            comes = _fit(x, came.astype(np.float32), weight, names, comes, PRIOR_STRENGTH)
            # The hours of one spell are far from independent, so a long horizon's count for no more than a day's.
            shares, trials = (y[came] - 1) / max(others, 1), weight[came] * min(others, 23)
            stays = _fit(x[came], shares, trials, names, stays, PRIOR_STRENGTH_OF_HOURS)
        return Model(comes, stays, self.horizon, horizon)

    def _examples_at(self, lag: int, horizon: int) -> Examples | None:
        if (lag, horizon) not in self._examples:
            self._examples[lag, horizon] = self._draw(lag, horizon)
        return self._examples[lag, horizon]

    def _draw(self, lag: int, horizon: int) -> Examples | None:
        features, hours = self.features(lag), self.activity.came(lag, horizon)[0]
        if not len(features.sources) or not hours.any():  # with no attack at all, the sensor was probably down
            return None
        hours, weights = hours[features.sources], self.activity.weights[features.sources]
        chances = np.ones(len(hours), np.float32)
        for members, size in ((hours > 0, hours * weights), (hours == 0, features.rate * weights)):
            if members.sum() > EXAMPLES_A_DAY:
                chances[members] = np.minimum(1, EXAMPLES_A_DAY * size[members] / size[members].sum())
        drawn = np.flatnonzero(np.random.default_rng(len(hours)).random(len(hours)) < chances)
        inputs = np.column_stack(
            [np.ones(len(drawn), np.float32), *(each[drawn] for each in features.columns.values())]
        )
        return Examples(inputs, hours[drawn], weights[drawn] / chances[drawn])


def _fit(x: Floats, y: Floats, weights: Floats, names: list[str], prior: Regression, strength: float) -> Regression:
    """Newton's method, with a penalty on the distance from the prior."""
    centre = np.array([prior.intercept, *(prior.slopes.get(name, 0.0) for name in names)])
    penalty = np.array([0.3, *[strength] * len(names)])
    slopes = centre.copy()
    for _ in range(30):
        chance = _logistic(x @ slopes.astype(np.float32))
        scaled = x * np.sqrt(weights * chance * (1 - chance))[:, None]
        gradient = x.T @ (weights * (y - chance)) - penalty * (slopes - centre)
        step = np.linalg.solve(scaled.T @ scaled + np.diag(penalty), gradient)
        largest = float(np.abs(x @ step.astype(np.float32)).max(initial=0))
        slopes += step / max(1, largest / 3)  # far from the optimum, a full step overshoots
        if largest < 0.2:
            break
    return Regression(float(slopes[0]), dict(zip(names, slopes[1:].tolist(), strict=True)))


def _logistic(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-np.clip(log_odds, -15, 15)))
