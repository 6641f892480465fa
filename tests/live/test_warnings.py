"""The service says what `replay` says, pages only for news, and a restart changes nothing."""

from datetime import UTC, datetime
from itertools import pairwise

import pytest
from live.stepped import CONFIG, NOW, attack, everyday, outline
from made_sites import alert, at, series

import sitcast
from sitcast.app.serve import open_service
from sitcast.store.service import state

PAST_ATTACK = attack(NOW - 72.5, "10.0.0.3", "earlier exploit", source="203.0.113.77")
HISTORY = everyday() + PAST_ATTACK


def replayed(live, until=None):
    return sitcast.replay(store=live.store, config=live.config, until=until or live.view.situation.site.now)["warnings"]


def loaded(stepped, **options):
    live = stepped(**options)
    live.write(HISTORY)
    live.step()
    return live


def test_live_warnings_are_those_of_replay_with_or_without_restarts(stepped):
    end = NOW + 24
    alerts = (
        everyday(NOW, NOW + 18) + everyday(NOW + 23, end) + attack(NOW + 2.3) + attack(NOW + 13.9, "10.0.0.1", "worm")
    )
    unbroken, broken, absent = loaded(stepped), loaded(stepped), loaded(stepped)
    unbroken.live_through(alerts, NOW, end)
    for hour in range(NOW, end, 3):
        broken.restart()
        broken.live_through(alerts, hour, hour + 3, 3)
    absent.write(alerts)
    absent.restart(end)
    absent.step()

    expected = replayed(unbroken)
    assert [each["kind"] for each in expected] == ["surge", "surge", "surge", "silence"]
    for live in (unbroken, broken, absent):
        live.step(seconds=150)
        assert outline(live.warnings()) == outline(expected)
        assert [each["hosts"] for each in live.warnings()[::-1]] == [each["hosts"] for each in expected]
        sent = expected[1:] if live is unbroken else expected[1:-1]  # a silence that is over wakes nobody
        for event in ("opened", "resolved"):
            assert [id for said, _, id in live.messages() if said == event] == [each["id"] for each in sent]


def test_history_in_one_file_pages_nobody_even_if_it_ends_in_an_attack(stepped):
    live = stepped()
    live.write(HISTORY + attack(NOW - 0.08, count=1)[:1] + attack(NOW - 0.07))
    live.step()
    live.step(seconds=200)
    assert [each["resolved"] is None for each in live.warnings()] == [True, False]
    assert live.messages() == []


@pytest.mark.parametrize("newest_first", [True, False])
@pytest.mark.parametrize("by", ["file", "http"])
def test_history_in_pieces_pages_nobody_and_ends_as_replay_does(stepped, by, newest_first):
    live = stepped(hour=NOW - 0.1)
    live.step(NOW)
    # A cut falls where the rest, if it never came, would be a silence just now.
    edges = [0, 40, 110, NOW - 24, NOW - 1.2, NOW - 0.9, NOW]
    pieces = [[each for each in HISTORY if at(a) <= each["time"] < at(b)] for a, b in pairwise(edges)]
    for number, piece in enumerate(pieces[:: -1 if newest_first else 1]):
        live.post(piece) if by == "http" else live.write(piece, f"part{number}.json")
        live.step(seconds=100)
    live.step(seconds=10)
    live.step(seconds=150)
    assert live.messages() == []
    assert outline(live.warnings()) == outline(replayed(live)) != []
    assert len(live.forecasts("daily")) == len(live.view.situation.issued) >= 6


def test_history_that_is_ingested_while_the_service_is_down_is_learnt(stepped):
    live = stepped()
    live.write(everyday(NOW - 5))
    live.step()
    assert live.view.situation.warming_up
    live.write(everyday(0, NOW - 5) + PAST_ATTACK, "older.json")
    live.restart()
    live.step()
    live.step(seconds=10)
    assert not live.view.situation.warming_up
    assert outline(live.warnings()) == outline(replayed(live)) != []
    assert live.messages() == []


def test_a_new_sensors_history_does_not_page_for_what_is_long_over(stepped):
    live = loaded(stepped)
    live.live_through(everyday(NOW, NOW + 48), NOW, NOW + 48, 24)
    live.step(seconds=150)
    live.post(everyday(0, NOW + 48, seed=1) + attack(NOW + 1), sensor="second")
    live.step()
    live.step(seconds=150)
    assert at(NOW + 1).isoformat() in [each["since"] for each in live.warnings()]
    assert live.messages() == []


def test_a_shipper_gets_time_to_resend_after_a_restart(stepped):
    live = loaded(stepped)
    live.post(everyday(seed=1), sensor="shipped")
    live.step()
    live.step(seconds=150)
    live.write(everyday(NOW, NOW + 5))
    live.restart(NOW + 5)
    live.step()
    live.post(everyday(NOW, NOW + 5, seed=1), sensor="shipped")
    live.step(seconds=30)
    live.step(seconds=150)
    assert live.messages() == []

    live.write(everyday(NOW + 5, NOW + 10))
    live.restart(NOW + 10)
    live.step()
    assert live.messages() == []
    live.step(seconds=150)
    assert live.pages() == ["silence"]


def test_silence_is_noticed_by_the_clock_and_risk_becomes_unknown(stepped):
    live = loaded(stepped)
    live.step(NOW + 5)
    assert live.pages() == ["silence"]
    assert (live.view.now["level"], live.view.now["risk"]) == ("unknown", None)
    live.write(everyday(NOW + 5, NOW + 5.2))
    live.step(NOW + 5.2)
    assert [event for event, *_ in live.messages()] == ["opened", "resolved"]


def test_an_attack_that_is_reported_after_midnight_still_pages_once(stepped):
    live, midnight = loaded(stepped), NOW + 14
    live.live_through(everyday(NOW, midnight + 1), NOW, midnight + 1, 5)
    live.post(attack(midnight - 0.2))
    live.step()
    assert live.pages() == ["surge"]
    live.restart()
    live.post([alert(midnight - 0.5, signature="policy", severity="low")])
    live.step()
    assert live.pages() == ["surge"]
    assert outline(live.warnings()) == outline(replayed(live))


def test_a_late_alert_revises_its_bucket_while_forecasts_and_warnings_stand(stepped):
    live = loaded(stepped)
    live.live_through(everyday(NOW, NOW + 40) + attack(NOW + 2), NOW, NOW + 40, 10)
    live.step(seconds=150)
    bucket, warnings, forecasts = NOW + 1, live.warnings(), live.forecasts()
    before = series(live.view.situation.site, measure="alerts")
    live.post([alert(bucket + 0.5, count=500)])
    live.step()
    live.step(seconds=150)
    after = series(live.view.situation.site, measure="alerts")
    assert after[: len(before)] == [count + 500 * (index == bucket) for index, count in enumerate(before)]
    assert live.warnings() == warnings
    assert [each | {"score": None} for each in live.forecasts()] == [each | {"score": None} for each in forecasts]
    rescored = [new["origin"] for old, new in zip(forecasts, live.forecasts(), strict=True) if old != new]
    assert rescored == [at(origin).isoformat() for origin in (NOW - 1, NOW - 10, NOW - 34)]


def test_forecasts_are_kept_and_scored_when_their_time_has_passed(stepped):
    live = loaded(stepped)
    live.live_through(everyday(NOW, NOW + 30), NOW, NOW + 2)
    issued = live.forecasts("rolling")[0]
    assert (issued["origin"], issued["live"], issued["score"]) == (at(NOW + 1).isoformat(), True, None)
    assert [row[2] for row in issued["risk"]] == live.view.outlook["risk"]["q0.5"]
    live.live_through(everyday(NOW, NOW + 30), NOW + 2, NOW + 30, 28)
    later = next(each for each in live.forecasts("rolling") if each["origin"] == issued["origin"])
    actual = series(live.view.situation.site)[NOW + 1 : NOW + 25]
    assert later["risk"] == issued["risk"]
    assert later["score"]["actual"] == actual
    errors = [abs(row[2] - value) for row, value in zip(issued["risk"], actual, strict=True)]
    assert later["score"]["mae"] == pytest.approx(sum(errors) / 24)


def test_a_record_from_the_future_waits_for_its_time(stepped):
    live = loaded(stepped)
    live.post([alert(NOW + 24 * 400), alert(NOW + 3.5, count=7, signature="policy", severity="low")])
    live.live_through(everyday(NOW, NOW + 2) + attack(NOW + 1.5), NOW, NOW + 2)
    assert live.view.situation.site.now < at(NOW + 2)
    assert "future" in live.service.snapshot.reading.rejects[0].reason
    assert live.pages() == ["surge"]
    live.live_through(everyday(NOW, NOW + 4), NOW + 2, NOW + 4)
    usual = sum(each["count"] for each in everyday(NOW + 3, NOW + 4))
    assert series(live.view.situation.site, measure="alerts")[NOW + 3] == usual + 7


def test_a_record_from_1970_does_not_stretch_the_history(stepped):
    live = loaded(stepped)
    before = series(live.view.situation.site)
    live.post([alert() | {"time": at(0).replace(year=1970)}])
    live.step()
    assert series(live.view.situation.site) == before


def test_a_retention_shortens_the_history_and_keeps_the_warnings(stepped):
    live = loaded(stepped)
    before, warnings = series(live.view.situation.site), live.warnings()
    live.service.store.maintain(datetime.now(UTC) - at(49))
    live.step()
    live.step(seconds=30)
    assert series(live.view.situation.site) == before[48:]
    assert live.warnings() == warnings


def test_sites_never_mix(stepped):
    live = loaded(stepped, config=CONFIG + "[site.branch]\ntz = 'Asia/Tokyo'")
    alone = series(live.view.situation.site)
    live.post(everyday(), site="branch")
    live.step()
    live.post(attack(NOW + 0.01), site="branch")
    live.step(NOW + 0.1)
    assert [(each["site"], each["opened"][-6:]) for each in live.warnings(is_open=True)] == [("branch", "+09:00")]
    assert series(live.view.situation.site) == [*alone, 0]
    assert live.pages() == ["surge"]


def test_old_logs_are_shown_as_they_ended(stepped):
    live = loaded(stepped, hour=NOW + 24 * 365)
    live.step(seconds=600)
    assert not live.view.live
    assert live.view.situation.site.length == NOW
    assert live.view.outlook["times"][0] == at(NOW - 1).isoformat()
    assert outline(live.warnings()) == outline(replayed(live))
    assert live.messages() == []


def test_the_honeynet_is_shown_as_replay_shows_it(tmp_path, shared):
    log, options = shared / "logs/snort2_syslog/sotm34_snortsyslog.gz", {"tz": "UTC", "year": 2005}
    with open_service(log, tmp_path, {"warnings": {"model": "recent-quantiles"}}, **options) as service:
        while service.follow() == 0:
            pass
        service.assess()
        with service.state.transaction() as db:
            warnings = [warning.model_dump() for warning in state.warnings(db)]
    assert service.views["default"].now["time"].startswith("2005")
    assert not any(each["paged"] for each in warnings)
    replay = sitcast.replay(log, model="recent-quantiles", **options)["warnings"]
    until_closed = [each | {"resolved": None} if each["kind"] == "intrusion" else each for each in replay]
    assert outline(warnings) == outline(until_closed) != []


def test_a_surge_of_the_usual_is_listed_until_it_brings_something_serious(stepped):
    live = loaded(stepped)
    usual = [alert(NOW + 0.1, signature="policy", severity="low", count=600)]
    live.live_through(everyday(NOW, NOW + 1) + usual, NOW, NOW + 1)
    assert [each["paged"] for each in live.warnings(is_open=True)] == [False]
    assert live.messages() == []
    worse = attack(NOW + 2.5, "10.0.0.1", "Overflow")
    live.live_through(everyday(NOW + 1, NOW + 3) + worse, NOW + 1, NOW + 3)
    (warning,) = live.warnings(is_open=True)
    assert (warning["paged"], warning["late"], warning["title"][:16]) == (True, False, "Exploit attempts")
    assert [event for event, *_ in live.messages()] == ["opened"]
