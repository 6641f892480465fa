"""Copies the contents of a format 1 catalog into format 2's tables.

New segments are written beside the old ones, which stay until the migration has committed and their readers are done.
"""

import json
import os
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from sitcast.core.alerts import IS_ALERT
from sitcast.readers.batch import Checkpoint, Counts, ParserState, minutes_of
from sitcast.readers.fingerprint import Fingerprint
from sitcast.readers.rotation import rotation
from sitcast.store.alerts import segments, source_files
from sitcast.store.alerts.source_files import SourceFile

_PROVISIONAL = 1 << 31  # was added to the file's number, for the activity of an unfinished line


def convert(db: sqlite3.Connection, store: Path) -> None:
    states = db.execute("SELECT account IS NOT NULL, state FROM origins").fetchall()
    files = [_source_file(json.loads(state), listed) for listed, state in states]
    for file in files:
        db.execute(source_files.INSERT, source_files.stored(file))
    written = []
    try:
        for kind, rows in _converted_segments(db, store, files):
            if rows.height:
                written.append(segments.write(store, kind, rows))
                db.execute(segments.INSERT, segments.stored(written[-1]))
    except BaseException:
        for segment in written:
            segment.delete_file()
        raise
    db.execute("INSERT INTO retired SELECT name, ? FROM old_segments WHERE data IS NULL", [time.time()])
    for name, value in db.execute("SELECT name, value FROM facts WHERE name LIKE 'followed %'").fetchall():
        site, path = json.loads(name.removeprefix("followed "))
        db.execute("INSERT INTO followed VALUES (?, ?, ?, ?, ?, '[]')", (site, os.fsencode(path), *json.loads(value)))
    db.execute("DELETE FROM facts WHERE name LIKE 'followed %'")


def _source_file(old: dict[str, Any], listed: bool) -> SourceFile:
    counts = _counts(old["tally"]) + Counts(
        notes=tuple(note.removeprefix(f"{old['name']}: ") for note in old["notes"]), year=old["year"]
    )
    provisional = old["ending"] and _counts(old["ending"])
    for line, reason in old["damage"]:
        note = f"{reason}; what came before that was read."
        provisional += Counts(rejected=1, rejects=((line, reason),), notes=(note,), is_cut_short=True)
    if old["whole"]:
        counts, provisional = Counts(), counts
    state, span = ParserState(**old["carry"]), old["tally"]["span"]
    if state.sessions and span:
        state.clock["sessions_at"] = span[-1] * 1_000_000
    return SourceFile(
        old["id"],
        old["site"],
        old["name"],
        old["path"],
        log=rotation(old["path"]).log,
        is_whole=old["whole"],
        checkpoint=Checkpoint(state, old["offset"], old["fingerprint"] and Fingerprint(**old["fingerprint"])),
        counts=counts,
        provisional=provisional,
        last_time=span[-1] * 1_000_000 if span else None,
        skipped=old["skipped"],
        listed=listed,
        version=old["version"],
    )


def _counts(old: dict[str, Any]) -> Counts:
    rejects = tuple((line, reason) for line, reason in old["rejects"])
    return Counts(old["alert_records"], old["ignored"], old["rejected"], tuple(old["formats"]), rejects)


def _converted_segments(
    db: sqlite3.Connection, store: Path, files: list[SourceFile]
) -> Iterator[tuple[segments.Kind, pl.DataFrame]]:
    """Format 1 did not count each minute's alerts, so the minutes with alerts are made again from the alerts."""
    is_whole = pl.col("file").is_in([file.id for file in files if file.is_whole])
    next_lines = {file.id: file.checkpoint.state.line for file in files if file.path}
    is_unfinished = pl.col("line") >= pl.col("file").replace_strict(next_lines, default=None, return_dtype=pl.UInt32)
    for (name,) in db.execute("SELECT name FROM old_segments ORDER BY rowid").fetchall():
        summary, data = db.execute("SELECT summary, data FROM old_segments WHERE name = ?", [name]).fetchone()
        summary, path = json.loads(summary), store / segments.FOLDER / name
        try:
            rows = pl.read_parquet(data or path.read_bytes())
        except (FileNotFoundError, pl.exceptions.PolarsError):
            raise segments.unusable(path, "missing or damaged") from None
        origin = pl.col("origin").fill_null(summary["origins"][0])
        rows = rows.with_columns(pl.col("version").fill_null(summary["newest"]), file=origin % _PROVISIONAL)
        if summary["kind"] == "activity":
            provisional = is_whole | (origin >= _PROVISIONAL)
            yield "activity", rows.with_columns(alerts=pl.lit(0, pl.UInt32), provisional=provisional)
            continue
        yield "alerts", rows.with_columns(duplicate=pl.col("fate") == "merged")
        records = rows.with_columns(alert=IS_ALERT, provisional=is_whole | is_unfinished.fill_null(False))
        minutes = minutes_of(records, "file", "provisional").with_columns(version=pl.lit(summary["newest"], pl.Int64))
        # A stream's lines were numbered within each batch, which says nothing of their order.
        yield "activity", minutes.with_columns(pl.when(pl.col("file").is_in(list(next_lines))).then("last_line"))
