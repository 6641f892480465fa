"""Times `sitcast.forecast` against Chronos-2 on the same simulated hourly series of 8 weeks, 24 hours ahead.

Needs chronos-forecasting, which downloads amazon/chronos-2. Loading either model is not timed.

python -m benchmarks.forecast_speed --series 1000
"""

import argparse
import time
from collections.abc import Callable
from datetime import UTC, datetime

import numpy as np
import polars as pl

import sitcast
from benchmarks.markdown import print_rows
from sitcast.core.grid import HOUR, Grid
from sitcast.core.history import History
from sitcast.models.auto import Auto
from training.shapes import Draw
from training.simulator import simulate

HOURS, HORIZON, LEVELS = 8 * 168, 24, [0.1, 0.5, 0.9, 0.99]
GRID = Grid(datetime(2026, 1, 5, tzinfo=UTC), HOUR)


def simulated(count: int, seed: int) -> np.ndarray:
    """No series is all zeros, since `auto` would skip it."""
    draw, series = Draw(np.random.default_rng(seed), GRID.clock(HOURS), 3600), []
    while len(series) < count:
        if (values := simulate(draw)).any():
            series.append(values)
    return np.stack(series)


def as_frame(values: np.ndarray) -> pl.DataFrame:
    rows = np.arange(values.size)
    names = pl.Series([f"host-{number}" for number in range(len(values))])
    times = GRID.times(HOURS).gather(rows % HOURS)
    return pl.DataFrame({"unique_id": names.gather(rows // HOURS), "ds": times, "y": values.ravel()})


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_frame(values: np.ndarray) -> float:
    frame = as_frame(values)
    sitcast.forecast(frame.head(HOURS), HORIZON, LEVELS)
    return timed(lambda: sitcast.forecast(frame, HORIZON, LEVELS))


def time_chronos(values: np.ndarray) -> float:
    import torch
    from chronos import BaseChronosPipeline

    pipeline = BaseChronosPipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    inputs = list(torch.tensor(values, dtype=torch.float32))
    pipeline.predict_quantiles(inputs[:1], HORIZON, quantile_levels=LEVELS)
    return timed(lambda: pipeline.predict_quantiles(inputs, HORIZON, quantile_levels=LEVELS))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--series", type=int, default=1000, help="for the comparison; auto also runs on ten times more")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    many = simulated(10 * options.series, options.seed)
    few = many[: options.series]
    runs = [
        ("`sitcast.forecast`", len(few), time_frame(few)),
        ("`sitcast.forecast`", len(many), time_frame(many)),
        (
            "`auto` on arrays",
            len(many),
            timed(lambda: Auto().quantiles(History(many, GRID), HORIZON, np.array(LEVELS))),
        ),
        ("Chronos-2 on tensors", len(few), peer := time_chronos(few)),
    ]
    rows = [
        [name, f"{count:,}", f"{seconds:.2f}", f"{count / seconds:,.0f}", f"{count / seconds * peer / len(few):,.0f}"]
        for name, count, seconds in runs
    ]
    print_rows(["Forecaster", "Series", "Seconds", "Series a second", "Times Chronos-2"], rows, ["---"] + ["--:"] * 4)


if __name__ == "__main__":
    main()
