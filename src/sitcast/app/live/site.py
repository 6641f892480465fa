"""One site under the service: assessed and watched as data arrives, and stored as it goes."""

import logging
import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any

from sitcast.app.live import forecasts
from sitcast.app.live.detector import LiveDetector, Memory
from sitcast.app.live.publisher import Publisher
from sitcast.app.live.tracker import GRACE, Round, Tracker, Update
from sitcast.app.settings import Settings
from sitcast.app.situation import Situation
from sitcast.app.views import now
from sitcast.core import phrases
from sitcast.core.errors import SitcastError
from sitcast.core.grid import MINUTE, micros
from sitcast.core.text import printable
from sitcast.risk.assessment import Assessment
from sitcast.risk.settings import Site
from sitcast.store import state
from sitcast.warn.detector import Issued
from sitcast.warn.state import DetectorState

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SiteView:
    """A site at one moment. It never changes, so any thread may read it."""

    situation: Situation
    outlook: dict[str, Any] | None  # as `views.now.outlook` gives it
    live: bool  # False: old logs, shown as they ended
    minutes_ahead: int  # with records dated in the future, which wait for their time

    @cached_property
    def now(self) -> dict[str, Any]:
        return now.now(self.situation)

    @property
    def end(self) -> str:
        return self.situation.site.last_minute

    @property
    def open_warnings(self) -> int:
        return sum(episode.resolved is None for episode in self.situation.episodes)


@dataclass
class _Unwritten:
    """Kept until a transaction succeeds, so that a full disk only delays it."""

    daily: dict[int, Issued] = field(default_factory=dict)
    replayed: bool = False
    late: datetime | None = None  # from when scores are out of date
    progress: object = None  # of the watch, as last written


class LiveSite:
    def __init__(
        self,
        name: str,
        stored: state.State,
        settings: Settings,
        link: Callable[[str], str | None],
        queued: Callable[[], None],
    ) -> None:
        """`link` gives the address of a warning's page; `queued` is called when messages may be waiting."""
        self.name, self._stored, self._queued = name, stored, queued
        with stored.transaction() as db:
            body = state.load_watch(db, name)
            self._publisher = Publisher(state.warnings(db, site=name), link)
        self._memory = Memory.model_validate_json(body) if body else Memory(step=settings.every, watch=DetectorState())
        self._tracker = Tracker(name, live=self._memory.live_since is not None, now=self._memory.now)
        self._detector = LiveDetector(name, self._memory, settings)
        self._settings = settings
        self._issued: dict[int, Issued] = {}
        self._unwritten = _Unwritten()
        self._outlook_due = True
        self._rolling: list[forecasts.Forecast] = []
        self.view: SiteView | None = None
        self.intact = True  # False after a failure part way: the next step needs a new LiveSite

    def step(self, settings: Settings, own: Site, round: Round) -> None:
        self.intact = False
        update = self._catch_up(settings, own, round)
        self.intact = True
        if (site := self._tracker.site) is None:
            self.view = None
            return
        try:
            self._publish(site, round)
        finally:
            self._show(site, round, moved=update is not None)
        if self._rolling:
            with self._stored.transaction() as db:
                forecasts.keep(db, self._rolling)
            self._rolling = []

    def _catch_up(self, settings: Settings, own: Site, round: Round) -> Update | None:
        memory, detector, unwritten, before = self._memory, self._detector, self._unwritten, self._tracker.site
        update = self._tracker.update(own, settings.every, round)
        if (site := self._tracker.site) is None:
            return None
        if self._tracker.live and memory.live_since is None:
            loaded_until = round.started if round.behind else min(round.started, site.now)
            memory.live_since = micros(max(round.wall - GRACE, loaded_until).replace(microsecond=0))
        changed, self._settings = settings is not self._settings, settings
        if changed or (detector.holding and detector.is_up_to_date(round)):
            update = update or Update()
        if update:
            detector.advance(site, self._tracker.activity.hours, update, settings, round)
            if update.earliest and before and update.earliest < before.grid.at(before.length - 1):
                unwritten.late = min(update.earliest, unwritten.late or update.earliest)
        if detector.must_replay(site, round):
            self._replay(site)
            update = Update(rebuilt=True)
        if update:
            if update.rebuilt:
                with self._stored.transaction() as db:
                    self._issued = {} if unwritten.replayed else forecasts.daily_forecasts(db, site)
                unwritten.daily, unwritten.progress = {}, None
            unwritten.daily |= {
                origin: day for origin, day in detector.watch.issued.items() if origin not in self._issued
            }
            detector.watch.issued = dict(list(detector.watch.issued.items())[-1:])
            self._publisher.outdated = True
            self._outlook_due |= changed or update.rebuilt or before is None or before.length != site.length
        return update

    def _replay(self, site: Assessment) -> None:
        """What was raised live, or has been acted on, stands."""
        with self._stored.transaction() as db:
            stored = state.warnings(db, site=self.name)
        since = self._memory.live_since or math.inf
        standing = [each for each in stored if each.paged or each.history or micros(each.opened) >= since]
        self._detector.replay(site, self._settings, standing)
        self._publisher.retract({each.id for each in stored} - {each.id for each in standing})
        self._unwritten.replayed = True

    def _publish(self, site: Assessment, round: Round) -> None:
        memory, unwritten = self._memory, self._unwritten
        pending = self._publisher.pending(site, memory.watch.episodes, self._settings)
        progress = site.length, len(memory.watch.handled), memory.live_since, memory.filled, memory.closed_alerts
        if pending or unwritten != _Unwritten(progress=progress):
            recent = self._detector.recent_episodes(site)
            kept = memory.model_copy(update={"watch": memory.watch.model_copy(update={"episodes": recent})})
            model, issued = self._settings.warnings.model, self._issued
            with self._stored.transaction() as db:
                self._publisher.write(db, pending, self._settings, memory, round.wall)
                if unwritten.replayed:
                    state.forget_replayed_forecasts(db, self.name)
                forecasts.keep(
                    db, [forecasts.daily(site, day, model, memory.live_since) for day in unwritten.daily.values()]
                )
                forecasts.score_due(db, site, unwritten.late)
                state.save_watch(db, self.name, kept.model_dump_json())
                if unwritten.daily or unwritten.replayed:
                    issued = forecasts.daily_forecasts(db, site)
            self._publisher.committed()
            self._issued, self._unwritten, memory.watch.episodes = issued, _Unwritten(progress=progress), recent
            self._queued()
        if self._detector.is_up_to_date(round):
            memory.settled_at = micros(site.now)

    def _show(self, site: Assessment, round: Round, *, moved: bool) -> None:
        view, ahead = self.view, self._tracker.activity.ahead.height
        renew = view is None or (self._outlook_due and not (round.behind and view.situation.site.length == site.length))
        if view and not (moved or renew) and view.situation.site is site and view.minutes_ahead == ahead:
            return
        issued = dict(sorted((self._unwritten.daily | self._issued).items()))
        for origin, today in self._detector.watch.issued.items():
            issued[origin] = replace(today, quantiles=issued.get(origin, today).quantiles)
        episodes = [each if each.resolved else each.model_copy(deep=True) for each in self._memory.watch.episodes]
        situation = Situation(self._settings, site, episodes, issued, self._detector.watch.warming_up)
        outlook = _outlook(situation) if renew or view is None else view.outlook
        self.view = SiteView(situation, outlook, self._tracker.live, ahead)
        if view is None:
            log.info("site %s: %s", printable(self.name), _in_brief(self.view))
        if renew:
            self._outlook_due = round.behind
            # One that is made while history is still loading has been issued to nobody.
            if outlook and not round.behind and site.grid.at(site.length) > round.wall - GRACE - MINUTE:
                self._rolling.append(forecasts.rolling(site, outlook, self._memory.live_since))


def _in_brief(view: SiteView) -> str:
    alerts = phrases.count(int(view.situation.site.cells["count"].sum()), "alert")
    end, waiting = phrases.when(datetime.fromisoformat(view.end)), phrases.count(view.open_warnings, "open warning")
    return f"{alerts} up to {end}; risk {view.now['level']}, {waiting}"


def _outlook(situation: Situation) -> dict[str, Any] | None:
    try:
        return now.outlook(situation)
    except SitcastError:  # the model wants more history, and the rest can be shown without it
        return None
