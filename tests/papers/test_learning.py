from datetime import UTC, datetime

import numpy as np
import pytest

from sitcast.core.grid import DAY, Grid
from sitcast.core.history import History
from sitcast.evaluate.rolling import roll
from sitcast.evaluate.scores import mae
from sitcast.models import MODELS, get_model, has_setting

GRID, MEDIAN = Grid(datetime(2024, 1, 1, tzinfo=UTC), DAY), np.array([0.5])
LEARNERS = [name for name in MODELS if has_setting(name, "lags")]


def rolled(name, values, origins, horizon=1, **settings):
    return roll(get_model(name, **settings), History(values[None], GRID), horizon, MEDIAN, origins, refit_every=99)


@pytest.fixture(scope="module")
def chaos():
    values = [0.3]
    while len(values) < 260:
        values.append(3.9 * values[-1] * (1 - values[-1]))
    return 100 * np.array(values)


@pytest.mark.parametrize("name", LEARNERS)
def test_a_noiseless_chaotic_series_is_learnt_far_better_than_naive(name, chaos):
    # Scaled by a long running sum, the lags are too alike to learn from. So that preset has its sum restarted.
    result = rolled(name, chaos, range(220, 260), **({"accumulation": "window"} if name == "cmaes-svr-paper" else {}))
    naive = mae(rolled("naive", chaos, range(220, 260)))
    assert mae(result) < 0.3 * naive
    assert np.abs(result.quantiles[..., 0] - result.actual).mean() < 0.3 * naive


@pytest.mark.parametrize("name", ["ga-elman", "cmaes-svr"])
def test_several_steps_follow_a_wave(name):
    values = 50 + 40 * np.sin(np.arange(240) / 1.7) ** 3
    assert mae(rolled(name, values, [200, 213, 226], horizon=12)) < 3


def test_the_default_does_not_collapse_on_a_long_series():
    values, origins = np.random.default_rng(0).poisson(50, 3000).astype(float), range(2900, 2976, 12)
    noise = mae(rolled("mean", values, origins, 24))
    assert mae(rolled("cmaes-svr", values, origins, 24)) < 1.1 * noise


@pytest.mark.parametrize("name", LEARNERS)
def test_a_path_uses_only_the_values_before_its_origin(name, chaos):
    predictor, origins = get_model(name).learn(chaos[:40]), np.arange(40, 51)
    changed = np.append(chaos[:50], chaos[50:70] * 9)
    np.testing.assert_allclose(predictor.paths(chaos[:70], origins, 5), predictor.paths(changed, origins, 5))


@pytest.mark.parametrize("name", ["ga-elman-paper", "cmaes-svr-paper"])
def test_a_paper_preset_has_its_own_forecast_as_the_median(name, chaos):
    result = rolled(name, chaos, [70], horizon=7)
    np.testing.assert_array_equal(result.quantiles[..., 0], result.points)
