"""What every model in the table must do."""

from datetime import UTC, datetime

import numpy as np
import pytest

from sitcast import SitcastError
from sitcast.core.grid import DAY, HOUR, MINUTE, WEEK, Grid
from sitcast.core.history import History
from sitcast.evaluate.rolling import roll
from sitcast.models import MODELS, get_model, has_setting

LEVELS = np.array([0.01, 0.1, 0.5, 0.9, 0.999])

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(params=list(MODELS))
def model(request):
    quick = {key: value for key, value in {"budget": 40, "epochs": 60}.items() if has_setting(request.param, key)}
    return get_model(request.param, seed=3, **quick)


def history(*rows, step=HOUR):
    grid = Grid.containing(datetime(2024, 3, 28, tzinfo=UTC), step, "Europe/Berlin")  # the clocks change on the 31st
    return History(np.array(rows, dtype=float), grid)


def counts(length, seed=0):
    random = np.random.default_rng(seed)
    return random.poisson(20 * random.lognormal(0, 0.5, length)).astype(float)


def forecast(model, past, horizon=6, levels=LEVELS):
    quantiles = model.fit(past, horizon).quantiles(past, horizon, levels)
    assert quantiles.shape == (len(past.values), horizon, len(levels))
    assert np.isfinite(quantiles).all()
    assert (quantiles >= 0).all()
    assert (np.diff(quantiles) >= 0).all()
    return quantiles


def test_the_same_seed_gives_the_same_forecast_and_leaves_the_history_alone(model):
    past = history(counts(80), counts(80, 1))
    past.values.flags.writeable = False
    np.testing.assert_array_equal(forecast(model, past), forecast(model, past))


def test_later_values_cannot_change_a_forecast(model):
    values = counts(100)
    changed = np.append(values[:70], values[70:] * 1000)
    before, after = (roll(model, history(row), 5, LEVELS, [60, 70, 80], refit_every=3) for row in (values, changed))
    np.testing.assert_array_equal(before.quantiles[:2], after.quantiles[:2])
    np.testing.assert_array_equal(before.points[:2], after.points[:2])


def test_a_series_is_forecast_the_same_beside_others(model):
    alone, together = history(counts(60)), history(counts(60, 1) * 500, counts(60))
    np.testing.assert_allclose(forecast(model, alone)[0], forecast(model, together)[1], rtol=1e-3, atol=1e-3)


def test_a_quantile_does_not_depend_on_the_others_asked_for(model):
    past = history(counts(60))
    np.testing.assert_allclose(forecast(model, past, levels=LEVELS[3:4])[..., 0], forecast(model, past)[..., 3], 1e-4)


def test_a_fit_serves_a_history_that_has_grown(model):
    grown = history(counts(140))
    quantiles = model.fit(grown.until(100), 4).quantiles(grown, 4, LEVELS)
    assert quantiles.shape == (1, 4, len(LEVELS))
    assert 10 < quantiles[..., -1].min() <= quantiles[..., -1].max() < 5000


@pytest.mark.parametrize("level", [0, 7, 3e9])
def test_a_flat_series_stays_flat(model, level):
    medians = forecast(model, history(np.full(60, level)))[..., 2]
    np.testing.assert_allclose(
        medians, level, rtol=1.0 if getattr(model, "accumulation", "") == "literal" else 0.1, atol=0.1
    )


def test_gaps_are_not_zeros(model):
    gappy = np.tile(counts(120) + 1000, (3, 1))
    gappy[0, ::3] = gappy[1, :70] = gappy[2, 50:80] = gappy[2, -5:] = np.nan
    if getattr(model, "accumulation", "") == "literal":  # it extrapolates badly, gaps or not
        forecast(model, history(*gappy))
    else:
        np.testing.assert_allclose(forecast(model, history(*gappy))[..., 2], 1020, rtol=0.15)


def test_a_sparse_or_bursty_series_stays_in_proportion(model):
    sparse, bursty, woken = np.zeros(90), counts(90), np.append(np.zeros(80), counts(10))
    sparse[[11, 47, 83]], bursty[[30, 75]] = 1, 1e6
    medians = forecast(model, history(sparse, bursty, woken))[..., 2].max(axis=1)
    assert (medians <= 2 * np.max([sparse, bursty, woken], axis=1)).all()


@pytest.mark.parametrize("length", [1, 2, 5, 11])
def test_a_short_series_gives_a_forecast_or_a_clear_error(model, length):
    try:
        assert forecast(model, history(counts(length)))[..., 2].max() < 200
    except SitcastError as error:
        assert "history" in str(error) or "values" in str(error)


@pytest.mark.parametrize("step", [5 * MINUTE, HOUR, 7 * HOUR, DAY, WEEK], ids=str)
def test_a_dozen_values_are_enough_at_any_bucket_size(model, step):
    assert forecast(model, history(counts(12), step=step), horizon=30)[..., 2].max() < 200


def test_a_new_series_does_not_stop_the_others(model):
    new = np.append(np.full(57, np.nan), [20, 21, 19])
    np.testing.assert_allclose(forecast(model, history(counts(60), new))[1, :, 2], 20, rtol=0.5)


def test_negative_values_are_refused_or_forecast(model):
    past = history(counts(60) - 30)
    try:
        assert np.isfinite(model.fit(past, 3).quantiles(past, 3, LEVELS)).all()
    except SitcastError as error:
        assert "negative" in str(error)
