"""Makes commits, one at a time across threads and processes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sitcast.core.errors import SitcastError
from sitcast.store import disk
from sitcast.store.alerts import compaction, merging, segments
from sitcast.store.alerts.catalog import Catalog, explained
from sitcast.store.alerts.commit import Commit
from sitcast.store.alerts.results import Ingested
from sitcast.store.alerts.segments import SegmentList


class Writer:
    def __init__(self, folder: Path, create: bool) -> None:
        self.folder = folder
        self.catalog = Catalog(folder, create)
        self._segments = SegmentList(self.catalog)

    @contextmanager
    def commit(self, result: Ingested | None = None) -> Iterator[Commit]:
        """Durable once it has been left. `result` gains the alerts that it published and merged."""
        with explained(self.folder), disk.locked(self.folder):
            commit = None
            try:
                with self.catalog.transaction():
                    self._segments.refresh()
                    alerts_before, merged_before = segments.totals(self._segments.published("alerts"))
                    yield (commit := Commit(self.catalog, self._segments))
                    self._finish(commit)
            except BaseException:
                if commit:
                    self._delete_unlisted(commit)
                raise
            # No reader has seen a segment that the same commit replaced.
            for segment in commit.written:
                if segment not in self._segments:
                    segment.delete_file()
            if result:
                alerts, merged = segments.totals(self._segments.published("alerts"))
                result.alerts += alerts - alerts_before
                result.merged += merged.total() - merged_before.total()

    def _finish(self, commit: Commit) -> None:
        commit.flush()
        if commit.publishes or commit.emptied_minutes:
            merging.publish(commit)
        if commit.changed:
            while groups := compaction.next_groups(self._segments, small=True):
                commit.list_segment(compaction.join(self._segments.store, groups[0]))
                for segment in groups[0]:
                    commit.retire(segment)
            self.catalog.set_fact("version", commit.version)

    def _delete_unlisted(self, commit: Commit) -> None:
        """Gives back the space at once, as the disk may be full. The catalog is asked: it may have committed."""
        with suppress(SitcastError, OSError), self.catalog.transaction():
            for segment in commit.written:
                if not segments.is_known(self.catalog, segment.path):
                    segment.delete_file()
