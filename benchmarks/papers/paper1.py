"""Paper 1: learn from 70 values and forecast the next 7 (Table 1, Fig. 3)."""

from collections.abc import Iterator

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from benchmarks.papers.results import DEFAULT, PRINTED, Measured, backtested, print_claims, print_means
from sitcast.core.history import Floats, History
from sitcast.evaluate.scores import mae, mse
from sitcast.models import MODELS, get_model, has_setting
from sitcast.models.base import Model
from sitcast.models.transforms import MinMax

TRAINING, TEST = 70, 7
NAMES = ("ga-elman", "elman", "random-search-elman", "bp", "rbf", "mean", "naive")
SPLIT = "70/7 split"


def as_printed(name: str, seed: int) -> Model:
    preset = MODELS["ga-elman-paper"].preset
    return get_model(name, seed, **{key: value for key, value in preset.items() if has_setting(name, key)})


def split_forecasts(name: str, values: Floats, seed: int) -> tuple[Floats, Floats]:
    """The test days one step at a time, and all from the last training day: the paper does not say which it did."""
    if name == "naive":
        return values[TRAINING - 1 : -1], np.full(TEST, values[TRAINING - 1])
    paths = as_printed(name, seed).learn(values[:TRAINING]).paths(values, np.arange(TRAINING, len(values)), TEST)
    return paths[:, 0], paths[0]


class Paper1:
    points = TRAINING + TEST

    def measure(self, history: History, seed: int) -> Iterator[Measured]:
        values = history.values[0]
        unit = MinMax.of(values[:TRAINING], bottom=-1).unit
        for name in NAMES:
            one_step, recursive = ((path - values[TRAINING:]) / unit for path in split_forecasts(name, values, seed))
            yield SPLIT, name, "mse", np.mean(one_step**2)
            yield SPLIT, name, "mae", np.mean(np.abs(one_step))
            yield SPLIT, name, "recursive mae", np.mean(np.abs(recursive))
            for protocol, model in ((PRINTED, as_printed(name, seed)), (DEFAULT, get_model(name, seed))):
                rolled = backtested(model, history)
                yield protocol, name, "mse", mse(rolled)[0]
                yield protocol, name, "mae", mae(rolled)[0]

    def report(self, results: pl.DataFrame) -> None:
        columns = {
            "Table 1: MSE": (SPLIT, "mse"),
            "Table 1: MAE": (SPLIT, "mae"),
            "Split: MAE / naive": (SPLIT, "mae"),
            "Split, recursive: MAE / naive": (SPLIT, "recursive mae"),
            "Backtest, as printed: MAE / naive": (PRINTED, "mae"),
            "Backtest, defaults: MAE / naive": (DEFAULT, "mae"),
        }
        print_means(results, columns)
        spread = results.filter(measure="mae").group_by("series", "protocol", "model").agg(pl.col("value").std())
        claims = {
            "A GA start beats a random start": ("ga-elman", "elman", "mae"),
            "It varies less across seeds": ("ga-elman", "elman", "spread"),
            "It beats the best of as many random starts": ("ga-elman", "random-search-elman", "mae"),
            "GA-Elman beats the BP network": ("ga-elman", "bp", "mae"),
            "GA-Elman beats the RBF network": ("ga-elman", "rbf", "mae"),
            "GA-Elman beats the last value": ("ga-elman", "naive", "mae"),
            "GA-Elman beats the mean": ("ga-elman", "mean", "mae"),
        }
        with_spread = pl.concat([results, spread.with_columns(measure=pl.lit("spread"))], how="diagonal")
        print_claims(with_spread, claims, (SPLIT, PRINTED, DEFAULT))

    def figure(self, name: str, history: History, seed: int) -> Figure:
        figure, values, days = Figure((8, 4), layout="constrained"), history.values[0], np.arange(1, TEST + 1)
        axes = figure.subplots()
        axes.plot(days, values[TRAINING:], "ko-", linewidth=2.5, label="actual")
        for model in ("ga-elman", "elman", "bp", "rbf"):
            axes.plot(days, split_forecasts(model, values, seed)[0], ".-", label=model)
        axes.set(title=f"Fig. 3 on {name}", xlabel="test bucket", ylabel="value")
        figure.legend(loc="outside right upper", frameon=False)
        return figure
