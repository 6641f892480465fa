"""A contest's outcomes as tables."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from sitcast.core.history import Floats, History
from sitcast.evaluate import scores
from sitcast.evaluate.contest import Outcome, Schedule
from sitcast.evaluate.rolling import Rolled

REFERENCE = "recent-quantiles"


def series_scores(outcomes: Mapping[str, Outcome], schedules: Sequence[Schedule], ids: pl.Series) -> pl.DataFrame:
    """A row for each model that ran and each series. `ids` follow the schedules' rows."""
    tables = {
        name: pl.concat(_scored(part, each.history) for part, each in zip(outcome.rolled, schedules, strict=True))
        for name, outcome in outcomes.items()
        if outcome.rolled
    }
    reference = tables[REFERENCE]["quantile_loss"] if REFERENCE in tables else pl.lit(None, pl.Float64)
    relative = pl.when(reference > 0).then(pl.col("quantile_loss") / reference)
    return pl.concat(
        table.select(pl.lit(name).alias("model"), ids.alias("unique_id"), relative.alias("relative_loss"), pl.all())
        for name, table in tables.items()
    ).filter(pl.col("mae").is_not_null())


def leaderboard(outcomes: Mapping[str, Outcome], by_series: pl.DataFrame) -> pl.DataFrame:
    """A row for each model, best first. Series count equally."""
    means = by_series.group_by("model").agg(pl.exclude("unique_id").mean()).with_columns(rmse=pl.col("mse").sqrt())
    ratios = [by_series.filter(model=name)["relative_loss"].to_numpy() for name in outcomes]
    board = pl.DataFrame(
        {
            "model": list(outcomes),
            "status": ["ok" if outcome.rolled else "failed" for outcome in outcomes.values()],
            "relative_loss": [scores.relative_loss(ratio, np.ones_like(ratio)) for ratio in ratios],
        }
    ).fill_nan(None)
    seconds = [sum(part.seconds for part in each.rolled) if each.rolled else None for each in outcomes.values()]
    return (
        board.join(means.drop("relative_loss"), on="model", how="left", maintain_order="left")
        .with_columns(
            seconds=pl.Series(seconds, dtype=pl.Float64),
            error=pl.Series([outcome.failure for outcome in outcomes.values()], dtype=pl.String),
        )
        .sort("relative_loss", "quantile_loss", nulls_last=True, maintain_order=True)
    )


def convergence(outcomes: Mapping[str, Outcome]) -> pl.DataFrame:
    """For each model that searches: the best RMSE after each evaluation, a geometric mean over its searches."""
    curves = [
        pl.DataFrame(schema={"model": pl.String, "family": pl.String, "evaluation": pl.Int64, "rmse": pl.Float64})
    ]
    for name, outcome in outcomes.items():
        if traces := [trace for part in outcome.rolled for trace in part.traces if trace[-1] > 0]:
            curve = mean_curve(traces)
            names = {"model": name, "family": outcome.family}
            curves.append(pl.DataFrame({**names, "evaluation": np.arange(len(curve)) + 1, "rmse": curve}))
    return pl.concat(curves)


def mean_curve(traces: Sequence[Floats]) -> Floats:
    """Paper 2's Fig. 6, from traces of squared errors. A search that stopped early stays where it ended."""
    longest = max(map(len, traces))
    logs = sum(np.log(np.pad(trace, (0, longest - len(trace)), mode="edge")) for trace in traces)
    return np.asarray(np.exp(logs / len(traces) / 2))


def _scored(rolled: Rolled, history: History) -> pl.DataFrame:
    under = scores.coverage(rolled)
    columns = {
        "quantile_loss": scores.quantile_loss(rolled),
        "mase": scores.mase(rolled, history),
        "mae": scores.mae(rolled),
        "rmse": np.sqrt(scores.mse(rolled)),
        "mse": scores.mse(rolled),
        "mre": scores.mre(rolled),
        "coverage": scores.interval_coverage(rolled) if len(rolled.levels) > 1 else np.full(len(under), np.nan),
        **{f"under_q{level:g}": under[:, i] for i, level in enumerate(rolled.levels)},
    }
    return pl.DataFrame(columns).fill_nan(None)
