"""A store that the first release wrote opens whole, and its service goes on.

released/format-1.tar.gz holds that store, its made-up logs, and what that release's `inspect` said of it. fast.log ends
within a line, auth.log has an open connection and a run of failures, and ids.json has three of fast.log's alerts. There
are also a posted batch, an OpenSearch ledger, and two open warnings whose messages wait; one is acknowledged.
"""

import json
import subprocess
import sys
import tarfile
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest
from live.stepped import NOW, Stepped
from made_sites import at
from notify.receivers import web
from opensearch.documents import alerts, drain
from opensearch.standin import StandIn
from polars.testing import assert_frame_equal
from readers.samples import eve, failed, syslog
from store.checks import FollowedStore, add, ordered, sources

import sitcast
from sitcast.core.reading import Source
from sitcast.readers.logs import read_logs


@pytest.fixture
def released(tmp_path):
    with tarfile.open(Path(__file__).parent / "released/format-1.tar.gz") as archive:
        archive.extractall(tmp_path / "released", filter="data")
    return tmp_path / "released"


@pytest.fixture
def service(released, tmp_path):
    stepped = Stepped(tmp_path / "new")
    stepped.logs, stepped.paths, stepped.store = released / "logs", [released / "logs"], released / "store"
    stepped.wall = at(NOW + 1)
    stepped.restart()
    yield stepped
    stepped.service.stop()


def test_warnings_and_waiting_messages_survive_and_nothing_pages_again(service):
    for _ in range(3):
        service.step(seconds=70)
    with service.service.state.transaction() as db:
        waiting = db.execute("SELECT warning_id FROM outbox WHERE event = 'opened' AND sent IS NULL").fetchall()
    assert waiting == [("be2bf8bfd2",), ("2b2d4d9138",)]
    (acknowledged,) = service.service.warnings(warning_id="2b2d4d9138")
    assert "Blocked at the firewall." in str(acknowledged)


def assert_as_released(store):
    said, found = json.loads((store.parent / "inspect.json").read_text()), sitcast.inspect(store=store, tz="UTC")
    for key in ("alerts", "records", "ignored", "rejected", "merged", "first", "last", "severity", "hosts", "sensors"):
        assert found[key] == said[key], key
    assert sorted(found["files"], key=str) == sorted((file | {"unread": {}} for file in said["files"]), key=str)
    assert found["rejects"] == said["rejects"]


def test_it_opens_whole_and_its_files_have_nothing_new(released):
    assert_as_released(released / "store")
    added = sitcast.ingest(released / "logs", store=released / "store", tz="UTC")
    assert (added["records"], added["alerts"], added["notes"]) == (0, 0, {})


def test_its_files_and_streams_go_on(released):
    logs, late = released / "logs", at(NOW + 1) - timedelta(minutes=4)
    add(logs / "fast.log", "3\n")
    add(logs / "ids.json", eve(late - timedelta(seconds=57), dest_ip="10.0.0.3") + "\n")
    add(logs / "events.csv", f"{late.isoformat()},198.51.100.7,10.0.0.4,Odd,low\n")
    add(logs / "auth.log", syslog(failed("invalid user bob", port=40009), late, "sshd[9]") + "\n")
    add(logs / "auth.log", syslog("Accepted password for root from 203.0.113.5 port 9 ssh2", late, "sshd[10]") + "\n")
    with FollowedStore(released / "store") as store, web(standin := StandIn()) as site:
        before, added = store.snapshot().alerts, store.ingest(sources(logs, year=None))
        assert (store.snapshot().alerts - before, added.merged) == (
            2,
            1,
        )  # the table's row, and the login after failures
        assert store.append(b"again", Source("http:branch"), "batch 1").repeated
        standin.url = site.url
        standin.put(alerts("a", [0, 1000, 2000, 3000]))
        drain(store, standin, name="wazuh", site="lab")
        stored = store.snapshot().reading.alerts
        assert stored.filter(site="lab").collect().height == 4
        own = stored.filter(pl.col("flow").ne_missing(50), site="default")  # without the posted alert
        assert_frame_equal(*(ordered(each.drop("user", "sensor")) for each in (own, read_logs(sources(logs)).alerts)))


KILLED = """
import os, sys
from sitcast.store.alerts import segments
from sitcast.store.alerts import Store
write, left = segments.write, iter(range(int(sys.argv[2])))
segments.SMALL = 8
segments.write = lambda *arguments: os._exit(9) if next(left, None) is None else write(*arguments)
Store(sys.argv[1])
"""


def test_a_kill_during_the_migration_loses_nothing(released):
    for segments_written in (1, 9):
        killed = subprocess.run([sys.executable, "-c", KILLED, released / "store", str(segments_written)], check=False)
        assert killed.returncode == 9
    assert_as_released(released / "store")


def test_a_backup_keeps_the_warnings_and_the_record_of_pulled_documents(cli, service, released, tmp_path):
    service.step()
    assert cli("backup", "--store", service.store, tmp_path / "copy")[0] == 0
    assert (tmp_path / "copy/opensearch/wazuh.sqlite").stat().st_size
    service.store = tmp_path / "copy"
    service.restart()
    test_warnings_and_waiting_messages_survive_and_nothing_pages_again(service)
