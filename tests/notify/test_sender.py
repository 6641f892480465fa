import sqlite3
import threading
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest
from notify.receivers import eventually, free_port, web
from notify.samples import PostOffice, warning

from sitcast.app.config.settings import Settings
from sitcast.app.live import deliver
from sitcast.store.service import outbox

DOWN = (503, {}, b"")


@pytest.fixture(autouse=True)
def hurry(monkeypatch):
    for name, seconds in {"POLL": 0.01, "FIRST_RETRY": 0.02, "LONGEST_RETRY": 0.08, "REMIND_EVERY": 0.05}.items():
        monkeypatch.setattr(deliver, name, seconds)


def hook_to(site, **more):
    return {"type": "webhook", "url": site.url} | more


def ids(requests):
    return [request.body["id"] for request in requests]


def test_channels_choose_by_level_site_and_kind():
    filters = {"all": {}, "pager": {"min_level": "High"}, "lab": {"sites": "Lab"}, "ops": {"kinds": ["silence"]}}
    settings = Settings(notify=[{"type": "syslog", "host": "h", "name": name} | rule for name, rule in filters.items()])
    assert deliver.channels_for(settings, warning(level="calm")) == ["all"]
    assert deliver.channels_for(settings, warning(level="high", site="lab")) == ["all", "pager", "lab"]
    assert deliver.channels_for(settings, warning(level="elevated", kind="silence")) == ["all", "ops"]


def test_messages_are_undone_with_their_transaction(tmp_path):
    office = PostOffice(tmp_path)
    with closing(office.connect()) as db:
        outbox.enqueue(db, ["webhook"], "opened", warning(), datetime.now(UTC))
        assert outbox.backlog(db)["webhook"].waiting == 1
        db.rollback()
    assert office.backlog() == {}


def test_a_messages_time_is_on_its_sites_clock(tmp_path):
    with web() as hook:
        office = PostOffice(tmp_path)
        office.settings = Settings(tz="UTC", site={"lab": {"tz": "Asia/Tokyo"}}, notify=[hook_to(hook)])
        with office.open():
            office.post(site="lab")
            eventually(lambda: hook.got)
    assert hook.got[0].body["time"].endswith("+09:00")


def test_messages_outlast_an_outage_and_a_restart_in_order_and_once(tmp_path):
    with web(lambda _: DOWN) as hook:
        office = PostOffice(tmp_path, hook_to(hook))
        with office.open():
            for event, level in [("opened", "elevated"), ("escalated", "high"), ("escalated", "severe")]:
                office.post(event, id="a", level=level)
            office.post("resolved", id="a")
            eventually(lambda: len(hook.tried) >= 4)
        assert set(ids(hook.tried)) == {"a-opened"}
        assert hook.tried[3].time - hook.tried[2].time >= 0.08
        state = office.backlog()["webhook"]
        assert (state.waiting, state.delivered, "503" in state.error) == (4, 0, True)
        hook.answer = None
        with office.open():
            eventually(office.is_empty)
            office.post("opened", id="a")
            assert office.is_empty()
    assert ids(hook.got) == ["a-opened", "a-escalated-high", "a-escalated-severe", "a-resolved"]
    state = office.backlog()["webhook"]
    assert (state.delivered, state.error, state.oldest) == (4, None, None)


def test_a_refused_message_holds_back_no_other_warning(tmp_path):
    with web(lambda request: (400, {}, b"") if request.body["id"] == "a-opened" else None) as hook:
        with PostOffice(tmp_path, hook_to(hook)).open() as office:
            for name in "ab":
                office.post("opened", id=name)
                office.post("resolved", id=name)
            eventually(lambda: len(hook.got) == 2)
        assert ids(hook.got) == ["b-opened", "b-resolved"]
        assert "400" in office.backlog()["webhook"].error


def test_a_stuck_and_a_dead_channel_delay_no_other(tmp_path):
    release = threading.Event()
    with web(lambda _: release.wait() and None) as stuck, web() as hook:
        dead = {"type": "syslog", "host": "127.0.0.1", "port": free_port()}
        with PostOffice(tmp_path, hook_to(stuck, name="stuck"), dead, hook_to(hook)).open() as office:
            for name in "abc":
                office.post(id=name)
            eventually(lambda: len(hook.got) == 3 and stuck.tried)
            assert len(stuck.tried) == 1
            release.set()


def test_retry_after_quiets_the_whole_channel_across_a_restart(tmp_path):
    with web(lambda _: (429, {"Retry-After": "0.5"}, b"") if len(hook.tried) == 1 else None) as hook:
        office = PostOffice(tmp_path, hook_to(hook))
        with office.open():
            office.post(id="a")
            eventually(lambda: office.backlog()["webhook"].failures)
        with office.open():
            office.post(id="b")
            eventually(office.is_empty)
    assert hook.tried[1].time - hook.tried[0].time >= 0.5


def test_new_settings_apply_at_once(tmp_path, monkeypatch):
    monkeypatch.setattr(deliver, "FIRST_RETRY", 999)
    monkeypatch.setattr(deliver, "LONGEST_RETRY", 999)
    with web(lambda _: DOWN) as old, web() as new, web() as added, PostOffice(tmp_path, hook_to(old)).open() as office:
        office.post(id="a")
        eventually(lambda: old.tried)
        office.configure(hook_to(new, min_level="severe"), hook_to(added, name="added"))
        office.post(id="b")
        office.post("resolved", id="a")
        eventually(office.is_empty)
    assert ids(new.got) == ["a-opened", "a-resolved"]
    assert "b-opened" in ids(added.got)


def test_a_full_disk_does_not_repeat_a_message(tmp_path, monkeypatch):
    faults, mark_sent = [1, 2, 3], outbox.mark_sent

    def mark_or_fail(*values):
        if faults and faults.pop():
            raise sqlite3.OperationalError("database or disk is full")
        mark_sent(*values)

    monkeypatch.setattr(outbox, "mark_sent", mark_or_fail)
    with web() as hook, PostOffice(tmp_path, hook_to(hook)).open() as office:
        office.post()
        eventually(office.is_empty)
    assert len(hook.got) == 1


def test_alertmanager_is_reminded_of_open_and_lately_resolved_warnings_after_a_restart(tmp_path, monkeypatch):
    def told():
        manager.got.clear()
        eventually(lambda: len(manager.got) >= 2)
        return {(each["labels"]["warning_id"], each["labels"]["level"]): firing(each) for each in manager.got[-1].body}

    def firing(alert):
        return datetime.fromisoformat(alert["endsAt"]) > datetime.now(UTC)

    with web() as manager:
        office = PostOffice(tmp_path, {"type": "alertmanager", "url": manager.url})
        with office.open():
            office.post(id="a")
            office.post("escalated", id="a", level="severe")
            office.post(id="b")
            office.post("resolved", id="b")
            eventually(office.is_empty)
        with office.open():
            assert told() == {("a", "high"): False, ("a", "severe"): True, ("b", "high"): False}
            monkeypatch.setattr(deliver, "REMIND_RESOLVED_FOR", 0)
            assert ("b", "high") not in told()


def test_tidying_keeps_open_warnings_and_unsent_messages(tmp_path):
    with closing(PostOffice(tmp_path).connect()) as db:
        now = datetime.now(UTC)
        for event, name in [("opened", "open"), ("opened", "done"), ("resolved", "done"), ("opened", "unsent")]:
            outbox.enqueue(db, ["kept", "removed"], event, warning(id=name), now)
        for _ in range(3):
            outbox.mark_sent(db, "kept", outbox.next_due(db, "kept", 0).number, time.time())
        assert outbox.tidy(db, ["kept"], before=0) == 0
        assert outbox.tidy(db, ["kept"], before=time.time() + 1) == 4
        assert [row[0] for row in db.execute("SELECT id FROM outbox ORDER BY 1")] == ["open-opened", "unsent-opened"]
        assert list(outbox.backlog(db)) == ["kept"]
