"""How alarming each node's buckets are. Every score only rises as a bucket's alerts arrive."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from sitcast.core.grid import WEEK
from sitcast.core.history import Floats
from sitcast.risk.assessment import Assessment
from sitcast.risk.coverage import Mask
from sitcast.risk.levels import LEVELS
from sitcast.risk.tree import NETWORK, Ids, between
from sitcast.warn.baseline import MEASURES, UNITS, Baseline, Expected

FIRST_SERIOUS = "first serious alert"
SURGE_SIGNALS = (FIRST_SERIOUS, "spike", "climb", "level")  # the first that is crossed names a warning
IS_SERIOUS = (pl.col("severity") >= "high") & (pl.col("weight") > 0)

# A surge must matter as well as surprise: well above the usual, beyond counting noise, and by some risk or volume.
LEAST_RATIO, COUNTING_SIGMAS = 1.25, 3.5
LEAST_EXCESS = np.array([200.0, 2.5])[:, None, None]
# The climb is a leaky CUSUM. Surprise past the cap counts little, so that one wild bucket is no sustained rise.
CLIMB_MEMORY, CLIMB_ALLOWANCE, CLIMB_CAP = 0.75, 0.6, 2.0


@dataclass(frozen=True)
class Signals:
    """One day so far. Arrays are shaped (measure, node, bucket) or (node, bucket)."""

    nodes: Ids
    values: Floats
    expected: Expected
    usual: Floats
    climbed: Floats  # before each bucket, and after the last
    first_serious: Mask
    planned: Mask  # within a known event
    high: float  # the risk at which that level begins today

    @classmethod
    def of(
        cls, site: Assessment, baseline: Baseline, nodes: Ids, end: int, carried: Floats, planned: Mask
    ) -> "Signals":
        buckets = end - baseline.origin
        values = np.stack([site.tree.dense(nodes, measure, baseline.origin, end) for measure in MEASURES])
        expected = baseline.expected(nodes, buckets)
        surprise = np.where(planned, 0, expected.surprise(values))
        climbed = [carried]
        for bucket in range(buckets):
            climbed.append(_climb(climbed[-1], surprise[..., bucket]))
        usual, rows = expected.median.copy(), _matters(values, expected.median).any(axis=(0, 2))
        usual[:, rows] = np.maximum(usual[:, rows], baseline.routine(site, nodes[rows], buckets))
        high = site.thresholds(baseline.origin)[LEVELS.index("high") - 1]
        first_serious = _first_serious(site, nodes, baseline.origin, end)
        return cls(nodes, values, expected, usual, np.stack(climbed, axis=-1), first_serious, planned, high)

    def scores(self) -> Floats:
        """Shaped (signal, node, bucket)."""
        surprise = self.expected.surprise(self.values)
        spike = surprise * self._matters
        climb = _climb(self.climbed[..., : surprise.shape[-1]], surprise)
        climb *= self._matters & (surprise > CLIMB_ALLOWANCE)
        level = self.values[0] / self.high * self._matters[0] * (self.nodes == NETWORK)[:, None]
        scores = np.stack([surprise[0] * self.first_serious, spike.max(axis=0), climb.max(axis=0), level])
        return np.asarray(scores.clip(0) * ~self.planned)

    def surprises(self) -> Floats:
        """By measure; zero where the excess does not matter."""
        return np.asarray(self.expected.surprise(self.values) * self._matters * ~self.planned)

    def part_way(self, rows: Ids, columns: Ids, totals: Floats, serious: Mask) -> "Signals":
        """Chosen buckets, each as a node of its own, when their running totals (measure, choice) stood lower."""

        def pick(array: np.ndarray) -> np.ndarray:
            return array[..., rows, columns, None]

        expected = Expected(pick(self.expected.median), pick(self.expected.spread))
        first_serious = pick(self.first_serious) & serious[:, None]
        return Signals(
            self.nodes[rows],
            totals[..., None],
            expected,
            pick(self.usual),
            pick(self.climbed),
            first_serious,
            pick(self.planned),
            self.high,
        )

    @cached_property
    def _matters(self) -> Mask:
        return _matters(self.values, self.usual)


def _matters(values: Floats, usual: Floats) -> Mask:
    noise = COUNTING_SIGMAS * np.sqrt((usual + UNITS) * UNITS) + LEAST_EXCESS
    return np.asarray(values >= np.maximum(LEAST_RATIO * usual, usual + noise))


def _climb(before: Floats, surprise: Floats) -> Floats:
    capped = surprise.clip(-CLIMB_CAP, CLIMB_CAP) + np.log1p((surprise - CLIMB_CAP).clip(0)) / 2
    return np.asarray((CLIMB_MEMORY * before + capped - CLIMB_ALLOWANCE).clip(0))


def _first_serious(site: Assessment, nodes: Ids, start: int, end: int) -> Mask:
    """Where a host has its first high or critical alert in a week."""
    week = site.buckets(WEEK)
    found = np.zeros((len(nodes), end - start), dtype=bool)
    serious = between(site.cells, start - week, end).lazy().filter(IS_SERIOUS).select("host", "bucket").unique()
    pause = pl.col("bucket").diff().over("host").fill_null(week + 1)
    first = serious.sort("bucket").filter(pause > week, pl.col("bucket") >= start).collect()
    if first.height:
        hosts = first.join(site.tree.nodes.filter(pl.col("service").is_null()), on="host")
        found[np.searchsorted(nodes, hosts["node"].to_numpy()), hosts["bucket"].to_numpy() - start] = True
    return found
