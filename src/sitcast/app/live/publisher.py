"""Compares the detector's episodes with the stored warnings, and stores each change together with its messages."""

import logging
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import datetime
from time import monotonic
from typing import NamedTuple

from sitcast.app.config.settings import Settings
from sitcast.app.live.deliver import channels_for
from sitcast.core.grid import DAY, HOUR, MICROSECOND, micros
from sitcast.core.text import printable
from sitcast.core.warning import Event, SiteWarning, Update
from sitcast.risk.assessment import Assessment
from sitcast.risk.levels import LEVELS
from sitcast.risk.tree import between
from sitcast.store.service import outbox, state
from sitcast.warn.describe import describe
from sitcast.warn.state import Episode, buckets_of

log = logging.getLogger(__name__)

REFRESH_SECONDS = 15  # at least, between fresh descriptions of an open warning; longer if they take long
MOST_REREAD = 1_000_000  # alerts
LATE = HOUR // MICROSECOND  # a page that goes out so long after its cause says so
STALE = DAY // MICROSECOND  # a surge that has been over for so long pages only if it is serious
CLOSED_BY_HAND = ("intrusion",)  # kinds of warning that the service never resolves
_PROGRESS = ("resolved", "until")


class Change(NamedTuple):
    warning: SiteWarning
    events: list[Event]


@dataclass(frozen=True)
class Circumstances:
    """What decides whether an episode is news. Times are microseconds since 1970."""

    now: int
    history_until: int | None  # earlier warnings never page; None while the site has only old logs
    settings_changed: int  # warnings from before keep their evidence
    catching_up: Collection[str]  # sensors whose silence may yet be disproved
    holding_records: bool  # some are dated after the clock, which may be behind


class Publisher:
    def __init__(self, stored: Sequence[SiteWarning], link: Callable[[str], str | None]) -> None:
        self._stored = {warning.id: warning for warning in stored}
        self._link, self._refresh_at = link, 0.0
        self._retracted: set[str] = set()
        self.outdated = False  # the open warnings' figures may have grown

    def retract(self, ids: Collection[str]) -> None:
        """For warnings that a partly loaded history gave rise to. Those that arise again are written afresh."""
        self._retracted.update(ids)
        self._stored = {key: warning for key, warning in self._stored.items() if key not in self._retracted}

    def as_stored(self, episodes: Sequence[Episode], at: Circumstances) -> list[Episode]:
        """Late records can move an episode's opening, and with it its id. It keeps that of its stored warning."""
        ids = {episode.id for episode in episodes}
        unclaimed = [warning for warning in self._stored.values() if warning.id not in ids]
        found = []
        for episode in episodes:
            if episode.id not in self._stored:
                if same := next((warning for warning in unclaimed if _is_same(episode, warning)), None):
                    unclaimed.remove(same)
                    episode = episode.model_copy(update={"id": same.id})
                elif episode.resolved is None and any(sensor in at.catching_up for sensor in episode.sensors):
                    continue
            if episode.kind in CLOSED_BY_HAND:
                episode = episode.model_copy(update={"resolved": None})
            found.append(episode)
        return found

    def changes(
        self, site: Assessment, episodes: Sequence[Episode], settings: Settings, at: Circumstances
    ) -> list[Change]:
        """The warnings that have moved on. Now and then the other open ones too, with fresh figures."""
        started = monotonic()
        due = [each for each in episodes if _has_moved(each, self._stored.get(each.id), at)]
        if not due and self.outdated and started >= self._refresh_at:
            still_open = (each for each in episodes if not (each.resolved or self._stored[each.id].resolved))
            due, self.outdated = [each for each in still_open if _is_small(site, each)], False
        changes = []
        for episode, described in zip(due, describe(site, due, settings.warnings), strict=True):
            described = described.model_copy(update={"url": self._link(episode.id)})
            changes.append(_change(episode, described, self._stored.get(episode.id), at))
        if due:
            self._refresh_at = monotonic() + max(REFRESH_SECONDS, 20 * (monotonic() - started))
        ids = {episode.id for episode in episodes}
        unfounded = (each for each in self._stored.values() if each.resolved is None and each.id not in ids)
        return changes + [_withdrawal(each, site, at) for each in unfounded if _can_be_withdrawn(each, at)]

    @property
    def has_retractions(self) -> bool:
        return bool(self._retracted)

    def write(self, db: state.Db, changes: Sequence[Change], settings: Settings, wall: datetime) -> None:
        """Follow it with `committed`."""
        for warning_id in self._retracted:
            state.forget_warning(db, warning_id)
        for warning, events in changes:
            state.save_warning(db, warning)
            for event in events:
                told = warning if event == "resolved" else warning.model_copy(update={"resolved": None})
                outbox.enqueue(db, channels_for(settings, told), event, told, wall)

    def committed(self, changes: Sequence[Change]) -> None:
        self._retracted = set()
        for warning, events in changes:
            self._stored[warning.id] = warning
            for event in events:
                line = f"site {warning.site}: warning {warning.id} {event}, {warning.level}: {warning.title}"
                log.info("%s", printable(line))


def _is_same(episode: Episode, warning: SiteWarning) -> bool:
    if episode.kind != warning.kind or episode.since > micros(warning.until) or episode.until < micros(warning.since):
        return False
    if episode.kind == "silence":
        return episode.trigger == warning.trigger and not set(episode.sensors).isdisjoint(warning.sensors)
    if episode.kind == "surge" and episode.signatures[0] in (row.signature for row in warning.signatures[:1]):
        return True
    return not episode.hosts or any(row.host in episode.hosts for row in warning.hosts[:1])


def _is_small(site: Assessment, episode: Episode) -> bool:
    """Describing reads every alert of the episode's buckets, and no other warning goes out meanwhile."""
    return int(between(site.cells, *buckets_of(site, episode))["count"].sum()) <= MOST_REREAD


def _latest_news(episode: Episode) -> int:
    return max(time for time, _ in (*episode.levels, *episode.updates))


def _should_page(episode: Episode, at: Circumstances) -> bool:
    if not episode.paged or at.history_until is None or _latest_news(episode) < at.history_until:
        return False
    if episode.resolved is None:
        return True
    serious = LEVELS.index(episode.level) >= LEVELS.index("high")
    return episode.kind == "surge" and (serious or episode.resolved > at.now - STALE)


def _new_updates(episode: Episode, old: SiteWarning) -> list[tuple[int, str]]:
    """Late records can move an opening back. What the stored warning opened with is then no update."""
    updates = [update for update in episode.updates if update[0] > micros(old.opened)]
    last = max((micros(update.time) for update in old.updates), default=0)
    return [update for update in updates if update[0] > last] or updates[len(old.updates) :]


def _has_moved(episode: Episode, old: SiteWarning | None, at: Circumstances) -> bool:
    if old is None or LEVELS.index(episode.level) > LEVELS.index(old.level) or _new_updates(episode, old):
        return True
    if not old.paged and _should_page(episode, at):
        return True
    if old.resolved is None:
        return episode.resolved is not None
    return episode.resolved is None and episode.until > micros(old.until)


def _change(episode: Episode, new: SiteWarning, old: SiteWarning | None, at: Circumstances) -> Change:
    events: list[Event] = []
    if old is not None:
        new = _continued(episode, new, old, at)
    if old is not None and old.paged:
        if new.level != old.level:
            events.append("escalated")
        elif len(new.updates) > len(old.updates):
            events.append("updated")
    elif _should_page(episode, at):
        events.append("opened")
        new = new.model_copy(update={"late": _latest_news(episode) < at.now - LATE})
    paged = bool(events) or (old is not None and old.paged)
    if paged and new.resolved and (events or (old and old.resolved is None)):
        events.append("resolved")
    return Change(new.model_copy(update={"paged": paged}), events)


def _continued(episode: Episode, new: SiteWarning, old: SiteWarning, at: Circumstances) -> SiteWarning:
    """What has been told stands: a warning's opening stays, its level only rises, and its updates only grow."""
    escalations = [each for each in new.escalations if LEVELS.index(each.level) > LEVELS.index(old.level)]
    updates = new.updates[len(new.updates) - len(_new_updates(episode, old)) :]
    if old.resolved and new.resolved is None and not updates:
        updates = [Update(time=old.until, text="It has begun again, or was not over.")]
    kept = {
        "opened": old.opened,
        "late": old.late,
        "level": max(old.level, new.level, key=LEVELS.index),
        "escalations": [*old.escalations, *escalations],
        "updates": [*old.updates, *updates],
    }
    # A mute or a retention must not take the evidence away.
    has_its_cause = {row.signature for row in old.signatures[:1]} <= {row.signature for row in new.signatures}
    has_news = has_its_cause and bool(escalations or updates)
    under_other_settings = micros(old.opened) <= at.settings_changed and not has_news
    if old.signatures and (under_other_settings or not new.signatures):
        return old.model_copy(update=kept | {name: getattr(new, name) for name in _PROGRESS})
    return new.model_copy(update=kept)


def _can_be_withdrawn(warning: SiteWarning, at: Circumstances) -> bool:
    return warning.kind not in CLOSED_BY_HAND and not (at.holding_records and micros(warning.since) > at.now)


def _withdrawal(warning: SiteWarning, site: Assessment, at: Circumstances) -> Change:
    """Resolves an open warning whose grounds are gone, through late records, a setting or a corrected clock."""
    now = site.moment(at.now)
    times = {name: min(getattr(warning, name), now) for name in ("opened", "since", "until")}
    return Change(warning.model_copy(update=times | {"resolved": now}), ["resolved"] if warning.paged else [])
