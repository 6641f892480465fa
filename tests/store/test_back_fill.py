"""Many files and many sensors cost no more than their alerts."""

import gzip
from datetime import datetime, timedelta

import pytest
from readers.samples import ATTACKER, FIRST, eve, failed, fast, syslog
from store.checks import FollowedStore, add, assert_as_files, assert_holds, numbered, sources

from sitcast.core.reading import Source
from sitcast.readers import blocks, small_files
from sitcast.store.alerts import merging, source_files

TIMES = [FIRST + timedelta(minutes=n) for n in range(10)]
SENSORS = {
    "eve": lambda number, time: eve(time, dest_ip=f"10.0.0.{number}"),
    "sshd": lambda number, time: f"{time:%b %e %T} web{number} sshd[{time.minute}]: {failed()}",
}


@pytest.fixture
def a_segment_a_file(monkeypatch):
    monkeypatch.setattr("sitcast.store.alerts.segments.SMALL", 2)
    monkeypatch.setattr("sitcast.store.alerts.staging.ROWS_AT_ONCE", 1)


def counted(monkeypatch, module, name):
    calls, original = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *arguments: calls.append(arguments) or original(*arguments))
    return calls


@pytest.mark.parametrize("format", SENSORS)
def test_a_back_fill_of_many_commits_is_merged_once(store, logs, monkeypatch, a_segment_a_file, format):
    monkeypatch.setattr("sitcast.follow.follower.ROUND", 2000)
    for number in range(20):  # one attacker is at all of them in the same seconds
        add(logs / f"sensor{number}", "".join(SENSORS[format](number, time) + "\n" for time in TIMES))
    merges = counted(monkeypatch, merging, "publish")
    store.ingest(sources(logs))
    assert (len(merges), store.snapshot().alerts) == (1, 200)
    assert store.snapshot().version > 5


def test_upkeep_publishes_what_an_interrupted_back_fill_has_left(store):
    with store.commit() as commit:
        file = source_files.new(commit.catalog, "default", "eve.json")
        commit.add(file, blocks.read_block(numbered(0, 3), Source("eve.json")))
        commit.save(file)
        commit.publishes = False
    assert (store.snapshot().alerts, store.snapshot().reading.activity.height) == (0, 0)
    store.maintain()
    assert_holds(store, 3)


def test_copies_and_duplicate_logins_are_found_among_many_sensors(store, logs, a_segment_a_file):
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
    with FollowedStore(store.folder) as other:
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
    decode_together = small_files._decode_together

    def overtaken(*arguments):
        monkeypatch.undo()
        read = decode_together(*arguments)
        (logs / "6.json").write_bytes(
            numbered(6, 7) + numbered(8, 9) if change == "grows" else numbered(8, 9) + numbered(6, 7)
        )
        return read

    monkeypatch.setattr(small_files, "_decode_together", overtaken)
    store.ingest(sources(logs))
    assert_holds(store, 9)
