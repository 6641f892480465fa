"""Totals over a window."""

from datetime import UTC, datetime

import numpy as np
import pytest

from sitcast import SitcastError
from sitcast.core.grid import HOUR, Grid
from sitcast.core.history import History
from sitcast.models import get_model
from sitcast.models.total import running_totals, total_quantiles

GRID = Grid(datetime(2024, 1, 1, tzinfo=UTC), HOUR)
LEVELS = np.array([0.1, 0.5, 0.9])


@pytest.mark.parametrize("name", ["auto", "recent-quantiles"])
@pytest.mark.parametrize(("rate", "horizon"), [(20, 8), (0.3, 24), (5, 1)])
def test_a_total_is_the_quantile_of_the_sum_not_the_sum_of_quantiles(name, rate, horizon):
    random = np.random.default_rng(0)
    totals = total_quantiles(get_model(name), History(1.0 * random.poisson(rate, (60, 700)), GRID), horizon, LEVELS)
    true = np.quantile(random.poisson(rate * horizon, 10_000), LEVELS)
    np.testing.assert_allclose(np.median(totals, axis=0), true, atol=0.25 * (true[2] - true[0]))


@pytest.mark.parametrize("name", ["auto", "seasonal-naive"])
@pytest.mark.parametrize(("hour", "expected"), [(0, 80), (8, 800)])
def test_a_total_knows_which_shift_comes_next(name, hour, expected):
    rate = np.where(np.arange(480 + hour) % 24 // 8 == 1, 100, 10)
    history = History(1.0 * np.random.default_rng(0).poisson(rate)[None], GRID)
    assert total_quantiles(get_model(name), history, 8, LEVELS)[0, 1] == pytest.approx(expected, rel=0.2)


def test_only_auto_reaches_further_than_the_history():
    history = History(1.0 * np.random.default_rng(0).poisson(10, (1, 48)), GRID)
    low, median, high = total_quantiles(get_model("auto"), history, 168, LEVELS)[0]
    assert low < 1680 < high
    assert median == pytest.approx(1680, rel=0.2)
    with pytest.raises(SitcastError, match="history"):
        total_quantiles(get_model("naive"), history, 168, LEVELS)


def test_running_totals_scale_up_small_gaps_and_keep_large_ones():
    running = running_totals(History(np.array([[1, 2, 3, np.nan, np.nan, 6]]), GRID), 3)
    np.testing.assert_array_equal(running.values, [[6, 7.5, np.nan, np.nan]])
    assert running.grid.at(0) == GRID.at(2)
