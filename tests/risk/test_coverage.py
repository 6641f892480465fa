import numpy as np
import pytest
from made_sites import alert, assessed, at, office, series

from sitcast.risk.levels import level_of, thresholds_from
from sitcast.risk.tree import NETWORK


def unknown_hours(site, host=None):
    return np.flatnonzero(np.isnan(series(site, host))).tolist()


def without(alerts, start, end):
    return [each for each in alerts if not at(start) <= each["time"] < at(end)]


def test_an_outage_of_a_busy_sensor_is_unknown():
    assert unknown_hours(assessed(without(office(10), 200, 209))) == list(range(200, 209))


def test_two_outages_do_not_excuse_a_third():
    alerts = without(without(without(office(12), 100, 124), 150, 174), 230, 240)
    assert unknown_hours(assessed(alerts))[-10:] == list(range(230, 240))


@pytest.mark.parametrize("hours_between", [0.5, 6, 20])
def test_a_merely_quiet_sensor_reads_zero(hours_between):
    times = np.random.default_rng(1).exponential(hours_between, 200).cumsum()
    risk = np.array(series(assessed([alert(time) for time in times])))
    assert not np.isnan(risk).any()
    assert (risk == 0).any()


def test_quiet_nights_and_weekends_are_learnt_but_a_quiet_working_day_is_not():
    hours = [hour for hour in np.arange(0, 26 * 24, 0.1) if 8 <= hour % 24 < 18 and hour // 24 % 7 < 5]
    tuesday = 22 * 24
    site = assessed(without([alert(hour) for hour in hours], tuesday + 10, tuesday + 16))
    assert [hour + 8 for hour in unknown_hours(site) if hour > 8 * 24] == list(range(tuesday + 10, tuesday + 16))


def test_a_host_is_unknown_while_its_own_sensor_is_down():
    other = [each | {"sensor": "branch", "target": "10.1.0.1"} for each in without(office(10, seed=1), 200, 230)]
    site = assessed(office(10) + other)
    assert unknown_hours(site) == unknown_hours(site, "10.0.0.1") == []
    assert set(range(206, 230)) <= set(unknown_hours(site, "10.1.0.1")) <= set(range(200, 230))


def test_partly_watched_and_unfinished_buckets_are_not_learnt_from():
    site = assessed(without(office(10), 0, 0.5))
    history = site.history(np.array([NETWORK]), "risk", site.length, 1000)
    assert history.length == site.length - 1
    assert np.isnan(history.values[0]).nonzero()[0].tolist() == [0]


def test_levels_come_from_history_but_keep_a_floor():
    assert thresholds_from(np.zeros(500)).tolist() == [10, 100, 500, 2500]
    thresholds = thresholds_from(np.arange(10_001.0))
    assert thresholds.tolist() == [2500, 9000, 18000, 36000]
    assert [level_of(risk, thresholds) for risk in (0, 9000, 1e6, np.nan)] == ["calm", "elevated", "severe", "unknown"]


def test_the_hours_before_an_outage_is_noticed_are_not_learnt_once_it_is():
    steady = [alert(hour) for hour in np.arange(0, 240, 0.1)]
    site = assessed(without(steady, 200, 230) + [each | {"sensor": "branch", "target": "10.1.0.1"} for each in steady])
    host = site.tree.numbers([("10.0.0.1", None)])
    assert site.values(host, "alerts")[0, 200] == 0
    assert np.isnan(site.history(host, "alerts", 235, 36).values[0]).tolist() == [False] + [True] * 30 + [False] * 5
    assert site.history(host, "alerts", 200, 1).values.tolist() == [[10]]


@pytest.mark.parametrize("days", [1, 6, 20])
def test_a_lone_early_record_vouches_for_no_gap_after_it(days):
    site = assessed([alert(0), *(each for each in office(days + 3) if each["time"] >= at(24 * days))])
    assert unknown_hours(site) == list(range(1, 24 * days))
