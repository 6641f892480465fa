"""Has a Dask cluster read ahead, over files and ranges of files, what the driver will commit in order."""

import os
from collections import deque
from dataclasses import dataclass, replace
from itertools import count, cycle, pairwise
from pathlib import Path
from typing import Any

from distributed import Client, Future, KilledWorker

from sitcast.core.errors import SitcastError
from sitcast.follow import worker_tasks
from sitcast.follow.local_reader import LocalReader
from sitcast.follow.worker_tasks import Results
from sitcast.readers import blocks, files, lines, streams
from sitcast.readers.batch import Batch, Job
from sitcast.readers.pipeline import Batches
from sitcast.readers.small_files import is_small

SMALLEST_RANGE, LARGEST_RANGE = 32 << 20, 128 << 20
FIRST_RANGE = 1 << 18  # the others wait for what it shows of the format
_RANGES_A_THREAD = 8
_SMALL_FILES_A_TASK = 128


@dataclass
class _Work:
    jobs: deque[Job]  # one, or small files that have not yet had their turn
    results: "deque[Future[Results]]"  # one for each range
    end: "Future[Any] | None"  # the parser's state after the last job, if that reads to the file's end
    fetched: Results | None = None


class ClusterReader(LocalReader):
    largest_expected = float("inf")
    reads_past_limit = True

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
        self._sent: deque[_Work] = deque()
        self._last_sent: tuple[Job, Future[Any] | None] | None = None  # with the `end` of its work
        self._current: deque[Future[Results]] = deque()
        self._ranks = count(-1, -1)

    def is_ready(self, patient: bool = False) -> bool:
        self._look_ahead()
        due = self._current or (self._sent[0].results if self._sent else None)
        if due and patient:
            due[0].exception()  # waits; a failure is raised where the result is asked for
        return not due or due[0].done()

    def read(self, job: Job, limit: int | None = None) -> Batches:
        work = self._claim(job)
        if is_small(job):
            work.fetched = work.fetched or self._result(work.results[0], job)
            yield from _batches(work.fetched, job)
            return
        self._current = work.results
        while work.results:
            self._look_ahead()
            yield from _batches(self._result(work.results.popleft(), job), job)

    def _claim(self, job: Job) -> _Work:
        """The work that was sent out for this job. Any before it turned out to be copies of other files."""
        self._current = deque()
        while any(each.key == job.key for work in self._sent for each in work.jobs):
            work = self._sent[0]
            foreseen = work.jobs.popleft()
            if not work.jobs:
                self._sent.popleft()
            # Only the sessions of the file before may differ, and the workers have passed those on themselves.
            if _without_state(foreseen) == _without_state(job):
                return work
        return self._submit([job], rank=0, previous=None)

    def _look_ahead(self) -> None:
        small: list[Job] = []
        if self._is_full():
            return
        for job in self._expected:
            if is_small(job):
                small.append(job)
                if len(small) < _SMALL_FILES_A_TASK:
                    continue
            self._send(small)
            self._send([] if is_small(job) else [job])
            small = []
            if self._is_full():
                return
        self._send(small)

    def _is_full(self) -> bool:
        return len(self._current) + sum(len(work.results) for work in self._sent) >= _RANGES_A_THREAD * self._threads

    def _send(self, jobs: list[Job]) -> None:
        if not jobs:
            return
        before, end = self._last_sent or (None, None)
        follows = before is not None and jobs[0].follows(before) and _may_have_sessions(jobs[0])
        self._sent.append(self._submit(jobs, next(self._ranks), end if follows else None))
        self._last_sent = jobs[-1], self._sent[-1].end

    def _submit(self, jobs: list[Job], rank: int, previous: "Future[Any] | None") -> _Work:
        def submit(task: Any, *arguments: object, priority: int = 0, **options: Any) -> Any:
            return self._client.submit(task, *arguments, pure=False, priority=4 * rank + priority, **options)

        job = _remote(jobs[0])
        if is_small(job) or (edges := self._edges(job)) is None:
            result = submit(worker_tasks.read_files, tuple(map(_remote, jobs)), self._store, previous)
            return _Work(deque(jobs), deque([result]), submit(worker_tasks.state_at_end, result, priority=3))
        # The state passes from range to range, and a worker that is decoding cannot pass it on. So each thread takes
        # every nth range, and starts on its next only when it has passed on the state of its last.
        results, guess = deque[Any](), job.checkpoint.state.context
        states = [submit(worker_tasks.starting_state, job, previous, priority=3)]
        for place, (start, stop) in enumerate(pairwise(edges)):
            part = worker_tasks.from_offset(job, start or 0, stop)
            after = states[place + 1 - self._threads] if place >= self._threads else None
            lane: dict[str, Any] = {"workers": next(self._lanes, None), "allow_other_workers": True}
            decoded = submit(worker_tasks.decode_range, part, guess, after, **lane)
            guess = guess if place else submit(worker_tasks.context_after, decoded, priority=3)
            settled = submit(worker_tasks.settle_range, decoded, states[-1], priority=2)
            states.append(submit(worker_tasks.state_after, settled, priority=3))
            results.append(submit(worker_tasks.stage_range, settled, self._store, priority=1))
        return _Work(deque(jobs), results, states[-1] if edges[-1] is None else None)

    def _edges(self, job: Job) -> list[int | None] | None:
        """Where ranges start and stop, None being the file's end; or None for a file that one task reads.

        A huge file is taken a stretch at a time, which bounds what the loss of a worker can set back.
        """
        offset = job.checkpoint.offset
        with files.open_file(job.path) as opened:
            stream = opened.stream
            if not stream.seekable() or (size := stream.seek(0, os.SEEK_END)) - offset < 4 * SMALLEST_RANGE:
                return None
            if not offset and (streams.unreadable(opened) or not streams.holds_log_lines(opened.head)):
                return None
            # Ranges of one size, and as many for each thread, end at the same time.
            rounds = max(-(-(size - offset) // (LARGEST_RANGE * self._threads)), 4)
            step = max((size - offset) // (rounds * self._threads), SMALLEST_RANGE)
            edges = [offset]
            while len(edges) <= 4 * _RANGES_A_THREAD * self._threads:
                stream.seek(edges[-1] + (step if len(edges) > 1 else FIRST_RANGE))
                # The smallest block from here ends where the readers like to cut.
                if not next(lines.blocks(stream, 1), b"").endswith(b"\n") or stream.tell() >= size:
                    return [*edges, None]
                edges.append(stream.tell())
            return [*edges]

    def _result(self, future: "Future[Results]", job: Job) -> Results:
        try:
            return future.result()
        except KilledWorker:
            raise SitcastError("several workers died while reading this; give them more memory", job.path) from None
        except FileNotFoundError as error:
            return {_remote(job).key: error}


def _batches(results: Results, job: Job) -> list[Batch]:
    result = results[_remote(job).key]
    if isinstance(result, FileNotFoundError) and Path(job.path).exists():
        raise SitcastError("a worker cannot see this file; it needs the same file system", job.path)
    if isinstance(result, OSError) and result.filename == _remote(job).path:
        raise OSError(result.errno, result.strerror, job.path)
    if isinstance(result, Exception):
        raise result
    return result


def _remote(job: Job) -> Job:
    """Workers have their own working folder."""
    return replace(job, path=str(Path(job.path).absolute()))


def _without_state(job: Job) -> Job:
    return job if job.checkpoint.offset else replace(job, checkpoint=Job(job.path, job.source).checkpoint)


def _may_have_sessions(job: Job) -> bool:
    """Judged by its first lines. Other files need not wait for the one before, and so are read side by side."""
    with files.open_file(job.path) as opened:
        batch = blocks.read_block(opened.head, job.source)
    return bool(batch.checkpoint.state.sessions or {"syslog", "journald"} & set(batch.counts.formats))
