"""Takes every site through a round. One that is slow, or fails, holds up no other."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from time import monotonic

from sitcast.app.config.settings import Settings
from sitcast.app.live.config import LiveConfig
from sitcast.app.live.site import LiveSite, SiteView
from sitcast.app.live.tasks import RETRY, Tasks
from sitcast.app.live.tracker import Round
from sitcast.store.alerts import Changes, Snapshot, Store

MOST_SLOW = 4  # sites at work side by side


@dataclass
class _Slot:
    site: LiveSite | None = None
    seen: Snapshot | None = None
    retry_at: float = 0


class Assessor:
    def __init__(
        self, store: Store, config: LiveConfig, tasks: Tasks, open_site: Callable[[str, Settings], LiveSite]
    ) -> None:
        self._store, self._config, self._tasks, self._open_site = store, config, tasks, open_site
        self.views: dict[str, SiteView] = {}  # replaced, never changed
        self.snapshot: Snapshot | None = None  # the newest that every site has been through
        self._latest: Snapshot | None = None
        self._slots: dict[str, _Slot] = {}
        self._lock = threading.Lock()

    def run(self, round: Round, patience: float | None) -> None:
        """A site that takes longer than `patience` is left to finish, and sits out the rounds until it has."""
        before, snapshot = self._latest, round.snapshot
        round = replace(round, changes=self._changes(before, snapshot))
        if news := round.changes or (before is None and snapshot.reading):
            self._slots = {name: _Slot() for name in news.activity["site"].unique().sort()} | self._slots
        self._latest = snapshot
        slow = {name for name in self._slots if self._tasks.is_running(f"site {name}")}
        for name, slot in self._slots.items():
            if name not in slow:
                thread = self._tasks.spawn(f"site {name}", partial(self._step, name, slot, round, before))
                thread.join(patience if len(slow) < MOST_SLOW else None)
                slow |= {name} if thread.is_alive() else set()
        seen = [slot.seen for slot in self._slots.values()]
        if all(seen):
            self.snapshot = min(filter(None, seen), key=lambda each: each.version, default=snapshot)

    def _changes(self, since: Snapshot | None, until: Snapshot) -> Changes | None:
        return self._store.changes(since, until) if since and since is not until else None

    def _step(self, name: str, slot: _Slot, round: Round, before: Snapshot | None) -> None:
        stepped = False
        try:
            if monotonic() < slot.retry_at:
                return
            settings = self._config.settings
            own = self._config.site(settings, name)
            if slot.site is None or slot.seen is not before:
                round = replace(round, changes=self._changes(slot.seen if slot.site else None, round.snapshot))
            slot.site, stepped = slot.site or self._open_site(name, settings), True
            slot.site.step(settings, own, round)
            self._tasks.succeeded(f"site {name}")
        except Exception as error:
            self._tasks.failed(f"site {name}", error)
            if not (stepped and slot.site and slot.site.intact):
                # It will start from what was stored, just as after a crash. Until then its last view stays.
                slot.site, slot.retry_at = None, monotonic() + RETRY
        finally:
            if slot.site:
                with self._lock:
                    views = self.views | {name: slot.site.view}
                    self.views = {other: view for other in sorted(views) if (view := views[other])}
            slot.seen = round.snapshot
