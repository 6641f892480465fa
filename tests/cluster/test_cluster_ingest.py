"""Ingest on a real scheduler and two worker processes, on loopback."""

import gzip
import os
import signal
from datetime import datetime

import pytest
from readers.samples import failed, syslog
from store.checks import add, assert_as_files, sources

import sitcast
from benchmarks.reading_inputs import write
from sitcast.store.alerts import Store

distributed = pytest.importorskip("distributed")
from sitcast.store import spread  # noqa: E402


@pytest.fixture
def logs(tmp_path, monkeypatch):
    monkeypatch.setattr(spread, "SMALLEST_RANGE", 20_000)
    monkeypatch.setattr(spread, "FIRST_RANGE", 1_000)
    monkeypatch.setattr(spread, "_SMALL_FILES_A_TASK", 4)
    monkeypatch.chdir(tmp_path)  # which the workers know nothing of
    (tmp_path / "logs").mkdir()
    return tmp_path.joinpath("logs").relative_to(tmp_path)


def assert_equal_to_one_machine(logs):
    with Store("store") as store:
        assert_as_files(store, sources(logs, year=None))


def test_ranges_archives_and_tables_equal_one_machine(cli, client, logs):
    for format in ("sshd", "cowrie", "zeek-tsv", "snort-full", "suricata-eve", "table", "json-array"):
        write(logs / format, format, 80_000, seed=len(format))
    (logs / "eve.gz").write_bytes(gzip.compress((logs / "suricata-eve").read_bytes()[3000:]))
    add(logs / "suricata-eve", '{"timestamp":"2025-03-')
    for name, months in {"auth.log": (2,), "auth.log.1": (11, 12, 1), "auth.log.2": (6,)}.items():
        add(logs / name, "".join(syslog(failed(), datetime(2026, month, 3)) + "\n" for month in months))
    command = "ingest", logs, "--store", "store", "--tz", "UTC", "--cluster", client.scheduler.address
    assert cli(*command)[0] == 0
    assert_equal_to_one_machine(logs)
    assert cli(*command)[1] == "Nothing new\n"


def test_a_killed_worker_loses_and_doubles_nothing(client, logs, monkeypatch):
    monkeypatch.setattr(spread, "LARGEST_RANGE", 500_000)
    write(logs / "alerts.log", "suricata-fast", 1_000_000, seed=0)
    sitcast.ingest(logs, store="store", tz="UTC")
    write(logs / "auth.log", "sshd", 6_000_000, seed=0)
    pids, result, fetched = list(client.run(os.getpid).values()), spread.ClusterReader._result, []

    def kill_midway(reader, future, job):
        fetched.append(future.key)
        if len(fetched) == 3:
            os.kill(pids[0], signal.SIGKILL)
        return result(reader, future, job)

    monkeypatch.setattr(spread.ClusterReader, "_result", kill_midway)
    sitcast.ingest(logs, store="store", tz="UTC", cluster=client)
    assert len(fetched) > 10
    assert_equal_to_one_machine(logs)


def test_an_address_that_is_none_is_explained(cli, logs):
    code, _, err = cli("ingest", logs, "--store", "store", "--cluster", "nonsense://")
    assert (code, "no Dask scheduler answers" in err) == (2, True)
