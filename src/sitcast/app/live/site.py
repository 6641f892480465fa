"""One site under the service: the watch that `replay` uses, fed as data arrives and stored as it goes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from sitcast.app.live import ledger
from sitcast.app.live.publisher import Publisher
from sitcast.app.live.tracker import GRACE, Tracker, Update
from sitcast.app.settings import Settings
from sitcast.app.situation import Situation, watch_for
from sitcast.app.views.now import outlook
from sitcast.core.grid import DAY, MICROSECOND
from sitcast.risk.assessment import Assessment, micros
from sitcast.risk.settings import Site
from sitcast.store import state
from sitcast.store.alerts import Changes, Snapshot
from sitcast.warn.state import Episode, Plain, WatchState
from sitcast.warn.watch import BUDGET_MEMORY, Issued


class Saved(Plain):
    watch: WatchState
    step: timedelta
    now: datetime | None = None
    live_since: int | None = None  # when the service first saw the site's logs keep up with the clock
    relearn: bool = False  # history has grown behind the watch's back


@dataclass(frozen=True)
class SiteView:
    """A site at one moment. It never changes, so any thread may read it."""

    situation: Situation
    outlook: dict[str, Any] | None  # as `views.now.outlook` gives it
    live: bool  # False: old logs, shown as they ended
    minutes_ahead: int  # with records dated in the future, which wait for their time


class LiveSite:
    def __init__(self, name: str, stored: state.State, settings: Settings, link: Callable[[str], str | None]) -> None:
        self.name, self._stored, self._settings = name, stored, settings
        with stored.transaction() as db:
            body = state.load_watch(db, name)
            self._publisher = Publisher(state.warnings(db, site=name), link)
        self._saved = Saved.model_validate_json(body) if body else Saved(watch=WatchState(), step=settings.every)
        self._tracker = Tracker(name, live=self._saved.live_since is not None, now=self._saved.now)
        self._watch = watch_for(settings, name, self._saved.watch)
        self._issued: dict[int, Issued] = {}
        self._written: object = None
        self.view: SiteView | None = None

    def step(
        self,
        settings: Settings,
        own: Site,
        snapshot: Snapshot,
        changes: Changes | None,
        wall: datetime,
        *,
        idle: bool,
        behind: bool,
    ) -> None:
        """`behind`: a source has more waiting. `idle`: no record is overdue, so the clock may move on."""
        before, saved = self._tracker.site, self._saved
        update = self._tracker.update(own, settings.every, snapshot, changes, wall, idle=idle)
        site = self._tracker.site
        if site is None:
            self.view = None
            return
        if self._tracker.live and saved.live_since is None:
            saved.live_since = micros(wall - GRACE)
        saved.relearn |= update.backfilled or saved.step != settings.every
        relearn = saved.relearn and (saved.step != settings.every or not (behind or update.backfilled))
        unchanged = before is not None and before.now == site.now and before.activity is site.activity
        if unchanged and update == Update() and settings is self._settings and not relearn:
            if self.view:
                self._publish(site, wall, reload=False)
                self.view = replace(self.view, situation=replace(self.view.situation, site=site))
            return

        today = site.grid.at(site.day_start(site.length - 1))
        if settings is not self._settings or update.rebuilt:
            self._settings, self._watch = settings, watch_for(settings, self.name, saved.watch)
        elif update.earliest and update.earliest < today:
            self._watch.forget_forecasts()
        if relearn:
            self._relearn(site)
        else:
            self._watch.advance(site)
        self._publish(site, wall, reload=update.rebuilt or relearn)
        stale = self.view is None or before is None or before.length != site.length or update.rebuilt or relearn
        self._show(site, new_outlook=stale or self.view.situation.settings is not settings)  # type: ignore[union-attr]

    def _relearn(self, site: Assessment) -> None:
        """Replays the fuller history. What was said live, or acknowledged, stands."""
        saved = self._saved
        since = saved.live_since or micros(site.now) + 1
        with self._stored.transaction() as db:
            stored = state.warnings(db, site=self.name)
            standing = {each["id"] for each in stored if each["paged"] or each["acknowledged"]}
            kept = [each for each in saved.watch.episodes if each.opened >= since or each.id in standing]
            dropped = {each.id for each in saved.watch.episodes} - {each.id for each in kept}
        self._watch = watch_for(self._settings, self.name)
        replayed = self._watch.advance(site)
        fresh = [each for each in replayed if not any(_overlap(each, other) for other in kept)]
        saved.watch, saved.step, saved.relearn = self._watch.state, site.grid.step, False
        saved.watch.episodes = sorted([*kept, *fresh], key=lambda each: each.opened)
        self._publisher.retract(dropped - {each.id for each in fresh})

    def _publish(self, site: Assessment, wall: datetime, *, reload: bool) -> None:
        saved, watch, publisher = self._saved, self._watch, self._publisher
        pending = publisher.pending(site, saved.watch.episodes, self._settings)
        forecasts = [each for origin, each in watch.issued.items() if reload or origin not in self._issued]
        progress = site.length, len(saved.watch.handled), saved.live_since, saved.relearn
        if not (pending or forecasts or reload or progress != self._written):
            return
        # Older episodes are written down already, and no longer bear on the budget.
        oldest = micros(site.now) - BUDGET_MEMORY * max(DAY, site.grid.step) // MICROSECOND
        recent = [each for each in saved.watch.episodes if each.resolved is None or each.resolved > oldest]
        kept = saved.model_copy(update={"now": site.now, "watch": saved.watch.model_copy(update={"episodes": recent})})
        with self._stored.transaction() as db:
            publisher.write_retractions(db)
            paged = [publisher.write(db, *each, self._settings, saved.live_since, wall) for each in pending]
            for issued in forecasts:
                live = saved.live_since is not None and issued.end >= site.length
                ledger.keep_daily(db, site, issued, self._settings.warnings.model, live=live)
            ledger.score_due(db, site)
            state.save_watch(db, self.name, kept.model_dump_json())
            if reload or forecasts:
                self._issued = ledger.daily_forecasts(db, site)
        for (_, warning), was_paged in zip(pending, paged, strict=True):
            publisher.committed(warning, paged=was_paged)
        self._written, saved.watch.episodes = progress, recent
        watch.issued = dict(list(watch.issued.items())[-1:])

    def _show(self, site: Assessment, *, new_outlook: bool) -> None:
        issued = dict(self._issued)
        for origin, today in self._watch.issued.items():
            issued[origin] = replace(today, quantiles=issued.get(origin, today).quantiles)
        episodes = [each if each.resolved else each.model_copy(deep=True) for each in self._saved.watch.episodes]
        situation = Situation(self._settings, site, episodes, issued, self._watch.warming_up)
        ahead = outlook(situation) if new_outlook or self.view is None else self.view.outlook
        if new_outlook and ahead:
            with self._stored.transaction() as db:
                ledger.keep_rolling(db, site, ahead, live=self._tracker.live)
        self.view = SiteView(situation, ahead, self._tracker.live, self._tracker.ahead)


def _overlap(one: Episode, other: Episode) -> bool:
    return one.id == other.id or (one.kind == other.kind and max(one.since, other.since) < min(one.until, other.until))
