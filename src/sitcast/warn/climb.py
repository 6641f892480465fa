"""The climb: a leaky cumulative sum of surprise, which several buckets in a row above their forecast drive up."""

from typing import NamedTuple

import numpy as np

from sitcast.core.history import Floats
from sitcast.risk.exclusions import Exclusion, excluded
from sitcast.risk.tree import Ids
from sitcast.warn.baseline import MEASURES, Baseline

KEPT, ALLOWANCE = 0.75, 0.6  # each bucket
CAP = 2.0  # surprise past it counts little, so that one wild bucket is no sustained rise
CELLS_AT_ONCE = 250_000  # nodes times buckets


class Climbs(NamedTuple):
    nodes: Ids
    heights: Floats  # (measure, node)


def climb(before: Floats, surprise: Floats) -> Floats:
    return np.maximum(KEPT * before + _gain(surprise), 0)


def climbs_through(
    baseline: Baseline, events: list[Exclusion], end: int, carried: Climbs, nodes: Ids, buckets: Ids, surprise: Floats
) -> tuple[Floats, Climbs]:
    """The climb before each of a day's points, shaped (measure, point), and the climbs that remain at `end`."""
    everyone, rows = np.unique(np.concatenate([nodes, carried.nodes]), return_inverse=True)
    heights = np.zeros((len(MEASURES), len(everyone)))
    heights[:, rows[len(nodes) :]] = carried.heights
    rows, columns, gain = rows[: len(nodes)], buckets - baseline.origin, _gain(surprise)
    before, at_once = np.empty_like(surprise), max(1, CELLS_AT_ONCE // (end - baseline.origin))
    for first in range(0, len(everyone), at_once):
        some = slice(first, first + at_once)
        points = np.flatnonzero((rows >= first) & (rows < first + at_once))
        gains = _gains_without_alerts(baseline, everyone[some], end - baseline.origin)
        gains[columns[points], :, rows[points] - first] = gain[:, points].T
        gains.transpose(2, 0, 1)[excluded(events, everyone[some], baseline.origin, end)] = -ALLOWANCE
        path = _accumulated(heights[:, some], gains)
        before[:, points], heights[:, some] = path[columns[points], :, rows[points] - first].T, path[-1]
    left = heights.any(axis=0)
    return before, Climbs(everyone[left], heights[:, left])


def _gain(surprise: Floats) -> Floats:
    return np.asarray(surprise.clip(-CAP, CAP) + np.log1p((surprise - CAP).clip(0)) / 2 - ALLOWANCE)


def _gains_without_alerts(baseline: Baseline, nodes: Ids, buckets: int) -> Floats:
    """Shaped (bucket, measure, node). Only a modelled node's expectation changes during the day."""
    gains = np.tile(_gain(baseline.expected(nodes, np.zeros_like(nodes)).surprise(0)), (buckets, 1, 1))
    modelled = np.flatnonzero(baseline.rows(nodes) >= 0)
    expected = baseline.throughout(nodes[modelled], buckets)
    gains[..., modelled] = _gain(expected.surprise(0)).reshape(len(MEASURES), -1, buckets).transpose(2, 0, 1)
    return gains


def _accumulated(start: Floats, gains: Floats) -> Floats:
    """`climb` applied bucket after bucket: the heights before each, and after the last.

    Once each gain is inflated by the leak, a sum that is held at zero is the plain sum less its lowest point so far.
    The 1,500 buckets of the longest day inflate by 1e187, which a float holds.
    """
    inflation = KEPT ** -np.arange(len(gains) + 1.0)[:, None, None]
    sums = (np.concatenate([start[None], gains]) * inflation).cumsum(axis=0)
    return np.asarray((sums - np.minimum.accumulate(np.minimum(sums, 0))) / inflation)
