"""How alarming each node's buckets are. Every score only rises as a bucket's alerts arrive."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sitcast.core.grid import WEEK
from sitcast.core.history import Floats
from sitcast.risk.assessment import Assessment
from sitcast.risk.coverage import Mask
from sitcast.risk.exclusions import excluded_points
from sitcast.risk.levels import LEVELS
from sitcast.risk.tree import NETWORK, Ids, between
from sitcast.warn.baseline import MEASURES, UNITS, Baseline, Expected
from sitcast.warn.climb import ALLOWANCE, Climbs, climb, climbs_through

FIRST_SERIOUS = "first serious alert"
SURGE_SIGNALS = (FIRST_SERIOUS, "spike", "climb", "level")  # the first that is crossed names a warning

# A surge must matter as well as surprise: well above the usual, beyond counting noise, and by some risk or volume.
LEAST_RATIO, COUNTING_SIGMAS = 1.25, 3.5
LEAST_EXCESS = np.array([[200.0], [2.5]])


@dataclass(frozen=True)
class Signals:
    """A day's points, in order of bucket and node. A bucket without alerts scores nothing, so it has no entry.

    Arrays are shaped (measure, point) or (point,).
    """

    nodes: Ids
    buckets: Ids
    values: Floats
    expected: Expected
    usual: Floats
    climbed: Floats  # before the bucket
    first_serious: Mask
    planned: Mask  # within a known event
    high: float  # the risk at which that level begins today

    @classmethod
    def of(cls, site: Assessment, baseline: Baseline, end: int, carried: Climbs) -> tuple["Signals", Climbs]:
        """Up to bucket `end`, with the climbs as they then stand."""
        origin = baseline.origin
        points = between(site.tree.points, origin, end)
        nodes, buckets = (points[name].to_numpy().astype(np.int64) for name in ("node", "bucket"))
        values = np.array([points[measure].to_numpy() for measure in MEASURES], dtype=float)
        expected = baseline.expected(nodes, buckets - origin)
        surprise = expected.surprise(values)
        climbed, left = climbs_through(baseline, site.known_events, end, carried, nodes, buckets, surprise)
        usual, notable = expected.median.copy(), _matters(values, expected.median).any(axis=0)
        if notable.any():
            distinct, rows = np.unique(nodes[notable], return_inverse=True)
            routine = baseline.routine(site, distinct, end - origin)[:, rows, buckets[notable] - origin]
            usual[:, notable] = np.maximum(usual[:, notable], routine)
        first_serious = points["serious"].to_numpy() & _after_a_calm_week(site, origin, end)
        planned = excluded_points(site.known_events, nodes, buckets)
        high = site.thresholds(origin)[LEVELS.index("high") - 1]
        return cls(nodes, buckets, values, expected, usual, climbed, first_serious, planned, high), left

    def scores(self) -> Floats:
        """Shaped (signal, point)."""
        surprise = self._surprise
        spike = surprise * self._matters
        climbing = climb(self.climbed, surprise) * (self._matters & (surprise > ALLOWANCE))
        level = self.values[0] / self.high * self._matters[0] * (self.nodes == NETWORK)
        scores = np.stack([surprise[0] * self.first_serious, spike.max(axis=0), climbing.max(axis=0), level])
        return np.asarray(scores.clip(0) * ~self.planned)

    def surprises(self) -> Floats:
        """By measure; zero where the excess does not matter."""
        return np.asarray(self._surprise * self._matters * ~self.planned)

    def part_way(self, points: Ids, totals: Floats, serious: Mask) -> "Signals":
        """Chosen points, when their running totals stood lower."""
        return Signals(
            self.nodes[points],
            self.buckets[points],
            totals,
            self.expected.at(points),
            self.usual[:, points],
            self.climbed[:, points],
            self.first_serious[points] & serious,
            self.planned[points],
            self.high,
        )

    @cached_property
    def _surprise(self) -> Floats:
        return self.expected.surprise(self.values)

    @cached_property
    def _matters(self) -> Mask:
        return _matters(self.values, self.usual)


def _matters(values: Floats, usual: Floats) -> Mask:
    noise = COUNTING_SIGMAS * np.sqrt((usual + UNITS) * UNITS) + LEAST_EXCESS
    return np.asarray(values >= np.maximum(LEAST_RATIO * usual, usual + noise))


def _after_a_calm_week(site: Assessment, start: int, end: int) -> Mask:
    """Which of the points from `start` to `end` hold a host's first high or critical alert in a week."""
    week = site.buckets(WEEK)
    points = between(site.tree.points, start - week, end)
    nodes, buckets = points["node"].to_numpy(), points["bucket"].to_numpy()
    serious = np.flatnonzero(points["serious"].to_numpy())
    serious = serious[site.tree.parents[nodes[serious]] == NETWORK]
    serious = serious[np.argsort(nodes[serious], kind="stable")]
    first = np.zeros(points.height, dtype=bool)
    first[serious] = (np.diff(nodes[serious], prepend=-1) > 0) | (np.diff(buckets[serious], prepend=0) > week)
    return first[buckets >= start]
