"""The SQLite file that says what the store holds. A change to the store is one transaction on it."""

import errno
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sitcast.core.errors import SitcastError
from sitcast.store import disk

FORMAT = 1
CATALOG, SEGMENTS = "catalog.sqlite", "segments"
_PATIENCE = 120  # seconds
_SCHEMA = f"""
BEGIN;
CREATE TABLE facts (name TEXT PRIMARY KEY, value) WITHOUT ROWID;
CREATE TABLE segments (name TEXT PRIMARY KEY, summary TEXT NOT NULL, data BLOB);
CREATE TABLE retired (name TEXT PRIMARY KEY, since REAL NOT NULL) WITHOUT ROWID;
CREATE TABLE origins (id INTEGER PRIMARY KEY, version INTEGER NOT NULL, account TEXT, state TEXT NOT NULL);
CREATE INDEX origins_by_version ON origins (version);
CREATE TABLE clues (clue TEXT, origin INTEGER, PRIMARY KEY (clue, origin)) WITHOUT ROWID;
CREATE INDEX clues_by_origin ON clues (origin);
CREATE TABLE revisions (version INTEGER NOT NULL, born INTEGER NOT NULL, time INTEGER NOT NULL);
CREATE INDEX revisions_by_version ON revisions (version);
CREATE TABLE batches (key BLOB PRIMARY KEY, stored REAL NOT NULL) WITHOUT ROWID;
CREATE INDEX batches_by_age ON batches (stored);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Catalog:
    """One connection, for one thread at a time."""

    def __init__(self, folder: Path, create: bool = False) -> None:
        self.folder = folder
        with explained(folder):
            if create:
                disk.make_folder(folder)
                disk.make_folder(folder / SEGMENTS)
                if not (folder / CATALOG).exists():  # closing a descriptor would drop this process's locks on it
                    (folder / CATALOG).touch(0o600)
            if not (folder / CATALOG).exists():
                raise self._missing()
            self._db = sqlite3.connect(folder / CATALOG, _PATIENCE, isolation_level=None, check_same_thread=False)
            # Unlike a write-ahead log, a journal lets readers in on a full disk and on a shared file system.
            self._db.executescript("PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL; PRAGMA cache_spill = 0")
            if create and not self.value("PRAGMA user_version"):
                with disk.locked(folder):
                    if not self.value("PRAGMA user_version"):
                        self._db.executescript(_SCHEMA)
                        disk.sync_folder(folder)
            self._check_format()

    def _missing(self) -> SitcastError:
        return SitcastError("there is no store here; make one with: sitcast ingest PATH --store DIR", self.folder)

    def _check_format(self) -> None:
        found = self.value("PRAGMA user_version")
        if not found:
            raise self._missing()
        if found > FORMAT:
            problem = f"the store has format {found}, and this sitcast knows only up to {FORMAT}; upgrade sitcast"
            raise SitcastError(problem, self.folder)

    def run(self, sql: str, *values: object) -> list[Any]:
        return self._db.execute(sql, values).fetchall()

    def value(self, sql: str, *values: object) -> Any:
        rows = self.run(sql, *values)
        return rows[0][0] if rows else None

    def fact(self, name: str, default: Any = None) -> Any:
        found = self.value("SELECT value FROM facts WHERE name = ?", _storable(name))
        return default if found is None else found

    def set_fact(self, name: str, value: object) -> None:
        self.run("INSERT OR REPLACE INTO facts VALUES (?, ?)", _storable(name), value)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with explained(self.folder):
            self.run("BEGIN")
            try:
                self._check_format()
                yield
                self._db.commit()
            finally:
                self._db.rollback()

    def close(self) -> None:
        self._db.close()


def _storable(name: str) -> str:
    """File names need not be UTF-8."""
    return name.encode(errors="backslashreplace").decode()


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
        raise
    except sqlite3.OperationalError as error:
        raise _unusable(folder, str(error)) from error
    except sqlite3.DatabaseError as error:
        raise SitcastError(f"the store's catalog is damaged ({error})", folder) from error
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise _unusable(folder, os.strerror(error.errno)) from error
        if error.errno in (errno.EEXIST, errno.ENOTDIR):
            raise SitcastError("a store is a folder, and this is a file", folder) from error
        raise


def _unusable(folder: Path, reason: str) -> SitcastError:
    return SitcastError(f"the store cannot be used now ({reason}); what it holds is safe", folder)
