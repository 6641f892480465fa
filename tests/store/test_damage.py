"""A damaged store stops with a message and loses nothing more; a backup restores it whole."""

import os
import threading
import time
from datetime import UTC, datetime, timedelta

import pytest
from readers.samples import eve, failed, syslog
from store.checks import add, assert_holds, numbered, sources

from sitcast.core.reading import Source
from sitcast.store.alerts import Store


@pytest.fixture
def filled(store, logs, monkeypatch):
    monkeypatch.setattr("sitcast.store.alerts.segments.SMALL", 4)
    add(logs / "eve.json", numbered(0, 200))
    store.ingest(sources(logs))
    return store.folder


def overwrite_middle(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 4] ^= 1
    path.write_bytes(data)


DAMAGE = {
    "lost catalog": lambda store: (store / "catalog.sqlite").unlink(),
    "emptied catalog": lambda store: os.truncate(store / "catalog.sqlite", 0),
    "lost segment": lambda store: next(store.glob("segments/alerts*")).unlink(),
    "cut segment": lambda store: os.truncate(next(store.glob("segments/alerts*")), 100),
    "changed segment": lambda store: overwrite_middle(next(store.glob("segments/alerts*"))),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damage_is_named_and_nothing_is_deleted(cli, filled, logs, tmp_path, damage):
    DAMAGE[damage](filled)
    left = sorted(filled.glob("segments/*"))
    for path in left:
        os.utime(path, (time.time() - 3 * 86400,) * 2)
    add(logs / "copy.json", numbered(5, 6))
    for command in (["inspect"], ["ingest", logs], ["backup", tmp_path / "copy"]):
        code, _, err = cli(*command, "--store", filled)
        assert (code, "restore it from a backup" in err, str(filled) in err) == (2, True, True)
    assert (sorted(filled.glob("segments/*")), list(tmp_path.glob("*copy*"))) == (left, [])


def test_a_backup_is_whole_while_the_store_is_written_and_compacted(cli, store, filled, tmp_path):
    (filled / "token").write_text("secret")
    done = threading.Event()

    def write():
        for number in range(200, 10**6, 5):
            store.append(numbered(number, number + 5), Source("shipper"))
            store.maintain()
            if done.is_set():
                return

    (writer := threading.Thread(target=write)).start()
    try:
        codes = [cli("backup", "--store", filled, tmp_path / f"copy{number}")[0] for number in range(3)]
    finally:
        done.set()
        writer.join()
    assert codes == [0, 0, 0]
    for copy in tmp_path.glob("copy*"):
        with Store(copy) as restored:
            assert_holds(restored, max(restored.snapshot().alerts, 200))
        assert (copy / "token").read_text() == "secret"
        assert {path.stat().st_mode & 0o777 for path in (copy, *copy.rglob("*"))} == {0o600, 0o700}
    assert "exists already" in cli("backup", "--store", filled, tmp_path / "copy0")[2]


def test_a_clock_that_jumps_ahead_makes_the_retention_delete_nothing(store, monkeypatch):
    store.append(eve(datetime.now(UTC)).encode(), Source("shipper"))
    real = time.time
    monkeypatch.setattr(time, "time", lambda: real() + 30 * 86400)
    store.maintain(timedelta(days=7))
    assert store.snapshot().alerts == 1


def test_a_corrected_zone_is_not_answered_with_silence(cli, logs, tmp_path):
    add(logs / "auth.log", syslog(failed()) + "\n")
    add(logs / "eve.json", numbered(0, 1))
    errors = [cli("ingest", logs, "--store", tmp_path / "store", "--tz", zone)[2] for zone in ("UTC", "UTC", "Japan")]
    assert errors[:2] == ["", ""]
    assert ("auth.log: it was first stored with --tz UTC" in errors[2], "eve.json" in errors[2]) == (True, False)
