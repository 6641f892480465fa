"""Paper 2: 120 values in ten blocks (Tables 2-5, Figs. 4-9).

`rotate` keeps the paper's leaks on purpose: each block is scaled by its own range, nine rounds in ten learn from the
future, and the search is judged on the test block.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl
from matplotlib.figure import Figure

from benchmarks.markdown import print_rows
from benchmarks.papers.results import (
    DEFAULT,
    PRINTED,
    Measured,
    backtested,
    logs,
    print_claims,
    print_means,
)
from sitcast.core.history import Floats, History
from sitcast.evaluate.leaderboard import mean_curve
from sitcast.evaluate.scores import mae
from sitcast.models import MODELS, get_model
from sitcast.models.svr.accumulation import Embedding
from sitcast.models.svr.machine import Machine, Parameters, Validation
from sitcast.models.svr.model import Svr

BLOCKS, BLOCK, LAGS = 10, 12, 3
ROTATION = "ten blocks"
CLOSE = 1.02  # converged: an MSE within 2% of the lowest that any of the searches found
# Tables 3 and 4 share their figure for CMA-ES with the row of Table 5 that has no accumulation, so they have none here.
SEARCHES = {"cmaes": "cmaes", "pso": "pso", "ga": "ga", "sa": "sa", "random search": "random"}
VARIANTS = {
    "cmaes, literal sum": {"search": "cmaes", "accumulation": "literal"},
    "cmaes, window sum": {"search": "cmaes", "accumulation": "window"},
    **{name: {"search": search, "accumulation": "none"} for name, search in SEARCHES.items()},
    "untuned": {"search": "none", "accumulation": "none"},
}


@dataclass(frozen=True)
class Rotation:
    """Arrays are shaped (block, pair)."""

    targets: Floats  # on the scale that the machine sees
    outputs: Floats
    forecasts: Floats  # in the series' units
    traces: list[Floats]


def rotate(values: Floats, settings: Svr) -> Rotation:
    blocks, buckets = values.reshape(BLOCKS, BLOCK), np.arange(LAGS, BLOCK)
    embeddings = [Embedding.of(block, settings.accumulation, LAGS) for block in blocks]
    pairs = [embedding.pairs(block, buckets) for embedding, block in zip(embeddings, blocks, strict=True)]
    inputs, targets = (np.array(part) for part in zip(*pairs, strict=True))
    outputs, forecasts, traces, cut = np.empty_like(targets), np.empty_like(targets), [], targets[1:].size
    for test, embedding in enumerate(embeddings):
        x, y = (np.concatenate(np.roll(part, -test - 1, axis=0)) for part in (inputs, targets))  # the test block last
        parameters = Parameters(settings.c, settings.width, settings.epsilon)
        if settings.search != "none":
            parameters, trace = Validation(x, y, [cut]).tune(settings.search, settings.budget, settings.seed)
            traces.append(trace)
        outputs[test] = Machine.fit(x[:cut], y[:cut], parameters).predict(x[cut:])
        forecasts[test] = embedding.decode(outputs[test], embedding.scale.invert(targets[test]) - blocks[test, LAGS:])
    return Rotation(targets, outputs, np.maximum(forecasts, 0), traces)


def convergence(protocol: str, traces: Mapping[str, list[Floats]]) -> Iterator[Measured]:
    """Each search's last loss, and the evaluations that it took to converge (the budget, if it never did)."""
    for same_problem in zip(*(traces[name] for name in SEARCHES), strict=True):
        lowest = min(trace[-1] for trace in same_problem)
        for name, trace in zip(SEARCHES, same_problem, strict=True):
            if lowest > 0:
                yield protocol, name, "search loss", trace[-1]
                yield protocol, name, "evaluations", float(min((trace > CLOSE * lowest).sum() + 1, len(trace)))


class Paper2:
    points = BLOCKS * BLOCK

    def __init__(self, budget: int) -> None:
        self.printed = {**MODELS["cmaes-svr-paper"].preset, "budget": budget, "tolerance": 0}
        self.traces: dict[str, list[Floats]] = defaultdict(list)

    def rotations(self, values: Floats, seed: int) -> dict[str, Rotation]:
        return {name: rotate(values, Svr(seed, **self.printed | variant)) for name, variant in VARIANTS.items()}

    def measure(self, history: History, seed: int) -> Iterator[Measured]:
        blocks, rotations = history.values.reshape(BLOCKS, BLOCK), self.rotations(history.values[0], seed)
        for name, rotation in rotations.items():
            errors, nonzero = rotation.outputs - rotation.targets, rotation.targets > 0
            yield ROTATION, name, "scaled mse", np.mean(errors**2)
            yield ROTATION, name, "scaled mre", np.mean(np.abs(errors[nonzero]) / rotation.targets[nonzero])
            yield ROTATION, name, "mae", np.mean(np.abs(rotation.forecasts - blocks[:, LAGS:]))
            yield from ((ROTATION, name, f"round {i}", np.mean(row**2)) for i, row in enumerate(errors, start=1))
            self.traces[name] += [trace for trace in rotation.traces if trace[-1] > 0]
        yield ROTATION, "naive", "mae", np.mean(np.abs(np.diff(blocks)[:, LAGS - 1 :]))
        yield from convergence(ROTATION, {name: rotation.traces for name, rotation in rotations.items()})

        for protocol, settings in ((PRINTED, self.printed), (DEFAULT, {})):
            models = {name: Svr(seed, **settings | variant) for name, variant in VARIANTS.items()}
            models |= {"mean": get_model("mean", log=protocol == DEFAULT), "naive": get_model("naive")}
            rolled = {name: backtested(model, history) for name, model in models.items()}
            yield from ((protocol, name, "mae", mae(each)[0]) for name, each in rolled.items())
            yield from convergence(protocol, {name: list(each.traces) for name, each in rolled.items()})

    def report(self, results: pl.DataFrame) -> None:
        rounds = [f"round {i}" for i in range(1, BLOCKS + 1)]
        means = (
            np.exp(logs(results, "cmaes, literal sum", (ROTATION, each))["value"].to_numpy().mean()) for each in rounds
        )
        print_rows(["Table 2: round", *map(str, range(1, BLOCKS + 1))], [["MSE", *(f"{m:.4f}" for m in means)]])
        columns = {
            "Tables 3-5: MSE": (ROTATION, "scaled mse"),
            "Tables 3-5: MRE": (ROTATION, "scaled mre"),
            "Evaluations to converge": (ROTATION, "evaluations"),
            "Ten blocks: MAE / naive": (ROTATION, "mae"),
            "Backtest, as printed: MAE / naive": (PRINTED, "mae"),
            "Backtest, defaults: MAE / naive": (DEFAULT, "mae"),
        }
        print_means(results, columns)
        rivals = {"pso": "PSO", "ga": "GA", "sa": "SA", "random search": "random search"}
        claims = {
            "Tuned SVR beats untuned": ("cmaes", "untuned", "mae"),
            **{
                f"CMA-ES converges sooner than {words}": ("cmaes", name, "evaluations")
                for name, words in rivals.items()
            },
            **{
                f"CMA-ES converges lower than {words}": ("cmaes", name, "search loss") for name, words in rivals.items()
            },
            "CMA-ES forecasts better than random search": ("cmaes", "random search", "mae"),
            "Accumulation helps, on the paper's scale": ("cmaes, literal sum", "cmaes", "scaled mse"),
            "Accumulation helps, in the series' units": ("cmaes, literal sum", "cmaes", "mae"),
            "A sum restarted in each window helps": ("cmaes, window sum", "cmaes", "mae"),
        }
        print_claims(results, claims, (ROTATION, PRINTED, DEFAULT))

    def figure(self, name: str, history: History, seed: int) -> Figure:
        rotations, actual = self.rotations(history.values[0], seed), history.values.reshape(BLOCKS, BLOCK)[:, LAGS:]
        figure = Figure((13, 10), layout="constrained")
        figure.suptitle(f"Paper 2's protocol on {name}; Fig. 6 is over all the series")
        panels = dict(zip(range(4, 10), figure.subplots(3, 2).flat, strict=True))
        colours = {model: f"C{i}" for i, model in enumerate(VARIANTS)}
        proposed, four = "cmaes, literal sum", list(SEARCHES)[:4]

        panels[4].plot(rotations[proposed].targets.ravel(), "k", label="actual")
        panels[4].plot(rotations[proposed].outputs.ravel(), color=colours[proposed], label=proposed)
        panels[4].set(title="Fig. 4: the scaled running sums", xlabel="test pair")
        for number, title, models in (
            (5, "tuned and untuned", ["cmaes", "untuned"]),
            (8, "four optimisers", four),
            (9, "with and without accumulation", [proposed, "cmaes"]),
        ):
            panels[number].plot(actual.ravel(), "k", label="actual")
            for model in models:
                panels[number].plot(rotations[model].forecasts.ravel(), color=colours[model], label=model)
            panels[number].set(title=f"Fig. {number}: {title}", xlabel="test pair", ylabel="value")
        for model in SEARCHES:
            curve = mean_curve(self.traces[model])
            panels[6].semilogx(np.arange(len(curve)) + 1, curve, color=colours[model], label=model)
        panels[6].set(title="Fig. 6: convergence", xlabel="evaluations", ylabel="RMSE")
        for i, model in enumerate(four):
            errors = np.abs(rotations[model].forecasts - actual)[0]
            panels[7].bar(np.arange(1, len(errors) + 1) + (i - 1.5) / 5, errors, 0.2, color=colours[model], label=model)
        panels[7].set(title="Fig. 7: absolute errors in the first block", xlabel="test pair", ylabel="AE")
        for panel in panels.values():
            panel.margins(y=0.2)
            panel.legend(frameon=False, ncols=5, loc="upper center")
        return figure
