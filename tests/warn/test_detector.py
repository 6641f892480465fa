from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from made_sites import alert, assessed, at, frames, office, warnings_of

from sitcast.app.config.settings import Settings
from sitcast.app.views.situation import Situation
from sitcast.models import get_model
from sitcast.warn.budget import SIGNALS, clusters, thresholds_for
from sitcast.warn.detector import Detector
from sitcast.warn.responses import responses_for
from sitcast.warn.state import Checkpoint

USUAL = office(24)
DAY_18 = 17 * 24
ATTACK = {"signature": "SQL injection", "category": "Web Application Attack", "source": "192.0.2.66"}


def hours(moment):
    return (datetime.fromisoformat(moment) - at(0)).total_seconds() / 3600


def late(warnings, since=15 * 24):
    return [warning for warning in warnings if hours(warning["opened"]) >= since]


def attack(start, end, per_hour=40, **fields):
    return [alert(time, **ATTACK | fields) for time in np.arange(start, end, 1 / per_hour)]


def test_monday_mornings_are_no_surge():
    assert late(warnings_of(USUAL), 7 * 24) == []


@pytest.mark.parametrize("zone", ["Europe/Berlin", "UTC"])
def test_a_clock_change_is_no_surge(zone):
    assert late(warnings_of(office(31, shift_from=27 * 24 + 1), zone=zone)) == []


def test_a_nightly_job_is_no_surge():
    nightly = [each for day in range(24) for each in attack(day * 24 + 2, day * 24 + 2.5, signature="backup")]
    assert late(warnings_of(USUAL + nightly)) == []


def test_a_first_serious_alert_on_a_quiet_host_warns_at_once():
    (warning,) = late(warnings_of([*USUAL, alert(DAY_18 + 3.25, target="10.0.0.99", severity="high", **ATTACK)]))
    assert (warning["kind"], warning["level"], warning["where"]) == ("surge", "high", "10.0.0.99/tcp/80")
    assert hours(warning["opened"]) == DAY_18 + 3.25
    assert hours(warning["resolved"]) == DAY_18 + 4 + 6
    assert (warning["observed"], warning["expected"]) == (1000, 0)
    assert [row["signature"] for row in warning["signatures"]] == ["SQL injection"]
    assert warning["sources"] == [{"source": "192.0.2.66", "alerts": 1}]
    assert "web server's log" in warning["measures"][0]


def test_a_scan_of_many_hosts_is_one_warning():
    scan = [alert(DAY_18 + 3 + n / 100, target=f"10.0.1.{n}", count=30, **ATTACK) for n in range(200)]
    (warning,) = late(warnings_of(USUAL + scan), DAY_18)
    assert warning["host_count"] == 200


def test_two_causes_at_once_are_two_warnings():
    other = attack(DAY_18 + 3, DAY_18 + 4, signature="beacon", source="192.0.2.9", target="10.0.0.50", severity="high")
    found = late(warnings_of(USUAL + attack(DAY_18 + 3, DAY_18 + 4, severity="high") + other, kind="surge"))
    assert sorted(warning["hosts"][0]["host"] for warning in found) == ["10.0.0.1", "10.0.0.50"]


def test_a_passing_sweep_is_not_blamed_for_an_attack_on_one_host():
    hosts = ["10.0.0.1", *(f"10.0.1.{n}" for n in range(9))]
    sweep = [alert(DAY_18 + 3.9, signature="sweep", source="192.0.2.9", target=host, count=30) for host in hosts]
    first = late(warnings_of(USUAL + attack(DAY_18 + 3, DAY_18 + 4) + sweep, kind="surge"), DAY_18)[0]
    assert [row["signature"] for row in first["signatures"]] == ["SQL injection"]
    assert [row["source"] for row in first["sources"]] == ["192.0.2.66"]


def test_a_long_attack_with_pauses_stays_one_open_warning_and_escalates():
    waves = [each for start in range(0, 60, 5) for each in attack(DAY_18 + start, DAY_18 + start + 2)]
    (warning,) = late(warnings_of([*USUAL, *waves, alert(DAY_18 + 30.5, severity="critical")], kind="surge"))
    assert hours(warning["opened"]) < DAY_18 + 1
    assert hours(warning["until"]) == DAY_18 + 57
    assert warning["escalations"][-1] == {"time": at(DAY_18 + 30.5).isoformat(), "level": "severe"}


def test_a_working_days_volume_is_a_surge_on_a_sunday():
    sunday = [alert(DAY_18 + 72 + 11, signature="policy", severity="low", count=20)]
    assert [hours(each["opened"]) for each in late(warnings_of(USUAL + sunday))] == [DAY_18 + 72 + 11]


def test_a_slow_climb_warns():
    steps = [alert(DAY_18 + 48 + hour + 0.1, signature="policy", severity="low", count=2 + hour) for hour in range(20)]
    (warning,) = late(warnings_of(USUAL + steps, kind="surge"), DAY_18 + 48)
    assert hours(warning["opened"]) < DAY_18 + 48 + 15


def test_a_silent_sensor_warns_and_resolves_when_it_returns():
    kept = [each for each in USUAL if not at(DAY_18 + 9) <= each["time"] < at(DAY_18 + 20)]
    both = kept + [each | {"sensor": "second"} for each in kept]
    (warning,) = late(warnings_of(both, kind="silence"))
    assert (warning["kind"], sorted(warning["sensors"])) == ("silence", ["ids", "second"])
    assert DAY_18 + 9 < hours(warning["opened"]) < DAY_18 + 13
    assert hours(warning["resolved"]) == pytest.approx(DAY_18 + 20, abs=0.5)


def test_an_outlook_warns_before_a_weekly_wave():
    waves = [each for week in range(6) for each in attack(week * 168 + 58, week * 168 + 64, severity="high")]
    found = late(warnings_of(office(41) + waves, kind="outlook"), 21 * 24)
    assert found
    assert all(58 - 24 <= hours(warning["opened"]) % 168 <= 58 and warning["chance"] > 0.5 for warning in found)


def test_mutes_and_known_events_raise_nothing_and_leave_the_baseline_alone():
    test, real = attack(DAY_18, DAY_18 + 30), attack(DAY_18 + 100, DAY_18 + 103)
    event = {"event": [{"name": "pen test", "start": at(DAY_18), "end": at(DAY_18 + 30), "host": "10.0.0.1"}]}
    mute = {"mute": [{"reason": "pen test", "source": "192.0.2.66", "expires": at(DAY_18 + 30)}]}
    for settings in (event, mute):
        (warning,) = late(warnings_of(USUAL + test + real, settings))
        assert DAY_18 + 100 <= hours(warning["opened"]) < DAY_18 + 101


def bursty(days, seed):
    rng = np.random.default_rng(seed)
    bursts = zip(rng.uniform(0, days * 24, 3 * days), rng.pareto(1.2, 3 * days), strict=True)
    extra = [alert(time, count=int(10 + 20 * size), signature=f"burst {n}") for n, (time, size) in enumerate(bursts)]
    return sorted(office(days, seed) + extra, key=lambda each: each["time"])


@pytest.mark.parametrize("budget", [2, 6])
def test_pages_follow_the_budget(budget):
    pages = len(warnings_of(bursty(70, 1), {"warnings": {"pages_per_week": budget}}))
    assert 0.5 <= pages / 10 / budget <= 1.5


def test_alerts_arriving_live_with_restarts_give_the_warnings_of_a_replay():
    alerts, settings = bursty(12, 2), Settings(warnings={"pages_per_week": 10})
    whole = Situation.replayed(settings, assessed(alerts))
    cuts = [*sorted(np.random.default_rng(0).choice(np.arange(300, len(alerts)), 14, replace=False)), len(alerts)]
    site, stored = assessed(alerts[:100]), Checkpoint().model_dump_json()
    for done, cut in zip([100, *cuts], cuts, strict=False):
        known = assessed(alerts[:cut])
        site = site.extended(frames(alerts[done:cut])[0], known.activity, known.source, known.now)
        detector = Detector(settings.warnings, get_model("auto"), Checkpoint.model_validate_json(stored))
        so_far = detector.advance(site)
        stored = detector.checkpoint.model_dump_json()
        opened = [each.id for each in whole.episodes if each.opened <= alerts[cut - 1]["time"].timestamp() * 1e6]
        assert [each.id for each in so_far] == opened
    assert len(so_far) > 5
    assert [(each.id, each.levels, each.resolved, each.paged, each.updates) for each in so_far] == [
        (each.id, each.levels, each.resolved, each.paged, each.updates) for each in whole.episodes
    ]


def test_thresholds_spend_the_budget_on_the_highest_scores():
    scores = np.zeros((1000, len(SIGNALS)))
    scores[::50, 0] = np.arange(20) + 5
    assert len(clusters(np.nonzero(scores > thresholds_for(4, scores, 6))[0], 6)) in (3, 4)
    assert len(clusters(np.nonzero(scores > thresholds_for(100, scores, 6))[0], 6)) == 20


def test_measures_in_the_config_replace_the_built_in_ones():
    assert responses_for(["ET SCAN Nmap"], {"scan": ["Call the NOC."]}) == ["Call the NOC."]
    assert "mute the rule" in responses_for(["Windows update"], {})[0]


def test_a_serious_alert_after_quiet_weeks_warns():
    (warning,) = warnings_of([alert(0), alert(6 * 24), alert(30 * 24, severity="high")])
    assert (warning["trigger"], hours(warning["opened"])) == ("first serious alert", 30 * 24)


def test_a_flood_worked_through_in_parts_gives_the_same_warnings(monkeypatch):
    alerts = bursty(9, 3) + attack(150, 153, severity="high") + attack(151, 152, target="10.0.0.2", action="blocked")
    whole = warnings_of(alerts)
    for module, limit in (
        ("risk.cells", "ROWS_AT_ONCE"),
        ("warn.running", "ALERTS_AT_ONCE"),
        ("warn.crossings", "ALERTS_AT_ONCE"),
        ("warn.climb", "CELLS_AT_ONCE"),
    ):
        monkeypatch.setattr(f"sitcast.{module}.{limit}", 30)
    assert len(whole) > 1
    assert warnings_of(alerts) == whole


def test_alerts_that_have_left_the_store_raise_no_crossing():
    site = assessed(USUAL + attack(DAY_18, DAY_18 + 1))
    episodes = Situation.replayed(Settings(), replace(site, source=site.source.clear())).episodes
    assert [episode for episode in episodes if episode.kind == "surge"] == []


def test_a_lone_host_is_named_rather_than_the_network():
    (warning,) = late(warnings_of(office(24, hosts=1) + attack(DAY_18, DAY_18 + 2, 400, severity="low")))
    assert "of 10.0.0.1" in warning["summary"]


def test_forecasting_past_the_day_only_for_outlooks_changes_no_chance(monkeypatch):
    site, found = assessed(bursty(9, 3)), []
    for least in (0, np.inf):
        monkeypatch.setattr("sitcast.warn.baseline.WORTH_A_CALL", least)
        situation = Situation.replayed(Settings(), site)
        found.append(np.concatenate([day.chances.ravel() for day in situation.issued.values()]))
    np.testing.assert_allclose(*found, rtol=1e-3)


@pytest.mark.parametrize(("count", "days_remembered"), [(1000, range(1, 3)), (1, range(8, 12))])
def test_the_thresholds_are_learnt_afresh_when_a_much_busier_log_joins(count, days_remembered):
    joining = attack(8 * 24 + 12, 12 * 24 + 1, 4, count=count, sensor="second", target="10.0.0.9", severity="low")
    detector = Detector(Settings().warnings, get_model("recent-quantiles"))
    detector.advance(assessed(office(12) + joining), 0)
    assert len(detector.checkpoint.scores) // 24 in days_remembered
