"""Applies the retention to the service's state: closed warnings stay, but lose the addresses in them."""

import json
import re
from datetime import datetime
from ipaddress import ip_address
from typing import Any

from sitcast.core.grid import micros
from sitcast.store.service import checkpoints, verdicts
from sitcast.store.service.state import State

REMOVED = "(removed)"
_ADDRESS = re.compile(
    r"(?<![\w.:])[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*(?<!\.)|(?<![\d.])\d{1,3}(?:\.\d{1,3}){3}(?!\d)", re.I
)
_SOURCES = ("source", "peer")  # which may be names
_LEFT_ALONE = ("url", "site")


def forget_addresses(state: State, before: datetime) -> None:
    """Of the closed warnings that were over `before`, in their records, their messages and the checkpoints."""
    with state.transaction() as db:
        db.execute("PRAGMA secure_delete = ON")
        query = "SELECT id, body FROM warnings WHERE opened < ? AND NOT cleared"
        for warning_id, body in db.execute(query, [before.timestamp()]).fetchall():
            (warning,) = verdicts.warnings(db, warning_id=warning_id)
            if warning.resolved is None or warning.until > before:
                continue
            db.execute("UPDATE warnings SET body = ?, cleared = 1 WHERE id = ?", (_cleared(body), warning_id))
            messages = db.execute("SELECT number, warning FROM outbox WHERE warning_id = ?", [warning_id]).fetchall()
            for number, message in messages:
                db.execute("UPDATE outbox SET warning = ? WHERE number = ?", (_cleared(message), number))
        checkpoints.forget_before(db, micros(before))
        if db.total_changes:
            db.commit()
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # the write-ahead log holds the old pages too


def _cleared(body: str) -> str:
    return json.dumps(_without_addresses(json.loads(body) | {"sources": []}))


def _without_addresses(value: Any, key: str = "") -> Any:
    if isinstance(value, dict):
        return {name: _without_addresses(each, name) for name, each in value.items()}
    if isinstance(value, list):
        return [_without_addresses(each, key) for each in value]
    if not isinstance(value, str) or key in _LEFT_ALONE:
        return value
    return REMOVED if key in _SOURCES else _ADDRESS.sub(_removed_if_address, value)


def _removed_if_address(match: re.Match[str]) -> str:
    """A time of day looks much like an IPv6 address, and a sentence may put a colon after one."""
    for text in (match[0], match[0].removesuffix(":")):
        try:
            ip_address(text)
        except ValueError:
            continue
        return REMOVED + match[0].removeprefix(text)
    return match[0]
