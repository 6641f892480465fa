"""Compares models on a frame or file of series."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, Unpack

import numpy as np
import polars as pl

from sitcast.app.forecast import MAX_RESULT, QUANTILES, check_request, some_ids
from sitcast.app.io.cluster import Cluster, job_map
from sitcast.core.errors import SitcastError
from sitcast.core.history import Floats
from sitcast.evaluate import leaderboard as tables
from sitcast.evaluate.contest import Outcome, Schedule, contest
from sitcast.evaluate.rolling import Rolled, spread_origins
from sitcast.evaluate.scores import absolute_errors
from sitcast.models import BASELINES, MODELS, get_model, has_setting
from sitcast.models.base import Model
from sitcast.models.learner import FEWEST_VALUES
from sitcast.models.seasons import season
from sitcast.series.grouping import Group
from sitcast.series.panel import Panel, SeriesOptions, load_panel

DEFAULT_MODELS = ("auto", "ga-elman", "cmaes-svr")
ALWAYS = (*BASELINES, "mean")
UNSEASONAL_HORIZON = 4


@dataclass(frozen=True, repr=False)
class Backtest:
    """Its tables are the kind of frame that came in; Polars for a file."""

    panel: Panel
    groups: tuple[Group, ...]
    schedules: tuple[Schedule, ...]
    outcomes: Mapping[str, Outcome]
    levels: Floats

    @property
    def leaderboard(self) -> Any:
        """A row for each model, best first."""
        return self.panel.like_input(self._board)

    @property
    def by_series(self) -> Any:
        """The same scores, for each model and series."""
        return self.panel.like_input(self._scores)

    @property
    def forecasts(self) -> Any:
        """Every forecast beside its actual value `y`, with its absolute error `ae`."""
        return self.panel.like_input(self._forecasts())

    @property
    def convergence(self) -> Any:
        """The best error after each evaluation, for the models that search."""
        return self.panel.like_input(tables.convergence(self.outcomes))

    @property
    def notes(self) -> tuple[str, ...]:
        left_out = self.panel.ids.filter(~self.panel.ids.is_in(self._scores["unique_id"].implode()))
        if left_out.is_empty():
            return self.panel.notes
        return (*self.panel.notes, f"{len(left_out):,} series had too few known values to score: {some_ids(left_out)}")

    @property
    def method(self) -> str:
        horizons = " or ".join(map(str, sorted({schedule.horizon for schedule in self.schedules})))
        origins = max(len(schedule.origins) for schedule in self.schedules)
        return f"{self._scores['unique_id'].n_unique():,} series, {origins:,} origins, horizon {horizons}"

    def to_dict(self) -> dict[str, Any]:
        scores = {"leaderboard": self._board.to_dicts(), "by_series": self._scores.to_dicts()}
        return {"method": self.method, "quantiles": self.levels.tolist(), **scores, "notes": list(self.notes)}

    def to_html(self) -> str:
        """One HTML file that works offline."""
        from sitcast.render.backtest import MOST_SERIES, backtest_page

        reference = self._scores.filter(model=self._scores["model"][0])
        shown = reference.sort("mae", descending=True, maintain_order=True)["unique_id"].head(MOST_SERIES)
        curves = tables.convergence(self.outcomes)
        return backtest_page(self._board, self._forecasts(shown), curves, self.levels, self.method, self.notes)

    def __repr__(self) -> str:
        return f"Backtest of {self.method}\n{self.leaderboard!r}"

    @cached_property
    def _scores(self) -> pl.DataFrame:
        ids = self.panel.ids.gather(np.concatenate([group.members for group in self.groups]))
        return tables.series_scores(self.outcomes, self.schedules, ids)

    @cached_property
    def _board(self) -> pl.DataFrame:
        return tables.leaderboard(self.outcomes, self._scores)

    def _forecasts(self, only: pl.Series | None = None) -> pl.DataFrame:
        wanted = pl.lit(True) if only is None else pl.col("unique_id").is_in(only.implode())
        return pl.concat(
            self._points(group, rolled).filter(wanted).select(pl.lit(name).alias("model"), pl.all())
            for name, outcome in self.outcomes.items()
            for group, rolled in zip(self.groups, outcome.rolled, strict=False)
        )

    def _points(self, group: Group, rolled: Rolled) -> pl.DataFrame:
        which, row, ahead = made = np.nonzero(~np.isnan(rolled.points))
        origin, times = np.array(rolled.origins)[which], group.times(0, group.history.length)
        columns = {
            "unique_id": self.panel.ids.gather(group.members[row]),
            "origin": times.gather(origin),
            "ds": times.gather(origin + ahead),
            "step": ahead + 1,
            "y": rolled.actual[made],
            "point": rolled.points[made],
            "ae": absolute_errors(rolled)[made],
            **{f"q{level:g}": rolled.quantiles[..., i][made] for i, level in enumerate(self.levels)},
        }
        return pl.DataFrame(columns, nan_to_null=True).sort("unique_id", "origin", "step")


def backtest(
    frame: Any,
    horizon: int | None = None,
    models: Iterable[str] | Mapping[str, Model] = DEFAULT_MODELS,
    *,
    origins: int = 10,
    quantiles: Iterable[float] = QUANTILES,
    refit_every: int = 1,
    seed: int = 0,
    cluster: "Cluster | None" = None,
    settings: Mapping[str, object] | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
    **options: Unpack[SeriesOptions],
) -> Backtest:
    """Forecasts from `origins` moments in the later half of each series, and scores each model on what followed.

    horizon: by default a day of sub-daily buckets, a week of days, or 4 longer buckets; less on a short series.
    models: names, "all", variants such as "cmaes-svr:accumulation=none", or a mapping of labels to model objects.
        The baselines always take part.
    refit_every: fit afresh at every so-many origins, and in between only show the model the newer values.
    settings: each goes to all the named models that have it.
    progress: called with the jobs done and their total.

    `frame` and the other options are those of `sitcast.forecast`.
    """
    levels = check_request(1 if horizon is None else horizon, quantiles)
    for what, count in (("origins", origins), ("refit_every", refit_every)):
        if not isinstance(count, Integral) or count < 1:
            raise SitcastError(f"{what} must be a whole number from 1 up, not {count!r}")
    entrants = dict(models) if isinstance(models, Mapping) else _named(models, seed, settings or {})
    entrants |= {name: get_model(name) for name in ALWAYS if name not in entrants}
    panel = load_panel(frame, **options)

    laid = [(group, schedule) for group in panel.groups if (schedule := _schedule(group, horizon, origins))]
    if not laid:
        needed = f"{FEWEST_VALUES} known values before an origin, and {horizon or 1} more after it"
        raise SitcastError(f"too little history: a backtest needs {needed}")
    groups, schedules = zip(*laid, strict=True)
    size = sum(len(schedule.origins) * len(schedule.history.values) * schedule.horizon for schedule in schedules)
    if size * len(entrants) * (len(levels) + 2) > MAX_RESULT:
        raise SitcastError(f"the backtest would hold over {MAX_RESULT:,} values; ask for fewer origins or models")

    with job_map(cluster) as map_jobs:
        outcomes = contest(entrants, schedules, levels, refit_every=refit_every, progress=progress, map_jobs=map_jobs)
    if all(outcome.failure for outcome in outcomes.values()):
        raise SitcastError(f"every model failed: {outcomes[tables.REFERENCE].failure}")
    return Backtest(panel, groups, schedules, outcomes, levels)


def _named(names: Iterable[str], seed: int, settings: Mapping[str, object]) -> dict[str, Model]:
    typed = [
        part.strip().lower() for name in ([names] if isinstance(names, str) else names) for part in name.split(",")
    ]
    entrants, unused = {}, set(settings)
    for label in (label for part in typed if part for label in (MODELS if part == "all" else [part])):
        name, *pairs = label.split(":")
        shared = {key: value for key, value in settings.items() if has_setting(name, key)}
        own = {key: value for key, _, value in (pair.partition("=") for pair in pairs)}
        chosen: dict[str, Any] = {"seed": seed, **shared, **own}
        entrants[label if pairs else name.replace("_", "-")] = get_model(name, **chosen)
        unused -= set(shared)
    if unused:
        raise SitcastError(f"none of the chosen models has a setting {min(unused)!r}")
    return entrants


def _schedule(group: Group, horizon: int | None, count: int) -> Schedule | None:
    """None if no origin has enough values before it and a known one after it."""
    history, known = group.history, ~np.isnan(group.history.values)
    ready = known.cumsum(axis=1) >= FEWEST_VALUES
    if not ready.any():
        return None
    watched = np.flatnonzero(known.any(axis=0))
    first, end = max(int(watched[len(watched) // 2]), int(ready.any(axis=0).argmax()) + 1), int(watched[-1]) + 1
    usual = season(history.grid.step)
    horizon = int(horizon or max(min(usual if usual > 1 else UNSEASONAL_HORIZON, (end - first) // 2), 1))
    if end <= horizon:
        return None
    origins = spread_origins(end, horizon, count, first)
    origins = [at for at in origins if known[ready[:, at - 1], at : at + horizon].any()]
    return Schedule(history, horizon, origins) if origins else None
