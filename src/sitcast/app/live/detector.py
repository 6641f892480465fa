"""The watch that `replay` uses, made to cope with records that come out of order.

The watch only walks forward. Late alerts of today it sees by itself. For those of yesterday it is wound back, and when
whole hours appear further back, history is still being loaded and is replayed once it has all come in.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np

from sitcast.app.live.tracker import GRACE, Round, Update
from sitcast.app.settings import Settings
from sitcast.app.situation import detector_for
from sitcast.core.grid import DAY, HOUR, MICROSECOND, micros
from sitcast.core.warning import SiteWarning
from sitcast.risk.assessment import Assessment
from sitcast.risk.coverage import Times
from sitcast.risk.tree import between
from sitcast.warn.budget import BUDGET_MEMORY
from sitcast.warn.state import DetectorState, Episode, Plain

BACKFILL_HOURS = 6
QUIET = timedelta(seconds=5)  # without more history, before it is replayed
_NEVER = 1 << 62


class Memory(Plain):
    """What outlasts a restart. Whole numbers are microseconds since 1970, or counts."""

    step: timedelta
    watch: DetectorState
    yesterday: DetectorState | None = None  # the watch just before it last passed midnight, without its episodes
    closed_alerts: int = 0  # between the two watches' days, when last seen
    now: datetime | None = None
    live_since: int | None = None  # what happened earlier is history
    settled_at: int = 0  # when the site was last known to be up to date
    mark: int = 0
    hours: int = 0  # with records before the mark, when last seen
    filled: int = 0  # hours that the watch passed before their records came


class LiveDetector:
    def __init__(self, name: str, memory: Memory, settings: Settings) -> None:
        self.name, self.memory, self._settings = name, memory, settings
        self.watch = detector_for(settings, name, memory.watch)
        self.holding = False  # a silence that would page, and that records on their way may yet disprove
        self._filled_at: datetime | None = None

    def advance(self, site: Assessment, hours: Times, update: Update, settings: Settings, round: Round) -> None:
        memory, closed = self.memory, self.memory.watch.day or 0
        earliest = micros(update.earliest) if update.earliest else None
        if (filled := int(np.searchsorted(hours, memory.mark)) - memory.hours) > 0:
            self._filled_at = round.wall
            if not (earliest and memory.yesterday and earliest >= (memory.yesterday.day or 0)):
                memory.filled += filled
        memory.now, memory.mark = site.now, micros(site.now - 2 * HOUR)
        memory.hours = int(np.searchsorted(hours, memory.mark))
        if memory.step != site.grid.step:
            return

        wind_back = memory.yesterday is not None and self._closed_alerts(site) != memory.closed_alerts
        if memory.yesterday and wind_back:
            memory.watch = memory.yesterday.model_copy(deep=True).model_copy(update={"episodes": memory.watch.episodes})
        if wind_back or update.rebuilt or settings is not self._settings:
            self._settings, self.watch = settings, detector_for(settings, self.name, memory.watch)
        elif earliest and earliest < closed:
            self.watch.forget_forecasts()
        state = memory.watch
        if state.day is not None and state.day < site.edges[site.day_start(site.length - 1)]:
            memory.yesterday = state.model_copy(update={"episodes": []}).model_copy(deep=True)

        told = state.silences_until
        doubtful = any(gap.noticed > max(told, (memory.live_since or _NEVER) - 1) for gap in site.coverage.outages)
        self.holding = doubtful and not self.is_up_to_date(round)
        state.silences_until = _NEVER if self.holding else told
        self.watch.advance(site)
        if self.holding:
            state.silences_until = told
        memory.closed_alerts = self._closed_alerts(site)

    def is_up_to_date(self, round: Round) -> bool:
        return round.settled and not (self._filled_at and round.wall - self._filled_at < GRACE)

    def must_replay(self, site: Assessment, round: Round) -> bool:
        loading = round.behind or self.holding or (self._filled_at and round.wall - self._filled_at < QUIET)
        return self.memory.step != site.grid.step or (self.memory.filled >= BACKFILL_HOURS and not loading)

    def replay(self, site: Assessment, settings: Settings, standing: Sequence[SiteWarning]) -> None:
        """Starts afresh on the fuller history. The `standing` warnings stay, and nothing is told twice."""
        memory, ids = self.memory, {warning.id for warning in standing}
        spans = [(each.kind, micros(each.since), micros(each.until)) for each in standing]
        kept = [each for each in memory.watch.episodes if each.id in ids]
        spans += [(each.kind, each.since, each.until) for each in kept]
        self._settings, self.watch = settings, detector_for(settings, self.name)
        fresh = [
            each
            for each in self.watch.advance(site)
            if each.id not in ids
            and not any(kind == each.kind and since < each.until and each.since < until for kind, since, until in spans)
        ]
        memory.watch, memory.yesterday, memory.step, memory.filled = self.watch.state, None, site.grid.step, 0
        memory.watch.episodes = sorted([*kept, *fresh], key=lambda each: (each.opened, each.id))
        memory.closed_alerts = 0

    def recent_episodes(self, site: Assessment) -> list[Episode]:
        """Older ones no longer bear on the page budget."""
        oldest = micros(site.now) - (BUDGET_MEMORY + 2) * max(DAY, site.grid.step) // MICROSECOND
        return [each for each in self.memory.watch.episodes if each.resolved is None or each.resolved > oldest]

    def _closed_alerts(self, site: Assessment) -> int:
        if self.memory.yesterday is None:
            return 0
        start, end = np.searchsorted(site.edges, [self.memory.yesterday.day or 0, self.memory.watch.day or 0])
        return int(between(site.cells, int(start), int(end))["count"].sum())
