"""Times the forecast of attackers on a simulated log of many sources, and the API's answers from it.

    python -m benchmarks.attackers [--sources 1000000] [--days 30] [--ipv6 0.1] [--no-api]

Most sources come once or twice; a few thousand come every day.
"""

import argparse
import statistics
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
import numpy as np
import polars as pl

from benchmarks.markdown import print_rows
from sitcast.app.attackers import findings, forecast_from
from sitcast.app.io.logs import open_logs
from sitcast.app.serve import open_service
from sitcast.core.grid import DAY, micros
from sitcast.web.server import serving


def write_log(path: Path, options: argparse.Namespace) -> int:
    rng, size, span = np.random.default_rng(0), options.sources, options.days * 86_400e6
    numbers = pl.Series("n", rng.choice(80 << 24, size, replace=False) + (11 << 24))
    number = pl.col("n")
    v4 = pl.format("{}.{}.{}.{}", *(number // 256**place % 256 for place in (3, 2, 1, 0)))
    v6 = pl.format("2001:db8:{}:{}::1", *(number // 9999**place % 9999 + 1 for place in (1, 0)))
    addresses = numbers.to_frame().select(pl.when(pl.int_range(size) < options.ipv6 * size).then(v6).otherwise(v4))
    visits = np.minimum(rng.zipf(2.3, size), 500)
    source = np.repeat(np.arange(size), visits)
    stays = np.minimum(span, visits * 8 * 3600e6)
    ages = (rng.random(size) * span)[source] + rng.random(len(source)) * stays[source]
    end = micros(datetime.now(UTC) - timedelta(minutes=2))
    table = {
        "time": pl.Series(end - (ages % span).astype(np.int64)).cast(pl.Datetime("us", "UTC")),
        "source": addresses.to_series().gather(source),
        "target": "10.0.0." + pl.Series(rng.integers(1, 50, len(source))).cast(pl.String),
        "target_port": rng.choice([22, 23, 80, 443, 445, 3389], size)[source],
    }
    pl.DataFrame(table).sort("time").write_parquet(path)
    return len(source)


def time_forecast(path: Path) -> None:
    logs = open_logs(path, tz="UTC")
    times: dict[str, list[tuple[float, float]]] = {"The list": [], "Its record, in addition": []}
    for _ in range(3):
        marks = [(time.perf_counter(), time.process_time())]
        forecast, _ = forecast_from(logs, DAY, None)
        forecast.listed(1000)
        marks.append((time.perf_counter(), time.process_time()))
        findings(forecast, 1000)
        marks.append((time.perf_counter(), time.process_time()))
        for each, spent in zip(times.values(), np.diff(marks, axis=0), strict=True):
            each.append(spent)
    rows = ([step, *(f"{value:.2f}" for value in np.median(each, axis=0))] for step, each in times.items())
    print_rows(["After reading", "Seconds", "CPU seconds"], rows)


def time_api(path: Path) -> None:
    with open_service([path], path.with_name("store"), tz="UTC") as service, serving(service) as url:
        service.start()
        while not ((health := service.health.get("attackers")) and health.last_success and service.views):
            time.sleep(0.2)
        headers = {"Authorization": f"Bearer {service.config.tokens()['token']}"}
        with httpx.Client(base_url=url, headers=headers, timeout=120, trust_env=False) as client:
            source = client.get("/api/v1/firewall-list").text.split()[0]
            paths = ["attackers", "attackers?size=1000", f"attackers/{source}", "firewall-list?size=10000"]
            rows = []
            for asked in [*(f"/api/v1/{each}" for each in paths), "/attackers"]:
                took = [client.get(asked).raise_for_status().elapsed.total_seconds() * 1000 for _ in range(20)]
                rows.append([asked.replace(source, "ADDRESS"), f"{statistics.median(took):.0f}", f"{max(took):.0f}"])
    print_rows(["Request", "Median ms", "Slowest ms"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--sources", type=int, default=1_000_000)
    parser.add_argument("--days", type=int, default=30)
    parser.add_argument("--ipv6", type=float, default=0.1, help="the share of the sources")
    parser.add_argument("--no-api", action="store_true")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        alerts = write_log(path := Path(folder, "alerts.parquet"), options)
        print(f"{options.sources:,} sources, {alerts:,} alerts, {options.days} days\n")
        time_forecast(path)
        if not options.no_api:
            time_api(path)


if __name__ == "__main__":
    main()
