"""However a file grows, the store gives what the file gives."""

import gzip
import json
import os
import random
from datetime import UTC, datetime, timedelta

import pytest
from readers.samples import FIRST, SAMPLES, eve, eve_record, failed, syslog
from store.checks import add, assert_as_files, assert_holds, assert_same, numbered, sources

from sitcast.follow import intake
from sitcast.readers import pipeline
from sitcast.readers.logs import read_logs

ROWS = [f"2026-03-02 10:0{n}:00,203.0.113.5,10.0.0.7,Probe {n % 2},44{n}\n" for n in (0, 1, 1, 1, 2, 3)]
TEXTS = {name: text for name, (_, text, _) in SAMPLES.items()} | {
    "table": "time,src_ip,dest_ip,signature,dest_port\n" + "".join(ROWS),
    "array": json.dumps([eve_record(FIRST + timedelta(minutes=n)) for n in range(3)], indent=2),
    "damaged": f"junk\n{eve()}\n\0\0\0{eve(flow_id=1)}\n{eve()[:90]}\n\n{eve(flow_id=2)}",
}


@pytest.mark.parametrize("name", TEXTS)
def test_a_file_that_grows_by_any_bytes(store, logs, name):
    data, log = TEXTS[name].encode(), logs / "log"
    cuts = [*sorted(random.Random(name).sample(range(1, len(data) - 1), 2)), len(data) - 1, len(data)]
    added = []
    for start, stop in zip([0, *cuts], cuts, strict=False):
        add(log, data[start:stop])
        added.append(store.ingest(sources(log)))
    assert_as_files(store, sources(log))
    snapshot = store.snapshot()
    assert sum(each.records for each in added) == snapshot.reading.files[0].records
    assert sum(each.alerts for each in added) == snapshot.alerts > 0


def test_a_half_written_line_counts_as_in_the_file_and_then_once(store, logs):
    log, data = logs / "eve.json", numbered(0, 3)
    for piece, rejected in ((data[:-100], 1), (data[-100:-50], 1), (data[-50:-1], 0), (b"\n", 0)):
        add(log, piece)
        store.ingest(sources(log))
        assert store.snapshot().reading.files[0].rejected == rejected
        assert_as_files(store, sources(log))
    assert_holds(store, 3)


def test_a_half_written_line_leaves_no_sensor_or_time_behind(store, logs):
    line = "Mar  2 09:00:00 relay CEF:0|Acme|Gate|1|9|Probe|8|src=203.0.113.5 rt=1772445600000 dvchost=gate-north\n"
    for piece in (line[:-45], line[-45:-4], line[-4:]):
        add(logs / "cef.log", piece)
        store.ingest(sources(logs))
        assert_as_files(store, sources(logs))


def test_a_followed_file_keeps_its_last_line_until_it_is_quiet(store, logs, monkeypatch):
    log = logs / "eve.json"
    add(log, numbered(0, 2)[:-1])
    store.ingest(sources(log), follow=True)
    assert_holds(store, 1)
    os.utime(log, (FIRST.timestamp(),) * 2)
    store.ingest(sources(log), follow=True)
    assert_holds(store, 2)


def test_an_array_gains_records_before_its_bracket(store, logs):
    log = logs / "alerts.json"
    for count in (2, 3, 5):
        log.write_text(json.dumps([eve_record(FIRST + timedelta(seconds=n), flow_id=n) for n in range(count)]) + "\n")
        store.ingest(sources(log))
        assert_holds(store, count)


def test_sessions_and_the_year_run_on_between_commits(store, logs):
    log, midnight = logs / "auth.log", datetime(2026, 1, 1, tzinfo=UTC)
    messages = [failed(port=40000 + n) for n in range(5)] + ["Accepted password for root from 203.0.113.5 port 9 ssh2"]
    for n, message in enumerate(messages):
        add(log, syslog(message, midnight + timedelta(seconds=n - 3), f"sshd[{n}]") + "\n")
        os.utime(log, (midnight.timestamp() + n - 3,) * 2)
        store.ingest(sources(log, year=None))
    assert_as_files(store, sources(log, year=None))
    alerts = store.snapshot().reading.alerts.sort("time").collect()
    assert alerts["time"].dt.year().to_list() == [2025] * 3 + [2026] * 3
    assert alerts["severity"][-1] == "high"


def test_the_year_comes_from_the_whole_file_and_its_rotated_set(store, logs):
    days = {"auth.log": [(2, 1), (7, 1), (12, 1), (3, 1)], "auth.log.1": [(11, 5), (1, 20)]}
    for name, dates in days.items():
        add(logs / name, "".join(syslog(failed(), datetime(2026, *date)) + "\n" for date in dates))
        os.utime(logs / name, (datetime(2026, 3, 2).timestamp(),) * 2)
    while store.ingest(sources(logs, year=None), limit_bytes=100).more:
        pass
    assert_as_files(store, sources(logs, year=None))


def test_an_implausible_time_is_rejected_once_the_file_shows_it_to_be(store, logs):
    log = logs / "eve.json"
    for lines in (
        eve(FIRST.replace(year=2020)) + "\n",
        numbered(0, 5),
        numbered(5, 250),
        eve(FIRST.replace(year=2020)),
    ):
        add(log, lines)
        store.ingest(sources(log))
        assert_as_files(store, sources(log))
    assert store.snapshot().reading.files[0].rejected == 2


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_limit_is_kept_and_a_backlog_holds_up_no_other_file(store, logs, monkeypatch, pack):
    monkeypatch.setattr("sitcast.readers.lines._FIRST_BLOCK", 2000)
    monkeypatch.setattr("sitcast.readers.lines._LARGEST_BLOCK", 2000)
    add(logs / "a.json", pack(numbered(0, 40)))
    add(logs / "b.json", numbered(40, 41))
    calls = [store.ingest(sources(logs), limit_bytes=2000) for _ in range(2)]
    assert str(logs / "b.json") in calls[1].files
    while calls[-1].more:
        calls.append(store.ingest(sources(logs), limit_bytes=2000))
    assert max(call.bytes for call in calls) < 4500
    assert_holds(store, 41)


def test_an_archive_cut_short_is_completed(store, logs):
    log, data = logs / "eve.json.gz", gzip.compress(numbered(0, 2000))
    for piece in (data[: len(data) // 2], data[len(data) // 2 : -4], data[-4:]):
        add(log, piece)
        store.ingest(sources(log))
        assert_as_files(store, sources(log))
    assert_holds(store, 2000)


def test_the_public_cases(store, shared):
    named = sources(shared / "cases", shared / "logs/siem_export", year=None)
    store.ingest(named)
    assert_same(store.snapshot().reading, read_logs(named))


@pytest.mark.parametrize("step", ["recognise", "HashingReader", "_check_head"])
@pytest.mark.parametrize("first", [0, 2])
def test_a_file_that_grows_while_it_is_being_opened(store, logs, monkeypatch, step, first):
    log, module = logs / "eve.json", intake if step == "recognise" else pipeline
    add(log, numbered(0, first))
    original, unwritten = getattr(module, step), [numbered(first, 5)]

    def overtaken(*arguments):
        result = original(*arguments)
        add(log, unwritten.pop() if unwritten else b"")
        return result

    monkeypatch.setattr(module, step, overtaken)
    store.ingest(sources(log))
    add(log, b"".join(unwritten) + numbered(5, 6))
    unwritten.clear()
    store.ingest(sources(log))
    assert_holds(store, 6)


def test_a_cut_archive_that_arrives_while_following_shows_its_damage(store, logs):
    add(logs / "old.json.gz", gzip.compress(numbered(0, 2000))[:-20])
    store.ingest(sources(logs), follow=True)
    os.utime(logs / "old.json.gz", (FIRST.timestamp(),) * 2)
    store.ingest(sources(logs), follow=True)
    assert "cut short" in store.snapshot().reading.notes[0]
    assert_as_files(store, sources(logs))
