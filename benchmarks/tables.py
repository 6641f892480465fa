"""Times event tables against a plain Python loop, and many series on their way into and out of a forecast.

python -m benchmarks.tables --megabytes 1000
"""

import argparse
import csv
import ipaddress
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from datetime import datetime
from functools import lru_cache
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.markdown import print_rows
from sitcast.app.forecast import forecast_panel
from sitcast.series.panel import load_panel

ROWS_AT_ONCE = 200_000
SIGNATURES = pl.Series([f"Suspicious request of kind {number}, to a web server" for number in range(300)])
KIBANA_TIME = "%b %-d, %Y @ %H:%M:%S%.3f"
KINDS = ("events.csv", "kibana.csv", "events.jsonl")


def events(rng: np.random.Generator, count: int, start: int) -> pl.DataFrame:
    def among(values: list[str]) -> pl.Series:
        return pl.Series(values).gather(rng.integers(len(values), size=count))

    return pl.DataFrame(
        {
            "timestamp": np.datetime64("2026-01-01", "ms")
            + (start + np.arange(count)) * 400
            + rng.integers(400, size=count),
            "src_ip": among([f"198.18.{n // 250}.{n % 250 + 1}" for n in range(20_000)]),
            "src_port": rng.integers(32768, 61000, count),
            "dest_ip": among([f"10.0.0.{n}" for n in range(1, 200)]),
            "dest_port": rng.choice([22, 80, 443, 3389, 8080], count),
            "proto": among(["TCP", "UDP"]),
            "signature": SIGNATURES.gather(rng.zipf(1.5, count) % len(SIGNATURES)),
            "severity": among(["low", "medium", "high"]),
            "action": among(["allowed", "blocked"]),
            "ticket": rng.integers(10**12, size=count),
        }
    )


def write(path: Path, megabytes: float, seed: int) -> None:
    rng, rows = np.random.default_rng(seed), 0
    with path.open("wb") as file:
        while (left := megabytes * 1e6 - os.fstat(file.fileno()).st_size) > 0:
            frame = events(rng, int(min(ROWS_AT_ONCE, left // 250 + 1000)), rows)
            kibana = path.name == "kibana.csv"
            frame = frame.with_columns(pl.col("timestamp").dt.strftime(KIBANA_TIME if kibana else "%FT%T%.3fZ"))
            if path.suffix == ".jsonl":
                frame.write_ndjson(file)
            else:
                frame.write_csv(file, include_header=not rows, quote_style="always" if kibana else "necessary")
            file.flush()
            rows += len(frame)


def plain_loop(path: Path) -> int:
    """Takes out the same fields and parses the time, and keeps only counts."""
    canonical = lru_cache(maxsize=None)(lambda text: str(ipaddress.ip_address(text)))
    kibana, counts = path.name == "kibana.csv", Counter()
    with path.open(newline="") as file:
        for row in map(json.loads, file) if path.suffix == ".jsonl" else csv.DictReader(file):
            stamp = row["timestamp"]
            moment = datetime.strptime(stamp, "%b %d, %Y @ %H:%M:%S.%f") if kibana else datetime.fromisoformat(stamp)
            alert = (
                *(moment, canonical(row["dest_ip"]), row["severity"], canonical(row["src_ip"]), int(row["src_port"])),
                *(int(row["dest_port"]), row["proto"].lower(), row["signature"], row["action"] == "blocked"),
            )
            counts[alert[1:3]] += 1
    return counts.total()


def inspect(path: Path) -> int:
    command = [sys.executable, "-m", "sitcast", "inspect", str(path), "--json", "--tz", "UTC"]
    return json.loads(subprocess.run(command, check=True, capture_output=True).stdout)["alerts"]


class Zero:
    """A model that costs nothing, so that only the way in and out is timed."""

    def fit(self, history, horizon):
        return self

    def quantiles(self, history, horizon, levels):
        return np.zeros((len(history.values), horizon, len(levels)))


def series_frame(count: int, seed: int, hours: int = 8 * 168) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "unique_id": pl.Series([f"host-{n}" for n in range(count)]).gather(np.arange(count).repeat(hours)),
            "ds": np.tile(np.datetime64("2026-03-01", "us") + np.arange(hours) * np.timedelta64(1, "h"), count),
            "y": np.random.default_rng(seed).poisson(5, count * hours).astype(float),
        }
    ).with_columns(pl.col("ds").dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Berlin"))


def pass_through(frame: object) -> int:
    panel = load_panel(frame)
    return len(panel.like_input(forecast_panel(panel, 24, np.array([0.1, 0.5, 0.9]), Zero())[0]))


def timed(work: Callable[..., int], argument: object) -> tuple[float, int]:
    start = time.perf_counter()
    result = work(argument)
    return time.perf_counter() - start, result


def against_loop(name: str, megabytes: float, seed: int) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, name), megabytes, seed)
        (ours, alerts), (plain, rows) = timed(inspect, path), timed(plain_loop, path)
        if alerts != rows:
            sys.exit(f"{name}: {alerts:,} alerts from {rows:,} rows")
        return [name, f"{path.stat().st_size / 1e6:,.0f}", f"{ours:.1f}", f"{plain:.1f}", f"{plain / ours:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=1000)
    parser.add_argument("--series", type=int, default=10_000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    header = ["Event table", "MB", "`sitcast inspect`, s", "Python loop, s", "Ratio"]
    print_rows(header, (against_loop(name, options.megabytes, options.seed) for name in KINDS), ["---"] + ["--:"] * 4)

    frame = series_frame(options.series, options.seed)
    with tempfile.TemporaryDirectory() as folder:
        frame.write_csv(path := Path(folder, "series.csv"), datetime_format="%FT%T%:z")
        inputs = {
            "Polars": lambda: frame,
            "Polars, rows shuffled": lambda: frame.sample(fraction=1, shuffle=True, seed=options.seed),
            "pandas": frame.to_pandas,
            "CSV file": lambda: path,
        }
        rows = ((name, f"{timed(pass_through, make())[0]:.2f}") for name, make in inputs.items())
        print_rows([f"{options.series:,} hourly series of 8 weeks, without the model", "s"], rows, ["---", "--:"])


if __name__ == "__main__":
    main()
