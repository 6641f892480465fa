"""Adds what is new in log files to a store."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any, Unpack

from sitcast.app.logs import LogOptions, Paths, settings_for, sources_in
from sitcast.app.retention import clear_old_warnings
from sitcast.core.errors import SitcastError, none_readable
from sitcast.core.reading import EMPTY
from sitcast.store.alerts import Ingested, Store
from sitcast.store.reader import Reader
from sitcast.store.upkeep import JoinEach

if TYPE_CHECKING:
    from sitcast.app.cluster import Cluster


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
    with _opened(folder, cluster) as (store, reader, spread):
        # First too, since what it deletes may be what makes room.
        store.maintain(retention, spread)
        added = store.ingest(sources, reader=reader)
        store.maintain(retention, spread)
        clear_old_warnings(store, retention)
    _require_any(added)
    counts = {name: getattr(added, name) for name in ("records", "alerts", "ignored", "rejected", "merged")}
    return {**counts, "changed_files": sorted(added.files), "skipped": added.skipped, "problems": added.problems}


@contextmanager
def _opened(folder: str | PathLike[str], cluster: "Cluster | None") -> Iterator[tuple[Store, Reader, JoinEach]]:
    if cluster is None:
        with Store(folder, create=True) as store:
            yield store, Reader(), map
        return
    from sitcast.app.cluster import connect, on_workers

    with connect(cluster) as client, Store(folder, create=True) as store:
        from sitcast.store.spread import ClusterReader

        yield store, ClusterReader(client, store.folder), partial(on_workers, client)


def _require_any(added: Ingested) -> None:
    reasons = added.problems | {name: reason for name, reason in added.skipped.items() if reason != EMPTY}
    if reasons and not added.usable and not added.records:
        raise none_readable(reasons.items())
