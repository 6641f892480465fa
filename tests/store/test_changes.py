"""Merges across outputs, and what a reader that follows the store is told."""

import random
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from readers.samples import ATTACKER, FIRST, eve, failed, fast, ocsf, syslog, wazuh
from store.checks import add, assert_as_files, numbered, ordered, sources

from sitcast.core.reading import Source


class Mirror:
    """Keeps a copy of the store from its changes alone."""

    def __init__(self, store):
        self.store, self.last = store, store.snapshot()
        self.alerts, self.activity = self.last.reading.alerts.collect(), self.last.reading.activity

    def catch_up(self):
        now = self.store.snapshot()
        changes = self.store.changes(self.last, now)
        self.alerts, self.last = pl.concat([self.alerts, changes.alerts.collect()]), now
        if changes.revised_from:
            again = pl.col("time") >= changes.revised_from
            self.alerts = pl.concat([self.alerts.filter(~again), now.reading.alerts.filter(again).collect()])
        self.activity = pl.concat([self.activity, changes.activity])
        assert_frame_equal(ordered(self.alerts), ordered(now.reading.alerts))
        assert not now.reading.activity.join(self.activity, on=self.activity.columns, how="anti").height
        return changes


OUTPUTS = {
    "eve.json": lambda time: eve(time, host="ids1"),
    "eve-copy.json": lambda time: eve(time, host="ids1", in_iface="eth0"),
    "fast.log": fast,
    "auth.log": lambda time: syslog(failed(), time),
    "fail2ban.log": lambda time: f"{time:%Y-%m-%d %H:%M:%S},000 fail2ban.filter [7]: INFO    [sshd] Found {ATTACKER}",
    "findings.json": lambda time: ocsf(time, uid=str(time.second % 3)),
}


@pytest.mark.parametrize("seed", range(3))
def test_outputs_that_arrive_in_any_order_merge_as_files_do(store, logs, monkeypatch, seed):
    monkeypatch.setattr("sitcast.store.alerts.segments.SMALL", 8)
    monkeypatch.setattr("sitcast.store.alerts.staging.ROWS_AT_ONCE", 10**seed)
    rng = random.Random(seed)
    times = [FIRST + timedelta(seconds=rng.randrange(900), microseconds=rng.randrange(2)) for _ in range(8)]
    named = sources(*(logs / name for name in OUTPUTS))
    for name, line in OUTPUTS.items():
        add(logs / name, line(rng.choice(times)) + "\n")
    mirror = Mirror(store)
    for _ in range(14):
        store.ingest(named)
        store.maintain()
        if rng.random() < 0.7:
            mirror.catch_up()
        for name in rng.sample(sorted(OUTPUTS), 2):
            add(logs / name, "".join(OUTPUTS[name](time) + "\n" for time in rng.choices(times, k=2)))
    store.ingest(named)
    mirror.catch_up()
    assert_as_files(store, named)
    assert mirror.last.reading.merged > 10


def test_a_merged_login_stays_so_beside_another_alert_of_its_second(store, logs):
    rule = {"level": 5, "description": "sshd: authentication failed.", "id": "5760"}
    add(logs / "auth.log", syslog(failed(), FIRST - timedelta(seconds=9)) + "\n")
    for line in (wazuh(rule=rule, decoder={"name": "sshd"}, agent={"name": "web1"}), wazuh(agent={"name": "web1"})):
        add(logs / "alerts.json", line + "\n")
        store.ingest(sources(logs))
        assert store.snapshot().reading.merged == 1
    assert_as_files(store, sources(logs))


def test_only_an_alert_that_was_held_and_goes_is_a_revision(store, logs):
    late, early = FIRST + timedelta(hours=1), FIRST - timedelta(hours=1)
    mirror = Mirror(store)

    def after(**lines):
        for name, line in lines.items():
            add(logs / name, line + "\n")
            store.ingest(sources(logs))
        changes = mirror.catch_up()
        return changes.alerts.collect()["time"].to_list(), changes.revised_from

    assert after(eve=eve(), fast=fast()) == ([FIRST], None)
    assert after(eve=eve(late)) == ([late], None)
    assert after(fast=fast(late)) == ([], None)
    assert after(fast=fast(early)) == ([early], None)
    assert after(eve=eve(early)) == ([early], early)


def test_a_line_that_was_cut_within_its_port_is_revised(store, logs):
    mirror = Mirror(store)
    for piece, port, revised in ((fast()[:-1], 44, None), ("3", 443, FIRST), ("\n", 443, FIRST)):
        add(logs / "fast.log", piece)
        store.ingest(sources(logs))
        assert (mirror.catch_up().revised_from, mirror.alerts["target_port"].to_list()) == (revised, [port])


def test_activity_follows_the_timelines_rules_as_it_grows(store, logs):
    mirror, years = Mirror(store), timedelta(days=800)
    for line in (eve(FIRST - years, "stats"), eve(), eve(FIRST + timedelta(minutes=5), "dns"), eve(FIRST, "dns")):
        add(logs / "eve.json", line + "\n")
        store.ingest(sources(logs))
        mirror.catch_up()
        assert_as_files(store, sources(logs))
    assert mirror.last.reading.activity.height == 2


def test_compaction_bounds_the_segments_and_spares_their_readers(store, monkeypatch):
    monkeypatch.setattr("sitcast.store.alerts.segments.SMALL", 8)
    mirror, snapshots = Mirror(store), []
    for n in range(70):
        store.append(numbered(n, n + 1), Source("shipper"))
        snapshots.append(store.snapshot())
    store.maintain()
    assert mirror.catch_up().revised_from is None
    assert len(mirror.last.segments) == 7
    assert store.changes(snapshots[59], mirror.last).alerts.collect().height == 10
    assert snapshots[-1].reading.alerts.collect().height == 70
    monkeypatch.setattr("sitcast.store.alerts.upkeep.GRACE", 0)
    store.maintain()
    assert len(list(store.folder.glob("segments/alerts-*"))) == 1
    assert store.snapshot().reading.alerts.collect().height == 70


def test_only_a_retention_deletes_and_what_it_deleted_stays_away(store, logs):
    now = datetime.now(UTC)
    times = [now - timedelta(days=days) for days in (40, 20, 1)]
    add(logs / "eve.json", "".join(eve(time) + "\n" for time in times))
    add(logs / "events.csv", "time,signature\n" + "".join(f"{time.isoformat()},Probe\n" for time in times))
    store.ingest(sources(logs))
    store.maintain(None)
    mirror = Mirror(store)
    assert mirror.alerts.height == 6
    store.maintain(timedelta(days=30))
    assert mirror.catch_up().revised_from == times[0]
    add(logs / "events.csv", f"{now.isoformat()},Probe\n")
    store.ingest(sources(logs))
    store.maintain(timedelta(days=30))
    mirror.catch_up()
    assert (mirror.alerts.height, mirror.alerts["time"].min()) == (5, times[1])
    assert mirror.last.reading.activity["time"].min() > times[0]
    assert "retention" in mirror.last.reading.notes[-1]
