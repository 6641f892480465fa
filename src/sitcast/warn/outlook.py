"""The chance of reaching a level within a horizon.

Buckets are correlated, so their chances cannot be multiplied. A logistic regression learns the chance itself,
from earlier outcomes, starting from the share of earlier windows that reached the level.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sitcast.core.grid import WEEK
from sitcast.core.history import Floats
from sitcast.models.arrays import trailing_sums
from sitcast.risk.assessment import Assessment
from sitcast.risk.coverage import Mask
from sitcast.risk.exclusions import excluded
from sitcast.risk.tree import NETWORK, Ids
from sitcast.warn.baseline import MEMORY, UNITS, Baseline
from sitcast.warn.state import Calibration

# For a constant, the base rate, the same time of earlier weeks, the forecast, the last bucket and the recent peak.
PRIOR_WEIGHTS = np.array([0.0, 1.0, 2.0, 0.3, 0.3, 0.1])
PRIOR_INFORMATION = np.diag([4.0, 12.0, 0.5, 12.0, 6.0, 6.0])
FORGETTING = 0.99  # a day
SAMPLES_A_HORIZON = 8
WITHIN_REACH = 0.25  # a host or service gets an outlook once it has come this close to the level


@dataclass(frozen=True)
class Chances:
    """For pairs of node and level, at the start of each of a day's buckets. Arrays are shaped (pair, bucket)."""

    nodes: Ids
    levels: Ids  # positions among the thresholds
    thresholds: Floats
    features: Floats
    chance: Floats
    usual: Floats  # the base rate
    below: Mask  # the bucket before was under the level


def chances(
    site: Assessment, baseline: Baseline, end: int, ahead: int, window: int, level: int | None, learnt: Calibration
) -> Chances:
    """For the network at every level, and for busy hosts and services at `level`, over the next `window` buckets.

    The baseline reaches `ahead` buckets past the day.
    """
    origin, buckets = baseline.origin, end - baseline.origin
    thresholds = site.thresholds(origin)
    others = baseline.near_level[: 0 if level is None else None]
    nodes = np.concatenate([np.full(len(thresholds), NETWORK), others])
    levels = np.concatenate([np.arange(len(thresholds)), np.full(len(others), level or 0)])
    threshold = thresholds[levels, None]

    start = max(0, origin - max(site.buckets(MEMORY), 4 * window))
    distinct, row = np.unique(nodes, return_inverse=True)
    values = site.values(distinct, "risk", start, end)
    values[excluded(site.known_events, distinct, start, end)] = np.nan
    values, past = values[row], values[row, : origin - start]
    usual, weekly = _base_rates(past, threshold, window, site.buckets(WEEK), buckets)

    expected = baseline.throughout(nodes, buckets + ahead)
    median, spread = (each[0].reshape(len(nodes), -1) for each in (expected.median, expected.spread))
    distance = np.log((threshold + UNITS[0]) / (median + UNITS[0])) / spread
    each_bucket = _logistic(-1.7 * distance)  # close to the normal tail, and heavier far out
    forecast = trailing_sums(each_bucket, ahead)[:, ahead - 1 : ahead - 1 + buckets] / ahead
    seen = ((past >= threshold).sum(axis=1, keepdims=True) + 0.5) / (np.isfinite(past).sum(axis=1, keepdims=True) + 1)
    outlook = (_logit(forecast) - _logit(seen)).clip(-3, 3)

    before, lately = np.zeros((len(nodes), ahead + buckets - 1)), values[:, -ahead - buckets : -1]
    before[:, before.shape[1] - lately.shape[1] :] = np.fmax(lately, 0)
    recent = sliding_window_view(before, ahead, axis=1)
    last, peak = (np.log(((each + UNITS[0]) / threshold).clip(0.25, 4)) for each in (recent[..., -1], recent.max(-1)))
    features = np.stack([np.ones_like(usual), _logit(usual), weekly, outlook, last + np.log(4), peak], axis=-1)
    chance = _logistic(features @ np.array(learnt.weights or PRIOR_WEIGHTS))
    chance[: len(thresholds)] = np.minimum.accumulate(chance[: len(thresholds)])
    return Chances(nodes, levels, threshold[:, 0], features, chance, usual, recent[..., -1] < threshold)


def learn(site: Assessment, day: Chances, origin: int, end: int, window: int, learnt: Calibration) -> Calibration:
    """Adds a finished day's chances to those that wait, and learns from every outcome known by its end."""
    stride = max(1, window // SAMPLES_A_HORIZON)
    waiting, columns = list(learnt.waiting), range(-origin % stride, end - origin, stride)
    for node, threshold, features in zip(site.tree.keys(day.nodes), day.thresholds, day.features, strict=True):
        waiting += [(node, float(threshold), int(site.edges[origin + at]), features[at].tolist()) for at in columns]
    starts = np.searchsorted(site.edges, [sample[2] for sample in waiting])
    due = np.flatnonzero(starts + window <= end)
    later = [sample for sample, start in zip(waiting, starts, strict=True) if start + window > end]
    if not len(due):
        return learnt.model_copy(update={"waiting": later})

    first = int(starts[due].min())
    distinct, row = np.unique(site.tree.numbers([waiting[i][0] for i in due]), return_inverse=True)
    values = site.values(distinct, "risk", first, end)
    values[excluded(site.known_events, distinct, first, end)] = np.nan
    spans = values[row[:, None], starts[due, None] - first + np.arange(window)]
    outcome = (spans >= np.array([waiting[i][1] for i in due])[:, None]).any(axis=1)
    # Overlapping windows share their outcome, so together they count as one.
    worth = (np.isfinite(spans).mean(axis=1) > 0.5) * stride / window
    features = np.array([waiting[i][3] for i in due])
    before = np.array(learnt.weights or PRIOR_WEIGHTS)
    prior = PRIOR_INFORMATION + FORGETTING * (np.array(learnt.information or PRIOR_INFORMATION) - PRIOR_INFORMATION)
    # The curvature's upper bound makes every step an improvement.
    bound = prior + features.T * worth @ features / 4
    weights = before
    for _ in range(8):
        chance = _logistic(features @ weights)
        weights = weights + np.linalg.solve(
            bound, features.T @ (worth * (outcome - chance)) - prior @ (weights - before)
        )
    information = prior + features.T * (worth * chance * (1 - chance)) @ features
    return Calibration(weights=weights.tolist(), information=information.tolist(), waiting=later)


def _base_rates(past: Floats, threshold: Floats, window: int, week: int, buckets: int) -> tuple[Floats, Floats]:
    """The share of earlier windows that reached the threshold, and by how much this time of the week beats it."""
    whole = slice(min(window, past.shape[1]) - 1, None)  # by the window's first bucket
    reached, watched = (trailing_sums(each, window)[:, whole] > 0 for each in (past >= threshold, np.isfinite(past)))
    independent = np.isfinite(past).sum(axis=1, keepdims=True) / window
    share = reached.sum(axis=1, keepdims=True) / watched.sum(axis=1, keepdims=True).clip(1)
    usual = np.repeat((share * independent + 0.25) / (independent + 0.5), buckets, axis=1)

    starts = past.shape[1] + np.arange(buckets) - week * np.arange(1, 5)[:, None]
    inside = (starts >= 0) & (starts < reached.shape[1]) & (window < week)
    hits, tries = ((each.take(starts, axis=1, mode="clip") & inside).sum(axis=1) for each in (reached, watched))
    return usual, (hits - tries * usual) / (tries + 1)


def _logistic(x: Floats) -> Floats:
    return np.asarray(0.5 + 0.5 * np.tanh(x / 2))


def _logit(chance: Floats) -> Floats:
    chance = chance.clip(1e-5, 1 - 1e-5)
    return np.asarray(np.log(chance / (1 - chance)))
