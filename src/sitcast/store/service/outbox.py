"""Messages on their way out. Nothing here commits, so a warning and its messages can share a transaction."""

import json
from collections.abc import Collection, Sequence
from datetime import datetime
from sqlite3 import Connection
from typing import NamedTuple

from sitcast.core.mailed_report import MailedReport
from sitcast.core.warning import Event, SiteWarning

REPORT = "report"  # the event of a weekly report
LONGEST_WAIT = 3600  # seconds; a longer one was set while the clock was ahead

# Times are seconds since 1970. A sent message stays until its warning is long resolved.
TABLES = (
    """CREATE TABLE outbox (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        channel TEXT NOT NULL,
        warning_id TEXT NOT NULL,
        event TEXT NOT NULL,
        id TEXT NOT NULL,
        level TEXT NOT NULL,
        warning TEXT NOT NULL,
        queued REAL NOT NULL,
        due REAL NOT NULL DEFAULT 0,
        attempts INTEGER NOT NULL DEFAULT 0,
        error TEXT,
        sent REAL,
        UNIQUE (warning_id, channel, id)
    )""",
    "CREATE INDEX outbox_by_channel ON outbox (channel, sent)",
    """CREATE TABLE outbox_channels (
        channel TEXT PRIMARY KEY,
        delivered INTEGER NOT NULL DEFAULT 0,
        failures INTEGER NOT NULL DEFAULT 0,
        last_delivered REAL,
        error TEXT,
        paused_until REAL NOT NULL DEFAULT 0
    )""",
)
_SAME_WARNING = (
    "SELECT {} FROM outbox other WHERE other.warning_id = outbox.warning_id AND +other.channel = outbox.channel"
)
_ENTRIES = f"""SELECT number, id, event, warning, queued, attempts,
    ({_SAME_WARNING.format("json_group_array(DISTINCT level)")} AND other.number < outbox.number) FROM outbox"""


class Entry(NamedTuple):
    number: int
    id: str
    event: str
    content: SiteWarning | MailedReport
    queued: float
    attempts: int
    earlier_levels: list[str]  # of the channel's earlier messages about this warning


class Backlog(NamedTuple):
    """One channel's state. Times are seconds since 1970."""

    waiting: int
    oldest: float | None  # when the longest-waiting message was queued
    delivered: int  # ever
    failures: int  # attempts, ever
    last_delivered: float | None
    error: str | None  # None while all is well; it holds no secret


def enqueue(
    db: Connection, channels: Sequence[str], event: Event, warning: SiteWarning, now: datetime, suffix: str = ""
) -> None:
    """Queues the event once, or once for each `suffix`. A channel that heard of a warning also hears the rest."""
    suffixes = {"escalated": f"-{warning.level}", "updated": f"-{len(warning.updates)}"}
    if warning.updates:  # it may have been resolved before
        suffixes["resolved"] = suffixes["updated"]
    identity = f"{warning.id}-{event}{suffix or suffixes.get(event, '')}"
    told = [row[0] for row in db.execute("SELECT channel FROM outbox WHERE warning_id = ?", [warning.id])]
    message = (warning.id, event, identity, warning.level, json.dumps(warning.model_dump()), now.timestamp())
    for channel in dict.fromkeys([*channels, *told]):
        _insert(db, channel, message)


def enqueue_report(db: Connection, channel: str, report: MailedReport, now: datetime) -> None:
    """It is retried like any message, and a site's reports leave in order."""
    _insert(db, channel, (f"report {report.site}", REPORT, report.id, "", report.model_dump_json(), now.timestamp()))


def _insert(db: Connection, channel: str, message: tuple[object, ...]) -> None:
    db.execute("INSERT OR IGNORE INTO outbox_channels (channel) VALUES (?)", [channel])
    db.execute(
        "INSERT OR IGNORE INTO outbox (channel, warning_id, event, id, level, warning, queued) "
        "VALUES (?, ?, ?, ?, ?, ?, ?)",
        (channel, *message),
    )


def backlog(db: Connection) -> dict[str, Backlog]:
    """By name, each channel that has ever had a message."""
    rows = db.execute(
        """SELECT c.channel, count(number), min(queued), delivered, failures, last_delivered,
            coalesce(c.error, max(outbox.error))
        FROM outbox_channels c LEFT JOIN outbox ON outbox.channel = c.channel AND sent IS NULL GROUP BY c.channel"""
    )
    return {name: Backlog(*state) for name, *state in rows}


def next_due(db: Connection, channel: str, now: float) -> Entry | None:
    """A message that waits for its retry holds back only the later ones about the same warning."""
    query = f"""{_ENTRIES} WHERE channel = ?1 AND sent IS NULL AND due NOT BETWEEN ?2 + 0.001 AND ?2 + {LONGEST_WAIT}
        AND NOT EXISTS ({_SAME_WARNING.format(1)} AND other.sent IS NULL AND other.number < outbox.number)
        ORDER BY due, number LIMIT 1"""
    return next(iter(_entries(db, query, channel, now)), None)


def standing(db: Connection, channel: str, resolved_since: float) -> list[Entry]:
    """The last word on each warning that is open or was lately resolved, if that word has been sent."""
    query = f"""{_ENTRIES} WHERE channel = ? AND sent IS NOT NULL AND (event != 'resolved' OR sent >= ?)
        AND NOT EXISTS ({_SAME_WARNING.format(1)} AND other.number > outbox.number) ORDER BY number"""
    return _entries(db, query, channel, resolved_since)


def _entries(db: Connection, query: str, *values: object) -> list[Entry]:
    return [
        Entry(number, identity, event, kind(**json.loads(content)), queued, attempts, json.loads(levels))
        for number, identity, event, content, queued, attempts, levels in db.execute(query, values)
        for kind in [MailedReport if event == REPORT else SiteWarning]
    ]


def mark_sent(db: Connection, channel: str, number: int, now: float) -> None:
    db.execute("UPDATE outbox SET sent = ?, error = NULL WHERE number = ?", (now, number))
    db.execute(
        "UPDATE outbox_channels SET delivered = delivered + 1, last_delivered = ?, error = NULL WHERE channel = ?",
        (now, channel),
    )


def postpone(db: Connection, number: int, error: str, due: float) -> None:
    db.execute("UPDATE outbox SET attempts = attempts + 1, error = ?, due = ? WHERE number = ?", (error, due, number))


def note_failure(db: Connection, channel: str, error: str, paused_until: float) -> None:
    db.execute(
        "UPDATE outbox_channels SET failures = failures + 1, error = ?, paused_until = ? WHERE channel = ?",
        (error, paused_until, channel),
    )


def note_recovery(db: Connection, channel: str) -> None:
    db.execute("UPDATE outbox_channels SET error = NULL WHERE channel = ? AND error IS NOT NULL", [channel])


def is_paused(db: Connection, channel: str, now: float) -> bool:
    query = "SELECT 1 FROM outbox_channels WHERE channel = ? AND paused_until BETWEEN ? AND ?"
    return bool(db.execute(query, (channel, now + 0.001, now + LONGEST_WAIT)).fetchall())


def retry_now(db: Connection, channel: str) -> None:
    db.execute("UPDATE outbox SET due = 0 WHERE channel = ? AND sent IS NULL AND due > 0", [channel])


def tidy(db: Connection, configured: Collection[str], before: float) -> int:
    """Forgets what was resolved or reported `before`, and removed channels. Returns the unsent messages given up."""
    resolved = f"{_SAME_WARNING.format(1)} AND other.event = 'resolved' AND other.sent < ?"
    resolved += " AND other.number >= outbox.number"  # a warning can be reopened
    db.execute(f"DELETE FROM outbox WHERE sent IS NOT NULL AND EXISTS ({resolved})", [before])
    db.execute("DELETE FROM outbox WHERE event = ? AND sent < ?", (REPORT, before))
    removed, names = "channel NOT IN (SELECT value FROM json_each(?))", json.dumps(list(configured))
    unsent = db.execute(f"DELETE FROM outbox WHERE {removed} AND queued < ? AND sent IS NULL", (names, before)).rowcount
    db.execute(f"DELETE FROM outbox WHERE {removed} AND queued < ?", (names, before))
    db.execute(f"DELETE FROM outbox_channels WHERE {removed} AND channel NOT IN (SELECT channel FROM outbox)", [names])
    return unsent
