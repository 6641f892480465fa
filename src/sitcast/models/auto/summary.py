"""Inputs that describe a series as a whole. Every function gives rows shaped (feature, series) or (series,)."""

from functools import cache

import numpy as np

from sitcast.models.auto.network import KNOTS, MEDIAN, SAMPLES
from sitcast.models.auto.scaling import Array, Context, pick, weighted_mean

LATEST = 36
WINDOWS = (7, 14, 28, 72, 168)
WINDOW_LEVELS = np.array([0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.96, 1], np.float32)
CONTEXT_LEVELS = np.array([0, 0.02, 0.1, 0.25, 0.5, 0.75, 0.9, 0.95, 0.98, 0.99, 0.997, 1], np.float32)
BLOCK_EDGES = (0, 2, 4, 8, 14, 21, 28, 42, 56, 84, 120, 168, 252, 336, 504)
CYCLES = 14


def log_size(size: Array) -> Array:
    return np.log(size + np.float32(0.005)) / 2


def samples(context: Context) -> list[Array]:
    """The empirical quantiles of a few windows and of the whole context, in the form of the network's output."""
    found = []
    for window in WINDOWS[1 - SAMPLES :]:
        count = context.known[-window:].sum(axis=0).astype(np.intp)
        recent = context.gapped[-window - 1 : -1].T.copy()
        recent.sort(axis=1)
        found.append(np.where(count > 0, pick(recent, count, KNOTS), 0))
    found.append(context.scale.bounded(pick(context.ordered, context.count, KNOTS)))
    return [rows for quantiles in found for rows in (quantiles[MEDIAN], np.diff(quantiles, axis=0))]


def latest(context: Context) -> list[Array]:
    return [context.standard[-LATEST:], 1 - context.known[-LATEST // 3 :]]


def distributions(context: Context) -> list[Array]:
    """Quantiles and the share of zeros over windows of growing length, and the size of what is not zero."""
    scale, rows = context.scale, []
    recent = np.ascontiguousarray(context.gapped[-WINDOWS[-1] - 1 : -1].T)
    for window in WINDOWS:
        count = context.known[-window:].sum(axis=0)
        active = (context.shares[-window:] > 0).sum(axis=0, dtype=np.float32)
        quantiles = pick(np.sort(recent[:, -window:], axis=1), count.astype(np.intp), WINDOW_LEVELS)
        rows += [np.where(count > 0, quantiles, 0), 1 - count / window, log_size(active / np.maximum(count, 1))]
    actives = context.count - context.zeros
    rows.append(scale.bounded(pick(context.ordered, context.count, CONTEXT_LEVELS)))
    rows.append(scale.bounded(pick(context.ordered, actives, WINDOW_LEVELS, context.zeros)))
    sizes = [np.log(context.count) / 2 - 2, np.log(actives) / 2 - 2, 2 * context.zeros / context.count]
    shape = [log_size(scale.spread), scale.centre / 2, np.log1p(-scale.zero), np.log(scale.unit) / 4]
    return [*rows, np.array(sizes, np.float32), *shape]


@cache
def _blocks(length: int, cycle: int) -> Array:
    """Rows that select blocks of growing age, then each of the last short cycles."""
    age = np.arange(length)[::-1]
    edges, whole = np.array([*BLOCK_EDGES, length]), cycle * np.arange(CYCLES + 1)
    first, end = np.r_[edges[:-1], whole[:-1]], np.r_[edges[1:], whole[1:]]
    return np.asarray((age >= first[:, None]) & (age < end[:, None]), np.float32)


def course(context: Context, cycle: int) -> list[Array]:
    """How the level, its plain mean (which bursts dominate) and the roughness have moved."""
    blocks = _blocks(len(context.known), cycle)
    count = blocks @ context.known
    divisor, seen = np.maximum(count, 1), count > 0
    level = blocks @ context.standard / divisor
    plain = context.scale.bounded(blocks @ context.shares / divisor) * seen
    pairs = context.known[-336:] * context.known[-337:-1]
    moves = np.abs(context.standard[-336:] - context.standard[-337:-1]) * pairs
    since = (np.arange(336)[::-1] < np.array([[6], [16], [48], [336]])).astype(np.float32)
    roughness = [weighted_mean(since, moves, pairs), np.sqrt(weighted_mean(since[2:], moves * moves, pairs))]
    return [level, plain, 1 - seen[8:].astype(np.float32), *map(log_size, roughness)]


def recency(context: Context) -> list[Array]:
    """Buckets since the last known, non-zero, high, very high and low value."""
    known, active, standard = (
        np.ascontiguousarray(each[::-1].T) for each in (context.known > 0, context.shares > 0, context.standard)
    )
    rows = []
    for happened in (known, active, standard > 1, standard > 2.5, standard < -1):
        age = np.where(happened.any(axis=1), happened.argmax(axis=1), 2 * standard.shape[1])
        rows.append(np.log1p(age, dtype=np.float32) / 3)
    return rows


def unsummed(context: Context, values: Array, window: int) -> list[Array]:
    """For totals, what the running mean hides: the single buckets' latest values, sizes and number."""
    if window == 1:
        return [np.zeros((9 + len(CONTEXT_LEVELS), len(values)), np.float32)]
    shares = (values / context.scale.peak[:, None]).astype(np.float32)
    count = (shares == shares).sum(axis=1)
    sizes = [np.full(len(values), np.log(window)), np.log(count / window), np.log((shares > 0).sum(axis=1))]
    return [
        np.nan_to_num(context.scale.bounded(shares[:, -6:].T)) / 2,
        context.scale.bounded(pick(np.sort(shares, axis=1), count, CONTEXT_LEVELS)) / 2,
        np.array(sizes, np.float32) / 2,
    ]
