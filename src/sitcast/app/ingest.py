"""Adds what is new in log files to a store."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

from sitcast.app.io.logs import LogOptions, Paths, settings_for, sources_in
from sitcast.app.live.retention import clear_old_warnings
from sitcast.core.errors import SitcastError, none_readable
from sitcast.core.reading import EMPTY
from sitcast.follow.follower import Follower
from sitcast.follow.local_reader import LocalReader
from sitcast.store.alerts import Ingested, Store
from sitcast.store.alerts.upkeep import JoinEach

if TYPE_CHECKING:
    from sitcast.app.io.cluster import Cluster


def ingest(paths: Paths = (), *, cluster: "Cluster | None" = None, **options: Unpack[LogOptions]) -> dict[str, Any]:
    """Adds to the folder `store`, which is made if need be. Returns what was added.

    What cannot be reached is under `problems`; the rest is stored all the same. `cluster` is a Dask scheduler's
    address or a `distributed.Client`.
    """
    settings, folder = settings_for(None, **options), options.get("store")
    if folder is None:
        raise SitcastError("give --store DIR, the folder in which the alerts are kept")
    sources = sources_in(paths, settings, options)
    retention = settings.store.retention
    with _opened(folder, cluster) as (store, reader, join_each), Follower(store) as follower:
        # First too, since what it deletes may be what makes room.
        store.maintain(retention, join_each)
        added = follower.ingest(sources, reader=reader)
        store.maintain(retention, join_each)
        clear_old_warnings(store, retention)
    _require_any(added)
    counts = {name: getattr(added, name) for name in ("records", "alerts", "ignored", "rejected", "merged")}
    remarks = {"skipped": added.skipped, "problems": added.problems, "notes": added.notes}
    return {**counts, "changed_files": sorted(added.files), **remarks}


@contextmanager
def _opened(folder: str | PathLike[str], cluster: "Cluster | None") -> Iterator[tuple[Store, LocalReader, JoinEach]]:
    if cluster is None:
        with Store(folder, create=True) as store:
            yield store, LocalReader(), map
        return
    from sitcast.app.io.cluster import connect, on_workers

    with connect(cluster) as client, Store(folder, create=True) as store:
        from sitcast.follow.cluster_reader import ClusterReader

        yield store, ClusterReader(client, store.folder), partial(on_workers, client)


def _require_any(added: Ingested) -> None:
    reasons = added.problems | {name: reason for name, reason in added.skipped.items() if reason != EMPTY}
    if reasons and not added.usable and not added.records:
        raise none_readable(reasons.items())
