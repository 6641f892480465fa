"""Mutes and known events in the store, through the API."""

import tomllib

import pytest
from live.stepped import CONFIG, NOW, attack, everyday
from made_sites import at
from web.serving import served

import sitcast
from sitcast.app.config.settings import Settings
from sitcast.app.live.background import BackgroundJobs, Job
from sitcast.app.views.mute import _unpaired

MUTE = {"signature": "1:2", "reason": "Our scanner", "name": "Kim"}
SECTIONS = '[[mute]]\nsignature = "1:9"\nreason = "From the file"\n'


@pytest.fixture
def live(tmp_path):
    with served(tmp_path, config=CONFIG + SECTIONS) as live:
        live.write(everyday())
        live.step()
        live.write([*everyday(NOW, NOW + 0.2), *attack(NOW + 0.01)])
        live.step(NOW + 0.2)
        yield live


def post(live, path="", **body):
    reply = live.client.post(f"/api/v1/tuning{path}", json=body)
    live.step()
    return reply


def muted(live):
    return sum(row["muted"] for row in live.client.get("/api/v1/drivers?by=signature").json()["rows"])


def test_a_mute_is_applied_listed_ended_and_undone(live):
    entry = post(live, **MUTE, expires="30d").json()
    assert (entry["state"], entry["made_by"], entry["end"]) == ("active", "Kim", at(NOW + 0.2 + 720).isoformat())
    assert post(live, **MUTE, expires="30d").json() == entry, "sent twice, it is stored once"
    assert muted(live) == 50
    listed = live.client.get("/api/v1/tuning").json()
    assert [(each["id"], each["reason"]) for each in listed] == [(entry["id"], "Our scanner"), (None, "From the file")]

    assert post(live, f"/{entry['id']}/end", name="Ana").json()["state"] == "ended"
    live.write(attack(NOW + 0.3))
    live.step(NOW + 0.5)
    assert muted(live) == 50
    assert post(live, f"/{entry['id']}/end", name="Ana", undo=True).json()["ended_by"] == "Ana"
    assert muted(live) == 0


def test_stored_rules_outlast_a_restart_count_for_commands_and_export(live):
    def risk(**options):
        return sitcast.assess(tz="UTC", **options)["y"].sum()

    before = risk(store=live.store)
    post(live, **MUTE)
    post(live, kind="event", reason='Pen "test"', name="Kim", host="10.0.0.0/24", start="2026-03-09", end="2026-03-10")
    (exported := live.config.with_name("exported.toml")).write_text(live.client.get("/api/v1/tuning?format=toml").text)
    assert risk(store=live.store) == risk(paths=live.logs, config=exported) < before
    live.restart()
    settings, from_file = live.service.config.settings, Settings.model_validate(tomllib.loads(exported.read_text()))
    assert (settings.mute[1:], settings.event) == (from_file.mute, from_file.event)
    assert {settings.mute[1].site, settings.event[0].site} == {"default"}


def test_a_later_mute_changes_no_warnings_record(live):
    (before,) = live.client.get("/api/v1/warnings?open=true").json()
    post(live, **MUTE)
    live.live_through(everyday(NOW + 1, NOW + 12), NOW + 1, NOW + 12, every=11)
    after = live.client.get(f"/api/v1/warnings/{before['id']}").json()
    assert after["resolved"]
    for field in ("title", "summary", "hosts", "signatures", "sources"):
        assert after[field] == before[field]


def test_a_preview_is_asked_for_until_it_is_there_and_changes_nothing(live, monkeypatch):
    path, rule = "/api/v1/tuning/preview", {"signature": "1:2"}
    monkeypatch.setattr(BackgroundJobs, "ask", lambda *_: Job())
    waiting = live.client.post(path, json=rule)
    assert (waiting.status_code, waiting.json()["effect"]) == (202, None)
    monkeypatch.setattr(BackgroundJobs, "ask", lambda _, key, work, *arguments: Job(work(*arguments)))
    effect = live.client.post(path, json=rule, params={"as_of": waiting.json()["as_of"]}).json()["effect"]
    assert effect["serious"] == effect["before"]["alerts"] - effect["after"]["alerts"] == 50
    assert (len(effect["removed"]), muted(live)) == (1, 0)


def test_a_mistyped_field_is_named(live):
    mistakes = [("source", "203.0.113.2511"), ("host", "10.0.0.0/33"), ("hours", "late"), ("expires", "2020-01-01")]
    for field, text in [*mistakes, ("end", "2026-03-10"), ("reason", " "), ("signture", "x")]:
        reply = live.client.post("/api/v1/tuning", json=MUTE | {field: text})
        assert (reply.status_code, reply.json()["detail"].partition(":")[0]) == (400, field)
    assert len(live.client.get("/api/v1/tuning").json()) == 1


def test_the_pages_that_go_and_come_add_up_to_the_change():
    def page(name, since, until):
        return {
            "id": name,
            "kind": "surge",
            "paged": True,
            "since": at(since).isoformat(),
            "until": at(until).isoformat(),
        }

    gone, come = _unpaired([page("a", 0, 2), page("b", 3, 5), page("c", 8, 9)], [page("d", 1, 4), page("e", 6, 7)])
    assert [[each["id"] for each in side] for side in (gone, come)] == [["b", "c"], ["e"]]
