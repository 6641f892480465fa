"""Times the store: a bulk ingest, a back-fill of many sensors, a followed file, and an update as the history grows.

python -m benchmarks.store [--size 2GB] [--sensors 128] [--rate 50000] [--seconds 120] [--alerts 50000000]
"""

import argparse
import json
import multiprocessing
import resource
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import reading_inputs
from benchmarks.markdown import print_table
from benchmarks.reading import OPTIONS, SITCAST, run, size_of
from sitcast.core.reading import Source
from sitcast.follow.follower import Follower
from sitcast.readers.batch import Batch
from sitcast.readers.blocks import read_block
from sitcast.store.alerts import Store, source_files

POLL, LIMIT, ROTATE_EVERY = 0.5, 64 << 20, 30
YEAR = 365 * 86400e6  # microseconds


def apart(work, *arguments):
    """In a process of its own, so that it has its own peak memory."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def alert_lines(first: int, count: int, step: float, rng: np.random.Generator) -> bytes:
    """Of eve.json, all of them alerts, `step` microseconds apart."""
    line = reading_inputs.text(reading_inputs._EVE_ALERT + "\n")
    return reading_inputs.events(first, count, step, rng).select(line.str.join("")).item().encode()


def size_on_disk(folder: Path) -> int:
    """Without the replaced files that wait to be deleted."""
    with Store(folder) as store:
        return sum(each.size for each in store.snapshot().segments)


def bulk(folder: Path, format: str, size: int, seed: int) -> dict[str, object]:
    log, store = folder / "bulk.log", folder / f"bulk-{format}"
    apart(reading_inputs.write, log, format, size, seed)
    command = [*SITCAST, "ingest", str(log), "--store", str(store), "--json", *OPTIONS]
    seconds, memory, output = run(command)
    alerts = json.loads(output)["alerts"]
    row = {
        "Format": format,
        "Alerts": alerts,
        "ingest, s": round(seconds, 1),
        "MB/s": round(log.stat().st_size / seconds / 1e6),
        "Alerts/s": round(alerts / seconds),
        "Peak MB": round(memory),
        "Again, s": round(run(command)[0], 2),
        "inspect the file, s": round(run([*SITCAST, "inspect", str(log), "--json", *OPTIONS])[0], 1),
        "inspect the store, s": round(run([*SITCAST, "inspect", "--store", str(store), "--json"])[0], 1),
        "Bytes an alert": round(apart(size_on_disk, store) / alerts, 1),
    }
    log.unlink()
    return row


def back_fill(folder: Path, sensors: int, seed: int) -> list[dict[str, object]]:
    """Each sensor has 20 MB of fast.log, and all cover the same weeks of one site."""
    logs, rows = folder / "sensors", []
    logs.mkdir()
    for count in range(1, sensors + 1):
        reading_inputs.write(logs / f"sensor{count}", "suricata-fast", 20_000_000, seed + count)
        if count in (sensors // 16, sensors // 4, sensors):
            store = folder / f"sensors-{count}"
            seconds, _, output = run([*SITCAST, "ingest", str(logs), "--store", str(store), "--json", *OPTIONS])
            alerts = json.loads(output)["alerts"]
            rows.append(
                {
                    "Sensors": count,
                    "Alerts": alerts,
                    "ingest, s": round(seconds, 1),
                    "Alerts/s": round(alerts / seconds),
                }
            )
    return rows


def write_live(log: Path, rate: int, seconds: int, seed: int, written) -> None:
    """Ten times a second, with rotation. Old files are deleted two rotations later."""
    rng, start, share = np.random.default_rng(seed), time.monotonic(), rate // 10
    for tick in range(seconds * 10):
        data = alert_lines(tick * share, share, 1e6 / rate, rng)
        time.sleep(max(start + tick / 10 - time.monotonic(), 0))
        if tick and not tick % (10 * ROTATE_EVERY):
            number = tick // (10 * ROTATE_EVERY)
            log.rename(f"{log}-20250301-{number}")
            Path(f"{log}-20250301-{number - 2}").unlink(missing_ok=True)
        with log.open("ab") as file:
            file.write(data)
        written.value += share


def follow(folder: Path, rate: int, seconds: int, seed: int) -> list[dict[str, object]]:
    """As the service does it: ingest, snapshot and changes on one thread, upkeep on another."""
    log, processes = folder / "eve.json", multiprocessing.get_context("spawn")
    log.touch()
    written = processes.RawValue("q")
    writer = processes.Process(target=write_live, args=(log, rate, seconds, seed, written))
    with Store(folder / "followed", create=True) as store, Follower(store) as follower:
        last, done, samples, more = store.snapshot(), threading.Event(), [], True

        def maintain() -> None:
            while not done.wait(5):
                store.maintain()

        upkeep = threading.Thread(target=maintain)
        upkeep.start()
        writer.start()
        while (alive := writer.is_alive()) or more or last.alerts < written.value:
            started = time.monotonic()
            more = follower.ingest([Source(str(log))], LIMIT, follow=True).more
            now = store.snapshot()
            store.changes(last, now).alerts.collect()
            stalled, last = now is last and not alive, now
            if stalled:
                break
            if last.alerts:
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
                samples.append((time.monotonic(), last.alerts, written.value, time.process_time(), peak))
            time.sleep(0 if more else max(started + POLL - time.monotonic(), 0))
        done.set()
        upkeep.join()
    if last.alerts != written.value:
        raise SystemExit(f"{written.value:,} alerts were written and {last.alerts:,} stored")
    rows = []
    for number, quarter in enumerate(np.array_split(np.array(samples), 4), 1):
        elapsed, stored, _, cpu, _ = quarter[-1] - quarter[0]
        rows.append(
            {
                "Quarter": number,
                "Alerts/s stored": round(stored / elapsed),
                "Most behind, s": round(max(quarter[:, 2] - quarter[:, 1]) / rate, 1),
                "Cores used": round(cpu / elapsed, 2),
                "Peak MB so far": round(quarter[-1, 4]),
            }
        )
    return rows


def commit_batch(store: Store, site: str, batch: Batch) -> None:
    with store.commit() as commit:
        known = source_files.find(commit.catalog, site, "history")
        file = known[0] if known else source_files.new(commit.catalog, site, "history")
        commit.add(file, batch)
        commit.save(file, ["history"])


def load_history(folder: Path, first: int, count: int, step: float, size: int, seed: int) -> None:
    """Parses `size` alerts and commits them again and again at later times, which spares writing 25 GB of text."""
    batch = read_block(alert_lines(0, min(size, count), step, np.random.default_rng(seed)), Source("history"))
    with Store(folder, create=True) as store:
        for start in range(first, first + count, size):
            later = pl.col("time") + timedelta(microseconds=start * step)
            rows = batch.rows.head(first + count - start).with_columns(later)
            minutes = batch.minutes.with_columns(later.dt.truncate("1m"), pl.col("first_line", "last_line") + start)
            commit_batch(store, "default", replace(batch, rows=rows, minutes=minutes))


def time_updates(folder: Path, name: str, first: int, step: float, seed: int) -> dict[str, object]:
    rng, shipper = np.random.default_rng(seed), Source("shipper")
    started = time.perf_counter()
    with Store(folder) as store:
        last, costs = store.snapshot(), []
        opening = time.perf_counter() - started
        for number in range(50):
            data, marks = alert_lines(first + number * 100, 100, step, rng), [time.perf_counter()]
            store.append(data, shipper)
            marks.append(time.perf_counter())
            now = store.snapshot()
            store.changes(last, now).alerts.collect()
            marks.append(time.perf_counter())
            hour = pl.col("time") >= now.segments[-1].last - timedelta(hours=1)
            now.reading.alerts.filter(hour).group_by("signature").len().collect()
            costs.append(np.diff([*marks, time.perf_counter()]) * 1000)
            last = now
    commit, changes, query = np.median(costs, axis=0).round(1)
    return {
        "History": name,
        "Segments": len(last.segments),
        "First snapshot, s": round(opening, 2),
        "Commit 100 alerts, ms": commit,
        "Snapshot and changes, ms": changes,
        "Query the last hour, ms": query,
    }


def history(folder: Path, alerts: int, commits: int, seed: int) -> list[dict[str, object]]:
    """With no upkeep but what a commit does by itself."""
    step, rows, loaded, few = YEAR / alerts, [], 0, alerts // 100
    stages = {
        f"{few:,} alerts": (few, 300_000),
        f"{alerts:,} alerts": (alerts - few, 300_000),
        f"and {commits:,} commits of one": (commits, 1),
    }
    for name, (count, size) in stages.items():
        apart(load_history, folder, loaded, count, step, size, seed)
        rows.append(apart(time_updates, folder, name, loaded + count, step, seed))
        loaded += count + 5000
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--parts", default="bulk,sensors,follow,history", help="default: %(default)s")
    parser.add_argument("--size", default="2GB", help="of each file for the bulk ingest")
    parser.add_argument("--sensors", type=int, default=128, help="in the largest back-fill")
    parser.add_argument("--rate", type=int, default=50_000, help="alerts a second, into the followed file")
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--alerts", type=int, default=50_000_000, help="in the history, over one year")
    parser.add_argument("--commits", type=int, default=100_000)
    parser.add_argument("--folder", type=Path, help="where the inputs and the stores are written")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.folder) as name:
        folder, parts = Path(name), options.parts.split(",")
        if "bulk" in parts:
            formats = "suricata-eve", "suricata-fast", "sshd"
            print_table(pl.DataFrame(bulk(folder, each, size_of(options.size), options.seed) for each in formats))
        if "sensors" in parts:
            print_table(pl.DataFrame(back_fill(folder, options.sensors, options.seed)))
        if "follow" in parts:
            print_table(pl.DataFrame(apart(follow, folder, options.rate, options.seconds, options.seed)))
        if "history" in parts:
            print_table(pl.DataFrame(history(folder / "history", options.alerts, options.commits, options.seed)))


if __name__ == "__main__":
    main()
