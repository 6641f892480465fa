"""Walks through a site's time, a day after another, seeing only the past. Replay and the service both use it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from sitcast.core.grid import DAY, WEEK, micros
from sitcast.core.history import Floats
from sitcast.models.base import Model
from sitcast.risk.assessment import Assessment
from sitcast.risk.levels import LEVELS
from sitcast.risk.tree import between
from sitcast.warn import budget, outlook
from sitcast.warn.baseline import MEASURES, Baseline, Forecaster
from sitcast.warn.climb import Climbs
from sitcast.warn.crossings import Crossing, find_crossings, warning_levels
from sitcast.warn.episodes import COOLDOWN, Episodes
from sitcast.warn.exclusions import Exclusion, excluded, known_events, recent_surges
from sitcast.warn.open_surges import SurgeFollower
from sitcast.warn.settings import KnownEvent, WarningSettings
from sitcast.warn.signals import Signals
from sitcast.warn.state import DetectorState, Episode

OUTLOOK_LIFT, OUTLOOK_STILL_HIGH = 0.2, 0.35


@dataclass(frozen=True)
class Issued:
    """What was said about the network for one day, before its buckets happened."""

    origin: int
    end: int  # of the day
    quantiles: Floats  # (measure, bucket, quantile)
    chances: Floats | None = None  # (horizon or week, level from normal up, bucket so far)
    usual_chances: Floats | None = None


class Detector:
    def __init__(
        self,
        settings: WarningSettings,
        model: Model,
        events: Sequence[KnownEvent] = (),
        state: DetectorState | None = None,
    ) -> None:
        self.settings, self.model, self.events = settings, model, events
        self.state = state or DetectorState()
        self.issued: dict[int, Issued] = {}
        self.forget_forecasts()

    def forget_forecasts(self) -> None:
        """For when earlier days have changed, through late alerts or new settings."""
        self._forecaster = Forecaster(self.model, self.settings.refit)
        self.baseline: Baseline | None = None

    @property
    def warming_up(self) -> bool:
        return len(self.state.scores) < budget.LEAST_SCORES

    def advance(self, site: Assessment) -> list[Episode]:
        """Catches up with the assessment, its unfinished bucket included. Returns every episode so far."""
        state, now = self.state, micros(site.now)
        episodes = Episodes(site.site.name, state.episodes)
        episodes.add_silences(site.coverage.outages, state.silences_until, now)
        state.silences_until = max([state.silences_until, *(outage.noticed for outage in site.coverage.outages)])
        origin = 0 if state.day is None else int(np.searchsorted(site.edges, state.day))
        planned = known_events(site, self.events)
        while origin < site.length:
            end = max(site.next_day(origin), origin + 1)
            episodes.forget_before(budget.oldest_remembered(site, origin))
            if end < site.length and self._is_dormant(site, episodes, origin, end):
                budget.remember_scores(site, state, origin, np.zeros((end - origin, len(budget.SIGNALS))))
            else:
                self._day(site, episodes, planned, origin, end)
            if end >= site.length:
                break
            origin, state.day, state.handled = end, int(site.edges[end]), set()
        state.episodes.sort(key=lambda episode: (episode.opened, episode.id))
        return state.episodes

    def _is_dormant(self, site: Assessment, episodes: Episodes, origin: int, end: int) -> bool:
        """With no alert for over a week there is nothing to forecast, and a sparse log of years stays quick."""
        lately = between(site.tree.points, origin - site.buckets(WEEK + DAY), end)
        return lately.is_empty() and all(episode.kind == "silence" for episode in episodes.open)

    def _day(self, site: Assessment, episodes: Episodes, planned: list[Exclusion], origin: int, day_end: int) -> None:
        state, end = self.state, min(day_end, site.length)
        ahead, cooldown = site.buckets(self.settings.horizon), site.buckets(COOLDOWN)
        level = LEVELS.index(self.settings.outlook_level) - 1
        if self.baseline is None or self.baseline.origin != origin:
            notable = outlook.WITHIN_REACH * site.thresholds(origin)[level]
            exclusions = [*planned, *recent_surges(site, episodes.recent, origin)]
            self.baseline = self._forecaster.baseline(site, origin, day_end - origin, ahead, notable, exclusions)
        baseline, windows = self.baseline, (ahead, site.buckets(WEEK))
        if baseline is None:
            for bucket in range(origin, end):
                episodes.cool_down(int(site.edges[bucket]), int(site.edges[max(bucket - cooldown, 0)]))
            return

        near = outlook.chances(site, baseline, end, ahead, windows[0], level, state.calibrations[0])
        far = outlook.chances(site, baseline, end, ahead, windows[1], None, state.calibrations[1])
        network = slice(len(LEVELS) - 1)
        chances = np.maximum.accumulate([near.chance[network], far.chance])
        self.issued[origin] = Issued(
            origin, day_end, baseline.quantiles[:, 0].copy(), chances, np.stack([near.usual[network], far.usual])
        )
        has_become_high = (near.levels == level)[:, None] & near.below & (near.chance > near.usual + OUTLOOK_LIFT)
        outlooks = near.chance * has_become_high * ~excluded(planned, near.nodes, origin, end)

        signals, climbs = Signals.of(site, baseline, end, self._climbs(site))
        scores = signals.scores()
        thresholds = budget.todays_thresholds(
            site, state, episodes, origin, self.settings.pages_per_week, baseline.hosts
        )
        crossings = self._new_crossings(site, origin, signals, scores, thresholds[:-1])
        follower = SurgeFollower(site, origin, end, signals)
        likely = outlooks.max(axis=0) > thresholds[-1]
        for column, bucket in enumerate(range(origin, end)):
            if not (episodes.open or likely[column] or bucket in crossings):
                continue
            since, until = site.edges[bucket : bucket + 2].tolist()
            episodes.cool_down(since, int(site.edges[max(bucket - cooldown, 0)]))
            if likely[column]:
                best = outlooks[:, column].argmax()
                said = float(near.chance[best, column]), float(near.usual[best, column])
                episodes.add_outlook(site.tree.keys(near.nodes[[best]])[0], LEVELS[level + 1], *said, since, until)
            if bucket in crossings:
                episodes.add_surges(crossings[bucket], since, until)
            for episode in episodes.of_kind("outlook"):
                own = (near.nodes == site.tree.numbers(episode.nodes)[0]) & (near.levels == level)
                if (near.chance[own, column] > np.maximum(OUTLOOK_STILL_HIGH, near.usual[own, column])).any():
                    episode.until = max(episode.until, until)
            for episode in episodes.of_kind("surge"):
                if episode.since <= since:
                    follower.follow(episode, bucket)

        if day_end < site.length:
            highest = np.zeros((len(budget.SIGNALS), end - origin))
            for row, each in zip(highest, scores, strict=False):
                np.maximum.at(row, signals.buckets - origin, each)
            highest[-1] = outlooks.max(axis=0)
            budget.remember_alarms(site, state, episodes, origin, highest.T, thresholds)
            budget.remember_scores(site, state, origin, highest.T)
            state.climbs = list(zip(site.tree.keys(climbs.nodes), *climbs.heights.tolist(), strict=True))
            days = zip((near, far), windows, state.calibrations, strict=True)
            state.calibrations = [outlook.learn(site, day, origin, end, window, learnt) for day, window, learnt in days]

    def _climbs(self, site: Assessment) -> Climbs:
        known = [climb for climb in self.state.climbs if climb[0] in site.tree]
        heights = np.reshape([climb[1:] for climb in known], (-1, len(MEASURES))).T
        return Climbs(site.tree.numbers(node for node, *_ in known), heights)

    def _new_crossings(
        self, site: Assessment, origin: int, signals: Signals, scores: Floats, thresholds: Floats
    ) -> dict[int, list[Crossing]]:
        handled = self.state.handled
        points = np.flatnonzero((scores > thresholds[:, None]).any(axis=0))
        levels = warning_levels(signals.values[0, points], site.thresholds(origin))
        columns = signals.buckets[points] - origin
        finals = zip(site.tree.keys(signals.nodes[points]), columns.tolist(), levels.tolist(), strict=True)
        new = [repr(final) not in handled for final in finals]
        if not any(new):
            return {}
        found = find_crossings(site, origin, signals, points[new], thresholds)
        keyed = {repr((each.node, each.bucket - origin, each.level)): each for each in found}
        fresh = [each for key, each in keyed.items() if key not in handled]
        handled.update(keyed)
        return {bucket: list(group) for bucket, group in groupby(fresh, lambda each: each.bucket)}
