"""The durable alert store."""

from collections.abc import Sequence
from datetime import timedelta
from os import PathLike
from pathlib import Path
from threading import Lock
from typing import Self, cast

from sitcast.core.reading import Source
from sitcast.store import batches
from sitcast.store.circles import Circles
from sitcast.store.following import Follower
from sitcast.store.reader import Reader
from sitcast.store.results import Changes, Ingested
from sitcast.store.snapshots import Snapshot, Snapshots
from sitcast.store.upkeep import JoinEach, Upkeep
from sitcast.store.writer import Writer

__all__ = ["Changes", "Ingested", "Snapshot", "Store"]


class Store:
    """Safe to share between threads, and to open in several processes."""

    def __init__(self, folder: str | PathLike[str], create: bool = False) -> None:
        self.folder = Path(folder).expanduser().absolute()
        self._writer = Writer(self.folder, create)
        self._follower = Follower(self._writer)
        self._snapshots = Snapshots(self.folder)
        self._upkeep = Upkeep(self._writer)
        self._following, self._reading, self._maintaining = Lock(), Lock(), Lock()

    def ingest(
        self,
        sources: Sequence[Source],
        limit_bytes: int | None = None,
        *,
        follow: bool = False,
        reader: Reader | None = None,
    ) -> Ingested:
        """Adds what is new. With `follow`, a last line without its newline waits until the file has been quiet."""
        with self._following:
            # The index lasts while there is a backlog, so that a service's memory does not follow its history.
            self._writer.circles = self._writer.circles or Circles()
            result = self._follower.ingest(sources, limit_bytes, follow, reader or Reader())
            if not result.more:
                self._writer.circles = None
            return result

    def append(self, lines: bytes, source: Source, key: str | None = None, cursor: str | None = None) -> Ingested:
        """Adds a batch to the stream named `source.path`. It is durable on return; a repeated `key` adds nothing."""
        result = Ingested()
        with self._writer.commit(result) as commit:
            batches.append(commit, result, lines, source, key, cursor)
        return result

    def cursor(self, stream: str) -> str | None:
        """The last one that was committed with a batch of this stream."""
        with self._reading, self._snapshots.catalog.transaction():
            return cast(str | None, self._snapshots.catalog.fact(batches.cursor_fact(stream)))

    def snapshot(self) -> Snapshot:
        """Its alerts stay readable for an hour after a later version has replaced it."""
        with self._reading:
            return self._snapshots.latest()

    def changes(self, since: Snapshot, until: Snapshot) -> Changes:
        with self._reading:
            return self._snapshots.changes(since, until)

    def maintain(self, retention: timedelta | None = None, spread: JoinEach = map) -> None:
        """Compacts, cleans up and applies the retention. A change to the segments makes a new version."""
        with self._maintaining:
            self._upkeep.run(retention, spread)

    def close(self) -> None:
        with self._following, self._reading, self._maintaining:
            self._follower.close()
            for part in (self._writer, self._snapshots, self._upkeep):
                part.catalog.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
