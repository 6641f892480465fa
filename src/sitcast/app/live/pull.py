"""Copies a search cluster's new documents into the store, each exactly once."""

import sqlite3
import time
from bisect import bisect_right
from collections.abc import Callable
from contextlib import closing
from typing import TYPE_CHECKING
from urllib.parse import quote

from sitcast.app.config.settings import Settings
from sitcast.app.config.sites import site_zone
from sitcast.core.alerts import DEFAULT_SITE
from sitcast.core.errors import SitcastError
from sitcast.core.reading import Source
from sitcast.core.settings import localised
from sitcast.readers.opensearch.settings import OpenSearchSettings
from sitcast.readers.opensearch.slices import BATCH, FOREVER, WIDTHS, Document, Slice, grouped, spans_of, unread
from sitcast.store.alerts import Store
from sitcast.store.seen_documents import SeenDocuments

if TYPE_CHECKING:
    from sitcast.readers.opensearch.cluster import Cluster

MOST_A_CALL = 100_000  # new documents
BATCH_BYTES = 32 << 20
# A sweep counts every remembered document, so the pause after it grows with their number.
SWEPT_A_MILLISECOND = 200
LONGEST_SWEEP_PAUSE = 600_000  # milliseconds
RECENT = WIDTHS[1]


def pull(store: Store, source: OpenSearchSettings, settings: Settings) -> bool:
    """True if more is waiting. Raises SitcastError if the cluster is down or answers in part; nothing is lost."""
    from sitcast.readers.opensearch.cluster import Cluster

    site = source.site or DEFAULT_SITE
    zone = source.tz or site_zone(settings, site)
    stream = Source(f"opensearch:{source.name}", zone, settings.year, source.clock_offset, site, source.sensor)
    since = int(localised(source.since, zone).timestamp() * 1000) if source.since else 0
    path = store.folder / "opensearch" / f"{quote(source.name)}.sqlite"

    def save(documents: list[Document], cursor: str) -> None:
        store.append("".join(f"{document.text}\n" for document in documents).encode(), stream, cursor=cursor)

    try:
        with closing(SeenDocuments(path)) as seen:
            seen.align(store.cursor(stream.path))
            with closing(Cluster(source, max(since, seen.mark("floor")))) as cluster:
                return _Round(cluster, seen, save).run(int(source.late.total_seconds() * 1000))
    except sqlite3.Error as error:
        raise SitcastError(str(error), path) from None


class _Round:
    def __init__(self, cluster: "Cluster", seen: SeenDocuments, save: Callable[[list[Document], str], None]) -> None:
        self._cluster, self._seen, self._save = cluster, seen, save
        self._now = time.time_ns() // 1_000_000

    def run(self, late: int) -> bool:
        seen = self._seen
        sweep = not self._now < seen.mark("sweep") <= self._now + LONGEST_SWEEP_PAUSE
        start = 0 if sweep else (seen.newest(self._now) // RECENT - 1) * RECENT
        slices = unread(self._cluster, seen, [(start, FOREVER)], WIDTHS if sweep else WIDTHS[1:])
        taken, reached = 0, FOREVER
        for group in grouped(slices, BATCH):
            if taken >= MOST_A_CALL:
                reached = group[0].start
                break
            taken += self._read(group)
        if not seen.total():
            self._cluster.check_time_field()
        if sweep:
            seen.forget(min(reached, seen.newest(self._now)) - late)
            pause = min(seen.total() // SWEPT_A_MILLISECOND, LONGEST_SWEEP_PAUSE)
            if reached == FOREVER and pause >= 1000:
                seen.plan_sweep(self._now + pause)
        return reached != FOREVER

    def _read(self, group: list[Slice]) -> int:
        """Brings the seen documents level with the cluster in these slices. Returns how many documents were new."""
        spans = spans_of(group)
        edges = [edge for span in spans for edge in span]
        known, contents = self._seen.known(spans)
        listed = set()
        waiting: list[Document] = []
        size = 0
        for page in self._cluster.documents(spans, sum(each.theirs for each in group)):
            for document in page:
                # One with several times belongs to the slice of its first.
                if (identity := document[:2]) not in listed and bisect_right(edges, document.time) % 2:
                    listed.add(identity)
                    if identity not in known:
                        waiting.append(document)
                        size += len(document.text)
            if size >= BATCH_BYTES:
                self._commit(waiting, contents)
                waiting, size = [], 0
        self._commit(waiting, contents)
        self._seen.set_present([each for each, present in known.items() if present and each not in listed], False)
        self._seen.set_present([each for each, present in known.items() if not present and each in listed], True)
        return len(listed - known.keys())

    def _commit(self, documents: list[Document], contents: set[int]) -> None:
        new = []
        for document in sorted(documents):
            if document.content not in contents:
                contents.add(document.content)
                new.append(document)
        if documents:
            cursor = self._seen.add(documents, self._now, to_store=bool(new))
            if new:
                self._save(new, cursor)
