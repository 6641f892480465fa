"""Writes down each change of a warning, and queues its messages in the same transaction."""

import logging
from collections.abc import Callable, Sequence
from datetime import datetime
from time import monotonic

from sitcast.app.deliver import channels_for
from sitcast.app.live.detector import Memory
from sitcast.app.settings import Settings
from sitcast.core.grid import DAY, MICROSECOND
from sitcast.core.text import printable
from sitcast.core.warning import Event, SiteWarning
from sitcast.risk.assessment import Assessment
from sitcast.risk.tree import between
from sitcast.store import outbox, state
from sitcast.warn.describe import describe
from sitcast.warn.state import Episode, buckets_of

log = logging.getLogger(__name__)

Stage = tuple[int, int, bool]  # escalations and updates so far, and whether it has resolved
REFRESH_SECONDS = 15  # at least, between fresh descriptions of an open warning; longer if they take long
MOST_REREAD = 1_000_000  # alerts
STALE = DAY // MICROSECOND  # a warning that was over so long before its records came is history


def _stage(warning: SiteWarning) -> Stage:
    return len(warning.escalations), len(warning.updates), warning.resolved is not None


def _is_small(site: Assessment, episode: Episode) -> bool:
    """Describing reads every alert of the episode's buckets, and no other warning goes out meanwhile."""
    return int(between(site.cells, *buckets_of(site, episode))["count"].sum()) <= MOST_REREAD


class Publisher:
    def __init__(self, stored: Sequence[SiteWarning], link: Callable[[str], str | None]) -> None:
        self._stages = {warning.id: _stage(warning) for warning in stored}
        self._paged = {warning.id for warning in stored if warning.paged}
        self._link, self._refresh_at = link, 0.0
        self._retracted: set[str] = set()
        self._uncommitted: list[tuple[SiteWarning, bool, list[Event]]] = []
        self.outdated = False  # the open warnings' figures may have grown

    def pending(
        self, site: Assessment, episodes: Sequence[Episode], settings: Settings
    ) -> list[tuple[Episode, SiteWarning]]:
        """The warnings that have moved on, described. Now and then the other open ones."""
        due = [
            each
            for each in episodes
            if self._stages.get(each.id) != (len(each.levels) - 1, len(each.updates), each.resolved is not None)
        ]
        started = monotonic()
        if not due and self.outdated and started >= self._refresh_at:
            due, self.outdated = [each for each in episodes if each.resolved is None and _is_small(site, each)], False
        if not due:
            return []
        described = describe(site, due, settings.warnings)
        self._refresh_at = monotonic() + max(REFRESH_SECONDS, 20 * (monotonic() - started))
        return list(zip(due, described, strict=True))

    def write(
        self,
        db: state.Db,
        pending: Sequence[tuple[Episode, SiteWarning]],
        settings: Settings,
        memory: Memory,
        wall: datetime,
    ) -> None:
        """Follow it with `committed`."""
        for warning_id in self._retracted - {episode.id for episode, _ in pending}:
            state.forget_warning(db, warning_id)
        self._uncommitted = []
        for episode, described in pending:
            events = self._events(episode, memory)
            paged = bool(events) or episode.id in self._paged
            warning = described.model_copy(update={"url": self._link(episode.id), "paged": paged})
            state.save_warning(db, warning)
            for event in events:
                said = warning if event == "resolved" else warning.model_copy(update={"resolved": None})
                outbox.enqueue(db, channels_for(settings, said), event, said, wall)
            self._uncommitted.append((warning, paged, events))

    def committed(self) -> None:
        self._retracted = set()
        for warning, paged, events in self._uncommitted:
            self._stages[warning.id] = _stage(warning)
            if paged:
                self._paged.add(warning.id)
            for event in events:
                line = f"site {warning.site}: warning {warning.id} {event}, {warning.level}: {warning.title}"
                log.info("%s", printable(line))

    def retract(self, ids: set[str]) -> None:
        """For warnings that a partly loaded history gave rise to. Those that arise again are written afresh."""
        self._retracted |= ids
        self._stages = {key: stage for key, stage in self._stages.items() if key not in ids}

    def _events(self, episode: Episode, memory: Memory) -> list[Event]:
        paged, (escalations, updates, resolved) = (
            episode.id in self._paged,
            self._stages.get(episode.id, (-1, 0, False)),
        )
        news = memory.live_since is not None and episode.levels[-1][0] >= memory.live_since
        timely = episode.resolved is None or episode.resolved > memory.settled_at - STALE
        events: list[Event] = []
        if len(episode.levels) - 1 > escalations and news and timely and episode.paged:
            events.append("escalated" if paged else "opened")
        elif paged and len(episode.updates) > updates:
            events.append("updated")
        if (paged or events) and episode.resolved is not None and not resolved:
            events.append("resolved")
        return events
