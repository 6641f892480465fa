"""What is expected of every node during one day, from the days before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

import numpy as np
import polars as pl

from sitcast.core.errors import SitcastError
from sitcast.core.grid import DAY, HOUR, WEEK
from sitcast.core.history import Floats, History
from sitcast.models.base import Fitted, Model
from sitcast.models.learner import Learner
from sitcast.models.tree import cap_by_parents
from sitcast.risk.assessment import Assessment
from sitcast.risk.coverage import Mask
from sitcast.risk.tree import NETWORK, Ids, Measure, between

MEASURES: tuple[Measure, ...] = ("risk", "volume")
QUANTILES = np.array([0.1, 0.5, 0.9, 0.99])
MEDIAN, UPPER, TOP = 1, 2, 3
NORMAL_SCORES = {UPPER: 1.282, TOP: 2.326}
UNITS = np.array([10.0, 1.0])[:, None, None]  # one low alert, by measure: keeps ratios near zero finite
LEAST_SPREAD = 0.12  # on the log scale
QUIET_SPREAD = 0.5
TAIL_SHARE = 0.7  # the far tail sets the spread only of a series that is mostly flat
LEAST_HISTORY = 12  # buckets
MEMORY = 28 * DAY
MODEL_MEMORY = 56 * DAY
MOST_MODELLED, MOST_TRAINED = 64, 4  # nodes; the second for a model that trains on each series
BUSY_SHARE = 0.1  # of recent buckets with an alert


@dataclass(frozen=True)
class Exclusion:
    """Buckets not to learn from."""

    nodes: Ids | None  # None: all
    start: int
    end: int
    planned: bool = False  # a known event, not a surge


def excluded(exclusions: Sequence[Exclusion], nodes: Ids, start: int, end: int) -> Mask:
    """Shaped (node, bucket)."""
    mask = np.zeros((len(nodes), end - start), dtype=bool)
    for each in exclusions:
        if each.start < end and each.end > start:
            rows = slice(None) if each.nodes is None else np.isin(nodes, each.nodes)
            mask[rows, max(each.start - start, 0) : each.end - start] = True
    return mask


@dataclass(frozen=True)
class Expected:
    """Arrays shaped (measure, node, bucket)."""

    median: Floats
    spread: Floats  # the standard deviation of the logarithm, above the median

    def surprise(self, values: Floats) -> Floats:
        """In standard deviations."""
        return np.asarray(np.log((values + UNITS) / (self.median + UNITS)) / self.spread)

    def top(self) -> Floats:
        """What is exceeded once in 100 buckets."""
        return np.asarray((self.median + UNITS) * np.exp(NORMAL_SCORES[TOP] * self.spread) - UNITS)


@dataclass(frozen=True)
class Baseline:
    """The model forecasts the busiest nodes. The rest, mostly zeros, are held against their own recent high."""

    origin: int
    modelled: Ids  # the network first
    quantiles: Floats  # (measure, modelled node, bucket, quantile)
    typical: Floats  # (measure, node)
    highest: Floats
    hosts: int  # with a recent alert
    exclusions: Sequence[Exclusion]

    def expected(self, nodes: Ids, buckets: int) -> Expected:
        known = np.minimum(nodes, self.typical.shape[1] - 1)  # the last column stands for nodes that are new today
        median = np.repeat(self.typical[:, known, None], buckets, axis=2)
        spread = (np.log((self.highest[:, known, None] + UNITS) / (median + UNITS)) / 3).clip(QUIET_SPREAD)
        _, rows, own = np.intersect1d(nodes, self.modelled, return_indices=True)
        quantiles = self.quantiles[:, own, :buckets]
        logs = np.log(quantiles + UNITS[..., None])
        upper, top = ((logs[..., level] - logs[..., MEDIAN]) / score for level, score in NORMAL_SCORES.items())
        median[:, rows] = quantiles[..., MEDIAN]
        # Small counts are never surer than Poisson's.
        counting = np.sqrt(UNITS / (quantiles[..., MEDIAN] + UNITS)).clip(LEAST_SPREAD, QUIET_SPREAD)
        spread[:, rows] = np.max([upper, TAIL_SHARE * top, counting], axis=0)
        return Expected(median, spread)

    def routine(self, site: Assessment, nodes: Ids, buckets: int) -> Floats:
        """What every recent day, or week, saw within an hour of each bucket: nightly jobs, Monday mornings."""
        routine = np.zeros((len(MEASURES), len(nodes), buckets))
        reach = HOUR // site.grid.step
        for cycle, repeats in (each for each in ((DAY, 7), (WEEK, 3)) if not each[0] % site.grid.step):
            starts = [self.origin - back * (cycle // site.grid.step) - reach for back in range(1, repeats + 1)]
            earlier = np.stack([self._past(site, nodes, start, start + buckets + 2 * reach) for start in starts])
            nearby = np.fmax.reduce([earlier[..., shift : shift + buckets] for shift in range(2 * reach + 1)])
            routine = np.fmax(routine, np.fmin.reduce(nearby))
        return routine

    def _past(self, site: Assessment, nodes: Ids, start: int, end: int) -> Floats:
        values = np.full((len(MEASURES), len(nodes), end - start), np.nan)
        first, last = max(start, 0), min(end, self.origin)
        if first < last:
            known = site.watched(nodes, first, last) & ~excluded(self.exclusions, nodes, first, last)
            for row, measure in zip(values, MEASURES, strict=True):
                row[:, first - start : last - start] = np.where(
                    known, site.tree.dense(nodes, measure, first, last), np.nan
                )
        return values


class Forecaster:
    """Makes each day's baseline, and refits the model on a schedule that depends on the calendar alone."""

    def __init__(self, model: Model, refit: timedelta) -> None:
        self.model, self.refit = model, refit
        self._fit: tuple[int, Ids, Fitted] | None = None

    def baseline(self, site: Assessment, origin: int, horizon: int, exclusions: Sequence[Exclusion]) -> Baseline | None:
        """None while there is too little history."""
        fit_origin = self._fit_origin(site, origin)
        if self._fit is None or self._fit[0] != fit_origin:
            most = MOST_TRAINED if isinstance(self.model, Learner) else MOST_MODELLED
            nodes = _busiest(site, fit_origin, exclusions)[:most]
            if not len(nodes):
                return None
            longest = horizon + site.buckets(HOUR)  # the day of a clock change
            try:
                self._fit = fit_origin, nodes, self.model.fit(_history(site, nodes, fit_origin, exclusions), longest)
            except SitcastError:  # this model needs a longer history
                return None
        _, nodes, fitted = self._fit
        history = _history(site, nodes, origin, exclusions)
        lost = np.isnan(history.values).all(axis=1)
        history.values[lost] = 0
        quantiles = fitted.quantiles(history, horizon, QUANTILES).reshape(len(MEASURES), len(nodes), horizon, -1)
        row_of = {node: row for row, node in enumerate(nodes)}
        parents = np.array([row_of.get(parent, -1) for parent in site.tree.nodes["parent"].gather(nodes)])
        capped = np.stack([cap_by_parents(each, parents) for each in quantiles])
        typical, highest = _recent_range(site, origin, exclusions)
        hosts = np.count_nonzero(highest[1, :-1][site.tree.nodes["parent"].to_numpy() == NETWORK])
        return Baseline(origin, nodes, capped, typical, highest, int(hosts), exclusions)

    def _fit_origin(self, site: Assessment, origin: int) -> int:
        """The last scheduled refit. Before the first, there is one whenever the history has doubled."""
        every = min(site.buckets(self.refit), 1 << max(origin.bit_length() - 1, 0))
        scheduled = min(site.next_day(origin // every * every - 1), origin)
        learnable = np.isfinite(site.history(np.array([NETWORK]), "risk", scheduled, _span(site, WEEK)).values)
        return scheduled if learnable.sum() >= max(LEAST_HISTORY, learnable.size / 2) else origin


def _span(site: Assessment, memory: timedelta) -> int:
    return max(site.buckets(memory), memory.days, 2 * LEAST_HISTORY)


def _history(site: Assessment, nodes: Ids, origin: int, exclusions: Sequence[Exclusion]) -> History:
    parts = [site.history(nodes, measure, origin, _span(site, MODEL_MEMORY)) for measure in MEASURES]
    hidden = excluded(exclusions, nodes, origin - parts[0].length, origin)
    return History(np.concatenate([np.where(hidden, np.nan, part.values) for part in parts]), parts[0].grid)


def _busiest(site: Assessment, origin: int, exclusions: Sequence[Exclusion]) -> Ids:
    span = min(_span(site, WEEK), origin)
    recent = between(site.tree.points, origin - span, origin).filter(pl.col("volume") > 0, pl.col("node") != NETWORK)
    busy = recent.group_by("node").agg(pl.len(), pl.col("risk").sum()).filter(pl.col("len") > max(BUSY_SHARE * span, 3))
    named = busy.join(site.tree.nodes, on="node").sort(
        "risk", pl.col("host", "service").cast(pl.String), descending=True
    )
    nodes = np.array([NETWORK, *named["node"].head(MOST_MODELLED)])
    enough = np.isfinite(_history(site, nodes, origin, exclusions).values[: len(nodes)]).sum(axis=1) >= LEAST_HISTORY
    return np.asarray(nodes[enough & enough[0]])


def _recent_range(site: Assessment, origin: int, exclusions: Sequence[Exclusion]) -> tuple[Floats, Floats]:
    """Every node's geometric mean and maximum, shaped (measure, node + 1)."""
    start = max(0, origin - _span(site, MEMORY))
    points = between(site.tree.points, start, origin)
    nodes, buckets = points["node"].to_numpy(), points["bucket"].to_numpy()
    kept = np.ones(len(nodes), dtype=bool)
    for each in exclusions:
        span = slice(*np.searchsorted(buckets, [each.start, each.end]))
        kept[span] &= each.nodes is not None and ~np.isin(nodes[span], each.nodes)
    typical, highest = np.zeros((2, len(MEASURES), site.tree.nodes.height + 1))
    watched = max(1, site.watched(np.array([NETWORK]), start, origin).sum())
    for row, (measure, unit) in enumerate(zip(MEASURES, UNITS.ravel(), strict=True)):
        values = points[measure].to_numpy() * kept.astype(float)
        typical[row] = unit * np.expm1(np.bincount(nodes, np.log1p(values / unit), typical.shape[1]) / watched)
        np.maximum.at(highest[row], nodes, values)
    return typical, highest
