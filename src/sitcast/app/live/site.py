"""One site under the service: assessed and checked for warnings as data arrives, and stored as it goes."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from hashlib import sha256
from typing import Any

from pydantic import Field

from sitcast.app.config.settings import Settings
from sitcast.app.live import forecasts
from sitcast.app.live.closings import with_closings
from sitcast.app.live.detector import LiveDetector, Seen
from sitcast.app.live.publisher import Circumstances, Publisher
from sitcast.app.live.tracker import GRACE, SKEW, Round, Tracker, Update
from sitcast.app.views import now
from sitcast.app.views.outlook import outlook as network_outlook
from sitcast.app.views.situation import Situation
from sitcast.core import phrases
from sitcast.core.errors import SitcastError
from sitcast.core.grid import DAY, MINUTE, micros
from sitcast.core.text import printable
from sitcast.risk.assessment import Assessment
from sitcast.risk.settings import Site
from sitcast.store.service import checkpoints, state
from sitcast.warn.detector import Issued
from sitcast.warn.state import Checkpoint, Episode, Plain, surges_in

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SiteView:
    """A site at one moment. It never changes, so any thread may read it."""

    situation: Situation
    outlook: dict[str, Any] | None  # as `views.outlook.outlook` gives it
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


class Progress(Plain):
    """What outlasts a restart, beside the checkpoints and the warnings."""

    now: datetime | None = None
    history_until: datetime | None = None  # what happened earlier never pages; None while there are only old logs
    first_records: dict[str, int] = Field(default_factory=dict)  # of each sensor
    settings: str | None = None  # a digest of those that bear on risk
    settings_changed: int = 0
    seen: Seen | None = None

    @property
    def live_since(self) -> int | None:
        return micros(self.history_until) if self.history_until else None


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
        self.name, self._stored, self._queued, self._settings = name, stored, queued, settings
        with stored.transaction() as db:
            self._progress = Progress.model_validate_json(checkpoints.load_progress(db, name))
            self._saved = [Checkpoint.model_validate_json(body) for body in checkpoints.load(db, name)]
            self._publisher = Publisher(state.warnings(db, site=name), link)
        self._tracker = Tracker(name, live=self._progress.history_until is not None, now=self._progress.now)
        self._live = LiveDetector(settings.warnings, list(self._saved), self._progress.seen)
        self._saved_progress: object = None
        self._episodes: list[Episode] = []
        self._issued: dict[int, Issued] = {}  # as stored
        # These wait until a transaction succeeds, so that a full disk only delays them.
        self._daily: dict[int, Issued] = {}
        self._rolling: list[forecasts.Forecast] = []
        self._rescore_from: datetime | None = None
        self._outlook_due = True
        self.view: SiteView | None = None
        self.intact = True  # False after a failure part way: the next step needs a new LiveSite

    def step(self, settings: Settings, own: Site, round: Round) -> None:
        self.intact = False
        before = self._tracker.site
        update = self._tracker.update(own, settings.every, round)
        changed, self._settings = settings is not self._settings, settings
        if (site := self._tracker.site) and (update or changed or self._live.has_late_records):
            update = update or Update()
            self._note_history(site, own, round)
            self._advance(site, before, update, round)
            self._outlook_due |= changed or update.rebuilt or before is None or before.length != site.length
        self.intact = True
        if site is None:
            self.view = None
            return
        shown = [episode.id for episode in self._episodes]
        try:
            self._publish(site, round)
        finally:
            self._show(site, round, moved=update is not None or shown != [each.id for each in self._episodes])
        if self._rolling:
            with self._stored.transaction() as db:
                forecasts.keep(db, self._rolling)
            self._rolling = []

    def _note_history(self, site: Assessment, own: Site, round: Round) -> None:
        """Sets the time before which nothing pages. A known sensor's backlog is news; a new one's past is history."""
        progress, until = self._progress, self._progress.history_until
        firsts = {sensor: first for sensor, (first, _) in site.coverage.spans.items()}
        clock_was_ahead = until and until > round.wall + SKEW and not self._tracker.ahead.height
        if self._tracker.live and (until is None or clock_was_ahead):
            loaded_until = round.started if round.behind else min(round.started, site.now)
            until = min(max(round.wall - GRACE, loaded_until), round.wall).replace(microsecond=0)
        yesterday = micros(site.now - DAY)
        known = progress.first_records or firsts
        if until and any(first < min(yesterday, known.get(sensor, yesterday)) for sensor, first in firsts.items()):
            until = max(until, site.now - DAY)
        digest = sha256(repr((own, site.grid.step)).encode()).hexdigest()
        if progress.settings not in (None, digest):
            progress.settings_changed = micros(site.now)
        progress.history_until, progress.first_records, progress.settings = until, firsts, digest

    def _advance(self, site: Assessment, before: Assessment | None, update: Update, round: Round) -> None:
        progress = self._progress
        went_back_to = self._live.advance(site, self._settings.warnings, update, round)
        earliest = update.earliest
        if went_back_to is not None:
            self._retract_history(site, went_back_to)
        elif earliest and site.grid.start <= earliest < (progress.history_until or site.now):
            self._retract_history(site, self._live.detector.checkpoint.day)
        if progress.now and site.now < progress.now and not self._tracker.ahead.height:  # the clock was ahead
            with self._stored.transaction() as db:
                state.forget_forecasts(db, self.name, micros(site.now))
            earliest, update = site.now, Update(rebuilt=True)
        if earliest and before and earliest < before.grid.at(before.length - 1):
            self._rescore_from = min(earliest, self._rescore_from or earliest)
        if update.rebuilt:
            with self._stored.transaction() as db:
                self._issued, self._daily = forecasts.daily_forecasts(db, site), {}
        issued = self._live.detector.issued
        self._daily |= {at: day for at, day in issued.items() if went_back_to is not None or at not in self._issued}
        self._live.detector.issued = dict(list(issued.items())[-1:])
        progress.now, progress.seen, self._publisher.outdated = site.now, self._live.seen, True

    def _retract_history(self, site: Assessment, since: int) -> None:
        """More history may undo its own warnings. What was paged, raised live or acted on stands."""
        with self._stored.transaction() as db:
            stored = state.warnings(db, site=self.name)
        until = self._progress.history_until
        listed = [each for each in stored if not (each.paged or each.history or (until and each.opened >= until))]
        # Silences are worked out from the start each time.
        redone = (each for each in listed if each.kind == "silence" or micros(each.opened) >= since)
        self._publisher.retract([each.id for each in redone if each.opened >= site.grid.start])

    def _publish(self, site: Assessment, round: Round) -> None:
        progress, publisher, kept = self._progress, self._publisher, self._live.checkpoints
        catching_up = self._tracker.lately_heard(round.wall) if round.settled else site.coverage.spans
        holding = bool(self._tracker.ahead.height)
        at = Circumstances(micros(site.now), progress.live_since, progress.settings_changed, catching_up, holding)
        self._episodes = publisher.as_stored(self._live.episodes, at)
        self._episodes = with_closings(self._episodes, self._stored)
        changes = publisher.changes(site, self._episodes, self._settings, at)
        summary = site.length, progress.history_until, progress.settings, progress.seen
        unwritten = changes or publisher.has_retractions or self._daily or self._rescore_from
        if not unwritten and summary == self._saved_progress:
            return
        model, issued = self._settings.warnings.model, self._issued
        new = [each for each in kept if not any(each is saved for saved in self._saved)]
        with self._stored.transaction() as db:
            publisher.write(db, changes, self._settings, round.wall)
            forecasts.keep(db, [forecasts.daily(site, day, model, progress.live_since) for day in self._daily.values()])
            forecasts.score_due(db, site, self._rescore_from)
            bodies = {each.day: each.model_dump_json() for each in new}
            checkpoints.save(db, self.name, progress.model_dump_json(), bodies, [each.day for each in kept])
            if self._daily:
                issued = forecasts.daily_forecasts(db, site)
        publisher.committed(changes)
        self._saved, self._saved_progress = list(kept), summary
        self._issued, self._daily, self._rescore_from = issued, {}, None
        self._queued()

    def _show(self, site: Assessment, round: Round, *, moved: bool) -> None:
        view, ahead = self.view, self._tracker.ahead.height
        renew = view is None or (self._outlook_due and not (round.behind and view.situation.site.length == site.length))
        if view and not (moved or renew) and view.situation.site.cells is site.cells and view.minutes_ahead == ahead:
            return
        issued = dict(sorted((self._daily | self._issued).items()))
        for origin, today in self._live.detector.issued.items():
            issued[origin] = replace(today, quantiles=issued.get(origin, today).quantiles)
        marked = site.with_surges(surges_in(self._episodes))
        situation = Situation(self._settings, marked, self._episodes, issued, self._live.detector.warming_up)
        outlook = _outlook(situation) if renew or view is None else view.outlook
        self.view = SiteView(situation, outlook, self._tracker.live, ahead)
        if view is None:
            log.info("site %s: %s", printable(self.name), _in_brief(self.view))
        if renew:
            self._outlook_due = round.behind
            # One that is made while history is still loading has been issued to nobody.
            if outlook and not round.behind and site.grid.at(site.length) > round.wall - GRACE - MINUTE:
                self._rolling.append(forecasts.rolling(site, outlook, self._progress.live_since))


def _in_brief(view: SiteView) -> str:
    alerts = phrases.count(int(view.situation.site.cells["count"].sum()), "alert")
    end, waiting = phrases.when(datetime.fromisoformat(view.end)), phrases.count(view.open_warnings, "open warning")
    intrusions = sum(each.kind == "intrusion" and each.resolved is None for each in view.situation.episodes)
    among_them = f", including {phrases.count(intrusions, 'intrusion')}" * bool(intrusions)
    return f"{alerts} up to {end}; risk {view.now['level']}, {waiting}{among_them}"


def _outlook(situation: Situation) -> dict[str, Any] | None:
    try:
        return network_outlook(situation)
    except SitcastError:  # the model wants more history, and the rest can be shown without it
        return None
