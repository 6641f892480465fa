"""Remembers which of a search cluster's documents are in the store.

A batch is written here first and to the store second, with its number in the store's cursor. On opening,
whatever is numbered past that cursor is taken back, so the two agree wherever a crash falls.
"""

import json
import logging
import sqlite3
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from sitcast.readers.opensearch.slices import WIDTHS, Document, Span
from sitcast.store import disk, migrations

log = logging.getLogger(__name__)
TALLIED = WIDTHS[:3]  # thinner slices are counted when asked for
DAY = WIDTHS[0]
KEPT = 2_000_000  # documents, however old

_SETTINGS = "PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL"
# The first release made these tables without a format number.
_FORMAT_1 = (
    """CREATE TABLE IF NOT EXISTS documents (
        time INTEGER, key INTEGER, content INTEGER, batch INTEGER,
        present INTEGER,  -- in the cluster. One that has left stays known, in case it comes back.
        PRIMARY KEY (time, key)
    ) WITHOUT ROWID""",
    """CREATE TABLE IF NOT EXISTS tallies (
        width INTEGER, start INTEGER, count INTEGER, PRIMARY KEY (width, start)
    ) WITHOUT ROWID""",
    "CREATE TABLE IF NOT EXISTS marks (name TEXT PRIMARY KEY, value INTEGER)",
)
Identity = tuple[int, int]  # time and key


class SeenDocuments:
    """One user at a time: a second gets sqlite3.OperationalError."""

    def __init__(self, path: Path) -> None:
        disk.make_folder(path.parent)
        if not path.exists():  # closing a descriptor would drop this process's locks on it
            path.touch(0o600)
        self._db = sqlite3.connect(path, timeout=1)
        try:
            self._db.executescript(_SETTINGS)
            migrations.migrate(self._db, [_FORMAT_1], path)
        except BaseException:
            self._db.close()
            raise

    def close(self) -> None:
        self._db.close()

    def mark(self, name: str) -> int:
        """The last "batch", the "floor" before which nothing is known, or when the next "sweep" is due."""
        return self._number("SELECT value FROM marks WHERE name = ?", name)

    def align(self, cursor: str | None) -> None:
        batch, newest = json.loads(cursor) if cursor else (0, 0)
        with self._db:
            if self.mark("batch") > batch:
                undone = self._db.execute("DELETE FROM documents WHERE batch > ? RETURNING time, present", [batch])
                self._tally([time for time, present in undone if present], -1)
                self._set(batch=batch, sweep=0)
                if not batch:
                    self._set(floor=0)
            elif self.mark("batch") < batch:
                log.warning("The record of the documents read is missing or old. Going on after the newest one stored.")
                self._db.execute("DELETE FROM documents")
                self._db.execute("DELETE FROM tallies")
                self._set(batch=batch, sweep=0, floor=newest + 1)

    def counts(self, spans: Sequence[Span], width: int) -> dict[int, int]:
        if width in TALLIED:
            query = "SELECT start, count FROM tallies WHERE width = ?1 AND start >= ?2 AND start < ?3 AND count"
        else:
            query = (
                "SELECT time / ?1 * ?1, count(*) FROM documents WHERE time >= ?2 AND time < ?3 AND present GROUP BY 1"
            )
        return dict(row for span in spans for row in self._db.execute(query, (width, *span)))

    def total(self) -> int:
        return self._number("SELECT sum(count) FROM tallies WHERE width = ?", DAY)

    def newest(self, until: int) -> int:
        return self._number("SELECT max(time) FROM documents WHERE time <= ?", until)

    def known(self, spans: Sequence[Span]) -> tuple[dict[Identity, bool], set[int]]:
        """Whether each known document is present, and the contents of all."""
        query = "SELECT time, key, content, present FROM documents WHERE time >= ? AND time < ?"
        rows = [row for span in spans for row in self._db.execute(query, span)]
        return {(time, key): bool(present) for time, key, _, present in rows}, {row[2] for row in rows}

    def add(self, documents: Sequence[Document], now: int, *, to_store: bool) -> str:
        """Returns the cursor to store them with."""
        batch = self.mark("batch") + to_store
        with self._db:
            rows = sorted((time, key, content, batch) for time, key, content, _ in documents)
            self._db.executemany("INSERT INTO documents VALUES (?, ?, ?, ?, 1)", rows)
            self._tally((document.time for document in documents), 1)
            self._set(batch=batch)
        return json.dumps([batch, self.newest(now)])

    def set_present(self, documents: Sequence[Identity], present: bool) -> None:
        with self._db:
            self._db.executemany(f"UPDATE documents SET present = {present:d} WHERE time = ? AND key = ?", documents)
            self._tally((time for time, _ in documents), 1 if present else -1)

    def plan_sweep(self, due: int) -> None:
        with self._db:
            self._set(sweep=due)

    def forget(self, before: int) -> None:
        """Drops whole days that ended by `before`, but for the newest KEPT documents. They are never read again."""
        floor, kept = 0, 0
        for day, count in self._db.execute(
            "SELECT start, count FROM tallies WHERE width = ? ORDER BY start DESC", [DAY]
        ).fetchall():
            if kept >= KEPT and day + DAY <= before:
                floor = day + DAY
                break
            kept += count
        if floor > self.mark("floor"):
            with self._db:
                self._db.execute("DELETE FROM documents WHERE time < ?", [floor])
                self._db.executemany("DELETE FROM tallies WHERE width = ? AND start < ?", [(w, floor) for w in TALLIED])
                self._set(floor=floor)

    def _tally(self, times: Iterable[int], change: int) -> None:
        thinnest = Counter(time - time % TALLIED[-1] for time in times)
        changes: Counter[tuple[int, int]] = Counter()
        for start, count in thinnest.items():
            for width in TALLIED:
                changes[width, start - start % width] += change * count
        self._db.executemany(
            "INSERT INTO tallies VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET count = count + excluded.count",
            [(*place, count) for place, count in changes.items()],
        )

    def _set(self, **marks: int) -> None:
        self._db.executemany("INSERT OR REPLACE INTO marks VALUES (?, ?)", marks.items())

    def _number(self, query: str, *values: object) -> int:
        return int(next(self._db.execute(query, values), [0])[0] or 0)
