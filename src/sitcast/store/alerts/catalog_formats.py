"""The catalog's tables, as the numbered migrations that make them. A new store runs them all."""

import sqlite3
from functools import partial
from pathlib import Path

from sitcast.store.migrations import Migration

_FORMAT_1 = (
    "CREATE TABLE facts (name TEXT PRIMARY KEY, value) WITHOUT ROWID",
    "CREATE TABLE segments (name TEXT PRIMARY KEY, summary TEXT NOT NULL, data BLOB)",
    "CREATE TABLE retired (name TEXT PRIMARY KEY, since REAL NOT NULL) WITHOUT ROWID",
    "CREATE TABLE origins (id INTEGER PRIMARY KEY, version INTEGER NOT NULL, account TEXT, state TEXT NOT NULL)",
    "CREATE TABLE clues (clue TEXT, origin INTEGER, PRIMARY KEY (clue, origin)) WITHOUT ROWID",
    "CREATE TABLE revisions (version INTEGER NOT NULL, born INTEGER NOT NULL, time INTEGER NOT NULL)",
    "CREATE INDEX revisions_by_version ON revisions (version)",
    "CREATE TABLE batches (key BLOB PRIMARY KEY, stored REAL NOT NULL) WITHOUT ROWID",
    "CREATE INDEX batches_by_age ON batches (stored)",
)

# Times are microseconds since 1970 where they are integers, and seconds where they are reals.
# File names are blobs, since they need not be UTF-8.
_FORMAT_2 = (
    "ALTER TABLE segments RENAME TO old_segments",
    """CREATE TABLE segments (
        name TEXT PRIMARY KEY, kind TEXT NOT NULL, rows INTEGER NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL,
        size INTEGER NOT NULL, checksum INTEGER NOT NULL, version INTEGER, files TEXT NOT NULL,
        names_files INTEGER NOT NULL, outputs TEXT NOT NULL, alerts INTEGER NOT NULL, duplicates TEXT NOT NULL,
        has_findings INTEGER NOT NULL, data BLOB)""",
    """CREATE TABLE files (
        id INTEGER PRIMARY KEY, version INTEGER NOT NULL, listed INTEGER NOT NULL, site TEXT NOT NULL,
        name BLOB NOT NULL, path BLOB NOT NULL, log BLOB NOT NULL, is_at_path INTEGER NOT NULL,
        is_whole INTEGER NOT NULL, last_line INTEGER NOT NULL, last_time INTEGER, skipped TEXT, loss TEXT,
        settings TEXT NOT NULL, counts TEXT NOT NULL, provisional TEXT, starts TEXT NOT NULL,
        offset INTEGER NOT NULL, fingerprint TEXT, parser_state TEXT NOT NULL)""",
    "CREATE INDEX files_by_version ON files (version)",
    "CREATE INDEX files_by_path ON files (path) WHERE is_at_path",
    "CREATE INDEX files_by_log ON files (log, last_time)",
    "CREATE INDEX skipped_files ON files (id) WHERE skipped IS NOT NULL",
    "CREATE TABLE lookup_keys (key TEXT, file INTEGER, PRIMARY KEY (key, file)) WITHOUT ROWID",
    "CREATE INDEX lookup_keys_by_file ON lookup_keys (file)",
    "INSERT INTO lookup_keys SELECT clue, origin FROM clues WHERE clue != 'skipped'",
    """CREATE TABLE followed (
        site TEXT, path BLOB, since_ns INTEGER NOT NULL, head_length INTEGER NOT NULL, head_checksum INTEGER NOT NULL,
        rotated_names TEXT NOT NULL, PRIMARY KEY (site, path)) WITHOUT ROWID""",
    """CREATE TABLE posted_lines (
        file INTEGER NOT NULL, first INTEGER NOT NULL, last INTEGER NOT NULL, stored REAL NOT NULL,
        checksums BLOB NOT NULL)""",
    "CREATE INDEX posted_lines_by_time ON posted_lines (file, last, first)",
    "CREATE INDEX posted_lines_by_age ON posted_lines (stored)",
    "DROP TABLE revisions",
    "CREATE TABLE revisions (version INTEGER PRIMARY KEY, time INTEGER NOT NULL)",
)


def migrations(store: Path) -> list[Migration]:
    return [_FORMAT_1, partial(_to_format_2, store)]


def _to_format_2(store: Path, db: sqlite3.Connection) -> None:
    for statement in _FORMAT_2:
        db.execute(statement)
    if db.execute("SELECT 1 FROM origins").fetchone():
        from sitcast.store.alerts.from_format_1 import convert

        convert(db, store)
    for table in ("old_segments", "origins", "clues"):
        db.execute(f"DROP TABLE {table}")
