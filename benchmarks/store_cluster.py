"""Times `ingest` on one Dask worker and on two, each held to one core, and the share of the work left on the driver.

python -m benchmarks.store_cluster [--size 4GB] [--seed 0]
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import polars as pl
from distributed import Client, LocalCluster

import sitcast
from benchmarks import reading_inputs
from benchmarks.markdown import print_table
from benchmarks.reading import size_of

# The format, and the number of files. Several cover the same weeks, as several sensors' do.
CASES = (("suricata-eve", 1), ("suricata-eve", 8), ("suricata-fast", 1), ("sshd", 1))
A_YEAR_MB = 1000 * 365 * 1000
OPTIONS = {"tz": "UTC", "year": 2025}
LOCAL = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}


def pin(core: int) -> None:
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), {core})


def measure(logs: Path, warm_up: Path, workers: int) -> tuple[float, float, int]:
    """The seconds, the driver's share of all processor time (the scheduler's included), and the alerts."""
    cores, one_thread = sorted(os.sched_getaffinity(0)), {"POLARS_MAX_THREADS": "1"}
    with (
        tempfile.TemporaryDirectory(dir=logs.parent) as folder,
        LocalCluster(n_workers=workers, threads_per_worker=1, env=one_thread, local_directory=folder, **LOCAL) as local,
        Client(local) as client,
    ):
        for place, address in enumerate(client.nthreads()):
            client.run(pin, cores[place % len(cores)], workers=[address])
        sitcast.ingest(warm_up, store=Path(folder, "warm"), cluster=client, **OPTIONS)
        theirs, own, start = sum(client.run(time.process_time).values()), time.process_time(), time.perf_counter()
        added = sitcast.ingest(logs, store=Path(folder, "store"), cluster=client, **OPTIONS)
        seconds, own = time.perf_counter() - start, time.process_time() - own
        theirs = sum(client.run(time.process_time).values()) - theirs
    return seconds, own / (own + theirs), added["alerts"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--size", default="4GB", help="of each case")
    parser.add_argument("--folder", type=Path, help="where the inputs and the stores are written")
    parser.add_argument("--seed", type=int, default=0)
    options, rows = parser.parse_args(), []
    for format, count in CASES:
        with tempfile.TemporaryDirectory(dir=options.folder) as name:
            logs, warm_up = Path(name, "logs"), Path(name, "warm-up")
            logs.mkdir()
            reading_inputs.write(warm_up, format, 40_000_000, options.seed)
            for number in range(count):
                size = size_of(options.size) // count
                reading_inputs.write(logs / f"sensor{number}", format, size, options.seed + number)
            os.sync()
            (one, _, alerts), (two, share, again) = (measure(logs, warm_up, workers) for workers in (1, 2))
        if alerts != again:
            raise SystemExit(f"one worker gave {alerts:,} alerts, and two {again:,}")
        rows.append(
            {
                "Input": f"{format}, {count} file{'s' * (count > 1)}",
                "Alerts": alerts,
                "One worker, s": round(one, 1),
                "Two workers, s": round(two, 1),
                "Speed-up": round(one / two, 2),
                "MB/s a worker": round(size_of(options.size) / one / 1e6),
                "Driver's share, %": round(100 * share, 1),
            }
        )
    print_table(pl.DataFrame(rows))
    hours, share = A_YEAR_MB / rows[0]["MB/s a worker"] / 3600, rows[0]["Driver's share, %"] / 100
    print(
        f"On paper, a year of eve.json from 1,000 sensors at 1 GB a day each ({A_YEAR_MB / 1e6:.0f} TB) takes "
        f"{hours:,.0f} core-hours on workers and {hours * share / (1 - share):,.0f} on drivers. A driver keeps about "
        f"{(1 - share) / share:.0f} worker cores busy, so such a job is split into one store and one driver a site."
    )


if __name__ == "__main__":
    main()
