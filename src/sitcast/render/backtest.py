"""The backtest's page."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import polars as pl

from sitcast.core.history import Floats
from sitcast.core.phrases import percent
from sitcast.evaluate.leaderboard import REFERENCE
from sitcast.render.charts import SERIES_COLOURS, Figure, Trace, band, figure, label, line, numbers
from sitcast.render.leaderboard import board_cells
from sitcast.render.page import render_page

MOST_SERIES, MOST_POINTS, MOST_BARS, MOST_TICKS = 6, 2000, 80, 5
OPEN_MODELS = 3  # the others appear on a click in the legend


def backtest_page(
    board: pl.DataFrame,
    forecasts: pl.DataFrame,
    curves: pl.DataFrame,
    levels: Floats,
    method: str,
    notes: Sequence[str],
) -> str:
    """`forecasts` holds the series to draw."""
    ranked = board.filter(status="ok")["model"]
    colours = {name: SERIES_COLOURS[rank % len(SERIES_COLOURS)] for rank, name in enumerate(ranked)}
    series = [
        {
            "name": name,
            "forecast": _against_actual(_latest(points), colours, levels),
            "errors": _absolute_errors(_latest(points), colours),
            "means": _mean_errors(points, colours),
        }
        for (name,), points in forecasts.partition_by("unique_id", as_dict=True).items()
    ]
    header, rows = board_cells(board, levels)
    return render_page(
        "backtest.html",
        header=header,
        rows=rows,
        failures=board.filter(status="failed").select("model", "error").rows(),
        best=ranked[0],
        result=_result(board.filter(status="ok")),
        series=series,
        convergence={
            family: _convergence(rows, colours)
            for (family,), rows in curves.partition_by("family", as_dict=True).items()
        },
        most_series=MOST_SERIES,
        method=method,
        notes=notes,
    )


def _result(ranked: pl.DataFrame) -> str:
    """The winner's lead over the runner-up, and over the baseline that losses are relative to."""
    losses = dict(ranked.select("model", "relative_loss").drop_nulls().drop_nans().rows())
    best, *others = losses or [""]
    rivals = [name for name in dict.fromkeys([*others[:1], REFERENCE]) if name != best and losses.get(name)]
    gains = {name: 1 - losses[best] / losses[name] for name in rivals}
    leads = [
        f"{percent(gain)} below that of {name}" if gain else f"the same as that of {name}"
        for name, gain in gains.items()
    ]
    words = f"Its quantile loss is {' and '.join(leads)}." if leads else ""
    return f"{words} No model beats this simple baseline here." if best == REFERENCE else words


def _latest(points: pl.DataFrame) -> pl.DataFrame:
    """The last origins that fit a chart, laid end to end along `x` with a break between them."""
    horizon = points["step"].n_unique()
    origins = points["origin"].unique().sort().tail(max(MOST_POINTS // horizon, 1))
    place = (pl.col("origin").rank("dense").cast(pl.Int64) - 1) * (horizon + (horizon > 1)) + pl.col("step") - 1
    when = pl.col("ds").cast(pl.String).str.head(16).str.strip_suffix(" 00:00")
    return points.filter(pl.col("origin").is_in(origins.implode())).with_columns(x=place, when=when)


def _against_actual(points: pl.DataFrame, colours: Mapping[str, str], levels: Floats) -> Figure:
    best = points.filter(model=next(iter(colours)))
    x = list(range(best["x"][-1] + 1))

    def spread(rows: pl.DataFrame, column: str) -> Floats:
        values = np.full(len(x), np.nan)
        values[rows["x"].to_numpy()] = rows[column].to_numpy()
        return values

    traces: list[Trace] = []
    low, high = f"q{levels[0]:g}", f"q{levels[-1]:g}"
    for rows in best.partition_by("origin") if len(x) > best.height else [best]:  # a fill would bridge the breaks
        floor, ceiling = band(rows["x"].to_list(), rows[low], rows[high], f"{low} to {high}", "--fan-outer")
        shared = {"legendgroup": "band", "hoverinfo": "skip"}
        traces += [floor | shared, ceiling | shared | {"showlegend": not traces}]
    dates = dict(best.select("x", "when").rows())
    hover = {"text": [dates.get(place) for place in x], "hovertemplate": "%{y} at %{text}"}
    traces.append(line(x, spread(best, "y"), "actual", "--ink", width=2) | hover)
    for rank, (name, colour) in enumerate(colours.items()):
        traces.append(line(x, spread(points.filter(model=name), "point"), name, colour) | _shown(rank))
    return figure(traces, height=_height(colours) + 40, xaxis=_ticks(best), yaxis={"rangemode": "tozero"})


def _absolute_errors(points: pl.DataFrame, colours: Mapping[str, str]) -> Figure:
    title = "absolute error"
    if points["x"].n_unique() > MOST_BARS:
        by_origin = points.group_by("model", "origin", maintain_order=True)
        points, title = by_origin.agg(pl.col("x", "when", "step").first(), pl.col("ae").mean()), "mean error by origin"
    traces = []
    for rank, (name, colour) in enumerate(colours.items()):
        rows = points.filter(model=name)
        bars = {"type": "bar", "x": rows["x"].to_list(), "y": numbers(rows["ae"]), "marker": {"color": colour}}
        traces.append(bars | {"name": label(name)} | _shown(rank))
    return figure(traces, height=_height(colours), xaxis=_ticks(rows), yaxis={"title": {"text": title}})


def _mean_errors(points: pl.DataFrame, colours: Mapping[str, str]) -> Figure:
    by_origin = points.group_by("model", "origin").agg(pl.col("ae").mean()).drop_nulls()
    ae = pl.col("ae")
    means = by_origin.group_by("model").agg(mean=ae.mean(), error=ae.std() / ae.len().sqrt()).sort("mean", "model")
    bars = {
        "type": "bar",
        "orientation": "h",
        "y": [label(name) for name in means["model"]],
        "x": numbers(means["mean"]),
        "error_x": {"array": numbers(means["error"]), "color": "--ink", "thickness": 1.2},
        "marker": {"color": [colours[name] for name in means["model"]]},
        "name": "MAE",
    }
    models = {"type": "category", "autorange": "reversed", "dtick": 1, "ticklabelstandoff": 6}
    errors = {"title": {"text": "MAE ± standard error"}, "showgrid": True}
    return figure([bars], height=_height(colours), xaxis=errors, yaxis=models, hovermode="closest")


def _convergence(curves: pl.DataFrame, colours: Mapping[str, str]) -> Figure:
    if len(colours) > len(SERIES_COLOURS):  # then they repeat, and two of these curves might share one
        colours = dict(zip(curves["model"].unique(maintain_order=True), cycle(SERIES_COLOURS)))
    traces = [
        line(rows["evaluation"].to_list(), rows["rmse"], name, colours[name])
        for (name,), rows in curves.partition_by("model", as_dict=True).items()
    ]
    evaluations = {"type": "log", "dtick": 1, "title": {"text": "evaluations"}}
    return figure(traces, showlegend=True, xaxis=evaluations, yaxis={"title": {"text": "best RMSE, scaled"}})


def _ticks(rows: pl.DataFrame) -> dict[str, Any]:
    starts = rows.filter(step=1)
    starts = starts.gather_every(-(-starts.height // MOST_TICKS))
    text = [when.replace(" ", "<br>") for when in starts["when"]]
    return {"tickvals": starts["x"].to_list(), "ticktext": text, "tickangle": 0, "unifiedhovertitle": {"text": " "}}


def _height(colours: Mapping[str, str]) -> int:
    return 150 + 18 * max(len(colours), 7)


def _shown(rank: int) -> Trace:
    return {"visible": rank < OPEN_MODELS or "legendonly"}
