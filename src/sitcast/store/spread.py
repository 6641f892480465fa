"""Has a Dask cluster read ahead, over files and ranges of files, what the driver will commit in order."""

import os
from collections import deque
from dataclasses import dataclass, replace
from itertools import count, cycle, pairwise
from pathlib import Path
from typing import Any

from distributed import Client, Future, KilledWorker

from sitcast.core.errors import SitcastError
from sitcast.readers import files, lines
from sitcast.store import worker_tasks
from sitcast.store.cutting import Job
from sitcast.store.portions import Portion
from sitcast.store.reader import Portions, Reader
from sitcast.store.tables import Whole

SMALLEST_RANGE, LARGEST_RANGE = 32 << 20, 128 << 20
FIRST_RANGE = 1 << 18  # the others wait for what it shows of the format
_RANGES_A_THREAD = 8
_SMALL_FILES_A_TASK = 128


@dataclass
class _Work:
    jobs: deque[Job]  # one, or small files that have not yet had their turn
    results: "deque[Future[Any]]"
    small: dict[tuple[str, str], list[Portion]] | None = None  # their result, once it is fetched


class ClusterReader(Reader):
    largest_foreseen = float("inf")

    def __init__(self, client: Client, store: Path) -> None:
        super().__init__()
        self._client, self._store = client, store
        # This also has the workers import the readers side by side, and not each when its first task comes.
        seen = client.run(worker_tasks.can_write, store, on_error="return")
        if blind := [worker for worker, writable in seen.items() if writable is False]:
            problem = f"the worker at {blind[0]} cannot write here; it needs the same file system, path and user"
            raise SitcastError(problem, store)
        lanes = [worker for worker, threads in client.nthreads().items() for _ in range(threads)]
        self._threads, self._lanes = max(len(lanes), 1), cycle(lanes)
        self._ahead: deque[_Work] = deque()
        self._current: deque[Future[Any]] = deque()
        self._ranks = count(-1, -1)

    def is_ready(self, patient: bool = False) -> bool:
        self._look_ahead()
        due = self._current or (self._ahead[0].results if self._ahead else None)
        if due and patient:
            due[0].exception()  # waits; a failure is raised where the result is asked for
        return not due or due[0].done()

    def pauses(self, compressed: bool) -> bool:
        return True

    def portions(self, job: Job, limit: int | None) -> Portions:
        foreseen, work = self._claim(job)
        for portion in self._read(job, work):
            if portion.year and not _year_holds(foreseen, job, portion.last_minute):
                self._current.clear()
                return  # the rest is asked for again
            yield portion

    def _read(self, job: Job, work: _Work) -> Portions:
        if job.small:
            work.small = self._result(work.results[0], job) if work.small is None else work.small
            if read := work.small.get(_remote(job).key):
                yield from read
                return
            work = self._submit([replace(job, small=None)], rank=0)  # by itself, it shows what is wrong
        self._current = work.results
        while work.results:
            self._look_ahead()
            yield from self._result(work.results.popleft(), job)

    def whole(self, job: Job) -> Whole:
        foreseen, work = self._claim(job)
        self._look_ahead()
        whole: Whole = self._result(work.results[0], job)
        if whole.year and not _year_holds(foreseen, job, max(whole.tally.span, default=0)):
            return self.whole(job)
        return replace(whole, notes=tuple(note.replace(_remote(job).path, job.path, 1) for note in whole.notes))

    def _claim(self, job: Job) -> tuple[Job, _Work]:
        """The job as it was sent out, and its work. Any before it turned out to be copies of other files."""
        self._current = deque()
        while self._ahead and (work := self._ahead[0]).jobs[0].key in self.begun:
            foreseen = work.jobs.popleft()
            if not work.jobs:
                self._ahead.popleft()
            if replace(foreseen, not_after=job.not_after) == job:
                return foreseen, work
        return job, self._submit([job], rank=0)

    def _look_ahead(self) -> None:
        small: list[Job] = []
        if self._is_full():
            return
        for job in filter(None, self._expected):
            if job.small:
                small.append(job)
                if len(small) < _SMALL_FILES_A_TASK:
                    continue
            self._send(small)
            self._send([] if job.small else [job])
            small = []
            if self._is_full():
                return
        self._send(small)

    def _is_full(self) -> bool:
        return len(self._current) + sum(len(work.results) for work in self._ahead) >= _RANGES_A_THREAD * self._threads

    def _send(self, jobs: list[Job]) -> None:
        if jobs:
            self._ahead.append(self._submit(jobs, next(self._ranks)))

    def _submit(self, jobs: list[Job], rank: int) -> _Work:
        def submit(task: Any, *arguments: object, priority: int = 0, **options: Any) -> Any:
            return self._client.submit(task, *arguments, pure=False, priority=4 * rank + priority, **options)

        job = _remote(jobs[0])
        if job.small:
            return _Work(deque(jobs), deque([submit(worker_tasks.read_small, tuple(map(_remote, jobs)), self._store)]))
        if job.whole or (edges := self._edges(job)) is None:
            task = worker_tasks.read_table if job.whole else worker_tasks.read_log
            return _Work(deque(jobs), deque([submit(task, job, self._store)]))
        # The carry passes from range to range, and a worker that is decoding cannot pass it on. So each thread takes
        # every nth range, and starts on its next only when it has passed on the carry of its last.
        results, guess, carries = deque[Any](), job.carry.context, [job.carry]
        for place, (start, stop) in enumerate(pairwise(edges)):
            part, after = replace(job, offset=start or 0, stop=stop), carries[max(place + 1 - self._threads, 0)]
            lane: dict[str, Any] = {"workers": next(self._lanes, None), "allow_other_workers": True}
            decoded = submit(worker_tasks.decode_range, part, guess, after, **lane)
            guess = guess if place else submit(worker_tasks.context_after, decoded, priority=3)
            settled = submit(worker_tasks.settle_range, decoded, carries[-1], priority=2)
            carries.append(submit(worker_tasks.carry_after, settled, priority=3))
            results.append(submit(worker_tasks.stage_range, settled, self._store, priority=1))
        return _Work(deque(jobs), results)

    def _edges(self, job: Job) -> list[int | None] | None:
        """Where ranges start and stop, None being the file's end; or None for a file that one task reads.

        A huge file is taken a stretch at a time, which bounds what the loss of a worker can set back.
        """
        with files.open_file(job.path) as opened:
            stream = opened.stream
            if not stream.seekable() or (size := stream.seek(0, os.SEEK_END)) - job.offset < 4 * SMALLEST_RANGE:
                return None
            # Ranges of one size, and as many for each thread, end at the same time.
            rest = size - job.offset
            rounds = max(-(-rest // (LARGEST_RANGE * self._threads)), 4)
            step = max(rest // (rounds * self._threads), SMALLEST_RANGE)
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


def _remote(job: Job) -> Job:
    """Workers have their own working folder."""
    return replace(job, path=str(Path(job.path).absolute()))


def _year_holds(guessed: Job, job: Job, last_minute: int) -> bool:
    """A year that was inferred before the end of the next file was known is right if it lies before that end."""
    if guessed.not_after == job.not_after:
        return True
    return guessed.not_after is None and job.not_after is not None and last_minute <= job.not_after.timestamp()
