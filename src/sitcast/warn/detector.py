"""Finds a site's warnings, one day after another, seeing only the past. Replay and the service both use it.

All that a day needs from the earlier ones is in the checkpoint at its start. The unfinished day is worked out from its
checkpoint again at every call, so the order in which its alerts arrived does not matter.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from sitcast.core.grid import DAY, WEEK
from sitcast.core.history import Floats
from sitcast.intrusion.finder import IntrusionFinder
from sitcast.models.base import Model
from sitcast.risk.assessment import Assessment
from sitcast.risk.exclusions import excluded
from sitcast.risk.levels import LEVELS
from sitcast.risk.tree import between
from sitcast.warn import budget, outlook
from sitcast.warn.baseline import MEASURES, Baseline, Forecaster
from sitcast.warn.climb import Climbs
from sitcast.warn.crossings import Crossing, CrossingFinder
from sitcast.warn.episodes import COOLDOWN, Episodes
from sitcast.warn.intrusions import with_intrusions
from sitcast.warn.open_surges import SurgeFollower
from sitcast.warn.paging import FirstAlerts, Pager
from sitcast.warn.settings import WarningSettings
from sitcast.warn.signals import Signals
from sitcast.warn.silences import silences
from sitcast.warn.state import Checkpoint, Episode, surges_in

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
        checkpoint: Checkpoint | None = None,
        on_checkpoint: Callable[[Checkpoint], None] = lambda _: None,
    ) -> None:
        """It starts from the site's first day, or from `checkpoint`. Earlier days must not change while it lives."""
        self.settings, self._on_checkpoint = settings, on_checkpoint
        self.checkpoint = checkpoint or Checkpoint()
        self.issued: dict[int, Issued] = {}
        self._old: list[Episode] = []  # no longer in the checkpoint
        self._forecaster = Forecaster(model, settings.refit)
        self._baseline: Baseline | None = None
        self._crossings = CrossingFinder()
        self._first_alerts: FirstAlerts = {}
        self._intrusions = IntrusionFinder()

    @property
    def warming_up(self) -> bool:
        return len(self.checkpoint.scores) < budget.LEAST_SCORES

    def advance(self, site: Assessment, changed_from: int | None = 0) -> list[Episode]:
        """Every episode up to the assessment's present, oldest first.

        `changed_from` is the time of the earliest record that differs since the last call, if any does.
        """
        silent = silences(site)
        self._crossings.forget_from(site, changed_from)
        intrusions = self._intrusions.find(site, changed_from)
        found = with_intrusions(site, [*self._surges_and_outlooks(site, silent), *silent], intrusions)
        return sorted(found, key=lambda episode: (episode.opened, episode.id))

    def _surges_and_outlooks(self, site: Assessment, silent: Sequence[Episode]) -> list[Episode]:
        origin = int(np.searchsorted(site.edges, self.checkpoint.day))
        while True:
            end = max(site.next_day(origin), origin + 1)
            # Each copy hands on what the one before has worked out about the site.
            site = site.with_surges(surges_in(self.checkpoint.episodes))
            after = self._day(site, silent, origin, end)
            if end >= site.length:
                return [*self._old, *after.episodes]
            oldest = budget.oldest_remembered(site, end)
            self._old += [each for each in after.episodes if each.ended_before(oldest)]
            after.episodes = [each for each in after.episodes if not each.ended_before(oldest)]
            origin, after.day, self.checkpoint = end, int(site.edges[end]), after
            self._on_checkpoint(after)

    def _day(self, site: Assessment, silent: Sequence[Episode], origin: int, day_end: int) -> Checkpoint:
        """The checkpoint moved on through a day. Of an unfinished day, only the episodes are moved on."""
        state, end = self.checkpoint.model_copy(), min(day_end, site.length)
        episodes = Episodes(site.site.name, state.episodes)
        state.episodes = episodes.all
        # With no alert for over a week there is nothing to forecast, and a sparse log of years stays quick.
        lately = between(site.tree.points, origin - site.buckets(WEEK + DAY), end)
        if day_end < site.length and lately.is_empty() and not episodes.open:
            budget.remember_scores(site, state, origin, np.zeros((end - origin, len(budget.SIGNALS))))
            return state
        baseline = self._todays_baseline(site, origin, day_end)
        if baseline is None:
            for bucket in range(origin, end):
                _cool_down(site, episodes, bucket)
            return state

        near, far = self._chances(site, baseline, day_end)
        watched_level = near.levels == self._outlook_level
        has_risen = watched_level[:, None] & near.below & (near.chance > near.usual + OUTLOOK_LIFT)
        outlooks = near.chance * has_risen * ~excluded(site.known_events, near.nodes, origin, end)
        signals, climbs = Signals.of(site, baseline, end, _climbs(site, state))
        scores = signals.scores()
        thresholds = budget.todays_thresholds(site, state, silent, origin, self.settings.pages_per_week, baseline.hosts)
        crossings = self._crossings.by_bucket(site, origin, signals, scores, thresholds[:-1])
        follower = SurgeFollower(site, origin, end, signals)
        suspects = _suspects(episodes, crossings)
        pager = Pager(site, origin, end, suspects, self.settings.pages_per_week, self._first_alerts)
        likely = outlooks.max(axis=0) > thresholds[-1]
        for column, bucket in enumerate(range(origin, end)):
            if not (episodes.open or likely[column] or bucket in crossings):
                continue
            since, until = site.edges[bucket : bucket + 2].tolist()
            _cool_down(site, episodes, bucket)
            if likely[column]:
                best = outlooks[:, column].argmax()
                node, level = site.tree.keys(near.nodes[[best]])[0], self.settings.outlook_level
                episodes.add_outlook(node, level, near.chance[best, column], near.usual[best, column], since, until)
            if bucket in crossings:
                episodes.add_surges(crossings[bucket], since, until)
            for episode in episodes.of_kind("outlook"):
                own = (near.nodes == site.tree.numbers(episode.nodes)[0]) & watched_level
                if (near.chance[own, column] > np.maximum(OUTLOOK_STILL_HIGH, near.usual[own, column])).any():
                    episode.until = until
            for episode in episodes.of_kind("surge"):
                follower.follow(episode, bucket)
                if episode.until == until:
                    pager.consider(episode, bucket, episodes.all)

        if day_end < site.length:
            highest = np.zeros((len(budget.SIGNALS), end - origin))
            for row, each in zip(highest, scores, strict=False):
                np.maximum.at(row, signals.buckets - origin, each)
            highest[-1] = outlooks.max(axis=0)
            budget.remember_alarms(site, state, origin, highest.T, thresholds)
            budget.remember_scores(site, state, origin, highest.T)
            if budget.has_outgrown_its_scores(site, origin, end):
                state.scores, state.alarms = state.scores[:0], []
            state.climbs = list(zip(site.tree.keys(climbs.nodes), *climbs.heights.tolist(), strict=True))
            days = zip((near, far), (self.settings.horizon, WEEK), state.calibrations, strict=True)
            state.calibrations = [
                outlook.learn(site, day, origin, end, site.buckets(window), learnt) for day, window, learnt in days
            ]
        return state

    @property
    def _outlook_level(self) -> int:
        """Its position among the level thresholds."""
        return LEVELS.index(self.settings.outlook_level) - 1

    def _todays_baseline(self, site: Assessment, origin: int, day_end: int) -> Baseline | None:
        if self._baseline is None or self._baseline.origin != origin:
            notable = outlook.WITHIN_REACH * site.thresholds(origin)[self._outlook_level]
            ahead = site.buckets(self.settings.horizon)
            self._baseline = self._forecaster.baseline(site, origin, day_end - origin, ahead, notable)
        return self._baseline

    def _chances(self, site: Assessment, baseline: Baseline, day_end: int) -> tuple[outlook.Chances, outlook.Chances]:
        """Within the horizon, and within a week. The network's are kept in `issued`."""
        end, ahead = min(day_end, site.length), site.buckets(self.settings.horizon)
        learnt = self.checkpoint.calibrations
        near = outlook.chances(site, baseline, end, ahead, ahead, self._outlook_level, learnt[0])
        far = outlook.chances(site, baseline, end, ahead, site.buckets(WEEK), None, learnt[1])
        network = slice(len(LEVELS) - 1)
        chances = np.maximum.accumulate([near.chance[network], far.chance])
        usual = np.stack([near.usual[network], far.usual])
        self.issued[baseline.origin] = Issued(baseline.origin, day_end, baseline.quantiles[:, 0].copy(), chances, usual)
        return near, far


def _suspects(episodes: Episodes, crossings: dict[int, list[Crossing]]) -> tuple[set[str], set[str]]:
    """The hosts of the open surges and of the day's crossings, and the signatures that the network's are blamed on."""
    surges, crossed = episodes.of_kind("surge"), [each for found in crossings.values() for each in found]
    hosts = {host for surge in surges for host in surge.hosts} | {each.node[0] for each in crossed if each.node[0]}
    signatures = {surge.signatures[0] for surge in surges} | {each.signature for each in crossed if not each.node[0]}
    return hosts, signatures


def _cool_down(site: Assessment, episodes: Episodes, bucket: int) -> None:
    episodes.cool_down(int(site.edges[bucket]), int(site.edges[max(bucket - site.buckets(COOLDOWN), 0)]))


def _climbs(site: Assessment, checkpoint: Checkpoint) -> Climbs:
    known = [climb for climb in checkpoint.climbs if climb[0] in site.tree]
    heights = np.reshape([climb[1:] for climb in known], (-1, len(MEASURES))).T
    return Climbs(site.tree.numbers(node for node, *_ in known), heights)
