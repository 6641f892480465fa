"""Quantile forecasts for a frame or file of series."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, Unpack

import numpy as np
import polars as pl

from sitcast.app.io.cluster import Cluster, job_map
from sitcast.core.errors import SitcastError, SitcastWarning
from sitcast.core.history import Floats, History
from sitcast.models import FEWEST_FOR_ANY, SIMPLE_MODEL, get_model
from sitcast.models.base import Model
from sitcast.models.jobs import JobMap, row_parts
from sitcast.models.learner import Learner
from sitcast.models.threads import in_threads
from sitcast.models.total import total_quantiles
from sitcast.models.tree import cap_by_parents
from sitcast.series.panel import Panel, SeriesOptions, load_panel

QUANTILES = (0.1, 0.5, 0.9)
MAX_HORIZON = 10_000
MAX_QUANTILES = 199
MAX_RESULT = 200_000_000  # series times horizon times quantiles: 1.6 GB
FEWEST_FOR_AUTO = 12


def forecast(
    frame: Any,
    horizon: int = 24,
    quantiles: Iterable[float] = QUANTILES,
    model: str = "auto",
    *,
    total: bool = False,
    seed: int = 0,
    cluster: "Cluster | None" = None,
    settings: Mapping[str, Any] | None = None,
    **options: Unpack[SeriesOptions],
) -> Any:
    """Forecasts the `horizon` buckets after each series' last row.

    `frame` is a Polars or pandas frame with `unique_id, ds, y`, or the path of a series file. The result is the same
    kind of frame (Polars for a file), with `unique_id, ds` and a column such as `q0.9` for each quantile.

    total: one row a series, for the sum over the horizon; its `ds` is the first bucket.
    cluster: a Dask scheduler's address or a `distributed.Client`, to spread the series over its workers.
    settings: the model's settings, by name.
    tz: the zone whose clock the series follow, and that of times written without one.
    every: the bucket size, such as "1h", where the rows are too sparse to show it or `ds` holds integers.
    date_format, decimal: a strftime pattern and the decimal mark, for a file where they are ambiguous.
    columns: unusual column names, such as {"y": "blocked"}.
    """
    levels = check_request(horizon, quantiles)
    chosen = get_model(model, **{"seed": seed, **(settings or {})})
    panel = load_panel(frame, **options)
    with job_map(cluster) as map_jobs:
        result, notes = forecast_panel(panel, int(horizon), levels, chosen, total=total, map_jobs=map_jobs)
    for note in notes:
        warnings.warn(note, SitcastWarning, stacklevel=2)
    return panel.like_input(result)


def check_request(horizon: object, quantiles: Iterable[float]) -> Floats:
    """The quantiles' levels, ascending."""
    if isinstance(horizon, bool) or not isinstance(horizon, Integral) or not 1 <= int(horizon) <= MAX_HORIZON:
        raise SitcastError(f"the horizon must be a whole number of buckets from 1 to {MAX_HORIZON:,}, not {horizon!r}")
    asked = list(quantiles) if isinstance(quantiles, Iterable) and not isinstance(quantiles, str) else [quantiles]
    for level in asked:
        if not isinstance(level, Real) or not 0 < float(level) < 1:
            raise SitcastError(f"a quantile must be a number between 0 and 1, such as 0.9, not {level!r}")
    levels = np.unique(np.array(asked, dtype=np.float64))
    if not 1 <= len(levels) <= MAX_QUANTILES:
        raise SitcastError(f"ask for 1 to {MAX_QUANTILES} quantiles, not {len(levels):,}")
    if len({f"{level:g}" for level in levels}) < len(levels):
        raise SitcastError("quantiles must differ within six digits, since those name the columns")
    return levels


@dataclass(frozen=True)
class _Job:
    model: Model
    history: History
    horizon: int
    levels: Floats
    total: bool
    simple: bool


def _run(job: _Job) -> Floats:
    model, history, horizon, levels = job.model, job.history, job.horizon, job.levels
    if not job.total:
        return model.fit(history, horizon).quantiles(history, horizon, levels)
    if job.simple:  # too few values to tell how buckets move together, so they are taken to move as one
        return horizon * model.fit(history, 1).quantiles(history, 1, levels)
    return total_quantiles(model, history, horizon, levels)[:, None]


def forecast_panel(
    panel: Panel, horizon: int, levels: Floats, model: Model, *, total: bool = False, map_jobs: JobMap = in_threads
) -> tuple[pl.DataFrame, tuple[str, ...]]:
    """The forecast, and notes on what was assumed and on each series with a short history."""
    if len(panel.ids) * horizon * len(levels) > MAX_RESULT:
        raise SitcastError(f"the forecast would hold over {MAX_RESULT:,} values; ask for fewer series or quantiles")
    known = np.zeros(len(panel.ids), dtype=np.int64)
    for group in panel.groups:
        known[group.members] = np.count_nonzero(~np.isnan(group.history.values), axis=1)
    enough = known >= FEWEST_FOR_ANY
    if not enough.any():
        raise SitcastError(f"too little history: a forecast needs {FEWEST_FOR_ANY} known values, not {known.max()}")
    needed = FEWEST_FOR_AUTO if isinstance(model, type(get_model("auto"))) else FEWEST_FOR_ANY
    # Where no series is long enough for a model that was asked for by name, the model says so.
    if isinstance(model, Learner) and known.max() >= model.fewest_values:
        needed = model.fewest_values
    simple = enough & (known < needed)

    steps = 1 if total else horizon
    group_of = np.zeros(len(panel.ids), dtype=np.int64)
    jobs, members = [], []
    for number, group in enumerate(panel.groups):
        group_of[group.members] = number
        for method, suited in ((model, enough & ~simple), (get_model(SIMPLE_MODEL), simple)):
            rows = suited[group.members]
            history = group.history if rows.all() else group.history.of_rows(rows)
            for part in row_parts(method, len(history.values)):
                jobs.append(_Job(method, history.of_rows(part), horizon, levels, total, simple=method is not model))
                members.append(group.members[rows][part])
    values = np.full((len(panel.ids), steps, len(levels)), np.nan)
    for series, found in zip(members, map_jobs(_run, jobs), strict=True):
        values[series] = found

    times = pl.concat(group.times(group.history.length, steps) for group in panel.groups)
    table = cap_by_parents(values, panel.parents).reshape(-1, len(levels))
    result = pl.DataFrame(
        [
            panel.ids.gather(np.arange(len(panel.ids)).repeat(steps)),
            times.gather((group_of[:, None] * steps + np.arange(steps)).ravel()),
            *(pl.Series(f"q{level:g}", table[:, i], nan_to_null=True) for i, level in enumerate(levels)),
        ]
    )
    shortfalls = (
        (simple, f"short history (under {needed} known values), so a simple forecast ({SIMPLE_MODEL})"),
        (~enough, f"too little history (under {FEWEST_FOR_ANY} known values), so an empty forecast"),
    )
    notes = (f"{what} for {some_ids(panel.ids.filter(which))}" for which, what in shortfalls if which.any())
    return result, (*panel.notes, *notes)


def some_ids(ids: pl.Series) -> str:
    return ", ".join(map(repr, ids.head(5))) + (f" and {len(ids) - 5:,} more" if len(ids) > 5 else "")
