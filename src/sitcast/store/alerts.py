"""The durable alert store."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from os import PathLike
from pathlib import Path

from sitcast.core.reading import Reading, Source
from sitcast.store.results import Changes, Ingested

__all__ = ["Changes", "Ingested", "Snapshot", "Store"]


@dataclass(frozen=True)
class Snapshot:
    version: int
    reading: Reading


class Store:
    """Safe to share between threads, and to open in several processes."""

    def __init__(self, folder: str | PathLike[str], create: bool = False) -> None:
        self.folder = Path(folder)

    def ingest(self, sources: Sequence[Source], limit_bytes: int | None = None, *, follow: bool = False) -> Ingested:
        """Adds what is new. With `follow`, a last line without its newline waits until the file has been quiet."""
        raise NotImplementedError

    def append(self, lines: bytes, source: Source, key: str | None = None, cursor: str | None = None) -> Ingested:
        """Adds a batch to the stream named `source.path`. It is durable on return; a repeated `key` adds nothing."""
        raise NotImplementedError

    def cursor(self, stream: str) -> str | None:
        """The last one that was committed with a batch of this stream."""
        raise NotImplementedError

    def snapshot(self) -> Snapshot:
        """Its alerts stay readable for an hour after a later version has replaced it."""
        raise NotImplementedError

    def changes(self, since: Snapshot, until: Snapshot) -> Changes:
        raise NotImplementedError

    def maintain(self, retention: timedelta | None = None) -> None:
        """Compacts, cleans up and applies the retention. Any change makes a new version."""
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError
