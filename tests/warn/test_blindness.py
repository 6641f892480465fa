"""What counts as watched and as normal, and the warnings of what cannot be seen."""

import numpy as np
import pytest
from made_sites import alert, as_eve, assessed, at, office, series, warnings_of

from sitcast.app.config.settings import Settings
from sitcast.app.views.expected import ScopeSeries
from sitcast.app.views.scope import Scope, recent
from sitcast.app.views.situation import Situation
from sitcast.app.views.unusual import unusual_hosts


def until(alerts, hour):
    return [each for each in alerts if each["time"] < at(hour)]


def since(alerts, hour):
    return [each for each in alerts if each["time"] >= at(hour)]


def of(alerts, **fields):
    return [each | fields for each in alerts]


def what_is_normal(alerts, settings):
    settings = Settings.model_validate(settings)
    situation = Situation.replayed(settings, assessed(alerts, events=settings.event))
    site = situation.site
    expected = ScopeSeries(situation, Scope("10.0.0.1"), *recent(site)).expected()[0, -1]
    high = next(row["high"] for row in unusual_hosts(site, *recent(site))["rows"] if row["host"] == "10.0.0.1")
    return [*site.thresholds(site.length - 1), *expected, high]


def test_a_known_event_changes_no_level_and_no_expected_range():
    test = [alert(hour, signature="test", severity="high", count=9) for hour in np.arange(6 * 24, 11 * 24, 0.5)]
    event = {"event": [{"name": "pen test", "start": at(6 * 24), "end": at(11 * 24), "host": "10.0.0.1"}]}
    assert what_is_normal(office(13) + test, event) == what_is_normal(office(13), event)


def test_a_recent_surge_raises_no_level():
    surge = [alert(hour, signature="test", severity="high", count=9) for hour in np.arange(10 * 24, 11 * 24, 0.5)]
    assert what_is_normal(office(13) + surge, {})[:4] == pytest.approx(what_is_normal(office(13), {})[:4], rel=0.1)


@pytest.mark.parametrize("log", [{"sensor": "firewall"}, {"format": "iptables"}])
def test_the_first_lines_of_another_log_are_no_surge(log):
    drops = [alert(hour, target="10.0.0.9", signature="drop", count=40) for hour in np.arange(200, 312, 0.25)]
    alerts = office(13) + of(drops, **log)
    assert warnings_of(alerts) == warnings_of(office(13))
    assert np.isnan(series(assessed(alerts), "10.0.0.9")[:200]).all()
    assert len(warnings_of(office(13) + drops)) > len(warnings_of(office(13)))


def test_a_long_gap_after_a_few_records_is_not_watched():
    alerts = [alert(0), alert(0.1), *since(office(45), 40 * 24)]
    assert np.isnan(series(assessed(alerts))[1 : 40 * 24]).all()
    assert [each for each in warnings_of(alerts) if each["kind"] == "silence"] == []


def test_a_steady_class_that_vanishes_is_reported_and_lowers_trust(cli, tmp_path):
    rules, preprocessor = office(12), [alert(hour, signature="portscan") for hour in np.arange(0, 12 * 24, 0.2)]
    text = as_eve(of(until(rules, 120) + since(rules, 220), count=1))
    (log := tmp_path / "eve.json").write_text(text + as_eve(preprocessor).replace('"gid": 1', '"gid": 122'))
    shown = " ".join(cli("report", log, "--tz", "UTC", "--model", "recent-quantiles")[1].split())
    assert "ONLY IN PART" in shown
    assert "No alerts of signature rules from suricata for 4 days" in shown

    alerts = of(until(rules, 120) + since(rules, 220), rule="1:5") + of(preprocessor, rule="122:1")
    (warning,) = warnings_of(alerts, kind="silence")
    assert (warning["title"], warning["paged"]) == ("No alerts of signature rules from ids", True)
    assert [warning[key] for key in ("since", "opened", "resolved")] == [
        at(hour).isoformat() for hour in (120, 145, 220)
    ]


def test_neither_a_weekend_nor_an_outage_is_a_vanished_class():
    working = [alert(hour, rule="1:5") for hour in range(20 * 24) if 8 <= hour % 24 < 18 and hour // 24 % 7 < 5]
    always = of(office(20), rule="122:1")
    assert assessed(working + always).lapses == ()
    assert assessed(until(always, 120) + since(always, 220)).lapses == ()


@pytest.mark.parametrize(("days", "retired", "exit_code"), [(10, False, 1), (10, True, 0), (20, False, 0)])
def test_a_silent_sensor_fails_a_check_until_it_is_retired_or_long_gone(cli, tmp_path, days, retired, exit_code):
    steady = [alert(hour, severity="low") for hour in np.arange(0, (3 + days) * 24, 0.5)]
    (tmp_path / "new.json").write_text(as_eve(steady))
    (tmp_path / "old.json").write_text(as_eve(of(until(steady, 72), target="10.0.0.2")))
    sources = "".join(f'[[source]]\npath = "{name}.json"\nsensor = "{name}"\n' for name in ("new", "old"))
    (config := tmp_path / "sitcast.toml").write_text('retired_sensors = ["OLD"]\n' * retired + sources)
    assert cli("report", "--config", config, "--model", "recent-quantiles", "--fail-on", "high")[0] == exit_code


def test_the_only_sensor_stays_silent_however_long():
    (warning,) = warnings_of(office(4), kind="silence", now=at(60 * 24))
    assert warning["resolved"] is None


def test_a_machines_old_name_is_no_silence():
    assert warnings_of(of(until(office(8), 100), sensor="ip-10-0-0-1") + since(office(8), 100), kind="silence") == []
