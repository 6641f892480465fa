"""Walks through a site's time, a day after another, seeing only the past. Replay and the service both use it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import polars as pl

from sitcast.core.grid import DAY, MICROSECOND, WEEK, micros
from sitcast.core.history import Floats
from sitcast.core.settings import localised
from sitcast.models.base import Model
from sitcast.risk.addresses import Addresses, among
from sitcast.risk.assessment import Assessment
from sitcast.risk.levels import LEVELS
from sitcast.risk.tree import NETWORK, Ids, between
from sitcast.risk.weigh import matching_hosts
from sitcast.warn import budget, outlook
from sitcast.warn.baseline import MEASURES, Baseline, Exclusion, Forecaster, excluded
from sitcast.warn.course import NOT_YET_NORMAL, Course
from sitcast.warn.crossings import Crossing, find_crossings, warning_levels
from sitcast.warn.episodes import COOLDOWN, Episodes
from sitcast.warn.settings import KnownEvent, WarningSettings
from sitcast.warn.signals import Signals
from sitcast.warn.state import Episode, WatchState

BUDGET_MEMORY = 56  # days
LEAST_SCORES = 12  # buckets, before any threshold is trusted
OUTLOOK_LIFT, OUTLOOK_STILL_HIGH = 0.2, 0.35


@dataclass(frozen=True)
class Issued:
    """What was said about the network for one day, before its buckets happened."""

    origin: int
    end: int  # of the day
    quantiles: Floats  # (measure, bucket, quantile)
    chances: Floats | None = None  # (horizon or week, level from normal up, bucket so far)
    usual_chances: Floats | None = None


class Watch:
    def __init__(
        self,
        settings: WarningSettings,
        model: Model,
        events: Sequence[KnownEvent] = (),
        state: WatchState | None = None,
    ) -> None:
        self.settings, self.model, self.events = settings, model, events
        self.state = state or WatchState()
        self.issued: dict[int, Issued] = {}
        self.forget_forecasts()

    def forget_forecasts(self) -> None:
        """For when earlier days have changed, through late alerts or new settings."""
        self._forecaster = Forecaster(self.model, self.settings.refit)
        self.baseline: Baseline | None = None

    @property
    def warming_up(self) -> bool:
        return len(self.state.scores) < LEAST_SCORES

    def advance(self, site: Assessment) -> list[Episode]:
        """Catches up with the assessment, its unfinished bucket included. Returns every episode so far."""
        state, now = self.state, micros(site.now)
        episodes = Episodes(site.site.name, state.episodes)
        episodes.add_silences(site.coverage.outages, state.silences_until, now)
        state.silences_until = max([state.silences_until, *(outage.noticed for outage in site.coverage.outages)])
        origin = 0 if state.day is None else int(np.searchsorted(site.edges, state.day))
        planned = self._planned(site)
        while origin < site.length:
            end = max(site.next_day(origin), origin + 1)
            if end < site.length and self._is_dormant(site, episodes, origin, end):
                self._remember_scores(site, origin, np.zeros((end - origin, len(budget.SIGNALS))))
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
        if self.baseline is None or self.baseline.origin != origin:
            exclusions = [*planned, *self._recent_surges(site, origin)]
            self.baseline = self._forecaster.baseline(site, origin, day_end - origin + ahead, exclusions)
        baseline, windows = self.baseline, (ahead, site.buckets(WEEK))
        if baseline is None:
            for bucket in range(origin, end):
                episodes.cool_down(int(site.edges[bucket]), int(site.edges[max(bucket - cooldown, 0)]))
            return

        level = LEVELS.index(self.settings.outlook_level) - 1
        near = outlook.chances(site, baseline, end, ahead, windows[0], level, state.calibrations[0])
        far = outlook.chances(site, baseline, end, ahead, windows[1], None, state.calibrations[1])
        network = slice(len(LEVELS) - 1)
        chances = np.maximum.accumulate([near.chance[network], far.chance])
        self.issued[origin] = Issued(
            origin, day_end, baseline.quantiles[:, 0].copy(), chances, np.stack([near.usual[network], far.usual])
        )
        has_become_high = (near.levels == level)[:, None] & near.below & (near.chance > near.usual + OUTLOOK_LIFT)
        outlooks = near.chance * has_become_high * ~excluded(planned, near.nodes, origin, end)

        signals = self._signals(site, baseline, planned, end)
        scores = signals.scores()
        thresholds = self._thresholds(site, baseline, cooldown)
        crossings = self._new_crossings(site, origin, signals, scores, thresholds[:-1])
        course = Course(site, origin, signals)
        for column, bucket in enumerate(range(origin, end)):
            since, until = map(int, site.edges[bucket : bucket + 2])
            episodes.cool_down(since, int(site.edges[max(bucket - cooldown, 0)]))
            best = outlooks[:, column].argmax()
            if outlooks[best, column] > thresholds[-1]:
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
                    course.follow(episode, bucket)

        if day_end < site.length:
            highest = np.vstack([scores.max(axis=1, initial=0), outlooks.max(axis=0)]).T
            self._remember(site, origin, end, signals, highest, thresholds)
            days = zip((near, far), windows, state.calibrations, strict=True)
            state.calibrations = [outlook.learn(site, day, origin, end, window, learnt) for day, window, learnt in days]

    def _signals(self, site: Assessment, baseline: Baseline, planned: list[Exclusion], end: int) -> Signals:
        climbs = [climb for climb in self.state.climbs if climb[0] in site.tree]
        climbing = site.tree.numbers(node for node, *_ in climbs)
        nodes = np.union1d(between(site.tree.points, baseline.origin, end)["node"].unique(), [NETWORK, *climbing])
        carried = np.zeros((len(MEASURES), len(nodes)))
        carried[:, np.searchsorted(nodes, climbing)] = np.reshape([climb[1:] for climb in climbs], (-1, 2)).T
        return Signals.of(site, baseline, nodes, end, carried, excluded(planned, nodes, baseline.origin, end))

    def _thresholds(self, site: Assessment, baseline: Baseline, cooldown: int) -> Floats:
        state, origin = self.state, baseline.origin
        if self.warming_up:
            return np.full(len(budget.SIGNALS), np.inf)
        span = len(state.scores) * site.grid.step
        pages = self.settings.pages_per_week * (span / WEEK)
        recent = range(int(site.edges[origin]) - span // MICROSECOND, int(site.edges[origin]))
        silences = sum(episode.kind == "silence" and episode.opened in recent for episode in state.episodes)
        # Causes that coincide are one cluster of crossings but several pages.
        found, paged = np.reshape(state.alarms, (-1, 2)).sum(axis=0) + 3
        allowed = max(pages - silences, pages / 2) * found / paged
        return budget.thresholds_for(allowed, np.array(state.scores), cooldown, baseline.hosts)

    def _new_crossings(
        self, site: Assessment, origin: int, signals: Signals, scores: Floats, thresholds: Floats
    ) -> dict[int, list[Crossing]]:
        handled = self.state.handled
        rows, columns = np.nonzero((scores > thresholds[:, None, None]).any(axis=0))
        if not len(rows):
            return {}
        levels = warning_levels(signals.values[0, rows, columns], site.thresholds(origin))
        finals = zip(site.tree.keys(signals.nodes[rows]), columns.tolist(), levels.tolist(), strict=True)
        new = np.array([repr(final) not in handled for final in finals])
        if not new.any():
            return {}
        found = find_crossings(site, origin, signals, rows[new], columns[new], thresholds)
        keyed = {repr((each.node, each.bucket - origin, each.level)): each for each in found}
        fresh = [each for key, each in keyed.items() if key not in handled]
        handled.update(keyed)
        return {bucket: list(group) for bucket, group in groupby(fresh, lambda each: each.bucket)}

    def _remember(
        self, site: Assessment, origin: int, end: int, signals: Signals, highest: Floats, thresholds: Floats
    ) -> None:
        state, cooldown = self.state, site.buckets(COOLDOWN)
        crossed = (np.array([*state.scores[-cooldown - 1 :], *highest]) > thresholds).max(axis=1)
        found = budget.clusters(crossed, cooldown) - budget.clusters(crossed[: -len(highest)], cooldown)
        today = range(*site.edges[[origin, end]])
        paged = sum(episode.kind != "silence" and episode.opened in today for episode in state.episodes)
        state.alarms = [*state.alarms, (found, paged)][-BUDGET_MEMORY:]
        self._remember_scores(site, origin, highest)
        climbed = signals.climbed[..., -1]
        rows = np.flatnonzero(climbed.any(axis=0))
        state.climbs = list(zip(site.tree.keys(signals.nodes[rows]), *climbed[:, rows].tolist(), strict=True))

    def _remember_scores(self, site: Assessment, origin: int, highest: Floats) -> None:
        watched = site.watched(np.array([NETWORK]), origin, origin + len(highest))[0]
        self.state.scores = [*self.state.scores, *highest[watched].tolist()][-BUDGET_MEMORY * site.buckets(DAY) :]

    def _planned(self, site: Assessment) -> list[Exclusion]:
        nodes, exclusions = site.tree.nodes, []
        for event in self.events:
            chosen: Ids | None = None
            if event.host:
                hosts = matching_hosts(event.host, Addresses(nodes["host"]), site.site)
                chosen = nodes.filter(among(pl.col("host"), hosts) | pl.col("host").is_null())["node"].to_numpy()
            start, end = (micros(localised(moment, site.site.zone)) for moment in (event.start, event.end))
            first, last = np.searchsorted(site.edges, [start + 1, end])
            exclusions.append(Exclusion(chosen, max(int(first) - 1, 0), int(last), planned=True))
        return exclusions

    def _recent_surges(self, site: Assessment, origin: int) -> list[Exclusion]:
        """So that a long attack does not become the new normal."""
        oldest, exclusions = origin - site.buckets(NOT_YET_NORMAL), []
        for episode in self.state.episodes:
            if episode.kind == "surge" and episode.until > site.edges[max(oldest, 0)]:
                start, end = map(int, np.searchsorted(site.edges, [episode.since, episode.until]))
                exclusions.append(Exclusion(site.tree.numbers(episode.nodes), max(start, oldest), min(end, origin)))
        return exclusions
