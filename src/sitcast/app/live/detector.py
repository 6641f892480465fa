"""Runs the detector in the service, where records come late, history comes in pieces, and the clock can jump.

There is one remedy for all of these: go back to the last daily checkpoint before the change, and advance from there.
"""

import math
from datetime import datetime, timedelta
from time import monotonic

import numpy as np

from sitcast.app.live.tracker import Round, Update
from sitcast.core.grid import DAY, MICROSECOND, micros
from sitcast.models import get_model
from sitcast.risk.assessment import Assessment
from sitcast.risk.tree import NETWORK
from sitcast.warn.detector import Detector
from sitcast.warn.settings import WarningSettings
from sitcast.warn.state import Checkpoint, Episode, Plain

DAILY_CHECKPOINTS, WEEKLY_CHECKPOINTS = 7, 8  # kept; a change before them all starts again from the first day
QUICK = 2.0  # seconds; after going back has taken longer, further late records wait and are taken together
_DAY = DAY // MICROSECOND


class Seen(Plain):
    """What the checkpoints were made from."""

    buckets: str  # their size and time zone
    days: dict[int, tuple[int, int]]  # by the start of each finished day: its alerts, and its watched buckets

    @classmethod
    def of(cls, site: Assessment, until: int) -> "Seen":
        network, end = np.array([NETWORK]), min(int(np.searchsorted(site.edges, until)), site.length)
        _, starts = np.unique(site.grid.clock(end) // 86_400, return_index=True)
        alerts, watched = site.tree.dense(network, "alerts", 0, end)[0], site.watched(network, 0, end)[0]
        totals = [np.add.reduceat(each.astype(int), starts).tolist() for each in (alerts, watched)]
        days = dict(zip(site.edges[starts].tolist(), zip(*totals, strict=True), strict=True))
        return cls(buckets=f"{site.grid.step} {site.site.zone}", days=days)

    def first_change(self, earlier: "Seen") -> int | None:
        """A retention shortens the first day and removes those before it, which is no reason to go back."""
        shortened = min(self.days, default=0) > min(earlier.days, default=math.inf)
        changed = (day for day, totals in list(self.days.items())[shortened:] if totals != earlier.days.get(day))
        return next(changed, None)


class LiveDetector:
    def __init__(self, settings: WarningSettings, checkpoints: list[Checkpoint], seen: Seen | None) -> None:
        self.checkpoints, self.seen = checkpoints, seen  # oldest first; both outlast a restart
        self.detector = self._from_last_checkpoint(settings)
        self.episodes: list[Episode] = []
        self.has_late_records = False  # which are waiting to be taken in
        self._resume_at: datetime | None = None
        self._newest = 0  # record

    def advance(self, site: Assessment, settings: WarningSettings, update: Update, round: Round) -> int | None:
        """Renews `episodes`. If earlier days' records had changed, returns the time to which it went back."""
        started, day = monotonic(), self.detector.checkpoint.day
        self._newest = max(last for _, last in site.coverage.spans.values())
        self.has_late_records |= update.rebuilt or (update.earliest is not None and micros(update.earliest) < day)
        resting = round.behind or (self._resume_at is not None and round.wall < self._resume_at < round.wall + DAY)
        back_to = micros(site.now) if day > micros(site.now) else None
        is_new_day = site.edges[site.day_start(site.length - 1)] != day
        changed = None
        if self.has_late_records and self.seen and (update.rebuilt or is_new_day or not resting):
            seen = Seen.of(site, day)
            if seen.buckets != self.seen.buckets:
                back_to = 0
            elif (changed := seen.first_change(self.seen)) is not None:
                back_to = changed
            self.has_late_records = False
        if back_to is not None:
            self.checkpoints = [each for each in self.checkpoints if each.day <= back_to]
        if back_to is not None or update.rebuilt or settings != self.detector.settings:
            self.detector, update = self._from_last_checkpoint(settings), Update(rebuilt=True)
        resumed = self.detector.checkpoint.day
        changed_from = 0 if update.rebuilt else micros(update.earliest) if update.earliest else None
        self.episodes = self.detector.advance(site, changed_from)
        if self.seen is None or back_to is not None or self.detector.checkpoint.day != day:
            self.seen = Seen.of(site, self.detector.checkpoint.day)
        if back_to is not None:
            self._resume_at = round.wall + timedelta(seconds=4 * (monotonic() - started - QUICK))
        return None if changed is None else resumed

    def _from_last_checkpoint(self, settings: WarningSettings) -> Detector:
        last = self.checkpoints[-1] if self.checkpoints else None
        return Detector(settings, get_model(settings.model), last, self._keep)

    def _keep(self, latest: Checkpoint) -> None:
        """Ages count from the newest record, so that a clock that is far ahead drops none that will be needed."""

        def is_worth_keeping(day: int) -> bool:
            age = (self._newest - day) // _DAY
            return 0 <= age < (7 * WEEKLY_CHECKPOINTS if day // _DAY % 7 == 0 else DAILY_CHECKPOINTS)

        self.checkpoints = [*(each for each in self.checkpoints if is_worth_keeping(each.day)), latest]
