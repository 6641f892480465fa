"""Mutes and known events that were made in the dashboard or the API. Ended ones are kept, as a record."""

import sqlite3
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Literal

from sitcast.core.errors import SitcastError
from sitcast.core.warning import Record, Time
from sitcast.risk.settings import KnownEvent, Mute

# `body` is a Mute or a KnownEvent as JSON, with the config file's keys.
MIGRATION = (
    """CREATE TABLE tuning (
        id INTEGER PRIMARY KEY AUTOINCREMENT, site TEXT NOT NULL, kind TEXT NOT NULL, body TEXT NOT NULL,
        made TEXT NOT NULL, made_by TEXT NOT NULL, ended TEXT, ended_by TEXT, undone INTEGER NOT NULL DEFAULT 0
    )""",
)
_COLUMNS = ("id", "site", "kind", "body", "made", "made_by", "ended", "ended_by", "undone")

Rule = Mute | KnownEvent


class Entry(Record):
    id: int
    site: str
    kind: Literal["mute", "event"]
    rule: Rule
    """As it was applied. Its times carry their offset."""
    made: Time
    made_by: str
    ended: Time | None
    ended_by: str | None
    undone: bool
    """It no longer counts for the past either."""

    def in_force(self) -> Rule | None:
        """The rule, cut short if it was ended. None if it covers no time."""
        rule, field = self.rule, "expires" if self.kind == "mute" else "end"
        if self.undone or (self.ended and rule.start and self.ended <= rule.start):
            return None
        if self.ended is None:
            return rule
        return rule.model_copy(update={field: min(self.ended, getattr(rule, field) or self.ended)})


def kind_of(rule: Rule) -> Literal["mute", "event"]:
    return "mute" if isinstance(rule, Mute) else "event"


def add(db: sqlite3.Connection, rule: Rule, name: str, now: datetime) -> int:
    """Returns its id. The same rule, if it is in force already, is not added again."""
    values = rule.site, kind_of(rule), rule.model_dump_json(exclude_defaults=True)
    db.execute("BEGIN IMMEDIATE")
    same = db.execute("SELECT id FROM tuning WHERE (site, kind, body) = (?, ?, ?) AND ended IS NULL", values).fetchone()
    if same:
        return int(same[0])
    query = "INSERT INTO tuning (site, kind, body, made, made_by) VALUES (?, ?, ?, ?, ?)"
    return db.execute(query, (*values, now.isoformat(), name)).lastrowid or 0


def end(db: sqlite3.Connection, entry_id: int, name: str, now: datetime, *, undo: bool) -> None:
    """An entry can be ended once, and undone once."""
    db.execute(
        "UPDATE tuning SET ended = ?, ended_by = ?, undone = ? WHERE id = ? AND (ended IS NULL OR undone < ?)",
        (now.isoformat(), name, undo, entry_id, undo),
    )


def entries(db: sqlite3.Connection) -> list[Entry]:
    """Oldest first."""
    found = []
    for row in db.execute(f"SELECT {', '.join(_COLUMNS)} FROM tuning ORDER BY id"):
        fields = dict(zip(_COLUMNS, row, strict=True))
        rule = (Mute if fields["kind"] == "mute" else KnownEvent).model_validate_json(fields.pop("body"))
        found.append(Entry(rule=rule, **fields))
    return found


def entries_in(store: Path) -> list[Entry]:
    """For commands that only read. A store that no service has tuned has none."""
    if not (file := store / "state.sqlite").exists():
        return []
    try:
        with closing(sqlite3.connect(file, timeout=30)) as db:
            return entries(db) if db.execute("SELECT 1 FROM sqlite_master WHERE name = 'tuning'").fetchall() else []
    except sqlite3.DatabaseError as error:
        raise SitcastError(f"its mutes and known events cannot be read: {error}", file) from None
