"""What people did about a period's warnings, from the service's record of them."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from sitcast.app.config.sites import in_zone
from sitcast.core.errors import SitcastError
from sitcast.core.grid import micros
from sitcast.core.warning import SiteWarning
from sitcast.risk.settings import KnownEvent, Site
from sitcast.store.migrations import migrate
from sitcast.store.service import actions, state, tuning, verdicts
from sitcast.store.service.state import StoredWarning
from sitcast.warn.intrusions import Closing, IntrusionEpisode, after_closings
from sitcast.warn.state import Episode

MOST_ACTIONS = 200


@dataclass(frozen=True)
class ServiceRecord:
    """One site's stored warnings, mutes and known events. Nothing after `until` counts."""

    warnings: Sequence[StoredWarning]
    entries: Sequence[tuning.Entry]
    zone: str
    until: datetime | None

    @classmethod
    def read(cls, db: state.Db, site: Site, until: datetime | None) -> "ServiceRecord":
        entries = [entry for entry in tuning.entries(db) if entry.site == site.name]
        return cls(in_zone(state.warnings(db, site=site.name), site.zone), entries, site.zone, until)

    def after_closings(self, episode: Episode) -> Episode:
        """Evidence that was stored while the service was down reopens a closed intrusion too."""
        if not isinstance(episode, IntrusionEpisode):
            return episode
        history = next((each.history for each in self.warnings if each.id == episode.id), [])
        closes = (each for each in history if each.action in actions.CLOSING)
        return after_closings(episode, [Closing(micros(each.time), each.action != "close") for each in closes])

    def joined(self, replayed: Sequence[SiteWarning]) -> list[dict[str, Any]]:
        """The replay's warnings as people left them, and the stored ones that a later mute or setting hides from it."""
        unmatched = {each.id: each for each in self.warnings if self._is_known(each.opened)}
        twins = {each.id: unmatched.pop(each.id) for each in replayed if each.id in unmatched}
        found = []
        for warning in replayed:
            moved = (unmatched.pop(key) for key, other in unmatched.items() if _is_same(warning, other))
            twin = twins.get(warning.id) or next(moved, None)
            found.append(self._as_left(twin, warning) if twin else StoredWarning(**dict(warning)))
        standing = (each for each in unmatched.values() if each.paged or each.history or each.kind == "intrusion")
        found += [self._as_left(each, None) for each in standing]
        return [each.model_dump() for each in sorted(found, key=lambda each: micros(each.opened), reverse=True)]

    def _as_left(self, stored: StoredWarning, replayed: SiteWarning | None) -> StoredWarning:
        warning = stored
        if replayed is not None:
            # The stored words stand, unless the logs went on without the service, or it has seen beyond `until`.
            if replayed.until > stored.until or not self._is_known(stored.until):
                warning = StoredWarning(**dict(replayed) | {"id": stored.id, "url": stored.url})
            resolved = stored.resolved if stored.kind == "intrusion" else stored.resolved or replayed.resolved
            warning = warning.model_copy(update={"paged": replayed.paged or stored.paged, "resolved": resolved})
        history = [action for action in stored.history if self._is_known(action.time)]
        handling = actions.handling(history, actions.revision_of(warning))
        resolved = warning.resolved if warning.resolved and self._is_known(warning.resolved) else None
        return verdicts.as_left(warning.model_copy(update=dict(handling) | {"resolved": resolved}))

    def response(self, start: datetime, warnings: Sequence[dict[str, Any]]) -> dict[str, Any]:
        """How the period's `warnings` were dealt with, and all that people did from `start` on, newest first."""
        # A warning that was found in loaded history reached nobody, whatever a replay would have done.
        sent = {each.id for each in self.warnings if each.paged or each.history}
        pages = [each for each in warnings if each.get("id") in sent or each["kind"] == "intrusion"]
        judged: dict[str, int] = {
            verdict: sum(each["verdict"] == verdict for each in pages) for verdict in actions.VERDICTS
        }
        done = [row for row in self._actions() if micros(row["time"]) >= micros(start) and self._is_known(row["time"])]
        done.sort(key=lambda row: micros(row["time"]))
        return {
            "warnings": len(pages),
            **judged,
            "closed": sum(each["closed"] is not None for each in pages),
            "untouched": sum(not each["history"] for each in pages),
            "open": sum(each["resolved"] is None for each in pages),
            "action_count": len(done),
            "actions": [row | {"time": row["time"].isoformat()} for row in done[::-1][:MOST_ACTIONS]],
        }

    def _actions(self) -> list[dict[str, Any]]:
        rows: list[tuple[object, ...]] = [
            (action.time, action.name, action.action, warning.title, action.note, warning.id)
            for warning in self.warnings
            for action in warning.history
        ]
        for entry in self.entries:
            subject, reason = _rule_in_words(entry.rule)
            rows.append((entry.made, entry.made_by, entry.kind, subject, reason, None))
            if entry.ended:
                rows.append((entry.ended, entry.ended_by, f"end {entry.kind}", subject, "", None))
        keys = "time", "name", "action", "subject", "note", "warning"
        return [dict(zip(keys, in_zone(list(row), self.zone), strict=True)) for row in rows]

    def _is_known(self, time: datetime) -> bool:
        return self.until is None or micros(time) <= micros(self.until)


def record_in(store: Path, site: Site, until: datetime | None) -> ServiceRecord | None:
    """None for a store that no service has used."""
    if not (file := store / "state.sqlite").exists():
        return None
    try:
        with closing(sqlite3.connect(file, timeout=30)) as db:
            migrate(db, state.MIGRATIONS, file)
            return ServiceRecord.read(db, site, until)
    except sqlite3.DatabaseError as error:
        raise SitcastError(f"its warnings cannot be read: {error}", file) from None


def _is_same(one: SiteWarning, other: SiteWarning) -> bool:
    """Late records, or another bucket size, give a warning another id."""
    hosts = [[row.host for row in each.hosts[:1]] for each in (one, other)]
    is_alike = (one.kind, one.sensors, hosts[0]) == (other.kind, other.sensors, hosts[1])
    return is_alike and max(one.since, other.since) <= min(one.until, other.until)


def _rule_in_words(rule: tuning.Rule) -> tuple[str, str]:
    """What it covers, and why."""
    if isinstance(rule, KnownEvent):
        return rule.name, ""
    return ", ".join([*rule.signature, *rule.source, *rule.host]) or "all alerts for a time", rule.reason
