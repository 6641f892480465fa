"""Has a Dask cluster read ahead, over files and ranges of files, what the driver will commit in order."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, Self

from distributed import Client, Future, KilledWorker

from sitcast.core.errors import SitcastError
from sitcast.readers import files, lines
from sitcast.store import worker_tasks
from sitcast.store.catalog import CATALOG
from sitcast.store.intake import Portions, Reader
from sitcast.store.portions import Job
from sitcast.store.tables import Whole

SMALLEST_RANGE, LARGEST_RANGE = 32 << 20, 128 << 20
FIRST_RANGE = 1 << 18  # the others wait for what it shows of the format
_RANGES_A_THREAD = 8


@dataclass
class _Work:
    job: Job
    whole: bool
    results: "list[Future[Any]]"


class ClusterReader(Reader):
    def __init__(self, client: Client, store: Path) -> None:
        self._client, self._store = client, store
        seen = client.run(os.access, store / CATALOG, os.W_OK, on_error="return")
        if blind := [worker for worker, writable in seen.items() if writable is False]:
            problem = f"the worker at {blind[0]} cannot write here; it needs the same file system, path and user"
            raise SitcastError(problem, store)
        self._threads = max(len(seen), sum(client.nthreads().values()), 1)
        self._expected: Iterator[tuple[Job, bool]] = iter(())
        self._ahead: dict[tuple[str, str], _Work] = {}
        self._current: list[Future[Any]] = []
        self._order: dict[tuple[str, str], int] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._ahead.clear()

    def expect(self, jobs: Iterator[tuple[Job, bool]]) -> None:
        self._expected = jobs

    def is_ready(self, patient: bool = False) -> bool:
        self._look_ahead(len(self._current))
        due = self._current[:1] or [work.results[0] for work in islice(self._ahead.values(), 1)]
        for future in due if patient else ():
            future.exception()  # waits; a failure is raised where the result is asked for
        return all(future.done() for future in due)

    def pauses(self, compressed: bool) -> bool:
        return True

    def portions(self, job: Job, limit: int | None) -> Portions:
        work = self._claim(job, whole=False)
        self._current = work.results
        while work.results:
            self._look_ahead(len(work.results))
            for portion in self._result(work.results.pop(0), job):
                if portion.year and not _year_holds(work.job, job, portion.last_minute):
                    work.results.clear()
                    return  # the rest is asked for again
                yield portion

    def whole(self, job: Job) -> Whole:
        work = self._claim(job, whole=True)
        self._look_ahead(1)
        whole: Whole = self._result(work.results[0], job)
        if whole.year and not _year_holds(work.job, job, max(whole.tally.span, default=0)):
            return self.whole(job)
        place = str(Path(job.path).absolute())
        return replace(whole, notes=tuple(note.replace(place, job.path, 1) for note in whole.notes))

    def _claim(self, job: Job, whole: bool) -> _Work:
        key = _key(job)
        if key not in self._order:
            self._look_ahead(0)
        # Those before it turned out to be copies of other files.
        for passed in [other for other in self._ahead if self._order[other] < self._order.get(key, -1)]:
            del self._ahead[passed]
        self._order.setdefault(key, len(self._order))
        work = self._ahead.pop(key, None)
        if work and work.whole == whole and replace(work.job, not_after=job.not_after) == job:
            return work
        return self._submit(job, whole)

    def _look_ahead(self, busy: int) -> None:
        while busy + sum(len(work.results) for work in self._ahead.values()) < _RANGES_A_THREAD * self._threads:
            if (expected := next(self._expected, None)) is None:
                return
            if (key := _key(expected[0])) not in self._order:
                self._order[key] = len(self._order)
                self._ahead[key] = self._submit(*expected)

    def _submit(self, job: Job, whole: bool) -> _Work:
        rank = -self._order[_key(job)] * 10_000

        def submit(task: Any, *arguments: object, priority: int = 0) -> Any:
            return self._client.submit(task, *arguments, pure=False, priority=rank + priority)

        remote = replace(job, path=str(Path(job.path).absolute()))
        if whole or (edges := self._edges(job)) is None:
            task = worker_tasks.read_table if whole else worker_tasks.read_archive
            return _Work(job, whole, [submit(task, remote, self._store)])
        results, guess, carry = [], job.carry.context, job.carry
        for place, (start, stop) in enumerate(pairwise(edges)):
            part = replace(remote, offset=start or 0, stop=stop)
            decoded = submit(worker_tasks.decode_range, part, guess, priority=-place)
            guess = guess if place else submit(worker_tasks.context_after, decoded, priority=3)
            settled = submit(worker_tasks.settle_range, decoded, carry, priority=2)
            carry = submit(worker_tasks.carry_after, settled, carry, priority=3)
            results.append(submit(worker_tasks.stage, settled, self._store, priority=1))
        return _Work(job, whole, results)

    def _edges(self, job: Job) -> list[int | None] | None:
        """Where ranges start and stop, None being the file's end; or None for a file that one task reads.

        A huge file is taken a stretch at a time, which bounds what the loss of a worker can set back.
        """
        with files.open_file(job.path) as opened:
            stream = opened.stream
            if not stream.seekable() or (size := stream.seek(0, os.SEEK_END)) - job.offset < 2 * SMALLEST_RANGE:
                return None
            step = min(max((size - job.offset) // (4 * self._threads), SMALLEST_RANGE), LARGEST_RANGE)
            edges = [job.offset]
            while len(edges) <= 4 * _RANGES_A_THREAD * self._threads:
                stream.seek(edges[-1] + (step if len(edges) > 1 else FIRST_RANGE))
                # The smallest block from here ends where the readers like to cut.
                if not next(lines.blocks(stream, 1), b"").endswith(b"\n") or stream.tell() >= size:
                    return [*edges, None]
                edges.append(stream.tell())
            return [*edges]

    def _result(self, future: "Future[Any]", job: Job) -> Any:
        try:
            return future.result()
        except KilledWorker:
            raise SitcastError("several workers died while reading this; give them more memory", job.path) from None
        except FileNotFoundError:
            if Path(job.path).exists():
                raise SitcastError("a worker cannot see this file; it needs the same file system", job.path) from None
            raise FileNotFoundError(2, "it was removed", job.path) from None


def _key(job: Job) -> tuple[str, str]:
    return job.source.site, job.path


def _year_holds(guessed: Job, job: Job, last_minute: int) -> bool:
    """A year that was inferred before the end of the next file was known is right if it lies before that end."""
    if guessed.not_after == job.not_after:
        return True
    return guessed.not_after is None and job.not_after is not None and last_minute <= job.not_after.timestamp()
