"""Measurements (series, seed, protocol, model, measure, value) as tables, and as verdicts on claims."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from benchmarks.markdown import print_rows
from sitcast.core.history import History
from sitcast.evaluate.rolling import Rolled, roll
from sitcast.models.base import Model

Measured = tuple[str, str, str, float]  # protocol, model, measure, value
Column = tuple[str, str]  # protocol, measure
PRINTED, DEFAULT = "backtest, as printed", "backtest, defaults"
REFITS, RESAMPLES = 3, 5000


def backtested(model: Model, history: History) -> Rolled:
    """One step ahead, from every bucket of the last two fifths."""
    origins = range(history.length * 3 // 5, history.length)
    return roll(model, history, 1, np.array([0.5]), origins, refit_every=-(-len(origins) // REFITS))


def logs(results: pl.DataFrame, model: str, column: Column) -> pl.DataFrame:
    """Each series' mean log value over seeds. A zero has no ratio, and is left out."""
    chosen = results.filter(pl.col("value") > 0, pl.col("value").is_finite(), protocol=column[0], measure=column[1])
    return chosen.filter(model=model).group_by("series").agg(pl.col("value").log().mean()).sort("series")


def log_ratios(results: pl.DataFrame, model: str, rival: str, column: Column) -> np.ndarray:
    both = logs(results, model, column).join(logs(results, rival, column), on="series", maintain_order="left")
    return (both["value"] - both["value_right"]).to_numpy()


def print_means(results: pl.DataFrame, columns: Mapping[str, Column]) -> None:
    """Geometric means over seeds and series. Under a title that ends "/ naive", relative to the naive forecast."""

    def cell(model: str, title: str) -> str:
        relative = title.endswith("/ naive")
        column = columns[title]
        values = log_ratios(results, model, "naive", column) if relative else logs(results, model, column)["value"]
        return f"{np.exp(values.mean()):#.3g}".rstrip(".") if len(values) else "-"

    models = results["model"].unique(maintain_order=True)
    print_rows(["Model", *columns], ([model, *(cell(model, title) for title in columns)] for model in models))


def print_claims(results: pl.DataFrame, claims: Mapping[str, tuple[str, str, str]], protocols: Sequence[str]) -> None:
    """A claim is that a model's measure is lower than its rival's. The 95% interval resamples the series."""

    def verdict(model: str, rival: str, column: Column) -> str:
        ratios = log_ratios(results, model, rival, column)
        if len(ratios) < 5:
            return f"{np.exp(ratios.mean()):.2f}, too few series to judge" if len(ratios) else "-"
        means = np.random.default_rng(0).choice(ratios, (RESAMPLES, len(ratios))).mean(axis=1)
        low, high = np.exp(np.quantile(means, [0.025, 0.975]))
        word = "**held**" if high < 1 else "**reversed**" if low > 1 else "not shown"
        return f"{word}: {np.exp(ratios.mean()):.2f} ({low:.2f}-{high:.2f})"

    rows = (
        [claim, *(verdict(model, rival, (protocol, measure)) for protocol in protocols)]
        for claim, (model, rival, measure) in claims.items()
    )
    print_rows(["Claim", *map(str.capitalize, protocols)], rows)
