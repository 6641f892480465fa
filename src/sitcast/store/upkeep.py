"""Compaction of files, retention and clean-up."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial

import polars as pl

from sitcast.core.grid import DAY, HOUR, WEEK
from sitcast.store import compaction, origins
from sitcast.store.catalog import SEGMENTS, Catalog, explained
from sitcast.store.commit import Commit
from sitcast.store.segments import SCHEMAS, Segment, Shelf
from sitcast.store.writer import Writer

GRACE = 3600  # seconds for which a replaced file stays, for those who are reading it
_ABANDONED = 24 * 3600  # seconds after which a file that no commit has listed never will be
_KEY_LIFE = 30 * 24 * 3600
_REVISIONS_KEPT = 100_000  # versions
_SWEEP_EVERY = 60
JoinEach = Callable[[Callable[[list[Segment]], Segment], list[list[Segment]]], Iterator[Segment]]  # as `map` does


class Upkeep:
    """Has its own connection, and takes the writers' lock only to commit."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self.catalog = Catalog(writer.folder)
        self._shelf = Shelf(self.catalog)
        self._swept = 0.0

    def run(self, retention: timedelta | None, spread: JoinEach) -> None:
        if abs(time.time() - self._swept) >= min(_SWEEP_EVERY, GRACE):
            self._sweep()
            self._swept = time.time()
        if retention is not None:
            self._expire(retention)
        while self._compact(spread):
            pass

    def _refresh(self) -> None:
        with self.catalog.transaction():
            self._shelf.refresh()

    def _compact(self, spread: JoinEach) -> bool:
        self._refresh()
        groups, folder = compaction.next_groups(self._shelf, small=False), self._shelf.folder
        with explained(folder):
            wholes = (spread if len(groups) > 1 else map)(partial(compaction.join_files, folder), groups)
            for group, whole in zip(groups, wholes, strict=True):
                if not self._replace(group, whole):
                    break  # another process is at it too
        return bool(groups)

    def _replace(self, group: list[Segment], whole: Segment) -> bool:
        with self._writer.commit() as commit:
            commit.written.append(whole)
            if not all(segment in commit.shelf for segment in group):
                commit.spent.append(whole)
                return False
            commit.shelve(whole)
            for segment in group:
                commit.retire(segment)
        return True

    def _expire(self, retention: timedelta) -> None:
        # In whole days or hours, since each step makes readers start again.
        step = (DAY if retention >= WEEK else HOUR).total_seconds()
        horizon = datetime.fromtimestamp(max(time.time() - retention.total_seconds(), 0) // step * step, UTC)
        self._refresh()
        if any(segment.first < horizon for kind in SCHEMAS for segment in self._shelf.of(kind)):
            with self._writer.commit() as commit:
                _delete_before(commit, horizon)

    def _sweep(self) -> None:
        now = time.time()
        with self.catalog.transaction():
            self._shelf.refresh()
            listed = {segment.name for kind in SCHEMAS for segment in self._shelf.of(kind)}
            retired = dict(self.catalog.run("SELECT name, since FROM retired"))
            version = self.catalog.fact("version", 0) - _REVISIONS_KEPT
            stale = self.catalog.value("SELECT 1 FROM batches WHERE stored < ?", now - _KEY_LIFE - 3600)
            stale = stale or self.catalog.value("SELECT 1 FROM revisions WHERE version < ?", version - _REVISIONS_KEPT)
            vanished = _vanished(self.catalog)
        # Files go first: on a full disk, that is what lets the catalog be written again.
        expired = [name for name, since in retired.items() if since <= now - GRACE]
        for name in expired:
            self._shelf.path(name).unlink(missing_ok=True)
        if expired or stale or vanished:
            with self._writer.commit() as commit:
                _forget(commit.catalog, now, version)
                for origin in _vanished(commit.catalog):
                    origin.forget(commit)
        with os.scandir(self._shelf.folder / SEGMENTS) as entries:
            strays = [entry for entry in entries if entry.name not in listed and entry.name not in retired]
        for entry in strays:
            with suppress(FileNotFoundError):
                if entry.name.startswith(tuple(SCHEMAS)) and entry.stat().st_mtime < now - _ABANDONED:
                    self._delete_stray(entry.name)

    def _delete_stray(self, name: str) -> None:
        with self._writer.commit() as commit:
            known = "SELECT 1 FROM segments WHERE name = ? UNION SELECT 1 FROM retired WHERE name = ?"
            if not commit.catalog.value(known, name, name):
                self._shelf.path(name).unlink()


def _delete_before(commit: Commit, horizon: datetime) -> None:
    old = pl.col("time") < horizon
    for kind in SCHEMAS:
        for segment in commit.shelf.of(kind):
            if segment.first < horizon:
                if kind == "alerts":
                    commit.revise(commit.shelf.scan(segment).filter(old))
                if segment.last < horizon:
                    commit.retire(segment)
                else:
                    commit.rewrite(segment, ~old)
    commit.catalog.set_fact("horizon", max(horizon.timestamp(), commit.catalog.fact("horizon", 0)))
    commit.reconsider_activity()


def _vanished(catalog: Catalog) -> list[origins.Origin]:
    """Skipped files that are gone need no more mention."""
    return [origin for origin in origins.skipped(catalog) if not os.path.lexists(origin.path)]


def _forget(catalog: Catalog, now: float, version: int) -> None:
    catalog.run("DELETE FROM retired WHERE since <= ?", now - GRACE)
    catalog.run("DELETE FROM batches WHERE stored < ?", now - _KEY_LIFE)
    # One revision that reaches back as far as any stands for all the old ones.
    earliest = catalog.value("SELECT min(time) FROM revisions WHERE version < ?", version)
    if earliest is not None:
        catalog.run("DELETE FROM revisions WHERE version < ?", version)
        catalog.run("INSERT INTO revisions VALUES (?, 0, ?)", version, earliest)
