"""The alert at which a running total crossed its threshold, and what had driven it there."""

from dataclasses import dataclass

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


def warning_levels(risk: Floats, level_thresholds: Floats) -> Ids:
    return np.searchsorted(level_thresholds, risk, side="right").clip(LOWEST_LEVEL)


def find_crossings(site: Assessment, origin: int, signals: Signals, points: Ids, thresholds: Floats) -> list[Crossing]:
    """Walks through the alerts of the points whose totals are over a threshold. In order of time."""
    columns = signals.buckets[points] - origin
    alerts = site.tree.dense(np.array([NETWORK]), "volume", origin, origin + int(columns[-1]) + 1)[0]
    batch = (alerts * (np.bincount(columns) > 0)).cumsum()[columns] // ALERTS_AT_ONCE
    batches = np.split(points, np.flatnonzero(np.diff(batch)) + 1)
    found = [crossing for each in batches for crossing in _crossings(site, origin, signals, each, thresholds)]
    # At one instant, a part comes before the network.
    return sorted(found, key=lambda c: (c.time, c.node[0] is None, c.node[0] or "", c.node[1] or "", c.level))


def _crossings(site: Assessment, origin: int, signals: Signals, points: Ids, thresholds: Floats) -> list[Crossing]:
    running = Running.of(site, signals.nodes[points], signals.buckets[points])

    def state_at(rows: Ids) -> tuple[Signals, Mask, Ids]:
        so_far = signals.part_way(points[running.point_of(rows)], *running.totals(rows))
        over = so_far.scores() > thresholds[:, None]
        return so_far, over, warning_levels(so_far.values[0], site.thresholds(origin))

    # Scores and levels only rise, so bisection finds where each point is first over, and at least at each level.
    # Failing that, it ends on the last alert: rounding may leave a running total a hair under the bucket's own.
    first, last = running.spans
    wanted, point = np.nonzero(np.arange(LOWEST_LEVEL, len(LEVELS))[:, None] <= state_at(last)[2])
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
