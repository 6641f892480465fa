"""Many files and many sensors cost no more than their alerts."""

import gzip
from collections import Counter
from datetime import datetime, timedelta

import numpy as np
import pytest
from readers.samples import ATTACKER, FIRST, eve, failed, fast, syslog
from store.checks import add, assert_as_files, assert_holds, numbered, sources

from sitcast.readers import blocks, small_files
from sitcast.store import key_index, segments
from sitcast.store.alerts import Store

TIMES = [FIRST + timedelta(minutes=n) for n in range(10)]
SENSORS = {
    "eve": lambda number, time: eve(time, dest_ip=f"10.0.0.{number}"),
    "sshd": lambda number, time: f"{time:%b %e %T} web{number} sshd[{time.minute}]: {failed()}",
}


@pytest.fixture
def a_segment_a_file(monkeypatch):
    monkeypatch.setattr("sitcast.store.segments.SMALL", 2)
    monkeypatch.setattr("sitcast.store.commit.ROWS_AT_ONCE", 1)


def counted(monkeypatch, module, name):
    calls, original = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: calls.append(arguments) or original(*arguments))
    return calls


@pytest.mark.parametrize("format", SENSORS)
def test_each_sensors_segment_is_read_twice_at_most(store, logs, monkeypatch, a_segment_a_file, format):
    for number in range(20):  # one attacker is at all of them in the same seconds
        add(logs / f"sensor{number}", "".join(SENSORS[format](number, time) + "\n" for time in TIMES))
    scans = counted(monkeypatch, segments, "scan_file")
    while store.ingest(sources(logs), limit_bytes=10_000).more:
        pass
    assert max(Counter(segment.name for _, segment in scans).values()) == 2
    assert store.snapshot().alerts == 200


def test_copies_and_echoes_are_found_among_many_sensors(store, logs, a_segment_a_file):
    found = f"%Y-%m-%d %H:%M:%S,000 fail2ban.filter [7]: INFO    [sshd] Found {ATTACKER}"
    outputs = {"a-fail2ban": lambda time: f"{time:{found}}", "a-fast": fast, "z-eve": eve}
    outputs["z-sshd"] = lambda time: syslog(failed(), time - timedelta(seconds=50))
    for name, line in outputs.items():
        add(logs / name, "".join(line(time) + "\n" for time in TIMES))
    for number in range(100, 104):
        add(logs / f"m{number}", "".join(SENSORS["eve"](number, time) + "\n" for time in TIMES))
    store.ingest(sources(logs))
    assert_as_files(store, sources(logs))
    assert store.snapshot().reading.merged == 20


def test_the_index_finds_every_owner_also_on_disk(monkeypatch):
    monkeypatch.setattr(key_index, "KEYS_AT_ONCE", 16)
    rng, index, owned = np.random.default_rng(0), key_index.KeyIndex(), []
    for owner in range(60):
        owned.append(rng.integers(0, 900, rng.integers(40), np.uint64))
        index.add(owned[-1], owner)
        asked = rng.integers(0, 1000, 6, np.uint64)
        assert index.owners(asked) == {owner for owner, keys in enumerate(owned) if np.isin(asked, keys).any()}


def test_small_files_are_decoded_together_and_go_on_alone(store, logs, monkeypatch):
    for number in range(40):
        data = numbered(2 * number, 2 * number + 2)
        add(logs / f"{number:02}.json", gzip.compress(data) if number == 7 else data)
    add(logs / "20-copy.json", numbered(20, 22))
    decoded = counted(monkeypatch, blocks, "decode")
    store.ingest(sources(logs))
    assert len(decoded) == small_files.FEWEST_FILES
    (logs / "20-copy.json").unlink()
    add(logs / "30.json", numbered(80, 81) + b"junk\n")
    with Store(store.folder) as other:
        assert other.ingest(sources(logs)).records == 2
    assert_holds(store, 81)
    assert_as_files(store, sources(logs))


def test_small_files_keep_their_own_years_and_sessions(store, logs):
    for number, month in enumerate((3, 2, 1, 6, 5, 4), 1):
        lines = (syslog(failed(port=40000 + n), datetime(2026, month, 3), f"sshd[{n}]") for n in range(5))
        add(logs / f"auth.log.{number}", "\n".join(lines) + "\n")
    store.ingest(sources(logs, year=None))
    add(logs / "auth.log.3", syslog(f"Accepted password for root from {ATTACKER} port 9 ssh2", datetime(2026, 1, 3)))
    store.ingest(sources(logs, year=None))
    assert_as_files(store, sources(logs, year=None))
    assert store.snapshot().alerts == 31


@pytest.mark.parametrize("change", ["grows", "is replaced"])
def test_a_small_file_that_changes_after_it_was_read_ahead(store, logs, monkeypatch, change):
    for number in range(8):
        add(logs / f"{number}.json", numbered(number, number + 1))
    read_each = small_files.read_each

    def overtaken(named):
        read = list(read_each(named))
        (logs / "6.json").write_bytes(
            numbered(6, 7) + numbered(8, 9) if change == "grows" else numbered(8, 9) + numbered(6, 7)
        )
        return iter(read)

    monkeypatch.setattr(small_files, "read_each", overtaken)
    store.ingest(sources(logs))
    assert_holds(store, 9)
