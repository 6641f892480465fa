"""Times every feature through every interface, on usual inputs and on awkward ones.

    python -m benchmarks.everything [--shapes usual 100k-hosts] [--seed N]

Commands are whole processes. Python calls exclude imports. HTTP and pages are first requests to a started service.
"""

import argparse
import secrets
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import polars as pl

import sitcast
from benchmarks.dashboard import chromium, served, visit
from benchmarks.markdown import print_table
from benchmarks.reading import run
from sitcast.app.io.logs import open_logs
from sitcast.intrusion.finder import IntrusionFinder
from sitcast.simulate.eve import eve_lines
from sitcast.simulate.site import Scenario


@dataclass(frozen=True)
class Shape:
    scenario: Scenario
    every: str = "1h"
    files_a_day: int = 0  # 0: one file in all
    own_sources: bool = False  # every outside source is new


SHAPES = {
    "small": Shape(Scenario(days=7, hosts=10)),
    "usual": Shape(Scenario(days=42, hosts=300)),
    "ten-times": Shape(Scenario(days=42, hosts=3000, rate=1.2)),
    "100k-hosts": Shape(Scenario(days=14, hosts=100_000, rate=0.1)),
    "1m-sources": Shape(Scenario(days=42, hosts=40, rate=30), own_sources=True),
    "4k-files": Shape(Scenario(days=42, hosts=300), files_a_day=96),
    "3y-of-5m": Shape(Scenario(days=1095, hosts=40, rate=0.5), every="5m"),
}
BACKTESTED_SERIES = 100


def write_logs(shape: Shape, folder: Path) -> None:
    folder.mkdir()
    rng = np.random.default_rng(shape.scenario.seed)
    for day in range(shape.scenario.days):
        lines = eve_lines(shape.scenario, day).select("line")
        if shape.own_sources:
            octets = (pl.lit(pl.Series(rng.integers(11, 100, lines.height))) for _ in range(4))
            source = pl.format('"src_ip":"{}.{}.{}.{}"', *octets)
            lines = lines.select(pl.col("line").str.replace(r'"src_ip":"(192|198|203)\.[\d.]+"', source))
        for number, part in enumerate(lines.iter_slices(-(-lines.height // (shape.files_a_day or 1)))):
            with (folder / (f"eve-{day}-{number}.json" if shape.files_a_day else "eve.json")).open("ab") as file:
                part.write_csv(file, include_header=False, quote_style="never")


def timed(call, *arguments, **options):
    started = time.perf_counter()
    result = call(*arguments, **options)
    return time.perf_counter() - started, result


def commands(shape: Shape, folder: Path):
    logs, bucket, series = [folder / "logs", "--tz", "UTC"], ["--every", shape.every], folder / "hosts.csv"

    def command(*arguments):
        return run([sys.executable, "-m", "sitcast", *map(str, arguments)])

    yield "Command: inspect", command("inspect", *logs)[0]
    yield "Command: assess", command("assess", *logs, *bucket)[0]
    seconds, megabytes, _ = command("report", *logs, *bucket, "-o", folder / "report.html")
    yield from [("Command: report", seconds), ("Command: report, peak GB", megabytes / 1000)]
    yield "Command: replay", command("replay", *logs, *bucket)[0]
    yield "Command: attackers", command("attackers", *logs)[0]
    yield "Command: ingest", command("ingest", *logs, "--store", folder / "store")[0]
    yield "Command: backup", command("backup", "--store", folder / "store", folder / "backup")[0]
    yield "Command: assess from the store", command("assess", "--store", folder / "store", *bucket)[0]
    yield "Command: forecast, each host", command("forecast", series)[0]
    yield "Command: backtest, 100 hosts", command("backtest", folder / "few.csv", "--model", "auto")[0]


def python(shape: Shape, folder: Path):
    logs, options = folder / "logs", {"tz": "UTC", "every": shape.every}
    seconds, found = timed(sitcast.inspect, logs, tz="UTC")
    yield from [("Alerts, millions", found["alerts"] / 1e6), ("Python: inspect", seconds)]
    seconds, hosts = timed(sitcast.assess, logs, by="host", **options)
    yield "Python: assess, each host", seconds
    few = hosts.filter(pl.col("unique_id").is_in(list(found["hosts"])[:BACKTESTED_SERIES]))
    hosts.write_csv(folder / "hosts.csv")
    few.write_csv(folder / "few.csv")
    yield "Python: forecast, each host", timed(sitcast.forecast, hosts)[0]
    yield "Python: backtest, 100 hosts", timed(sitcast.backtest, few, models="auto")[0]
    yield "Python: report", timed(sitcast.report, logs, **options)[0]
    (site,) = open_logs(logs, {"every": shape.every}, tz="UTC").assessments()
    yield "Python: intrusions, after reading", timed(IntrusionFinder().find, site)[0]


def service(shape: Shape, folder: Path):
    started = time.perf_counter()
    with (
        served("serve", "--store", folder / "store", "--tz", "UTC", "--every", shape.every) as url,
        httpx.Client(base_url=url, timeout=600, trust_env=False) as client,
    ):
        yield "Service: ready", time.perf_counter() - started
        with chromium() as browser:
            steps = visit(browser, url, 0)
        yield "Browser: first view", steps["First view, empty cache"] / 1000
        yield "Browser: slowest drill-down", max(time for step, time in steps.items() if "Drill" in step) / 1000
        reads = "now", "outlook", "series?last=7d", "drivers?by=host&last=7d", "drivers?by=source", "warnings"
        paths = [*(f"/api/v1/{read}" for read in reads), "/metrics"]
        yield (
            "HTTP: slowest of 7 reads",
            max(timed(lambda path=path: client.get(path).raise_for_status())[0] for path in paths),
        )
        for name, path in (("attackers", "attackers"), ("search", "search?q=203.0")):
            yield f"HTTP: {name}", timed(lambda path=path: client.get(f"/api/v1/{path}").raise_for_status())[0]
        batch = "\n".join(
            eve_lines(replace(shape.scenario, rate=20, hosts=40), shape.scenario.days - 1)["line"].tail(1000)
        )
        yield (
            "HTTP: ingest 1,000 lines",
            timed(lambda: client.post("/api/v1/ingest", content=batch).raise_for_status())[0],
        )


def _listed(interface, *arguments):
    return list(interface(*arguments))


def in_new_process(*arguments):
    """A command's peak memory would otherwise include that of the process that starts it."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_listed, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: a fresh one")
    options = parser.parse_args()
    end = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
    columns = {}
    for name in options.shapes:
        shape = replace(SHAPES[name], scenario=replace(SHAPES[name].scenario, seed=options.seed, end=end))
        with TemporaryDirectory() as scratch:
            write_logs(shape, Path(scratch) / "logs")
            columns[name] = {}
            for interface in (python, commands, service):
                for step, seconds in in_new_process(interface, shape, Path(scratch)):
                    print(f"{name}, {step}: {seconds:.2f}", file=sys.stderr)
                    columns[name][step] = f"{seconds:.2f}" if seconds < 10 else f"{seconds:.0f}"
    steps = list(columns[options.shapes[0]])
    print(f"Seed {options.seed}.\n")
    print_table(pl.DataFrame({"Seconds": steps} | {name: list(found.values()) for name, found in columns.items()}))


if __name__ == "__main__":
    main()
