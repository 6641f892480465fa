"""Adds what is new in log files to a store."""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Unpack

from sitcast.app.logs import LogOptions, Paths, settings_for, sources_in
from sitcast.core.errors import SitcastError
from sitcast.store.alerts import Ingested, Store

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
    with ExitStack() as stack:
        reader = None
        if cluster is not None:
            from sitcast.app.cluster import connect

            client = stack.enter_context(connect(cluster))
        store = stack.enter_context(Store(folder, create=True))
        if cluster is not None:
            from sitcast.store.spread import ClusterReader

            reader = ClusterReader(client, store.folder)
        # First too, since what it deletes may be what makes room.
        store.maintain(settings.store.retention)
        added = store.ingest(sources, reader=reader)
        store.maintain(settings.store.retention)
    _require_any(added)
    counts = {name: getattr(added, name) for name in ("records", "alerts", "ignored", "rejected", "merged")}
    return {**counts, "files": sorted(added.files), "skipped": added.skipped, "problems": added.problems}


def _require_any(added: Ingested) -> None:
    reasons = added.problems | {name: reason for name, reason in added.skipped.items() if reason != "it is empty"}
    if reasons and not added.usable and not added.records:
        listed = [f"{name}: {reason}" for name, reason in reasons.items()]
        raise SitcastError(listed[0] if len(listed) == 1 else "no file could be read. " + "; ".join(listed[:5]))
