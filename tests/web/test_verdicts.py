"""Working a warning to its end, through the API."""

import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest
from live.stepped import NOW, attack, everyday
from made_sites import at
from web.serving import served

from sitcast.core.warning import SiteWarning, Update
from sitcast.store.migrations import migrate
from sitcast.store.service import state, verdicts


@pytest.fixture
def live(tmp_path):
    with served(tmp_path) as live:
        live.write(everyday())
        live.step()
        live.write([*everyday(NOW, NOW + 0.2), *attack(NOW + 0.01)])
        live.step(NOW + 0.2)
        with live.service.state.transaction() as db:
            (live.warning,) = state.warnings(db, is_open=True)
        yield live


def act(live, action, name="Kim", **said):
    reply = live.client.post(f"/api/v1/warnings/{live.warning.id}/{action}", json={"name": name, **said})
    return reply.raise_for_status().json()


def open_ones(live):
    return live.client.get("/api/v1/warnings?open=true").json()


def add_update(live):
    with live.service.state.transaction() as db:
        updates = [Update(time=at(NOW + 0.1), text="A new stage.")]
        state.save_warning(db, live.warning.model_copy(update={"updates": updates}))


def test_no_note_is_lost_when_people_act_at_once(live):
    names = [f"person {number}" for number in range(8)]
    with ThreadPoolExecutor(8) as people:
        list(people.map(lambda name: act(live, "close", name, note=f"by {name}"), names))
    assert [event for event, *_ in live.messages()] == ["opened", "resolved"]
    live.restart()
    (warning,) = live.service.warnings(warning_id=live.warning.id)
    assert sorted(each["note"] for each in warning["history"]) == [f"by {name}" for name in names]


def test_an_update_asks_for_attention_again(live):
    assert not act(live, "acknowledge")["needs_attention"]
    assert act(live, "unacknowledge")["needs_attention"]
    assert act(live, "note", note="Looking")["needs_attention"]
    act(live, "acknowledge")
    add_update(live)
    assert open_ones(live)[0]["needs_attention"]
    page = live.client.get("/warnings").text
    assert 'class="badge"' in page and "Changed since it was seen" in page
    assert act(live, "close", revision=0)["resolved"] is None, "it was closed from a page that had not shown the update"
    assert not act(live, "acknowledge")["needs_attention"]


def test_closing_and_reopening_reach_the_channels_and_the_metrics(live):
    assert act(live, "verdict", verdict="confirmed")["resolved"] is None
    assert act(live, "close")["resolved"] == at(NOW + 0.2).isoformat()
    live.step(NOW + 0.3)
    assert open_ones(live) == live.client.get("/api/v1/block-list").json() == []
    assert not any(
        line.endswith(" 1.0") for line in live.client.get("/metrics").text.split("\n") if "open_warn" in line
    )
    assert act(live, "reopen")["verdict"] == "confirmed"
    live.live_through(everyday(NOW + 1, NOW + 12), NOW + 1, NOW + 12, every=11)
    assert live.warnings(warning_id=live.warning.id)[0]["resolved"]
    assert [each["id"] for each in open_ones(live)] == [live.warning.id]
    act(live, "close")
    assert [event for event, *_ in live.messages()][:3] == ["opened", "resolved", "updated"]
    with live.service.state.transaction() as db:
        assert verdicts.tally(db, "default") == {
            "pages": 1,
            "confirmed": 1,
            "false alarm": 0,
            "expected": 0,
            "unjudged": 0,
        }


def test_a_false_alarm_stays_closed_until_there_is_new_evidence(live):
    assert act(live, "verdict", verdict="false alarm")["resolved"]
    live.step(NOW + 0.3)
    assert open_ones(live) == []
    add_update(live)
    assert [(each["verdict"], each["needs_attention"]) for each in open_ones(live)] == [(None, True)]


def test_trust_counts_the_pages_that_were_real(live):
    act(live, "verdict", verdict="confirmed")
    assert "1 of 1 judged" in live.client.get("/trust").text
    listed = [
        live.warning.id in live.client.get("/warnings", params={"show": "paged", "verdict": verdict}).text
        for verdict in ("confirmed", "unjudged")
    ]
    assert listed == [True, False]


def test_a_mistyped_action_names_its_field(live):
    path = f"/api/v1/warnings/{live.warning.id}"
    assert live.client.post(f"{path}/verdict", json={"name": "Kim", "verdict": "fine"}).text.count("verdict:") == 1
    assert "note:" in live.client.post(f"{path}/note", json={"name": "Kim"}).text
    assert live.client.post("/api/v1/warnings/none/close", json={"name": "Kim"}).status_code == 404


def test_an_acknowledgement_of_format_1_becomes_the_first_action():
    escalations = [{"time": at(hour).isoformat(), "level": level} for hour, level in ((1, "high"), (3, "severe"))]
    times = dict.fromkeys(("opened", "since", "until"), at(0))
    words = dict.fromkeys(("id", "site", "trigger", "title", "where", "summary"), "x")
    db = sqlite3.connect(":memory:")
    migrate(db, state.MIGRATIONS[:1], "")
    warning = SiteWarning(kind="surge", level="severe", escalations=escalations, **times, **words)
    body = warning.model_dump_json(exclude={"paged"})
    db.execute("INSERT INTO warnings VALUES (?, ?, 0, 1, 1, ?, NULL)", (warning.id, warning.site, body))
    said = {"name": "Kim", "note": "On it", "time": "2026-03-02T04:00:00+02:00"}
    db.execute("UPDATE warnings SET acknowledged = ?", [json.dumps(said)])
    db.commit()
    migrate(db, state.MIGRATIONS, "")
    (warning,) = verdicts.warnings(db)
    assert said.items() < warning.acknowledged.model_dump().items()
    assert (warning.acknowledged.revision, warning.seen) == (1, False)
