from datetime import UTC, datetime

import numpy as np
import pytest

from sitcast import SitcastError
from sitcast.core.grid import DAY, Grid
from sitcast.core.history import History
from sitcast.evaluate import scores
from sitcast.evaluate.rolling import Rolled, roll, spread_origins
from sitcast.models import get_model

GRID = Grid(datetime(2024, 1, 1, tzinfo=UTC), DAY)


def test_every_score_on_a_worked_example():
    history = History(np.array([[1, 3, 1, 0, 10, np.nan, 4]]), GRID)
    quantiles = np.tile([0.0, 8.0], (1, 1, 4, 1))
    rolled = Rolled((3,), np.array([0.1, 0.9]), quantiles, np.full((1, 1, 4), 2.0), history.values[None, :, 3:], 0)
    assert scores.mae(rolled) == pytest.approx((2 + 8 + 2) / 3)
    assert scores.mse(rolled) == pytest.approx((4 + 64 + 4) / 3)
    assert scores.mre(rolled) == pytest.approx((0.8 + 0.5) / 2)
    assert scores.mase(rolled, history) == pytest.approx(4 / 2)
    assert scores.quantile_loss(rolled) == pytest.approx((0 + 0.8 + 1 + 1.8 + 0.4 + 0.4) / 6)
    assert scores.coverage(rolled)[0] == pytest.approx([0.5 / 3, 2 / 3])
    assert scores.interval_coverage(rolled) == pytest.approx(2 / 3)
    assert scores.relative_loss(np.array([1, 8, 5.0]), np.array([2, 1, 0.0])) == pytest.approx(2)


def test_origins_end_with_the_last_whole_horizon():
    assert spread_origins(100, 10, 5) == [50, 60, 70, 80, 90]
    assert spread_origins(100, 10, 1) == [90]
    assert spread_origins(6, 2, 50) == [3, 4]
    with pytest.raises(SitcastError, match="too few"):
        spread_origins(5, 5, 3)


def test_a_model_is_refitted_on_schedule_and_when_a_series_begins():
    fits = []

    class Spy:
        def fit(self, history, horizon):
            assert history.values.base is None or history.values.base.size == history.values.size
            fits.append(history.values.shape)
            return get_model("naive")

    values = np.ones((2, 20))
    values[1, :13] = np.nan
    rolled = roll(Spy(), History(values, GRID), 2, np.array([0.9]), range(10, 17), refit_every=3)
    assert fits == [(1, 10), (1, 13), (2, 14), (2, 16)]
    assert np.isnan(rolled.points[:, 1, 0]).tolist() == [True] * 4 + [False] * 3
