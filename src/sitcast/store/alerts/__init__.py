"""The durable alert store."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from datetime import UTC, datetime, timedelta
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import Self, cast

from sitcast.core.reading import Source
from sitcast.store.alerts import posted
from sitcast.store.alerts.catalog import Catalog
from sitcast.store.alerts.commit import Commit
from sitcast.store.alerts.results import Changes, Ingested
from sitcast.store.alerts.snapshots import Snapshot, Snapshots
from sitcast.store.alerts.upkeep import JoinEach, Upkeep
from sitcast.store.alerts.writer import Writer

__all__ = ["Changes", "Ingested", "Snapshot", "Store"]


class Store:
    """Safe to share between threads, and to open in several processes. `sitcast.follow` adds files to it."""

    def __init__(
        self,
        folder: str | PathLike[str],
        create: bool = False,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        """`clock` tells which records are dated in the future."""
        self.folder = Path(folder).expanduser().absolute()
        self._writer = Writer(self.folder, create)
        self._snapshots = Snapshots(self.folder, clock)
        self._upkeep = Upkeep(self._writer)
        self._reading, self._maintaining = Lock(), Lock()

    def commit(self, result: Ingested | None = None) -> AbstractContextManager[Commit]:
        """One change, which is durable once it has been left. `result` gains the alerts that it added and merged."""
        return self._writer.commit(result)

    @property
    def writing(self) -> Catalog:
        """The catalog as the commit in progress sees it."""
        return self._writer.catalog

    def append(self, lines: bytes, source: Source, key: str | None = None, cursor: str | None = None) -> Ingested:
        """Adds a batch to the stream named `source.path`. It is durable on return.

        A repeated `key` adds nothing. With a key, neither do lines that came before in other batches.
        """
        result = Ingested()
        with self.commit(result) as commit:
            posted.append(commit, result, lines, source, key, cursor)
        return result

    def cursor(self, stream: str) -> str | None:
        """The last one that was committed with a batch of this stream."""
        with self._reading, self._snapshots.catalog.transaction():
            return cast(str | None, self._snapshots.catalog.fact(posted.cursor_fact(stream)))

    def snapshot(self) -> Snapshot:
        """Its alerts stay readable for an hour after a later version has replaced it."""
        with self._reading:
            return self._snapshots.latest()

    def changes(self, since: Snapshot, until: Snapshot) -> Changes:
        with self._reading:
            return self._snapshots.changes(since, until)

    def maintain(self, retention: timedelta | None = None, join_each: JoinEach = map) -> None:
        """Compacts, cleans up and applies the retention. A change to the segments makes a new version."""
        with self._maintaining:
            self._upkeep.run(retention, join_each)

    def close(self) -> None:
        with self._reading, self._maintaining:
            for part in (self._writer, self._snapshots, self._upkeep):
                part.catalog.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
