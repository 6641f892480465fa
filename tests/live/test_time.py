"""Late records, a clock that jumps, and the retention."""

import json
from datetime import UTC, datetime

import pytest
from live.stepped import NOW, attack, everyday, outline
from made_sites import alert, at

import sitcast
from sitcast.app.live.retention import clear_old_warnings
from sitcast.store.service.forgetting import forget_addresses
from sitcast.warn.detector import Detector


def loaded(stepped, **options):
    live = stepped(**options)
    live.write(everyday())
    live.step()
    live.step(seconds=150)
    return live


def replayed(live):
    return sitcast.replay(store=live.store, config=live.config, until=live.view.situation.site.now)["warnings"]


def events(live):
    return [(event, kind) for event, kind, _ in live.messages()]


@pytest.fixture
def days_worked_out(monkeypatch):
    origins, work = [], Detector._day
    monkeypatch.setattr(Detector, "_day", lambda *given: origins.append(given[3]) or work(*given))
    return origins


def test_a_serious_attack_in_a_backlog_pages_as_late_and_a_mild_one_does_not(stepped):
    live = stepped()
    live.post(everyday(), sensor="near")
    live.post(everyday(seed=1), sensor="far")
    live.step()
    live.post(everyday(NOW, NOW + 60), sensor="near")
    live.step(NOW + 60)
    mild = [alert(NOW + 16, target="10.0.0.3", signature="sweep", severity="low", count=300, source="192.0.2.1")]
    live.post(everyday(NOW, NOW + 60, seed=1) + attack(NOW + 2) + mild, sensor="far")
    live.step(seconds=10)
    surges = [(each["level"], each["paged"], each["late"]) for each in live.warnings() if each["kind"] == "surge"]
    assert surges == [("elevated", False, False), ("severe", True, True)]
    assert live.pages() == ["silence", "surge"]
    assert live.warnings(is_open=True) == []


def test_a_restart_and_a_late_record_cost_only_the_days_since_their_checkpoint(stepped, days_worked_out):
    live = loaded(stepped)
    days_worked_out.clear()
    live.restart()
    live.step()
    assert days_worked_out == [7 * 24]
    days_worked_out.clear()
    live.post(attack(5 * 24 + 3))
    live.step()
    assert days_worked_out == [5 * 24, 6 * 24, 7 * 24]
    assert outline(live.warnings()) == outline(replayed(live)) != []
    assert live.messages() == []


def test_late_records_that_move_a_paged_warnings_opening_do_not_page_again(stepped):
    live = loaded(stepped)
    live.live_through(everyday(NOW, NOW + 2) + attack(NOW + 1.5), NOW, NOW + 2)
    (before,) = live.warnings()
    live.post(attack(NOW + 0.5))
    live.step()
    live.restart()
    live.step()
    assert [each["id"] for each in live.warnings()] == [before["id"]]
    assert events(live) == [("opened", "surge")]


@pytest.mark.parametrize(("days", "restart"), [(30, False), (30, True), (-3, True), (-30, False)])
def test_a_jump_of_the_clock_heals(stepped, days, restart):
    live = loaded(stepped)
    live.live_through(everyday(NOW, NOW + 1), NOW, NOW + 1)
    forecasts = [each["origin"] for each in live.forecasts()]
    live.step(NOW + 1 + 24 * days)
    if restart:
        live.restart()
        live.step()
    live.step(NOW + 1)
    assert live.warnings(is_open=True) == []
    assert {each["origin"] for each in live.forecasts()} >= set(forecasts)
    assert all(each["origin"] <= at(NOW + 1).isoformat() for each in live.forecasts())
    live.live_through(everyday(NOW + 1, NOW + 2) + attack(NOW + 1.5), NOW + 1, NOW + 2)
    false_page = [("opened", "silence"), ("resolved", "silence")] * (days > 0)
    assert events(live) == [*false_page, ("opened", "surge")]
    assert live.view.now["level"] == "severe"
    live.step(NOW + 7)
    assert events(live)[-1][1] == "silence"


def test_an_attack_that_a_jump_resolved_is_open_again_when_it_goes_on(stepped):
    live = loaded(stepped)
    live.live_through(everyday(NOW, NOW + 1) + attack(NOW + 0.5), NOW, NOW + 1)
    live.step(NOW + 24 * 30)
    live.live_through(everyday(NOW + 1, NOW + 12) + attack(NOW + 1.5), NOW + 1, NOW + 12, 3)
    assert [event for event, kind in events(live) if kind == "surge"] == ["opened", "resolved", "updated", "resolved"]


def test_a_first_start_under_a_clock_that_is_ahead_still_pages_afterwards(stepped):
    live = loaded(stepped, hour=NOW + 72)
    live.step(NOW)
    live.live_through(everyday(NOW, NOW + 1) + attack(NOW + 0.5), NOW, NOW + 1)
    assert live.pages()[-1] == "surge"


def test_a_retention_clears_the_addresses_of_closed_warnings_everywhere(stepped):
    live = loaded(stepped)
    old = attack(NOW + 1, signature="exploit from 2001:db8::66: at 12:30:05", source="203.0.113.99")
    recent = attack(NOW + 47, "10.0.0.3", "worm", source="203.0.113.77")
    live.live_through(everyday(NOW, NOW + 48) + old + recent, NOW, NOW + 48, 12)
    retention = datetime.now(UTC) - at(NOW + 39)
    live.service.store.maintain(retention)
    clear_old_warnings(live.service.store, retention)
    live.step(NOW + 48.1)
    still_open, closed = live.warnings()
    assert still_open["sources"][0]["source"] == "203.0.113.77"
    assert (closed["sources"], closed["level"]) == ([], "severe")
    assert closed["signatures"][0]["signature"] == "exploit from (removed): at 12:30:05"
    assert "10.0.0.2" not in json.dumps(closed)
    live.service.stop()
    stored = b"".join(path.read_bytes() for path in live.store.glob("state.sqlite*"))
    assert b"203.0.113.99" not in stored
    assert b"203.0.113.77" in stored


def test_an_open_warning_keeps_its_addresses(stepped):
    live = loaded(stepped)
    live.live_through(attack(NOW + 0.5), NOW, NOW + 1)
    forget_addresses(live.service.state, at(NOW + 100))
    assert live.warnings()[0]["sources"] != []
