"""What is expected of every node during one day, from the days before it."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, reduce
from typing import cast

import numpy as np
import polars as pl

from sitcast.core.errors import SitcastError
from sitcast.core.grid import DAY, HOUR, WEEK
from sitcast.core.history import Floats, History
from sitcast.models.base import Fitted, Model
from sitcast.models.learner import Learner
from sitcast.models.threads import on_one_core
from sitcast.models.tree import cap_by_parents
from sitcast.risk.assessment import Assessment
from sitcast.risk.coverage import Mask
from sitcast.risk.exclusions import excluded_points
from sitcast.risk.tree import NETWORK, Ids, Measure, between

MEASURES: tuple[Measure, ...] = ("risk", "volume")
QUANTILES = np.array([0.1, 0.5, 0.9, 0.99])
MEDIAN, UPPER, TOP = 1, 2, 3
NORMAL_SCORES = {UPPER: 1.282, TOP: 2.326}
UNITS = np.array([[10.0], [1.0]])  # one low alert, by measure: keeps ratios near zero finite
LEAST_SPREAD = 0.12  # on the log scale
QUIET_SPREAD = 0.5
TAIL_SHARE = 0.7  # the far tail sets the spread only of a series that is mostly flat
LEAST_HISTORY = 12  # buckets
MEMORY = 28 * DAY
MODEL_MEMORY = 56 * DAY
MOST_MODELLED, MOST_TRAINED = 64, 4  # nodes; the second for a model that trains on each series
WORTH_A_CALL = 1200  # forecast buckets, which cost about as much as one more call of the default model
BUSY_SHARE = 0.1  # of recent buckets with an alert


@dataclass(frozen=True)
class Expected:
    """Arrays shaped (measure, point)."""

    median: Floats
    spread: Floats  # the standard deviation of the logarithm, above the median

    def at(self, points: Ids) -> "Expected":
        return Expected(self.median[:, points], self.spread[:, points])

    def surprise(self, values: Floats | float) -> Floats:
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
    near_level: Ids  # the modelled hosts and services that get an outlook
    quantiles: Floats  # (measure, modelled node, bucket, quantile); may be NaN past the day where there is no outlook
    typical: Floats  # (measure, node)
    highest: Floats
    hosts: int  # with a recent alert

    def rows(self, nodes: Ids) -> Ids:
        """Positions among the modelled nodes, or -1."""
        return self._rows.take(nodes, mode="clip")

    def expected(self, nodes: Ids, columns: Ids) -> Expected:
        """Of each node, in the bucket that is so many after the origin."""
        # The last column stands for nodes that are new today.
        median, highest = (each.take(nodes, axis=1, mode="clip") for each in (self.typical, self.highest))
        spread = (np.log((highest + UNITS) / (median + UNITS)) / 3).clip(QUIET_SPREAD)
        rows = self.rows(nodes)
        own = np.flatnonzero(rows >= 0)
        forecast = self._forecast.at(rows[own] * self.quantiles.shape[2] + columns[own])
        median[:, own], spread[:, own] = forecast.median, forecast.spread
        return Expected(median, spread)

    def throughout(self, modelled: Ids, buckets: int) -> Expected:
        """Of one node after another, in each of the first so many buckets."""
        return self._forecast.at((self.rows(modelled)[:, None] * self.quantiles.shape[2] + np.arange(buckets)).ravel())

    @cached_property
    def _rows(self) -> Ids:
        rows = np.full(self.typical.shape[1], -1)
        rows[self.modelled] = np.arange(len(self.modelled))
        return rows

    @cached_property
    def _forecast(self) -> Expected:
        quantiles = self.quantiles.reshape(len(MEASURES), -1, len(QUANTILES))
        median = quantiles[..., MEDIAN]
        upper, top = (
            (np.log(quantiles[..., level] + UNITS) - np.log(median + UNITS)) / score
            for level, score in NORMAL_SCORES.items()
        )
        # Small counts are never surer than Poisson's.
        counting = np.sqrt(UNITS / (median + UNITS)).clip(LEAST_SPREAD, QUIET_SPREAD)
        return Expected(median, np.max([upper, TAIL_SHARE * top, counting], axis=0))

    def routine(self, site: Assessment, nodes: Ids, buckets: int) -> Floats:
        """What every recent day, or week, saw within an hour of each bucket: nightly jobs, Monday mornings."""
        routine = np.zeros((len(MEASURES), len(nodes), buckets))
        reach = HOUR // site.grid.step
        for cycle, repeats in (each for each in ((DAY, 7), (WEEK, 3)) if not each[0] % site.grid.step):
            starts = [self.origin - back * (cycle // site.grid.step) - reach for back in range(1, repeats + 1)]
            earlier = np.stack([self._past(site, nodes, start, start + buckets + 2 * reach) for start in starts])
            nearby = reduce(np.fmax, (earlier[..., shift : shift + buckets] for shift in range(2 * reach + 1)))
            routine = np.fmax(routine, np.fmin.reduce(nearby))
        return routine

    def _past(self, site: Assessment, nodes: Ids, start: int, end: int) -> Floats:
        values = np.full((len(MEASURES), len(nodes), end - start), np.nan)
        first, last = max(start, 0), min(end, self.origin)
        if first < last:
            known = site.learnable(nodes, first, last, self.origin)
            seen = site.tree.stacked(nodes, MEASURES, first, last)
            np.copyto(values[..., first - start : last - start], seen, where=known)
        return values


class Forecaster:
    """Makes each day's baseline, and refits the model on a schedule that depends on the calendar alone."""

    def __init__(self, model: Model, refit: timedelta) -> None:
        self.model, self.refit = model, refit
        self._fit: tuple[int, Ids, Fitted] | None = None

    def baseline(self, site: Assessment, origin: int, day: int, ahead: int, notable: float) -> Baseline | None:
        """For `day` buckets, and `ahead` more for the network and the nodes whose risk has lately been `notable`.

        None while there is too little history.
        """
        fit_origin = self._fit_origin(site, origin)
        if self._fit is None or self._fit[0] != fit_origin:
            most = MOST_TRAINED if isinstance(self.model, Learner) else MOST_MODELLED
            nodes = _busiest(site, fit_origin)[:most]
            if not len(nodes):
                return None
            longest = day + ahead + site.buckets(HOUR)  # the day of a clock change
            try:
                self._fit = fit_origin, nodes, self.model.fit(_history(site, nodes, fit_origin), longest)
            except SitcastError:  # this model needs a longer history
                return None
        _, nodes, fitted = self._fit
        history = _history(site, nodes, origin)
        lost = np.isnan(history.values).all(axis=1)
        history.values[lost] = 0
        typical, highest = _recent_range(site, origin)
        near_level = nodes[1:][highest[0, nodes[1:]] >= notable]
        further = np.zeros((len(MEASURES), len(nodes)), dtype=bool)
        further[:, 0] = True
        further[0, np.isin(nodes, [*near_level, *site.tree.parents[near_level]])] = True  # a host caps its services
        with on_one_core():
            quantiles = self._quantiles(fitted, history, day, ahead, further.ravel())
        row_of = {node: row for row, node in enumerate(nodes)}
        parents = np.array([row_of.get(parent, -1) for parent in site.tree.parents[nodes]])
        capped = np.stack([cap_by_parents(each, parents) for each in np.split(quantiles, len(MEASURES))])
        hosts = np.count_nonzero(highest[1, :-1][site.tree.parents == NETWORK])
        return Baseline(origin, nodes, near_level, capped, typical, highest, int(hosts))

    def _quantiles(self, fitted: Fitted, history: History, day: int, ahead: int, further: Mask) -> Floats:
        """A model that has learnt nothing from its series can be asked for some of them, which halves its work."""
        if fitted is not cast(object, self.model) or np.count_nonzero(~further) * ahead < WORTH_A_CALL:
            return fitted.quantiles(history, day + ahead, QUANTILES)
        quantiles = np.full((len(further), day + ahead, len(QUANTILES)), np.nan)
        for rows, horizon in ((further, day + ahead), (~further, day)):
            quantiles[rows, :horizon] = fitted.quantiles(history.of_rows(rows), horizon, QUANTILES)
        return quantiles

    def _fit_origin(self, site: Assessment, origin: int) -> int:
        """The last scheduled refit. Before the first, there is one whenever the history has doubled."""
        every = min(site.buckets(self.refit), 1 << max(origin.bit_length() - 1, 0))
        scheduled = min(site.next_day(origin // every * every - 1), origin)
        learnable = np.isfinite(site.history(np.array([NETWORK]), "risk", scheduled, _span(site, WEEK)).values)
        return scheduled if learnable.sum() >= max(LEAST_HISTORY, learnable.size / 2) else origin


def _span(site: Assessment, memory: timedelta) -> int:
    return max(site.buckets(memory), memory.days, 2 * LEAST_HISTORY)


def _history(site: Assessment, nodes: Ids, origin: int) -> History:
    """Each measure of each node, with NaN where nothing may be learnt."""
    start = max(0, origin - _span(site, MODEL_MEMORY))
    values = site.tree.stacked(nodes, MEASURES, start, origin)
    np.copyto(values, np.nan, where=~site.learnable(nodes, start, origin, origin))
    return History(values.reshape(len(MEASURES) * len(nodes), -1), site.grid.shifted(start))


def _busiest(site: Assessment, origin: int) -> Ids:
    span = min(_span(site, WEEK), origin)
    recent = between(site.tree.points, origin - span, origin).filter(pl.col("volume") > 0, pl.col("node") != NETWORK)
    busy = recent.group_by("node").agg(pl.len(), pl.col("risk").sum()).filter(pl.col("len") > max(BUSY_SHARE * span, 3))
    named = busy.join(site.tree.nodes, on="node").sort(
        "risk", pl.col("host", "service").cast(pl.String), descending=True
    )
    nodes = np.array([NETWORK, *named["node"].head(MOST_MODELLED)])
    enough = np.isfinite(_history(site, nodes, origin).values[: len(nodes)]).sum(axis=1) >= LEAST_HISTORY
    return np.asarray(nodes[enough & enough[0]])


def _recent_range(site: Assessment, origin: int) -> tuple[Floats, Floats]:
    """Every node's geometric mean and maximum, shaped (measure, node + 1)."""
    start = max(0, origin - _span(site, MEMORY))
    points = between(site.tree.points, start, origin)
    nodes = points["node"].to_numpy()
    kept = ~excluded_points(site.exclusions(origin), nodes, points["bucket"].to_numpy())
    typical, highest = np.zeros((2, len(MEASURES), site.tree.nodes.height + 1))
    watched = max(1, site.watched(np.array([NETWORK]), start, origin).sum())
    for row, (measure, unit) in enumerate(zip(MEASURES, UNITS.ravel(), strict=True)):
        values = points[measure].to_numpy() * kept.astype(float)
        typical[row] = unit * np.expm1(np.bincount(nodes, np.log1p(values / unit), typical.shape[1]) / watched)
        np.maximum.at(highest[row], nodes, values)
    return typical, highest
