"""The connection to a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, TypeAlias

from sitcast.core.errors import SitcastError, missing_extra
from sitcast.models.jobs import JobMap
from sitcast.models.threads import in_threads

if TYPE_CHECKING:
    from distributed import Client

Cluster: TypeAlias = "str | Client"
CONNECT_SECONDS, WORKER_SECONDS = 10, 60
JOBS_A_THREAD = 8


@contextmanager
def connect(cluster: Cluster) -> Iterator["Client"]:
    """To a scheduler with at least one worker, all with this sitcast. A client that was given is left open."""
    try:
        from distributed import Client, KilledWorker
    except ModuleNotFoundError:
        raise missing_extra("cluster") from None
    try:
        client = Client(cluster, timeout=CONNECT_SECONDS, set_as_default=False) if isinstance(cluster, str) else cluster
    except (OSError, ValueError) as error:
        raise SitcastError(f"no Dask scheduler answers at {cluster} ({error})") from None
    try:
        _check_workers(client)
        yield client
    except KilledWorker:
        raise SitcastError("several workers died on one task; give them more memory") from None
    finally:
        if client is not cluster:
            client.close()


@contextmanager
def job_map(cluster: "Cluster | None") -> Iterator[JobMap]:
    """Runs jobs on the cluster's workers or, without one, on this machine's cores."""
    if cluster is None:
        yield in_threads
        return
    with connect(cluster) as client:
        yield partial(on_workers, client)


def on_workers(client: "Client", work: Callable[[Any], Any], jobs: Sequence[Any]) -> Iterator[Any]:
    """Only a few jobs a worker are out at once, so the scheduler never holds all the series."""
    pending: deque[Any] = deque()
    most = JOBS_A_THREAD * max(1, sum(client.nthreads().values()))
    for job in jobs:
        pending.append(client.submit(work, job, pure=False))
        if len(pending) >= most:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def _check_workers(client: "Client") -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError:
        raise SitcastError("the Dask cluster has no workers; start some with: dask worker ADDRESS") from None
    own = version("sitcast")
    for worker, theirs in client.run(version, "sitcast", on_error="return").items():
        if theirs != own and not isinstance(theirs, OSError):  # one that has just died is no longer of concern
            found = f"sitcast {theirs}" if isinstance(theirs, str) else "no sitcast"
            raise SitcastError(f"the worker at {worker} has {found}, and this machine has {own}; install the same")
