"""Makes commits, one at a time across threads and processes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sitcast.core.errors import SitcastError
from sitcast.store import compaction, disk
from sitcast.store.catalog import Catalog, explained
from sitcast.store.circles import Circles
from sitcast.store.commit import Commit
from sitcast.store.results import Ingested
from sitcast.store.segments import Segment, Shelf


class Writer:
    def __init__(self, folder: Path, create: bool) -> None:
        self.folder = folder
        self.catalog = Catalog(folder, create)
        self._shelf = Shelf(self.catalog)
        self.circles: Circles | None = None  # for commits to share

    @contextmanager
    def commit(self, result: Ingested | None = None) -> Iterator[Commit]:
        """Durable once it has been left. `result` gains the alerts that it added and merged."""
        with explained(self.folder), disk.locked(self.folder):
            commit = None
            try:
                with self.catalog.transaction():
                    self._shelf.refresh()
                    before = self._totals()
                    yield (commit := Commit(self.catalog, self._shelf, self.circles or Circles()))
                    self._finish(commit)
            except BaseException:
                if commit:
                    self._delete_unlisted(commit)
                raise
            self._delete(commit.spent)
            if result:
                alerts, merged = self._totals()
                result.alerts += alerts - before[0]
                result.merged += merged - before[1]

    def _totals(self) -> tuple[int, int]:
        segments = self._shelf.of("alerts")
        return sum(segment.alerts for segment in segments), sum(sum(segment.merged.values()) for segment in segments)

    def _finish(self, commit: Commit) -> None:
        commit.flush()
        if commit.changed:
            while groups := compaction.next_groups(self._shelf, small=True):
                kind, group = groups[0][0].kind, groups[0]
                commit.write(kind, compaction.joined(kind, self._shelf.scan_each(kind, group)))
                for segment in group:
                    commit.retire(segment)
            self.catalog.set_fact("version", commit.version)

    def _delete_unlisted(self, commit: Commit) -> None:
        """Gives back the space at once, as the disk may be full. The catalog is asked: it may have committed."""
        with suppress(SitcastError, OSError), self.catalog.transaction():
            self._shelf.refresh()
            self._delete([segment for segment in commit.written if segment not in self._shelf])

    def _delete(self, segments: list[Segment]) -> None:
        for segment in segments:
            self._shelf.path(segment.name).unlink(missing_ok=True)
