"""Ingest on a real scheduler and two worker processes, on loopback."""

import gzip
import os
import signal
from datetime import datetime

import pytest
from readers.samples import failed, syslog
from store.checks import add, assert_as_files, numbered, sources

import sitcast
from benchmarks.reading_inputs import write
from sitcast.store.alerts import Store

distributed = pytest.importorskip("distributed")
from sitcast.follow import cluster_reader  # noqa: E402


@pytest.fixture
def logs(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_reader, "SMALLEST_RANGE", 20_000)
    monkeypatch.setattr(cluster_reader, "FIRST_RANGE", 1_000)
    monkeypatch.setattr(cluster_reader, "_SMALL_FILES_A_TASK", 4)
    monkeypatch.chdir(tmp_path)  # which the workers know nothing of
    (tmp_path / "logs").mkdir()
    return tmp_path.joinpath("logs").relative_to(tmp_path)


def assert_equal_to_one_machine(logs):
    with Store("store") as store:
        assert_as_files(store, sources(logs, year=None))


def test_ranges_archives_and_tables_equal_one_machine(cli, client, logs):
    for format in ("sshd", "cowrie", "zeek-tsv", "snort-full", "suricata-eve", "table", "json-array"):
        write(logs / format, format, 100_000, seed=len(format))
    (logs / "eve.gz").write_bytes(gzip.compress((logs / "suricata-eve").read_bytes()[3000:]))
    add(logs / "suricata-eve", '{"timestamp":"2025-03-')
    for name, months in {"auth.log": (2,), "auth.log.1": (11, 12, 1), "auth.log.2": (6,)}.items():
        add(logs / name, "".join(syslog(failed(), datetime(2026, month, 3)) + "\n" for month in months))
    command = "ingest", logs, "--store", "store", "--tz", "UTC", "--cluster", client.scheduler.address
    assert cli(*command)[0] == 0
    assert_equal_to_one_machine(logs)
    assert cli(*command)[1] == "Nothing new\n"


def test_small_files_and_their_copies_equal_one_machine(client, logs):
    for number in range(12):
        add(logs / f"{number:02}.json", numbered(number, number + 1) + b"junk\n" * (number == 5))
        add(logs / f"auth.log.{number}", syslog(failed(), datetime(2026, 1 + number * 5 % 12, 3)) + "\n")
    add(logs / "03-copy.json", numbered(2, 3))
    sitcast.ingest(logs, store="store", tz="UTC", cluster=client)
    (logs / "03-copy.json").unlink()
    assert_equal_to_one_machine(logs)


def test_workers_segments_are_merged_and_compacted(client, logs, monkeypatch):
    monkeypatch.setattr(cluster_reader, "SMALLEST_RANGE", 10**8)
    for limit in ("_FULL", "_MOST_ROWS"):
        monkeypatch.setattr(f"sitcast.store.alerts.compaction.{limit}", 8000)
    for number in range(5):
        write(logs / f"sensor{number}", "suricata-fast", 900_000, seed=number)
    add(logs / "sensor4", (logs / "sensor1").read_bytes().partition(b"\n")[0] + b"\n")
    assert sitcast.ingest(logs, store="store", tz="UTC", cluster=client)["merged"] == 1
    assert_equal_to_one_machine(logs)
    with Store("store") as store:
        assert len(store.snapshot().segments) == 3


def test_a_killed_worker_loses_and_doubles_nothing(client, logs, monkeypatch):
    monkeypatch.setattr(cluster_reader, "LARGEST_RANGE", 500_000)
    write(logs / "alerts.log", "suricata-fast", 1_000_000, seed=0)
    sitcast.ingest(logs, store="store", tz="UTC")
    write(logs / "auth.log", "sshd", 6_000_000, seed=0)
    pids, result, fetched = list(client.run(os.getpid).values()), cluster_reader.ClusterReader._result, []

    def kill_midway(reader, future, job):
        fetched.append(future.key)
        if len(fetched) == 3:
            os.kill(pids[0], signal.SIGKILL)
        return result(reader, future, job)

    monkeypatch.setattr(cluster_reader.ClusterReader, "_result", kill_midway)
    sitcast.ingest(logs, store="store", tz="UTC", cluster=client)
    assert len(fetched) > 10
    assert_equal_to_one_machine(logs)


def test_an_address_that_is_none_is_explained(cli, logs):
    code, _, err = cli("ingest", logs, "--store", "store", "--cluster", "nonsense://")
    assert (code, "no Dask scheduler answers" in err) == (2, True)
