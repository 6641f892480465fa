"""Kills, a full disk, a power cut and rival writers. `benchmarks.store_kills` is the long version."""

import os
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context

from store.checks import FollowedStore, add, assert_holds, numbered, sources

from benchmarks import store_kills
from sitcast.core.reading import Source


def test_kills_lose_and_double_nothing(tmp_path):
    found, phases = store_kills.kill(tmp_path, kills=8, seed=1)
    assert (found["lost"], found["doubled"], found["miscounted records"], phases.total()) == (0, 0, 0, 8)


def test_a_full_disk_loses_and_doubles_nothing(tmp_path):
    with ProcessPoolExecutor(1, get_context("forkserver")) as apart:  # the limit would hit pytest's own files
        found = apart.submit(store_kills.fill, tmp_path, rounds=8, seed=1).result()
    assert (found["lost"], found["doubled"], found["miscounted records"]) == (0, 0, 0)
    assert found["refused writes"] > 5


def test_a_segment_reaches_the_disk_before_the_catalog_lists_it(store, monkeypatch):
    monkeypatch.setattr("sitcast.store.alerts.segments.SMALL", 2)
    synced, fsync = [], os.fsync

    def spy(descriptor):
        fsync(descriptor)
        synced.append((os.fstat(descriptor).st_ino, store.snapshot().alerts))

    monkeypatch.setattr(os, "fsync", spy)
    store.append(numbered(0, 2), Source("shipper"))
    (segment,) = store.folder.glob("segments/alerts-*")
    assert synced[:2] == [(segment.stat().st_ino, 0), (segment.parent.stat().st_ino, 0)]


def test_writers_compaction_and_a_reader_at_once(store, logs, monkeypatch):
    monkeypatch.setattr("sitcast.store.alerts.segments.SMALL", 8)
    add(logs / "eve.json", numbered(0, 200))
    done = threading.Event()

    def write(_):
        with FollowedStore(store.folder) as own:
            while own.ingest(sources(logs), limit_bytes=3000).more:
                own.maintain()
        store.append(numbered(200, 210), Source("shipper"), key="the same")

    def read():
        while not done.wait(0.01):
            flows = sorted(store.snapshot().reading.alerts.collect()["flow"])
            assert flows == list(range(len(flows)))

    with ThreadPoolExecutor(4) as pool:
        reader = pool.submit(read)
        try:
            list(pool.map(write, range(3)))
        finally:
            done.set()
        reader.result()
    assert_holds(store, 210)
