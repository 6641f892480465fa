"""Kills a writer at random moments while its logs grow and rotate, fills its disk, and counts every alert.

python -m benchmarks.store_kills [--kills 200] [--seed 0] [--small-disk EMPTY_FOLDER]
"""

import argparse
import errno
import gzip
import multiprocessing
import random
import resource
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import polars as pl

from benchmarks.markdown import print_table
from sitcast.core.errors import SitcastError
from sitcast.core.reading import Source
from sitcast.follow.follower import Follower
from sitcast.store.alerts import Store, segments, upkeep

START = datetime(2026, 3, 2, tzinfo=UTC)
PHASES = ("opening", "ingest", "ingest after a rotation", "append", "compaction and clean-up")
SHIPPER, SHIPPED, BATCH = Source("shipper"), 10**9, 70
_LINE = (
    '{"timestamp":"%s+0000","flow_id":%d,"event_type":"alert","src_ip":"203.0.113.%d","dest_ip":"10.0.0.7",'
    '"proto":"TCP","alert":{"gid":1,"signature_id":9,"signature":"Probe","severity":2}}\n'
)


def lines(start: int, stop: int) -> bytes:
    """Each alert has its number as its flow."""
    stamps = ((START + timedelta(milliseconds=n)).isoformat(timespec="microseconds")[:-6] for n in range(start, stop))
    return "".join(_LINE % (stamp, n, n % 250) for n, stamp in enumerate(stamps, start)).encode()


class Log:
    """A log that is written in pieces cut anywhere, and rotated as logrotate does it."""

    def __init__(self, path: Path, first: int, rng: random.Random) -> None:
        self.path, self.first, self.next, self.rng = path, first, first, rng
        self.rotations, self._unwritten = 0, b""
        path.parent.mkdir()
        path.touch()

    def write(self, count: int, whole: bool = False) -> None:
        data, self.next = self._unwritten + lines(self.next, self.next + count), self.next + count
        cut = len(data) - (0 if whole else self.rng.randrange(150))
        with self.path.open("ab") as file:
            file.write(data[:cut])
        self._unwritten = data[cut:]

    def rotate(self) -> None:
        self.write(1, whole=True)
        self.rotations += 1
        rotated = Path(f"{self.path}-20260302-{self.rotations:04}")
        if self.rng.random() < 0.5:
            self.path.rename(rotated)
        else:
            shutil.copy(self.path, rotated)
        self.path.write_bytes(b"")

    def compress(self) -> None:
        for rotated in self.path.parent.glob("*-*[0-9]"):
            with gzip.open(f"{rotated}.gz", "wb", 1) as archive:
                archive.write(rotated.read_bytes())
            rotated.unlink()


def work(folder: Path, sources: list[Source], phase, acknowledged, rotated, seed: int) -> None:
    """Does what the service does, with segments so small that files are compacted all the time."""
    segments.SMALL, upkeep.GRACE, rng = 8, 0, random.Random(seed)
    store = Store(folder, create=True)
    follower = Follower(store)
    while True:
        phase.value, rotated.value = 1 + rotated.value, 0
        follower.ingest(sources, rng.choice([20_000, 10**6]), follow=rng.random() < 0.5)
        phase.value, number = 3, acknowledged.value
        store.append(lines(SHIPPED + number * BATCH, SHIPPED + (number + 1) * BATCH), SHIPPER, key=str(number))
        acknowledged.value, phase.value = number + 1, 4
        store.maintain()


def audit(store: Store, wanted: set[int]) -> dict[str, int]:
    """A merge would hide an alert that was read twice, so merged ones count as doubled."""
    reading = store.snapshot().reading
    flows = reading.alerts.select("flow").collect()["flow"]
    return {
        "alerts": len(wanted),
        "lost": len(wanted - set(flows)),
        "doubled": len(flows) - len(wanted & set(flows)) + reading.merged,
        "miscounted records": abs(sum(file.records for file in reading.files) - len(wanted)),
    }


def kill(folder: Path, kills: int, seed: int) -> tuple[dict[str, int], Counter[str]]:
    """The audit, and how many kills fell in each phase."""
    rng, processes = random.Random(seed), multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["sitcast.follow.follower"])
    logs = [Log(folder / name / "eve.json", first, rng) for name, first in (("by-name", 0), ("by-folder", 10**8))]
    sources = [Source(str(logs[0].path)), Source(str(logs[1].path.parent))]
    with Store(folder / "store", create=True) as store, Follower(store) as follower:
        follower.ingest(sources)
    phase, acknowledged, rotated = (processes.RawValue("i") for _ in range(3))
    phases: Counter[str] = Counter()
    for number in range(kills):
        phase.value = 0
        shared = folder / "store", sources, phase, acknowledged, rotated, seed + number
        worker = processes.Process(target=work, args=shared, daemon=True)
        worker.start()
        aim, rounds = rng.choice([1, 1, 3, 4]), acknowledged.value + rng.choice([0, 0, 1, 2])
        while worker.is_alive() and not (acknowledged.value >= rounds and phase.value in (aim, aim + (aim == 1))):
            _disturb(rng.choice(logs), rotated, rng)
        time.sleep(rng.random() ** 2 * 0.05)
        worker.kill()
        worker.join()
        if worker.exitcode != -9:
            raise RuntimeError(f"the writer failed by itself, with {worker.exitcode}")
        phases[PHASES[phase.value]] += 1
        _disturb(rng.choice(logs), rotated, rng, certain=True)
    for log in logs:
        log.write(1, whole=True)
    with Store(folder / "store") as store, Follower(store) as follower:
        follower.ingest(sources)
        last = SHIPPED + acknowledged.value * BATCH
        store.append(lines(last, last + BATCH), SHIPPER, key=str(acknowledged.value))  # the shipper tries again
        wanted = set(range(SHIPPED, last + BATCH)).union(*(range(log.first, log.next) for log in logs))
        return audit(store, wanted) | {"rotations": sum(log.rotations for log in logs)}, phases


def _disturb(log: Log, rotated, rng: random.Random, certain: bool = False) -> None:
    time.sleep(0.0005)
    if certain or rng.random() < 0.03:
        log.write(rng.randrange(1, 120))
        if rng.random() < (0.3 if certain else 0.05):
            rng.choice([log.rotate, log.rotate, log.compress])()
            rotated.value = 1


@contextmanager
def size_limit(size: int) -> Iterator[None]:
    """As on a full disk, a write past it stops part-way."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@contextmanager
def filled(disk: Path, free: int) -> Iterator[None]:
    ballast = disk / "ballast"
    try:
        with ballast.open("wb", buffering=0) as file:
            try:
                while file.write(bytes(1 << 16)):
                    pass
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
            file.truncate(max(file.tell() - free, 0))
        yield
    finally:
        ballast.unlink()


def require_no_double(place: Path) -> None:
    with Store(place) as reader:
        if reader.snapshot().reading.alerts.select("flow").collect().is_duplicated().any():
            raise RuntimeError("an alert was doubled")


def fill(folder: Path, rounds: int, seed: int, disk: Path | None = None) -> dict[str, int]:
    """Every round has little room or none. After it, the store must be readable and hold nothing twice."""
    rng = random.Random(seed)
    log, wanted, refusals = Log(folder / "logs" / "eve.json", 0, rng), set(), 0
    sources, place = [Source(str(log.path))], (disk or folder) / "store"
    with Store(place, create=True) as store, Follower(store) as follower:
        for number in range(rounds):
            log.write(rng.choice([3, 300, 5000]), whole=True)
            batch = SHIPPED + number * BATCH, SHIPPED + (number + 1) * BATCH
            room = rng.choice([0, 4096, 20_000, 60_000, 200_000, 10**6])
            with filled(disk, room) if disk else size_limit(room):
                refusals += 3
                with suppress(SitcastError):
                    follower.ingest(sources)
                    refusals -= 1
                with suppress(SitcastError):
                    store.append(lines(*batch), SHIPPER, key=str(number))
                    refusals -= 1
                    wanted.update(range(*batch))
                with suppress(SitcastError):
                    store.maintain()
                    refusals -= 1
                # A size limit, unlike a full disk, also forbids the overwriting that rolls a journal back.
                if disk:
                    require_no_double(place)
            require_no_double(place)
            if rng.random() < 0.5:
                follower.ingest(sources)
        follower.ingest(sources)
        return audit(store, wanted | set(range(log.next))) | {"refused writes": refusals}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=60, help="on a full disk")
    parser.add_argument("--small-disk", type=Path, help="a file system of 20 to 200 MB to fill; default: a size limit")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if options.small_disk and shutil.disk_usage(options.small_disk).total > 256 << 20:
        parser.error("--small-disk is filled to the brim, so it must be a file system of its own, under 256 MB")
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory(dir=options.small_disk) as disk:
        killed, phases = kill(Path(folder), options.kills, options.seed)
        full = fill(Path(tempfile.mkdtemp(dir=folder)), options.rounds, options.seed, options.small_disk and Path(disk))
    where = ", ".join(f"{phases[name]} in {name}" for name in PHASES if phases[name])
    trials = {
        f"{options.kills} kills ({where}), {killed['rotations']} rotations": killed,
        f"{'A full disk' if options.small_disk else 'A file size limit'}: {full['refused writes']} refusals": full,
    }
    counts = "alerts", "lost", "doubled", "miscounted records"
    rows = [{"Trial": name} | {key.capitalize(): found[key] for key in counts} for name, found in trials.items()]
    print_table(pl.DataFrame(rows))


if __name__ == "__main__":
    main()
