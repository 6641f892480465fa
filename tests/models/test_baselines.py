from datetime import UTC, datetime

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitcast.core.grid import DAY, HOUR, MINUTE, WEEK, Grid
from sitcast.core.history import History
from sitcast.models import get_model
from sitcast.models.arrays import row_quantiles
from sitcast.models.seasons import season

LEVELS = np.array([0.1, 0.5, 0.9])


def forecast(name, values, horizon, grid=None):
    history = History(np.array([values], dtype=float), grid or Grid(datetime(2024, 1, 1, tzinfo=UTC), DAY))
    return get_model(name).fit(history, horizon).quantiles(history, horizon, LEVELS)[0]


def test_naive_repeats_the_last_known_value_and_widens():
    quantiles = forecast("naive", [*range(100, 140), np.nan], 3)
    np.testing.assert_allclose(quantiles, [[138, 139, 140], [137, 139, 141], [136, 139, 142]])


def test_recent_quantiles_reach_back_over_a_gap():
    values = [1000] * 9 + list(range(28)) + [np.nan] * 40
    np.testing.assert_allclose(forecast("recent-quantiles", values, 2), [np.quantile(range(28), LEVELS)] * 2)


def test_seasonal_naive_fills_a_gap_from_the_season_before():
    values = np.tile(np.arange(7.0), 4)
    values[-3] = np.nan
    np.testing.assert_array_equal(forecast("seasonal-naive", values, 9)[:, 1], [0, 1, 2, 3, 4, 5, 6, 0, 1])


@pytest.mark.parametrize("start", [datetime(2024, 3, 26, tzinfo=UTC), datetime(2024, 10, 22, tzinfo=UTC)])
def test_seasonal_naive_follows_the_local_clock_across_a_change(start):
    grid = Grid.containing(start, HOUR, "Europe/Berlin")
    at_nine = (grid.clock(170) // 3600 % 24 == 9) * 1.0
    np.testing.assert_array_equal(forecast("seasonal-naive", at_nine[:100], 70, grid)[:, 1], at_nine[100:])


def test_seasons():
    assert [season(step) for step in (5 * MINUTE, HOUR, 5 * HOUR, 7 * HOUR, DAY, WEEK)] == [288, 24, 1, 24, 7, 1]


@given(st.lists(st.floats(0, 1e6) | st.just(np.nan), max_size=20))
def test_row_quantiles_match_numpy(values):
    values = np.array([*values, 3.0])
    np.testing.assert_allclose(row_quantiles(values, LEVELS), np.nanquantile(values, LEVELS), atol=1e-9)
