"""Brings a SQLite file to the newest format by numbered migrations."""

import sqlite3
from collections.abc import Callable, Sequence

from sitcast.core.errors import SitcastError

Migration = Sequence[str] | Callable[[sqlite3.Connection], None]  # SQL statements, or a function that does not commit


def format_of(db: sqlite3.Connection) -> int:
    """0 for a new file."""
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def migrate(db: sqlite3.Connection, migrations: Sequence[Migration], file: object) -> None:
    """The first migration makes format 1, the second format 2, and so on.

    Each commits together with its number, so after a kill the next start goes on with the first that is missing.
    """
    while (found := format_of(db)) < len(migrations):
        db.execute("BEGIN IMMEDIATE")
        with db:
            if format_of(db) == found:  # another process may have held the lock
                _apply(db, migrations[found])
                db.execute(f"PRAGMA user_version = {found + 1}")
    refuse_newer(found, len(migrations), file)


def refuse_newer(found: int, known: int, file: object) -> None:
    if found > known:
        raise SitcastError(f"it has format {found}, and this sitcast knows only up to {known}; upgrade sitcast", file)


def _apply(db: sqlite3.Connection, migration: Migration) -> None:
    if callable(migration):
        migration(db)
    else:
        for statement in migration:
            db.execute(statement)
