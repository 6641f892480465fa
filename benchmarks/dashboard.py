"""Times the dashboard in Chromium on a large simulated site, and weighs its offline report.

    python -m benchmarks.dashboard [--hosts 5000] [--days 90] [--folder DIR]

A time runs from the navigation or click until every table and chart is drawn and the next frame has begun.
"""

import argparse
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import polars as pl
from playwright.sync_api import Browser, sync_playwright

from benchmarks.markdown import print_table
from sitcast.core.reading import Source
from sitcast.follow.follower import Follower
from sitcast.simulate.eve import write_eve
from sitcast.simulate.site import Scenario
from sitcast.store.alerts import Store

SETTLED = """
    const undrawn = () => [...document.querySelectorAll(".chart")].some((each) => !each.opened);
    while (document.body.matches(".loading") || undrawn())
        await new Promise((resolve) => setTimeout(resolve, 2));
    await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
"""
LOADED = f"async () => {{ {SETTLED} return performance.now(); }}"
PAINTED = "performance.getEntriesByName('first-contentful-paint')[0].startTime"
CLICKED = f"async (a) => {{ const at = performance.now(); a.click(); {SETTLED} return performance.now() - at; }}"
STEPS = ("Drill down to a host", "Drill down to a service", "Drill down to a signature", "Drill down to a source")


def fill_store(folder: Path, options: argparse.Namespace) -> None:
    end = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
    log = folder / "eve.json"
    with log.open("wb") as file:
        write_eve(Scenario(options.days, options.hosts, options.rate, options.seed, end), file, flows_per_alert=0)
    with Store(folder / "store", create=True) as store, Follower(store) as follower:
        follower.ingest([Source(str(log))])
    log.unlink()


@contextmanager
def served(*arguments: object) -> Iterator[str]:
    """Runs a command that serves, and gives its address once it has a site to show."""
    command = [sys.executable, "-m", "sitcast", *map(str, arguments), "--port", "0"]
    if arguments[0] == "serve":
        command += ["--config", str(Path(__file__).with_name("open_server.toml"))]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(match[0] for line in server.stderr if (match := re.search(r"http://[\d.]+:\d+", line)))
            while "data-pending" in httpx.get(f"{url}/warnings", timeout=60, trust_env=False).text:
                time.sleep(0.5)
            yield url
        finally:
            server.terminate()


@contextmanager
def chromium() -> Iterator[Browser]:
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as browser,
    ):
        yield browser


def visit(browser: Browser, url: str, row: int) -> dict[str, float]:
    """With an empty cache, and down through a host that no earlier visit has asked for."""
    with browser.new_context(viewport={"width": 1360, "height": 900}) as context:
        page = context.new_page()
        page.goto(url)
        times = {"First view, empty cache": page.evaluate(LOADED)}
        times["The same, until its text shows"] = page.evaluate(PAINTED)
        times["Why, the whole network"] = page.locator(".bar").get_by_role("link", name="Why").evaluate(CLICKED)
        for step in STEPS:
            times[step] = page.locator("#parts tbody a").nth(row if step == STEPS[0] else 0).evaluate(CLICKED)
        return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=5000)
    parser.add_argument("--days", type=int, default=90)
    parser.add_argument("--rate", type=float, default=1.0, help="multiplies the everyday alerts")
    parser.add_argument("--visits", type=int, default=5, choices=range(1, 11))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--folder", type=Path, help="keeps the store, and uses one that is there")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folder = options.folder or Path(scratch)
        folder.mkdir(exist_ok=True)
        if not (folder / "store").exists():
            fill_store(folder, options)
        with Store(folder / "store") as store:
            alerts = store.snapshot().reading.alerts.select(pl.col("count").sum()).collect().item()
        with served("serve", "--store", folder / "store", "--tz", "UTC") as url, chromium() as browser:
            visits = [visit(browser, url, row) for row in range(options.visits)]
            report = httpx.get(f"{url}/report", timeout=300, trust_env=False).raise_for_status().content
    times = {step: [each[step] for each in visits] for step in visits[0]}
    rows = [(step, round(statistics.median(each)), round(max(each))) for step, each in times.items()]
    print(f"{options.hosts:,} hosts, {options.days} days, {alerts:,} alerts, {options.visits} visits.")
    print(f"The offline report is {len(report) / 1e6:.1f} MB.\n")
    print_table(pl.DataFrame(rows, ["Step", "Median, ms", "Slowest, ms"], orient="row"))


if __name__ == "__main__":
    main()
