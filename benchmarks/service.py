"""Runs `sitcast serve` on a large store while a followed file grows fast, and times its updates, reads and warnings.

python -m benchmarks.service [--alerts 50000000] [--rate 50000] [--seconds 60] [--seed 0] [--folder DIR]
"""

import argparse
import json
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle
from pathlib import Path

import httpx
import numpy as np
import polars as pl

from benchmarks.markdown import print_table
from benchmarks.store import commit_batch
from sitcast.core.grid import DAY, WEEK
from sitcast.core.reading import Source
from sitcast.readers.blocks import read_block
from sitcast.simulate.eve import eve_lines
from sitcast.simulate.rules import SENSOR
from sitcast.simulate.site import Scenario
from sitcast.store.alerts import Store

DAYS, BUSY, PROBES = 90, "busy", [f"probe{number}" for number in range(4)]
STAMP = b"@" * 21  # a time up to its tenth of a second
READS = ("sites", "now", "outlook", "series?last=all", "drivers", "drivers?by=signature", "warnings", "forecasts")
ATTACK = (
    b'{"timestamp":"%s99999+0000","event_type":"alert","src_ip":"203.0.113.200","src_port":4444,"dest_ip":"10.20.0.11",'
    b'"dest_port":22,"proto":"TCP","alert":{"gid":1,"signature_id":7,"signature":"Exploit","severity":1},"host":"%s"}\n'
)


def ordinary_week(alerts_a_day: float, hosts: int, seed: int) -> Scenario:
    """Its first seven days are free of attacks, and end at the last midnight."""
    end = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) + WEEK
    usual = sum(Scenario(14, hosts, 1, seed, end).day(day).height for day in range(7)) / 7
    return Scenario(14, hosts, alerts_a_day / usual, seed, end)


def fill(stores: dict[Path, int], scenario: Scenario, sites: list[str]) -> None:
    """Gives each store so many days up to now. Each weekday is parsed once and stored for every week."""
    now, time_ = datetime.now(UTC), pl.col("time")
    texts = (eve_lines(scenario, day, 0)["line"].str.join("\n").item().encode() for day in range(7))
    week = [read_block(text, Source("history")) for text in texts]
    for folder, days in stores.items():
        store = Store(folder, create=True)
        for site in sites:
            for back in range(days, -1, -1):
                day, shift = week[-back % 7], WEEK * (-back // 7 + 1)
                rows, minutes = (
                    frame.with_columns(time_ + shift, site=pl.lit(site, frame.schema["site"])).filter(
                        time_.is_between(now - days * DAY, now)
                    )
                    for frame in (day.rows, day.minutes)
                )
                lines = pl.col("first_line", "last_line") + (days - back) * day.counts.records
                commit_batch(store, site, replace(day, rows=rows, minutes=minutes.with_columns(lines)))
        with store:
            store.maintain()


def templates(scenario: Scenario, lines: int) -> Iterator[bytes]:
    """Blocks of alerts whose time is still to be filled in."""
    alerts = eve_lines(scenario, 0, 0).filter(pl.col("line").str.contains('"alert"'))["line"]
    rest = alerts.str.replace(r'^\{"timestamp":"[^"]*', "")
    digits = (pl.int_range(lines, eager=True) * 100_000 // lines).cast(pl.String).str.zfill(5)
    starts = '{"timestamp":"' + STAMP.decode() + digits + "+0000"
    drawn = (starts + rest.sample(lines, with_replacement=True, seed=seed) for seed in range(20))
    return cycle([block.str.join("\n").item().encode() + b"\n" for block in drawn])


def stamped(block: bytes) -> bytes:
    return block.replace(STAMP, datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%f").encode()[: len(STAMP)])


def wait_for(condition: Callable[[], object], seconds: float = 600, every: float = 0.1) -> float:
    """The seconds that it took; infinite if it did not happen."""
    started = time.monotonic()
    while not condition():
        if time.monotonic() - started > seconds:
            return float("inf")
        time.sleep(every)
    return time.monotonic() - started


class Hook(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        warning = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["warning"]
        if any(row["signature"] == "Exploit" for row in warning["signatures"]):
            self.server.surges.add(warning["site"])
        self.send_response(204)
        self.end_headers()

    def log_message(self, *_: object) -> None: ...


class Served:
    def __init__(self, folder: Path, client: httpx.Client, surges: set[str]) -> None:
        self.folder, self.client, self._surges = folder, client, surges

    def alerts(self) -> int | None:
        """That have been stored and assessed."""
        return self.client.get("/api/v1/health").json()["alerts"]

    def metric(self, name: str) -> float:
        return float(re.search(rf"^{name} (\S+)", self.client.get("/metrics").text, re.MULTILINE)[1])

    def write(self, site: str, lines: bytes) -> None:
        with (self.folder / f"{site}.json").open("ab") as file:
            file.write(stamped(lines))

    def seconds_to_warn(self, site: str) -> float:
        self.write(site, ATTACK % (STAMP, SENSOR.encode()) * 200)
        return wait_for(lambda: site in self._surges, 30, 0.01)


@contextmanager
def served(store: Path) -> Iterator[Served]:
    folder = Path(tempfile.mkdtemp(dir=store.parent))
    with ThreadingHTTPServer(("127.0.0.1", 0), Hook) as hook:
        hook.surges = set()
        threading.Thread(target=hook.serve_forever, daemon=True).start()
        config = f'tz = "UTC"\nserver.open = true\n[[notify]]\ntype = "webhook"\nurl = "http://127.0.0.1:{hook.server_port}"\n'
        for site in (BUSY, *PROBES):
            (folder / f"{site}.json").touch()
            config += f'[[source]]\npath = "{site}.json"\nsite = "{site}"\n'
        (folder / "sitcast.toml").write_text(config)
        command = ["-m", "sitcast", "serve", "--store", store, "--port", "0", "--config", folder / "sitcast.toml"]
        with (folder / "log").open("w") as log, subprocess.Popen([sys.executable, *command], stderr=log) as process:
            try:
                wait_for(lambda: "Serving on" in (folder / "log").read_text() or process.poll() is not None)
                url = re.search(r"Serving on (\S+)\.", (folder / "log").read_text())[1]
                with httpx.Client(base_url=url, trust_env=False, timeout=120) as client:
                    yield Served(folder, client, hook.surges)
            finally:
                process.kill()
                hook.shutdown()
                print((folder / "log").read_text(), end="", file=sys.stderr)


def updates(service: Served, blocks: Iterator[bytes], rounds: int = 12) -> dict[str, float]:
    """From a posted batch until it has been assessed. The processor time is the whole server's."""
    ready, total, seconds = wait_for(service.alerts, every=0.5), service.alerts(), []
    row = {"Stored alerts": total, "Ready after (s)": round(ready, 1)}
    row["Line to webhook (s)"] = round(service.seconds_to_warn(BUSY), 1)
    wait_for(lambda: service.alerts() > total)
    service.client.get(f"/api/v1/attackers?site={BUSY}").raise_for_status()  # the first list ends the start-up
    total = service.alerts()
    for number in range(rounds + 1):
        if number == 1:  # the first loads the reader
            seconds, used = [], service.metric("process_cpu_seconds_total")
        started = time.monotonic()
        total += service.client.post(f"/api/v1/ingest?site={BUSY}", content=stamped(next(blocks))).json()["alerts"]
        wait_for(lambda wanted=total: service.alerts() >= wanted, every=0.05)
        seconds.append(time.monotonic() - started)
        time.sleep(0.5)
    used = service.metric("process_cpu_seconds_total") - used
    return row | {"Update (ms)": round(1000 * np.median(seconds)), "Processor (ms)": round(1000 * used / rounds)}


def under_load(service: Served, blocks: Iterator[bytes], rate: int, seconds: int) -> tuple[dict, dict]:
    before, started, warned = service.alerts(), time.monotonic(), []

    def write() -> None:
        for tick in range(10 * seconds):
            time.sleep(max(0, started + tick / 10 - time.monotonic()))
            service.write(BUSY, next(blocks))

    def attack(number: int, site: str) -> None:
        time.sleep(seconds * (number + 0.5) / len(PROBES))
        warned.append(service.seconds_to_warn(site))

    threads = [threading.Thread(target=attack, args=each) for each in enumerate(PROBES)]
    threads.append(threading.Thread(target=write))
    for thread in threads:
        thread.start()
    reads, memory, backlog = defaultdict(list), [], []
    while True:
        for path in (*(f"/api/v1/{read}" for read in READS), "/metrics"):
            asked = time.monotonic()
            service.client.get(httpx.URL(path).copy_add_param("site", BUSY)).raise_for_status()
            reads[path].append(time.monotonic() - asked)
            time.sleep(0.05)
        if not threads[-1].is_alive():
            break
        memory.append(service.metric("process_resident_memory_bytes") / 2**20)
        backlog.append(time.monotonic() - started - (service.alerts() - before) / rate)
    for thread in threads:
        thread.join()
    wait_for(lambda: service.alerts() >= before + rate // 10 * 10 * seconds + 200 * len(PROBES))

    def by_quarter(values: list[float], digits: int) -> str:
        return ", ".join(f"{np.median(part):,.{digits}f}" for part in np.array_split(values, 4))

    return reads, {
        "Alerts written a second": f"{rate:,} for {seconds} s",
        "The last was assessed after (s)": f"{time.monotonic() - started - seconds:.1f}",
        "Backlog, median by quarter (s)": by_quarter(backlog, 1),
        "Memory, median by quarter (MB)": by_quarter(memory, 0),
        "Line to webhook at other sites, meanwhile (s)": ", ".join(f"{each:.1f}" for each in warned),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--alerts", type=int, default=50_000_000, help=f"stored beforehand, over {DAYS} days")
    parser.add_argument("--hosts", type=int, default=200)
    parser.add_argument("--rate", type=int, default=50_000, help="alerts written a second")
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--folder", type=Path, help="for about 3 GB of scratch files")
    options = parser.parse_args()
    scenario = ordinary_week(options.alerts / DAYS * 1.01, options.hosts, options.seed)
    with tempfile.TemporaryDirectory(dir=options.folder) as name:
        small, large = Path(name) / "small", Path(name) / "large"
        fill({small: DAYS // 10, large: DAYS}, scenario, [BUSY])
        fill({small: 9, large: 9}, ordinary_week(2000, 10, options.seed), PROBES)
        batches, flood = templates(scenario, 100), templates(scenario, options.rate // 10)
        with served(small) as service:
            costs = [updates(service, batches)]
        with served(large) as service:
            costs.append(updates(service, batches))
            print_table(pl.DataFrame(costs))
            reads, load = under_load(service, flood, options.rate, options.seconds)
    print_table(pl.DataFrame({"Following a file": load.keys(), "Result": load.values()}))
    reads["all"] = [seconds for each in reads.values() for seconds in each]
    rows = [(path, len(each), *map(round, 1000 * np.quantile(each, [0.5, 0.95]))) for path, each in reads.items()]
    print_table(pl.DataFrame(rows, ["Read meanwhile", "Requests", "Median (ms)", "p95 (ms)"], orient="row"))


if __name__ == "__main__":
    main()
