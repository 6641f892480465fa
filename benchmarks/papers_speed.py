"""Times both papers' methods beside plain scripts, on the same data and the same number of evaluations.

    python -m benchmarks.papers_speed

Both sides use one core and every point, and neither is charged for imports or compiling.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from time import perf_counter, process_time

import numpy as np

from benchmarks.markdown import print_rows
from benchmarks.papers_plain import cma_sklearn, pygad_torch
from sitcast.core.grid import HOUR, Grid
from sitcast.core.history import Floats, History
from sitcast.models import get_model
from sitcast.models.elman.model import Elman
from sitcast.models.svr.model import Svr

YEAR = 8760


def counts(points: int, seed: int) -> Floats:
    """Hourly counts with a daily cycle and a wandering level."""
    random, level = np.random.default_rng(seed), np.zeros(points)
    for t in range(1, points):
        level[t] = 0.8 * level[t - 1] + random.normal(0, 0.25)
    return random.poisson(30 * np.exp(level + 0.6 * np.sin(np.arange(points) * 2 * np.pi / 24))).astype(float)


def our_elman(values: Floats, settings: Elman) -> float:
    forecasts = settings.learn(values).paths(values, np.arange(settings.lags, len(values)), 1)[:, 0]
    return float(np.mean((forecasts - values[settings.lags :]) ** 2))


def our_svr(values: Floats, settings: Svr) -> float:
    regression = settings.learn(values)
    return regression.trace[-1] * regression.embedding.scale.unit**2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--points", type=int, nargs="+", default=[70, 2000])
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, help="default: 30 up to 200 points, and 2 above")
    parser.add_argument("--cpu", action="store_true", help="processor time, for a busy machine")
    args = parser.parse_args()
    clock = process_time if args.cpu else perf_counter

    def timed(work: Callable[..., object], *arguments: object) -> tuple[float, object]:
        started, result = clock(), work(*arguments)
        return clock() - started, result

    races = {
        "`ga-elman`, PyGAD + PyTorch": (Elman(budget=602, epochs=200, early_stopping=False), our_elman, pygad_torch),
        "`cmaes-svr`, `cma` + scikit-learn": (Svr(lags=5), our_svr, cma_sklearn),
    }
    rows = []
    for name, (settings, *sides) in races.items():
        for side in sides:
            side(counts(40, 0), settings)
        for points in args.points:
            seeds = range(args.seed, args.seed + (args.seeds or (30 if points <= 200 else 2)))
            runs = np.array(
                [[timed(side, counts(points, s), replace(settings, seed=s)) for side in sides] for s in seeds]
            )
            ours, plain = runs[:, :, 0].mean(axis=0)
            loss = np.exp(np.log(runs[:, 0, 1] / runs[:, 1, 1]).mean())
            figures = (f"{ours:.3f} s", f"{plain:.2f} s", f"{plain / ours:.1f}x", f"{loss:.3f}")
            rows.append([name, f"{points:,}", str(len(seeds)), *figures])
    print_rows(["Model, plain script", "Points", "Seeds", "sitcast", "Plain", "Speed-up", "Loss / plain"], rows)

    year = History(counts(YEAR, args.seed)[None], Grid(datetime(2025, 1, 1, tzinfo=UTC), HOUR))
    fits = ([f"`{name}`", f"{timed(get_model(name).fit, year, 24)[0]:.2f} s"] for name in ("ga-elman", "cmaes-svr"))
    print_rows(["Model", "Default fit on a year of hours, calibration included"], fits)


if __name__ == "__main__":
    main()
