"""Compaction of files, retention and clean-up."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path

import polars as pl

from sitcast.core.grid import DAY, HOUR, WEEK
from sitcast.store.alerts import compaction, segments, source_files
from sitcast.store.alerts.catalog import Catalog, explained
from sitcast.store.alerts.segments import SCHEMAS, Segment, SegmentList
from sitcast.store.alerts.source_files import SourceFile
from sitcast.store.alerts.writer import Writer

GRACE = 3600  # seconds for which a replaced file stays, for those who are reading it
_ABANDONED = 24 * 3600  # seconds after which a file that no commit has listed never will be
_LIFE = {"batches": 30 * 24 * 3600, "posted_lines": 7 * 24 * 3600}  # seconds
_REVISIONS_KEPT = 100_000  # versions
_SWEEP_EVERY = 60
JoinEach = Callable[[Callable[[list[Segment]], Segment], list[list[Segment]]], Iterator[Segment]]  # as `map` does


class Upkeep:
    """Has its own connection, and takes the writers' lock only to commit."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self.catalog = Catalog(writer.folder)
        self._segments = SegmentList(self.catalog)
        self._swept = 0.0
        self._trusted = time.time(), time.monotonic()

    def run(self, retention: timedelta | None, join_each: JoinEach) -> None:
        now = self._steady_time()
        self._refresh()
        if abs(now - self._swept) >= min(_SWEEP_EVERY, GRACE):
            self._sweep(now)
            self._swept = now
        if self._segments.pending():
            with self._writer.commit():
                pass  # every commit publishes what an interrupted ingest has left
        if retention is not None:
            self._expire(retention, now)
        while self._compact(join_each):
            pass

    def _steady_time(self) -> float:
        """Deleting cannot be undone, so a clock that has jumped ahead is believed only after a day."""
        wall, monotonic = self._trusted
        now, elapsed = time.time(), time.monotonic() - monotonic
        if now - (wall + elapsed) > HOUR.total_seconds() and elapsed < DAY.total_seconds():
            return wall + elapsed
        self._trusted = now, time.monotonic()
        return now

    def _refresh(self) -> None:
        with self.catalog.transaction():
            self._segments.refresh()

    def _compact(self, join_each: JoinEach) -> bool:
        self._refresh()
        groups, store = compaction.next_groups(self._segments, small=False), self._segments.store
        with explained(store):
            joined = (join_each if len(groups) > 1 else map)(partial(compaction.join, store), groups)
            for group, segment in zip(groups, joined, strict=True):
                if not self._replace(group, segment):
                    break  # another process is at it too
        return bool(groups)

    def _replace(self, group: list[Segment], joined: Segment) -> bool:
        with self._writer.commit() as commit:
            commit.written.append(joined)
            if not all(segment in commit.segments for segment in group):
                return False
            commit.list_segment(joined)
            for segment in group:
                commit.retire(segment)
        return True

    def _expire(self, retention: timedelta, now: float) -> None:
        # In whole days or hours, since each step makes readers start again.
        step = (DAY if retention >= WEEK else HOUR).total_seconds()
        horizon = datetime.fromtimestamp(max(now - retention.total_seconds(), 0) // step * step, UTC)
        self._refresh()
        if any(segment.first < horizon for segment in self._segments.all()):
            with self._writer.commit() as commit:
                is_old = pl.col("time") < horizon
                commit.remove([segment for segment in commit.segments.all() if segment.first < horizon], is_old, is_old)
                commit.emptied_minutes.clear()  # nothing is left in them to merge
                commit.catalog.set_fact("horizon", max(horizon.timestamp(), commit.catalog.fact("horizon", 0)))

    def _sweep(self, now: float) -> None:
        catalog, folder = self.catalog, self._segments.store / segments.FOLDER
        with catalog.transaction():
            listed = {name for (name,) in catalog.run("SELECT name FROM segments")}
            retired = dict(catalog.run("SELECT name, since FROM retired"))
            version = catalog.fact("version", 0) - _REVISIONS_KEPT
            # With an hour to spare, so that a busy store is not written to at every sweep.
            is_stale = any(
                catalog.value(f"SELECT 1 FROM {table} WHERE stored < ? LIMIT 1", now - life - 3600)
                for table, life in _LIFE.items()
            )
            is_stale |= bool(
                catalog.value("SELECT count(*) > 1 FROM revisions WHERE version < ?", version - _REVISIONS_KEPT)
            )
            vanished = _vanished(catalog)
        # Files go first: on a full disk, that is what lets the catalog be written again.
        expired = [name for name, since in retired.items() if since <= now - GRACE]
        for name in expired:
            (folder / name).unlink(missing_ok=True)
        if expired or is_stale or vanished:
            with self._writer.commit() as commit:
                _forget(commit.catalog, now, version)
                for file in _vanished(commit.catalog):
                    commit.unlist(file)
        for path in folder.iterdir():
            if path.name.startswith(tuple(SCHEMAS)) and path.name not in listed and path.name not in retired:
                with suppress(FileNotFoundError):
                    if path.stat().st_mtime < now - _ABANDONED:
                        self._delete_abandoned(path)

    def _delete_abandoned(self, path: Path) -> None:
        with self._writer.commit() as commit:
            if not segments.is_known(commit.catalog, path):
                path.unlink()


def _vanished(catalog: Catalog) -> list[SourceFile]:
    """Skipped files that are gone need no more mention."""
    return [file for file in source_files.where(catalog, "skipped IS NOT NULL") if not os.path.lexists(file.path)]


def _forget(catalog: Catalog, now: float, version: int) -> None:
    catalog.run("DELETE FROM retired WHERE since <= ?", now - GRACE)
    for table, life in _LIFE.items():
        catalog.run(f"DELETE FROM {table} WHERE stored < ?", now - life)
    # One revision that reaches back as far as any stands for all the old ones.
    earliest = catalog.value("SELECT min(time) FROM revisions WHERE version <= ?", version)
    if earliest is not None:
        catalog.run("DELETE FROM revisions WHERE version <= ?", version)
        catalog.run("INSERT INTO revisions VALUES (?, ?)", version, earliest)
