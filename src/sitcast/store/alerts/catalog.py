"""The SQLite file that says what the store holds. A change to the store is one transaction on it."""

import errno
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sitcast.core.errors import SitcastError
from sitcast.store import disk, migrations
from sitcast.store.alerts import catalog_formats, segments

CATALOG = "catalog.sqlite"
_PATIENCE = 120  # seconds


class Catalog:
    """One connection, for one thread at a time."""

    def __init__(self, folder: Path, create: bool = False) -> None:
        self.folder = folder
        self._migrations = catalog_formats.migrations(folder.absolute())
        with explained(folder):
            if not ((folder / CATALOG).exists() and (folder / CATALOG).stat().st_size):
                self._create(create)
            self._db = sqlite3.connect(folder / CATALOG, _PATIENCE, isolation_level=None, check_same_thread=False)
            self._db.row_factory = sqlite3.Row
            # Unlike a write-ahead log, a journal lets readers in on a full disk and on a shared file system.
            self._db.executescript("PRAGMA journal_mode = TRUNCATE; PRAGMA synchronous = FULL; PRAGMA cache_spill = 0")
            if migrations.format_of(self._db) != len(self._migrations):
                with disk.locked(folder):
                    migrations.migrate(self._db, self._migrations, folder)
                    disk.sync_folder(folder)

    def _create(self, is_allowed: bool) -> None:
        folder = self.folder
        # A new catalog would take the segments of the lost one for leftovers, and delete them.
        if any((folder / segments.FOLDER).glob("*.parquet")) or (folder / "state.sqlite").exists():
            raise segments.unusable(folder / CATALOG, "missing")
        if not is_allowed:
            raise SitcastError("there is no store here; make one with: sitcast ingest PATH --store DIR", folder)
        disk.make_folder(folder)
        disk.make_folder(folder / segments.FOLDER)
        if not (folder / CATALOG).exists():  # closing a descriptor would drop this process's locks on it
            (folder / CATALOG).touch(0o600)

    def run(self, sql: str, *values: object) -> list[Any]:
        return self._db.execute(sql, values).fetchall()

    def run_named(self, sql: str, values: dict[str, object]) -> None:
        self._db.execute(sql, values)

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
                migrations.refuse_newer(migrations.format_of(self._db), len(self._migrations), self.folder)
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
