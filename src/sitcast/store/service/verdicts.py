"""Warnings as people have left them. The detector's own record of a warning is in `state`, and no action changes it."""

from collections import Counter
from datetime import datetime

from sitcast.core.warning import SiteWarning, Update
from sitcast.store.service import actions, outbox, state
from sitcast.store.service.actions import VERDICTS, Action, ActionKind
from sitcast.store.service.state import Db, StoredWarning

_MAY_BE_OPEN = """id IN (
    SELECT id FROM warnings WHERE is_open UNION SELECT warning_id FROM actions WHERE action = 'reopen'
)"""


def warnings(
    db: Db,
    *,
    site: str | None = None,
    is_open: bool | None = None,
    warning_id: str | None = None,
    kind: str | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> list[StoredWarning]:
    """Newest first. One that a person closed is `resolved` as of then, and one that a person reopened is open."""
    if is_open is None and kind is None:
        page = state.warnings(db, site=site, warning_id=warning_id, limit=limit or -1, offset=offset)
        return [as_left(each) for each in page]
    tests = {
        "site = :site": site,
        "id = :id": warning_id,
        "json_extract(body, '$.kind') = :kind": kind,
        _MAY_BE_OPEN: is_open,
    }
    where = " AND ".join(["1", *(test for test, asked in tests.items() if asked)])
    ids = db.execute(
        f"SELECT id FROM warnings WHERE {where} ORDER BY id", {"site": site, "id": warning_id, "kind": kind}
    ).fetchall()
    found = [as_left(each) for (key,) in ids for each in state.warnings(db, warning_id=key)]
    chosen = [each for each in found if is_open in (None, each.resolved is None)]
    return sorted(chosen, key=lambda each: each.opened, reverse=True)[offset:][:limit]


def as_left(warning: StoredWarning) -> StoredWarning:
    if warning.reopened:
        return warning.model_copy(update={"resolved": None})
    if warning.closed and (warning.resolved is None or _was_reopened(warning)):
        return warning.model_copy(update={"resolved": warning.closed.time})
    return warning


def _was_reopened(warning: StoredWarning) -> bool:
    return any(each.action == "reopen" for each in warning.history)


def act(
    db: Db, warning_id: str, action: ActionKind, name: str, note: str, now: datetime, revision: int | None = None
) -> None:
    """Records an action on a warning, if there is one of that id. Channels that heard of it hear of a close or reopen.

    `revision` is the one that the person was looking at, by default the present one.
    """
    db.execute("BEGIN IMMEDIATE")  # two people who close it at once send one message
    for before in warnings(db, warning_id=warning_id):
        present = actions.revision_of(before)
        seen = present if revision is None else min(revision, present)
        actions.add(db, warning_id, Action(number=0, time=now, name=name, action=action, note=note, revision=seen))
        (after,) = warnings(db, warning_id=warning_id)
        if (before.resolved is None) != (after.resolved is None):
            _notify(db, after, now)


def _notify(db: Db, warning: StoredWarning, now: datetime) -> None:
    action = warning.history[-1]
    words = "Closed" if warning.resolved else "Reopened"
    verdict = f": {warning.verdict}" if warning.verdict else ""
    update = Update(time=now.astimezone(warning.opened.tzinfo), text=f"{words} by {action.name}{verdict}.")
    told = SiteWarning(**dict(warning) | {"updates": [*warning.updates, update]})
    outbox.enqueue(db, [], "resolved" if warning.resolved else "updated", told, now, f"-action-{action.number}")


def tally(db: Db, site: str) -> dict[str, int]:
    """How many of a site's pages got each verdict, and how many are `unjudged`."""
    pages = db.execute("SELECT count(*) FROM warnings WHERE site = ? AND paged", [site]).fetchone()[0]
    acted_on = db.execute("SELECT DISTINCT warning_id FROM actions").fetchall()
    found = [each for (key,) in acted_on for each in state.warnings(db, site=site, warning_id=key) if each.paged]
    counts = Counter(each.verdict for each in found)
    judged: dict[str, int] = {verdict: counts[verdict] for verdict in VERDICTS}
    return {"pages": pages, **judged, "unjudged": pages - sum(judged.values())}
