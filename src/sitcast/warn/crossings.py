"""The alert at which a running total crossed its threshold, and what had driven it there."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from sitcast.core.history import Floats
from sitcast.risk.assessment import Assessment
from sitcast.risk.coverage import Mask
from sitcast.risk.levels import LEVELS
from sitcast.risk.tree import NETWORK, Ids, Node
from sitcast.warn.causes import causes
from sitcast.warn.running import Running
from sitcast.warn.signals import FIRST_SERIOUS, SURGE_SIGNALS, Signals

LOWEST_LEVEL = 2  # a warning is at least elevated
ALERTS_AT_ONCE = 1_000_000  # or those of one bucket


@dataclass(frozen=True)
class Crossing:
    """A node going over a threshold, or on to a higher level in the same bucket."""

    time: int
    bucket: int
    node: Node
    signal: str
    level: int
    signature: str
    source: str | None  # if one sent most of that signature's alerts


class _Found(NamedTuple):
    """A point's crossings, with its level and volume when they were looked for."""

    level: int
    volume: float
    crossings: list[Crossing]


def warning_levels(risk: Floats, level_thresholds: Floats) -> Ids:
    return np.searchsorted(level_thresholds, risk, side="right").clip(LOWEST_LEVEL)


class CrossingFinder:
    """Finding a crossing reads its bucket's alerts, so each is found once and remembered for the rest of the day."""

    def __init__(self) -> None:
        self._found: dict[int, dict[Node, _Found]] = {}  # by bucket

    def forget_from(self, site: Assessment, time: int | None) -> None:
        """For alerts that have changed from that time on. Further ones in the last bucket move no crossing."""
        if time is not None and time < site.edges[-2]:
            bucket = site.edges.searchsorted(time, "right") - 1
            self._found = {earlier: found for earlier, found in self._found.items() if earlier < bucket}

    def by_bucket(
        self, site: Assessment, origin: int, signals: Signals, scores: Floats, thresholds: Floats
    ) -> dict[int, list[Crossing]]:
        """The crossings of the day from `origin`, in order of time."""
        known = self._found = {bucket: found for bucket, found in self._found.items() if bucket >= origin}
        points = np.flatnonzero((scores > thresholds[:, None]).any(axis=0))
        levels = warning_levels(signals.values[0, points], site.thresholds(origin)).tolist()
        places = zip(signals.buckets[points].tolist(), site.tree.keys(signals.nodes[points]), strict=True)
        stale = []
        for point, (bucket, node), level, volume in zip(points, places, levels, signals.values[1, points], strict=True):
            last = known.setdefault(bucket, {}).get(node)
            if not (last and (last.level == level if last.crossings else last.volume == volume)):
                known[bucket][node] = _Found(level, volume, [])
                stale.append(point)
        for crossing in _walk(site, origin, signals, np.array(stale), thresholds) if stale else ():
            known[crossing.bucket][crossing.node].crossings.append(crossing)
        return {
            bucket: sorted((crossing for each in found.values() for crossing in each.crossings), key=_order)
            for bucket, found in known.items()
        }


def _order(crossing: Crossing) -> tuple[int, bool, str, str, int]:
    """At one instant, a part comes before the network."""
    host, service = crossing.node
    return crossing.time, host is None, host or "", service or "", crossing.level


def _walk(site: Assessment, origin: int, signals: Signals, points: Ids, thresholds: Floats) -> list[Crossing]:
    """Goes through the alerts of the points whose totals are over a threshold."""
    columns = signals.buckets[points] - origin
    alerts = site.tree.dense(np.array([NETWORK]), "volume", origin, origin + int(columns[-1]) + 1)[0]
    batch = (alerts * (np.bincount(columns) > 0)).cumsum()[columns] // ALERTS_AT_ONCE
    batches = np.split(points, np.flatnonzero(np.diff(batch)) + 1)
    return [crossing for each in batches for crossing in _crossings(site, origin, signals, each, thresholds)]


def _crossings(site: Assessment, origin: int, signals: Signals, points: Ids, thresholds: Floats) -> list[Crossing]:
    running = Running.of(site, signals.nodes[points], signals.buckets[points])

    def state_at(rows: Ids) -> tuple[Signals, Mask, Ids]:
        so_far = signals.part_way(points[running.point_of(rows)], *running.totals(rows))
        over = so_far.scores() > thresholds[:, None]
        return so_far, over, warning_levels(so_far.values[0], site.thresholds(origin))

    # Scores and levels only rise, so bisection finds where each point is first over, and at least at each level.
    # Failing that, it ends on the last alert: rounding may leave a running total a hair under the bucket's own.
    first, last = running.spans
    final, over, levels = state_at(last)
    # Where a new log's alerts were left out, the rest must cross by themselves.
    counts = over.any(axis=0) | (final.values[1] == signals.values[1, points[running.point_of(last)]])
    wanted, point = np.nonzero((np.arange(LOWEST_LEVEL, len(LEVELS))[:, None] <= levels) & counts)
    if not len(point):
        return []
    low, high = first[point], last[point]
    while (low < high).any():
        middle = (low + high) // 2
        _, over, levels = state_at(middle)
        reached = over.any(axis=0) & (levels >= LOWEST_LEVEL + wanted)
        low, high = np.where(reached, low, np.minimum(middle + 1, high)), np.where(reached, middle, high)

    rows = np.unique(running.end_of_instant(high))
    so_far, over, levels = state_at(rows)
    surprises = so_far.surprises()
    by_risk = (surprises[0] >= surprises[1]) | (levels > LOWEST_LEVEL) | over[SURGE_SIGNALS.index(FIRST_SERIOUS)]
    events = pl.DataFrame({"row": rows, "point": running.point_of(rows), "node": so_far.nodes, "by_risk": by_risk})
    signatures, sources = causes(site, origin, running, events)
    times, nodes = running.times(rows).tolist(), site.tree.keys(so_far.nodes)
    names = [SURGE_SIGNALS[signal] for signal in over.argmax(axis=0)]
    return list(map(Crossing, times, so_far.buckets.tolist(), nodes, names, levels.tolist(), signatures, sources))
