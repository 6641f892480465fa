"""Slow work that a page asks for. It runs one job at a time in a process of low priority, so the service goes on."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from time import monotonic
from typing import Any

from sitcast.core.errors import SitcastError

MOST_WAITING, MOST_KEPT = 4, 32
TIME_LIMIT, RETRY_AFTER, ABANDONED_AFTER = 900, 60, 30  # seconds
_ONE_CORE = dict.fromkeys(("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")


@dataclass
class Job:
    result: Any = None
    error: str | None = None
    ended: float | None = None
    asked: float = field(default_factory=monotonic)


class BackgroundJobs:
    def __init__(self) -> None:
        self._jobs: dict[Hashable, Job] = {}
        self._books, self._turn = threading.Lock(), threading.Lock()

    def ask(self, key: Hashable, work: Callable[..., Any], *arguments: Any) -> Job:
        """Returns at once, and starts the work unless `key` is known. Ask again until the job has ended."""
        with self._books:
            job = self._jobs.pop(key, None)
            if job is None or (job.error and job.ended and monotonic() - job.ended > RETRY_AFTER):
                if sum(each.ended is None for each in self._jobs.values()) >= MOST_WAITING:
                    return Job()
                job = Job()
                threading.Thread(
                    target=self._run, args=(key, job, pickle.dumps((work, arguments))), daemon=True
                ).start()
            self._jobs[key], job.asked = job, monotonic()
            for old in [old for old, each in self._jobs.items() if each.ended][:-MOST_KEPT]:
                del self._jobs[old]
            return job

    def _run(self, key: Hashable, job: Job, order: bytes) -> None:
        with self._turn:
            with self._books:
                if monotonic() - job.asked > ABANDONED_AFTER:
                    del self._jobs[key]
                    return
            try:
                job.result, job.error = _in_process(order)
            except (OSError, EOFError, pickle.UnpicklingError):
                job.error = f"it did not finish; it may take {TIME_LIMIT // 60} minutes and the memory that is free"
            job.ended = monotonic()


def _in_process(order: bytes) -> tuple[Any, str | None]:
    command, pipe = [sys.executable, "-P", "-m", __name__], subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, env=os.environ | _ONE_CORE, start_new_session=True
    ) as child:
        assert child.stdin and child.stdout
        child.stdin.write(order)
        child.stdin.flush()
        answer: tuple[Any, str | None] = pickle.load(child.stdout)
        return answer


def _work() -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    work, arguments = pickle.load(sys.stdin.buffer)
    # The pipe closes when the service ends, however it ends.
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(1)), daemon=True).start()
    threading.Timer(TIME_LIMIT, os._exit, [1]).start()
    answer: tuple[Any, str | None]
    try:
        answer = work(*arguments), None
    except Exception as error:
        answer = None, str(error) if isinstance(error, SitcastError) else f"unexpected {type(error).__name__}"
    pickle.dump(answer, sys.stdout.buffer)
    sys.stdout.flush()


if __name__ == "__main__":
    _work()
