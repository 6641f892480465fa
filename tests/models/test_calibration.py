from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np
import pytest

from sitcast.core.grid import DAY, HOUR, Grid
from sitcast.core.history import History
from sitcast.evaluate.rolling import roll
from sitcast.evaluate.scores import coverage
from sitcast.models import get_model
from sitcast.models.calibration import Past
from sitcast.models.learner import Learner
from sitcast.models.seasons import season_before

LEVELS = np.array([0.1, 0.5, 0.9, 0.99])
GRID = Grid(datetime(2024, 1, 1, tzinfo=UTC), DAY)


@dataclass(frozen=True)
class Memory:
    """Perfect on the values that it has learnt, and 10 elsewhere."""

    learnt: np.ndarray
    trace = np.empty(0)

    def relearn(self, values):
        return Memory(values)

    def paths(self, values, origins, horizon):
        return np.append(self.learnt, np.full(len(values), 10.0))[origins[:, None] + np.arange(horizon)]


class Memoriser(Learner):
    def learn(self, values):
        return Memory(values)


def test_the_spread_comes_from_errors_on_values_that_were_not_learnt():
    history = History(np.random.default_rng(0).normal(10, 2, (1, 1000)).clip(0), GRID)
    quantiles = Memoriser(log=False, blend=False).fit(history, 2).quantiles(history, 2, LEVELS)
    np.testing.assert_allclose(quantiles[0, 0], [7.44, 10, 12.56, 14.65], atol=0.6)


@pytest.mark.parametrize("blend", [True, False])
def test_quantiles_cover_heavy_tailed_noise(blend):
    history = History(np.random.default_rng(1).lognormal(3, 1, (30, 300)), GRID)
    rolled = roll(get_model("mean", blend=blend), history, 7, LEVELS, range(200, 294, 7), refit_every=4)
    slack = [0.05, 0.04 if blend else 0.1, 0.03, 0.01]  # unblended, the median is the mean
    np.testing.assert_array_less(np.abs(coverage(rolled).mean(axis=0) - LEVELS), slack)


def test_blending_finds_a_season_that_the_model_cannot_see():
    grid = Grid.containing(datetime(2024, 3, 10, tzinfo=UTC), HOUR, "Europe/Berlin")
    values = np.where(grid.clock(560) // 3600 % 24 == 9, 100.0, 5.0)  # the clocks change at bucket 505
    history = History(values[None, :500], grid)
    medians = get_model("mean").fit(history, 60).quantiles(history, 60, LEVELS)[0, :, 1]
    np.testing.assert_allclose(medians, values[500:], rtol=0.01)


def test_plain_samples_hold_only_values_before_their_origin():
    origins, horizon = np.arange(5, 60), 20
    for sample in Past(np.arange(80.0), 28, season_before(GRID, 100)).samples(origins, horizon):
        assert (np.nanmax(sample, axis=(1, 2)) < origins).all()


@pytest.mark.parametrize("name", ["mean", "rbf", "ga-elman"])
def test_forecasts_do_not_depend_on_units(name):
    values = np.random.default_rng(2).lognormal(0, 1, (1, 80))
    small, large = (roll(get_model(name), History(values * k, GRID), 3, LEVELS, [77]).quantiles / k for k in (1, 2**20))
    np.testing.assert_allclose(small, large, rtol=1e-6)


def test_low_quantiles_of_a_mostly_quiet_series_are_zero():
    random = np.random.default_rng(3)
    history = History(random.poisson(20, (10, 200)) * (random.random((10, 200)) < 0.5) * 1.0, GRID)
    quantiles = get_model("mean").fit(history, 7).quantiles(history, 7, LEVELS)
    assert (quantiles[..., 0] == 0).all()
    assert (quantiles[..., 2] > 10).all()
