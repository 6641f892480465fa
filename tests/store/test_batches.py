"""Batches from shippers."""

import json

from readers.samples import cowrie, eve, eve_record
from store.checks import assert_holds, numbered

from sitcast.core.reading import Source
from sitcast.store.alerts import Store

SHIPPER = Source("shipper")


def test_a_repeated_key_adds_nothing_and_moves_no_cursor(store):
    assert store.cursor("shipper") is None
    assert store.append(numbered(0, 2), SHIPPER, "a", "page 1").alerts == 2
    with Store(store.folder) as other:
        assert other.append(numbered(0, 2), SHIPPER, "a", "page 9").repeated
        assert other.cursor("shipper") == "page 1"
    assert store.append(numbered(2, 3), Source("another"), "a").alerts == 1
    store.append(b"", SHIPPER, cursor="2")
    assert store.cursor("shipper") == "2"
    assert_holds(store, 3)


def test_each_layout_of_a_batch(store):
    events = [{"time": "2026-03-02T10:00:00Z", "src_ip": "203.0.113.5", "signature": "Probe"}] * 2
    batches = [json.dumps(events), json.dumps([eve_record()] * 2, indent=1), f"{eve()}\n{eve()}", json.dumps(events)]
    assert [store.append(batch.encode(), SHIPPER).alerts for batch in batches] == [2, 2, 2, 2]


def test_damage_is_accounted_for_by_its_line_in_the_batch(store):
    assert store.append(b"\xff\xfe junk", SHIPPER).rejected == 1
    added = store.append(numbered(0, 1) + b'{"cut', SHIPPER)
    assert (added.records, added.alerts, added.rejected) == (2, 1, 1)
    assert [reject.line for reject in store.snapshot().reading.rejects] == [1, 2]


def test_a_session_runs_on_into_the_next_batch(store):
    for line in (cowrie("session.connect", protocol="telnet", src_port=9), cowrie("login.failed")):
        store.append(line.encode(), SHIPPER)
    assert store.snapshot().reading.alerts.select("service", "source_port").collect().rows() == [("telnet", 9)]


def test_lines_that_come_again_in_other_batches_count_once(store):
    for start, stop in ((0, 100), (0, 30), (30, 120), (110, 130)):
        added = store.append(numbered(start, stop), SHIPPER, key=f"{start} {stop}")
        assert added.repeated == (stop == 30)
    assert_holds(store, 130)


def test_real_repeats_of_a_line_count_and_so_does_an_equal_batch_under_another_key(store):
    line = numbered(0, 1)
    batches = {"a": line * 2, "b": line * 3, "c": line * 2}
    assert [store.append(data, SHIPPER, key).alerts for key, data in batches.items()] == [2, 1, 2]


def test_a_tables_header_may_come_with_every_batch(store):
    rows = [f"2026-03-02T10:00:0{second}Z,Probe\n" for second in range(3)]
    batches = ["time,signature\n" + "".join(part) for part in (rows[:2], rows[1:])]
    assert [store.append(batch.encode(), SHIPPER, batch).alerts for batch in batches] == [2, 1]


def test_a_posted_table_with_ambiguous_dates_says_so(store):
    assert store.append(b"time,signature\n01/02/2026 10:00,Probe\n", SHIPPER).rejected == 2
    assert "--date-format" in store.snapshot().reading.rejects[0].reason
