"""Work spread over the cores. Threads, because the compiled loops release the GIL and scripts need no main guard."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import TypeVar, cast

from threadpoolctl import ThreadpoolController, threadpool_limits

Job = TypeVar("Job")
Result = TypeVar("Result")

MOST_THREADS = 8  # more only queue for the GIL


def on_one_core() -> AbstractContextManager[object]:
    """For many small matrix products: NumPy's threads spin between them, and stall whenever another core is busy."""
    return cast(AbstractContextManager[object], _numpy_pools().limit(limits=1))


@cache
def _numpy_pools() -> ThreadpoolController:
    return ThreadpoolController()  # finding them takes longer than a small forecast


def in_threads(work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
    """Results in the jobs' order. An error or an interrupt drops the jobs not yet begun."""
    # NumPy's own threads would fight these for the same cores.
    with threadpool_limits(1), ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
        yield from pool.map(work, jobs)
