"""What people have done about each warning. Rows are only ever added, so nobody's note overwrites another's."""

from collections.abc import Sequence
from sqlite3 import Connection
from typing import Literal, get_args

from pydantic import Field

from sitcast.core.warning import Record, SiteWarning, Time

Verdict = Literal["confirmed", "false alarm", "expected"]
ActionKind = Literal["acknowledge", "unacknowledge", "note", "close", "reopen", Verdict]
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
CLOSING = ("close", "false alarm", "expected")

MIGRATION = (
    """CREATE TABLE actions (
        number INTEGER PRIMARY KEY, warning_id TEXT NOT NULL, time TEXT NOT NULL, name TEXT NOT NULL,
        action TEXT NOT NULL, note TEXT NOT NULL, revision INTEGER NOT NULL
    )""",
    "CREATE INDEX actions_by_warning ON actions (warning_id)",
    """INSERT INTO actions (warning_id, time, name, action, note, revision)
    SELECT id, json_extract(acknowledged, '$.time'), json_extract(acknowledged, '$.name'), 'acknowledge',
        json_extract(acknowledged, '$.note'),
        (SELECT count(*) FROM json_each(body, '$.escalations')
         WHERE julianday(json_extract(value, '$.time')) <= julianday(json_extract(acknowledged, '$.time')))
    FROM warnings WHERE acknowledged IS NOT NULL""",
    "UPDATE warnings SET acknowledged = NULL",
)
# A column for a query on `warnings`: each one's actions as a JSON array.
HISTORY = """(SELECT json_group_array(json_object(
    'number', number, 'time', time, 'name', name, 'action', action, 'note', note, 'revision', revision
)) FROM actions WHERE warning_id = warnings.id)"""


class Action(Record):
    number: int
    """Actions are numbered in the order in which they were taken."""
    time: Time
    name: str
    """Who did it, as they gave it."""
    action: ActionKind
    note: str
    revision: int
    """How many escalations and updates of the warning they had seen."""


class Handling(Record):
    """Where a warning stands after all its actions."""

    history: list[Action] = Field(default_factory=list)
    acknowledged: Action | None = None
    """The latest acknowledgement, unless it was taken back."""
    verdict: Verdict | None = None
    closed: Action | None = None
    """Null again once the warning is reopened, escalates or gets an update."""
    reopened: bool = False
    """A person has reopened it, so it stays open until a person closes it."""
    seen: bool = False
    """Someone has acknowledged or judged it since it last escalated or got an update."""


def revision_of(warning: SiteWarning) -> int:
    return len(warning.escalations) + len(warning.updates)


def handling(actions: Sequence[Action], revision: int) -> Handling:
    """`revision` is the warning's present one."""
    history = sorted(actions, key=lambda each: each.number)
    acknowledged = verdict = closed = None
    reopened, seen = False, -1
    for each in history:
        if each.action in VERDICTS:
            verdict = each.action
        if each.action in CLOSING:
            closed, reopened = each, False
        elif each.action == "reopen" or (each.action == "confirmed" and closed and closed.action != "close"):
            # A false alarm that turns out to be real is no longer dealt with.
            closed, reopened = None, each.action == "reopen"
            verdict = verdict if verdict == "confirmed" else None
        if each.action == "acknowledge":
            acknowledged = each
        if each.action in ("unacknowledge", "reopen"):
            acknowledged, seen = None, -1
        elif each.action != "note":
            seen = max(seen, each.revision)
    if closed and closed.revision < revision:
        closed, verdict = None, verdict if verdict == "confirmed" else None
    return Handling(
        history=history,
        acknowledged=acknowledged,
        verdict=verdict,
        closed=closed,
        reopened=reopened,
        seen=seen >= revision,
    )


def add(db: Connection, warning_id: str, action: Action) -> None:
    """The store gives it its number."""
    db.execute(
        "INSERT INTO actions (warning_id, time, name, action, note, revision) VALUES (?, ?, ?, ?, ?, ?)",
        (warning_id, action.time.isoformat(), action.name, action.action, action.note, action.revision),
    )
