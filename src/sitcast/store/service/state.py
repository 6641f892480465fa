"""The service's state in SQLite: warnings, forecasts, the outbox, and the detector's checkpoints.

It shares no transaction with the alerts. After a crash the detector goes on from here and catches up with them.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from sitcast.core.errors import SitcastError
from sitcast.core.warning import SiteWarning
from sitcast.store.migrations import Migration, migrate
from sitcast.store.service import actions, checkpoints, outbox, report_times, tuning

# Times are microseconds since 1970, but `opened` is in seconds. A warning's `body` is its SiteWarning as JSON.
_FIRST_TABLES = (
    "CREATE TABLE watches (site TEXT PRIMARY KEY, body TEXT NOT NULL)",
    """CREATE TABLE warnings (
        id TEXT PRIMARY KEY, site TEXT NOT NULL, opened REAL NOT NULL, is_open INTEGER NOT NULL,
        paged INTEGER NOT NULL, body TEXT NOT NULL, acknowledged TEXT
    )""",
    "CREATE INDEX warnings_by_time ON warnings (site, opened)",
    "CREATE INDEX open_warnings ON warnings (site) WHERE is_open",
    """CREATE TABLE forecasts (
        site TEXT NOT NULL, purpose TEXT NOT NULL, origin INTEGER NOT NULL, step INTEGER NOT NULL,
        ends INTEGER NOT NULL, body TEXT NOT NULL, score TEXT, PRIMARY KEY (site, purpose, step, origin)
    )""",
    "CREATE INDEX forecasts_by_end ON forecasts (site, ends)",
    "CREATE INDEX unscored ON forecasts (site, ends) WHERE score IS NULL",
)
# A migration's position is its format number. Add new ones at the end, and never change a released one.
MIGRATIONS: list[Migration] = [
    (*_FIRST_TABLES, *outbox.TABLES),
    (*actions.MIGRATION, *tuning.MIGRATION),
    (*checkpoints.MIGRATION, "ALTER TABLE warnings ADD COLUMN cleared INTEGER NOT NULL DEFAULT 0"),  # of addresses
    report_times.MIGRATION,
]

Db = sqlite3.Connection


class StoredWarning(actions.Handling, SiteWarning):
    """A warning, and what people have done about it."""


class State:
    def __init__(self, folder: Path) -> None:
        self.path = folder / "state.sqlite"
        self.path.touch(mode=0o600)
        # While one connection is open, the others need no new file, and so can read on a full disk.
        self._anchor = sqlite3.connect(self.path, timeout=30, check_same_thread=False)
        try:
            self._anchor.execute("PRAGMA journal_mode = WAL")
            migrate(self._anchor, MIGRATIONS, self.path)
            self._anchor.execute("SELECT count(*) FROM warnings LIMIT 1").fetchall()
        except sqlite3.DatabaseError as error:
            raise SitcastError(str(error), self.path) from None

    def close(self) -> None:
        self._anchor.close()

    def connect(self) -> Db:
        return sqlite3.connect(self.path, timeout=30)

    @contextmanager
    def transaction(self) -> Iterator[Db]:
        with closing(self.connect()) as db, db:
            yield db


def save_warning(db: Db, warning: SiteWarning) -> None:
    body = json.dumps(warning.model_dump(exclude={"paged", *actions.Handling.model_fields}))
    db.execute(
        "INSERT INTO warnings (id, site, opened, is_open, paged, body) VALUES (?, ?, ?, ?, ?, ?)"
        " ON CONFLICT (id) DO UPDATE SET opened = excluded.opened, is_open = excluded.is_open,"
        " paged = excluded.paged, body = excluded.body, cleared = 0",
        (warning.id, warning.site, warning.opened.timestamp(), warning.resolved is None, warning.paged, body),
    )


def warnings(
    db: Db,
    *,
    site: str | None = None,
    is_open: bool | None = None,
    warning_id: str | None = None,
    limit: int = -1,
    offset: int = 0,
) -> list[StoredWarning]:
    """Newest first."""
    tests = {"site": site, "is_open": is_open, "id": warning_id}
    where = " AND ".join(["1", *(f"{column} = :{column}" for column, value in tests.items() if value is not None)])
    query = f"SELECT body, paged, {actions.HISTORY} FROM warnings WHERE {where} ORDER BY opened DESC, id"
    rows = db.execute(f"{query} LIMIT :limit OFFSET :offset", tests | {"limit": limit, "offset": offset})
    found = []
    for body, paged, history in rows:
        warning = StoredWarning(**json.loads(body), paged=paged, history=json.loads(history))
        handling = actions.handling(warning.history, actions.revision_of(warning))
        found.append(warning.model_copy(update=dict(handling)))
    return found


def forget_warning(db: Db, warning_id: str) -> None:
    """One that a person has acted on is kept."""
    db.execute("DELETE FROM warnings WHERE id = ? AND id NOT IN (SELECT warning_id FROM actions)", (warning_id,))


def save_forecast(db: Db, site: str, purpose: str, span: tuple[int, int], step: int, body: dict[str, Any]) -> None:
    """The first forecast from an origin stands, unless it was only made up afterwards, from loaded history."""
    db.execute(
        "INSERT INTO forecasts VALUES (?, ?, ?, ?, ?, ?, NULL) ON CONFLICT (site, purpose, step, origin)"
        " DO UPDATE SET ends = excluded.ends, body = excluded.body, score = NULL"
        " WHERE purpose = 'daily' AND NOT json_extract(body, '$.live')",
        (site, purpose, span[0], step, span[1], json.dumps(body)),
    )


def forget_forecasts(db: Db, site: str, after: int) -> None:
    db.execute("DELETE FROM forecasts WHERE site = ? AND origin > ?", (site, after))


def forget_scores(db: Db, site: str, since: int) -> None:
    db.execute("UPDATE forecasts SET score = NULL WHERE site = ? AND ends > ? AND score IS NOT NULL", (site, since))


def forecasts(
    db: Db,
    site: str,
    step: int,
    purpose: str | None = None,
    *,
    due: int | None = None,
    limit: int = -1,
    offset: int = 0,
) -> list[dict[str, Any]]:
    """Newest first, each with its `score` or None. With `due`, only the unscored ones that had ended by then."""
    where = "site = :site AND step = :step" + " AND purpose = :purpose" * (purpose is not None)
    where += " AND score IS NULL AND ends <= :due" * (due is not None)
    query = f"SELECT purpose, body, score FROM forecasts WHERE {where} ORDER BY origin DESC LIMIT :limit OFFSET :offset"
    rows = db.execute(
        query, {"site": site, "step": step, "purpose": purpose, "due": due, "limit": limit, "offset": offset}
    )
    return [json.loads(body) | {"purpose": kind, "score": json.loads(score or "null")} for kind, body, score in rows]


def save_score(db: Db, site: str, purpose: str, origin: int, step: int, score: dict[str, Any]) -> None:
    query = "UPDATE forecasts SET score = ? WHERE site = ? AND purpose = ? AND origin = ? AND step = ?"
    db.execute(query, (json.dumps(score), site, purpose, origin, step))
