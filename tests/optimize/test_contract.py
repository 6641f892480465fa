"""What every optimiser must do, and the loop that they share."""

import numpy as np
import pytest

from sitcast.optimize import OPTIMIZERS, get_optimizer
from sitcast.optimize.search import PATIENCE, minimize

CENTRE = np.array([0.2, 0.9, 0.6])


def bowl(points):
    return ((points - CENTRE) ** 2).sum(axis=1)


@pytest.fixture(params=list(OPTIMIZERS))
def make(request):
    return lambda seed=0: get_optimizer(request.param)(len(CENTRE), seed)


@pytest.mark.parametrize("budget", [1, 5, 101])
def test_the_budget_is_spent_exactly_inside_the_cube(make, budget):
    tried = []
    found = minimize(make(), lambda points: tried.extend(points.copy()) or bowl(points), budget)
    tried = np.array(tried)
    assert tried.shape == (budget, 3)
    assert 0 <= tried.min() <= tried.max() <= 1
    np.testing.assert_array_equal(found.trace, np.minimum.accumulate(bowl(tried)))
    assert bowl(found.best[None]) == found.trace[-1]


def test_the_seed_decides_the_search(make):
    first, again, other = (minimize(make(seed), bowl, 60).best for seed in (1, 1, 2))
    assert (first == again).all()
    assert (first != other).any()


@pytest.mark.parametrize("name", [name for name in OPTIMIZERS if name != "random"])
def test_it_beats_random_search_on_a_bowl(name):
    def typical(name):
        return np.median([minimize(get_optimizer(name)(3, seed), bowl, 400).trace[-1] for seed in range(5)])

    assert typical(name) < typical("random") / 5


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("loss", [0.0, 1.0, np.nan, np.inf])
def test_a_flat_or_failing_objective_is_survived(make, loss):
    found = minimize(make(), lambda points: np.full(len(points), loss), 700)
    assert np.isfinite(found.best).all()
    assert len(found.trace) == 700


def test_it_stops_at_the_goal_or_when_it_stalls(make):
    assert len(minimize(make(), bowl, 5000, goal=0.05).trace) < 500
    assert PATIENCE < len(minimize(make(), lambda points: bowl(points) * 1e-9, 5000, tolerance=1e-5).trace) < 200
