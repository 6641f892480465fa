"""The default forecaster, on series whose right answer is known."""

from datetime import UTC, datetime

import numpy as np
import pytest

from sitcast import SitcastError
from sitcast.core.grid import DAY, HOUR, MINUTE, WEEK, Grid
from sitcast.core.history import History
from sitcast.models.auto import Auto
from sitcast.models.auto.network import WEIGHTS
from sitcast.models.auto.tail import shortened

LEVELS = np.array([0.1, 0.5, 0.9, 0.99, 0.999])
MEDIAN = 1
STEPS = [5 * MINUTE, 7 * MINUTE, HOUR, 5 * HOUR, DAY, 3 * DAY, WEEK, 52 * WEEK]

pytestmark = pytest.mark.filterwarnings("error")


def grid(step=HOUR, zone="UTC"):
    return Grid.containing(datetime(2024, 2, 26, tzinfo=UTC), step, zone)


def forecast(values, horizon=24, step=HOUR, levels=LEVELS, zone="UTC"):
    quantiles = Auto().quantiles(History(np.atleast_2d(values).astype(float), grid(step, zone)), horizon, levels)
    assert np.isfinite(quantiles).all()
    assert (quantiles >= 0).all()
    assert (np.diff(quantiles) >= 0).all()
    return quantiles


def overdispersed(*shape):
    return np.random.default_rng(0).negative_binomial(4, 0.1, shape).astype(float)


def sparse_risk(*shape):
    return np.random.default_rng(0).choice([0.0, 1, 10, 100, 1000], shape, p=[0.93, 0.04, 0.02, 0.008, 0.002])


@pytest.mark.parametrize("step", STEPS, ids=str)
@pytest.mark.parametrize("length", [12, 300])
def test_quantiles_cover_as_they_say(step, length):
    values = overdispersed(150, length + 6)
    under = (values[:, length:, None] < forecast(values[:, :length], 6, step)).mean(axis=(0, 1))
    assert (np.abs(under - LEVELS) < [0.06, 0.06, 0.06, 0.015, 0.005]).all()


@pytest.mark.parametrize("factor", [1e-200, 1e-7, 1e12, 1e200])
def test_the_unit_does_not_matter(factor):
    values = np.vstack([overdispersed(400), sparse_risk(400)])
    np.testing.assert_allclose(forecast(values * factor) / factor, forecast(values), rtol=2e-3, atol=1e-3)


def test_other_series_and_leading_gaps_do_not_matter():
    values = overdispersed(200, 100)
    values[150, :60] = np.nan
    alone = Auto().quantiles(History(values[150:151, 60:], grid().shifted(60)), 24, LEVELS)
    np.testing.assert_allclose(forecast(values)[150], alone[0], rtol=1e-3)


def test_the_horizon_does_not_change_its_first_steps():
    values = overdispersed(500)
    np.testing.assert_allclose(forecast(values, 3000)[:, :5], forecast(values, 5), rtol=1e-3)


@pytest.mark.parametrize(("step", "horizon"), [(5 * MINUTE, 8640), (HOUR, 720), (DAY, 90), (WEEK, 52)], ids=str)
def test_long_horizons_stay_near_a_steady_level(step, horizon):
    quantiles = forecast(overdispersed(1000), horizon, step)[0]
    np.testing.assert_allclose(quantiles[:, MEDIAN], 33, rtol=0.3)
    assert quantiles[:, 3].max() < 500


def test_any_level_is_answered_and_the_far_tail_keeps_rising():
    levels = np.array([1e-12, 0.0005, 0.123, 0.5, 0.777, 0.9993, 0.9999, 0.999999])
    assert (np.diff(forecast(overdispersed(500), levels=levels)[0, :, 1:]) > 0).all()


def test_the_far_tail_of_sparse_risk_is_near_the_true_one():
    levels = np.array([0.5, 0.99, 0.999, 0.9999])
    median, q99, q999, q9999 = np.median(forecast(sparse_risk(50, 1344), levels=levels), axis=(0, 1))
    assert median == 0
    assert 10 <= q99 <= 150
    assert 100 < q999 < 2000
    assert 900 < q9999 < 20_000


def test_a_first_serious_alert_on_a_quiet_host_is_out_of_range():
    quiet = np.random.default_rng(0).poisson(0.02, (20, 1000))
    assert forecast(quiet)[..., -1].max() < 100


@pytest.mark.parametrize("nothing", [0, np.nan])
def test_nothing_seen_gives_zeros(nothing):
    assert not forecast(np.full(50, nothing)).any()


@pytest.mark.parametrize("length", [12, 2000])
def test_a_constant_stays(length):
    np.testing.assert_allclose(forecast(np.full(length, 0.004))[..., :3], 0.004, rtol=0.02)


@pytest.mark.parametrize(("step", "length"), [(HOUR, 300), (DAY, 60), (WEEK, 40)], ids=str)
@pytest.mark.parametrize("slope", [2, -2])
def test_a_straight_line_goes_on(step, length, slope):
    line = 1000 + slope * np.arange(length + 10)
    np.testing.assert_allclose(forecast(line[:length], 10, step)[0, :, MEDIAN], line[length:])


@pytest.mark.parametrize(
    ("step", "period"), [(5 * MINUTE, 288), (HOUR, 24), (HOUR, 168), (HOUR, 17), (DAY, 7), (DAY, 5)]
)
def test_a_noiseless_cycle_goes_on(step, period):
    wave = 100 + 50 * np.sin(2 * np.pi * np.arange(9 * period) / period)
    quantiles = forecast(wave[:-period], period, step)[0]
    assert np.abs(quantiles[:, :3] - wave[-period:, None]).max() < 1e-6


def test_a_schedule_goes_on_but_leaves_room_in_the_far_tail():
    nightly = np.where(np.arange(264) % 24 == 3, 40.0, 0)
    quantiles = forecast(nightly[:240])[0]
    np.testing.assert_array_equal(quantiles[:, :4].T, np.tile(nightly[240:], (4, 1)))
    assert quantiles[3, 4] > 40


def test_a_schedule_keeps_its_local_hour_across_a_clock_change():
    length = 33 * 24  # to Saturday, a day before the clocks go forward
    nightly = np.where(grid(zone="Europe/Berlin").clock(length + 72) // 3600 % 24 == 5, 40.0, 1)
    medians = forecast(nightly[:length], 72, zone="Europe/Berlin")[0, :, MEDIAN]
    np.testing.assert_array_equal(medians > 10, nightly[length:] > 10)


def test_a_lone_event_is_no_pattern():
    assert forecast(np.append(5, np.zeros(30)), levels=np.array([0.5, 0.999]))[..., 1].min() > 1


def test_working_hours_follow_the_local_clock_across_its_change():
    length = 35 * 24 - 1  # to Monday's midnight, a day after the clocks went forward
    clock = grid(zone="Europe/Berlin").clock(length + 24)
    hour, day = clock // 3600 % 24, clock // 86_400 % 7
    busy = (hour >= 9) & (hour < 17) & (day < 5)
    values = np.random.default_rng(0).poisson(np.where(busy, 200, 10))
    medians = forecast(values[:length], zone="Europe/Berlin")[0, :, MEDIAN]
    np.testing.assert_allclose(medians, np.where(busy, 200, 10)[length:], rtol=0.3)


def working_hours(zone, start, length, step=HOUR):
    clock = Grid.containing(start, step, zone).clock(length)
    hour, day = clock // 3600 % 24, clock // 86_400 % 7
    return np.where((hour >= 9) & (hour < 17) & (day < 5), 200, 10)


@pytest.mark.parametrize(
    ("zone", "start", "step"),
    [
        ("Europe/Berlin", datetime(2024, 2, 26, tzinfo=UTC), HOUR),
        ("Europe/London", datetime(2024, 9, 23, tzinfo=UTC), HOUR),
        ("America/Chicago", datetime(2024, 2, 5, tzinfo=UTC), 15 * MINUTE),
        ("America/New_York", datetime(2024, 9, 30, tzinfo=UTC), HOUR),
        ("Australia/Sydney", datetime(2024, 3, 4, tzinfo=UTC), HOUR),
    ],
)
def test_a_series_in_utc_follows_its_peoples_clock_change_and_its_neighbour_does_not(zone, start, step):
    length, day = 37 * DAY // step, DAY // step  # to Wednesday, three days after the change
    means = np.stack([working_hours(each, start, length + day, step) for each in (zone, "UTC")])
    values = np.random.default_rng(0).poisson(means[:, :length]).astype(float)
    medians = Auto().quantiles(History(values, Grid(start, step)), day, LEVELS)[..., MEDIAN]
    np.testing.assert_allclose(medians, means[:, length:], rtol=0.5)


def test_only_the_upper_levels_past_the_recent_record_are_shortened():
    levels = np.array([0.5, 0.9, 0.95, 0.99, 0.999])
    quantiles = np.array([5.0, 20, 90, 1000, 5000])[:, None, None].repeat(3, axis=2)
    recent = np.array([[100.0] * 10, [100] + [np.nan] * 9, [0] * 10])
    known, barely_known, quiet = shortened(quantiles, quantiles[1], levels, recent, window=1)[:, 0].T
    np.testing.assert_allclose(known[[0, 1, 2, 4]], [5, 20, 90, 5000])
    assert 100 < known[3] < 300 < barely_known[3] < 1000
    np.testing.assert_allclose(quiet, quantiles[:, 0, 0])


def test_a_new_level_is_followed_and_a_single_burst_is_not():
    shifted, burst = overdispersed(2, 600)
    shifted[-72:] *= 10
    burst[-30] = 1e6
    medians = forecast([shifted, burst])[..., MEDIAN].mean(axis=1)
    np.testing.assert_allclose(medians, [330, 33], rtol=0.3)


@pytest.mark.parametrize("gap", [np.s_[::2], np.s_[100:-20], np.s_[-100:], np.s_[-2500:]], ids=str)
def test_gaps_are_unknown_rather_than_quiet(gap):
    values = overdispersed(20, 3000)
    values[:, gap] = np.nan
    np.testing.assert_allclose(forecast(values)[..., MEDIAN].mean(axis=0), 33, rtol=0.15)


@pytest.mark.parametrize("bad", [-1, np.inf])
def test_values_that_are_not_counts_or_risk_are_refused(bad):
    with pytest.raises(SitcastError, match="finite and not negative"):
        forecast([1, 2, bad, 4])


def test_the_weights_are_small_plain_arrays():
    assert WEIGHTS.stat().st_size < 2_000_000
    with np.load(WEIGHTS, allow_pickle=False) as stored:
        assert all(np.isfinite(stored[name]).all() for name in stored.files)
