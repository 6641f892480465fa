"""One change to the store. It takes effect as a whole, or not at all."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl

from sitcast.core.grid import micros
from sitcast.readers.batch import Batch, Checkpoint, Counts
from sitcast.store.alerts import segments, source_files, staging
from sitcast.store.alerts.catalog import Catalog
from sitcast.store.alerts.segments import Kind, Segment, SegmentList
from sitcast.store.alerts.source_files import SourceFile
from sitcast.store.alerts.staging import StagedBatch


class Commit:
    """Used inside a transaction, under the writers' lock. Readers see new rows once `merging.publish` has run."""

    def __init__(self, catalog: Catalog, listed: SegmentList) -> None:
        self.catalog, self.segments = catalog, listed
        self.version: int = catalog.fact("version", 0) + 1
        self.changed = False  # whether there is a new version
        self.publishes = True  # a back-fill clears it until its last commit, so that it merges only once
        self.written: list[Segment] = []
        self.emptied_minutes: list[pl.Series] = []  # from which rows were removed, so that they are merged again
        self._waiting: list[tuple[int, Batch]] = []  # with their file
        self._waiting_rows = 0

    def add(self, file: SourceFile, batch: Batch) -> None:
        """Stores the batch and moves the file's checkpoint. Follow it with `save`."""
        if batch.provisional:
            file.provisional = (file.provisional or Counts()) + batch.counts
            file.checkpoint = replace(file.checkpoint, fingerprint=batch.checkpoint.fingerprint)
        else:
            file.counts, file.checkpoint = file.counts + batch.counts, batch.checkpoint
        if not batch.minutes.height:
            return
        file.last_time = batch.minutes["time"].to_physical()[batch.minutes["last_line"].arg_max() or 0]
        if isinstance(batch, StagedBatch) and batch.segment:
            self.list_segment(replace(batch.segment, files=[file.id]))
        self._waiting.append((file.id, batch))
        self._waiting_rows += batch.rows.height
        if self._waiting_rows >= staging.ROWS_AT_ONCE:
            self.flush()

    def withdraw(self, file: SourceFile, from_line: int) -> None:
        """Takes back what the file gave provisionally, which is its rows from this line on. Line 0 takes back all."""
        taken_back = (file.provisional or Counts()).records + (0 if from_line else file.counts.records)
        file.provisional = None
        if not from_line:
            file.counts, file.checkpoint = Counts(), Checkpoint()
        if taken_back:
            self.flush()
            is_own = pl.col("file") == file.id
            own = [segment for segment in self.segments.all() if file.id in segment.files]
            self.remove(own, is_own & (pl.col("line") >= from_line), is_own & (pl.col("provisional") | (not from_line)))

    def remove(self, among: Sequence[Segment], rows: pl.Expr, minutes: pl.Expr) -> None:
        """Rewrites these segments without the rows and the minutes that meet the conditions."""
        for segment in among:
            condition = rows if segment.kind == "alerts" else minutes
            times = segment.scan().filter(condition).select("time").collect()["time"]
            if times.is_empty():
                continue
            if times.len() < segment.rows:
                self.write(segment.kind, segment.scan().filter(~condition).collect())
            self.retire(segment)
            if segment.kind == "alerts":
                self.emptied_minutes.append(times.dt.truncate("1m").unique())
                self.revise(times.sort()[0])
            else:
                self.catalog.set_fact("activity pruned", self.version)

    def revise(self, time: datetime) -> None:
        """Tells readers that alerts which they may have seen have changed, from this time on."""
        upsert = "INSERT INTO revisions VALUES (?, ?) ON CONFLICT DO UPDATE SET time = min(time, excluded.time)"
        self.catalog.run(upsert, self.version, micros(time))

    def save(self, file: SourceFile, lookup_keys: Sequence[str] | None = None) -> None:
        """`lookup_keys` replace those by which `source_files.find` gives the file."""
        file.version, self.changed = self.version, True
        self.catalog.run_named(source_files.INSERT, source_files.stored(file))
        if lookup_keys is not None:
            self.catalog.run("DELETE FROM lookup_keys WHERE file = ?", file.id)
            source_files.add_lookup_keys(self.catalog, file, lookup_keys)

    def unlist(self, file: SourceFile) -> None:
        """For a skipped file that needs no more mention."""
        self.save(replace(file, listed=False, skipped=None, is_at_path=False), lookup_keys=())

    def flush(self) -> None:
        """Files are marked here and not batch by batch, since there may be thousands of small ones."""
        if not self._waiting:
            return
        files, batches = zip(*self._waiting, strict=True)
        row_counts, minute_counts = [each.rows.height for each in batches], [each.minutes.height for each in batches]
        rows = pl.concat([batch.rows for batch in batches], rechunk=True)
        self.write("alerts", rows.with_columns(file=pl.Series(np.repeat(files, row_counts), dtype=pl.UInt32)))
        minutes = pl.concat([batch.minutes for batch in batches], rechunk=True).with_columns(
            file=pl.Series(np.repeat(files, minute_counts), dtype=pl.UInt32),
            provisional=pl.Series(np.repeat([batch.provisional for batch in batches], minute_counts)),
        )
        self.write("activity", minutes)
        self._waiting, self._waiting_rows = [], 0

    def write(self, kind: Kind, rows: pl.DataFrame) -> None:
        if rows.height:
            self.list_segment(segments.write(self.segments.store, kind, rows))

    def list_segment(self, segment: Segment) -> None:
        self.written.append(segment)
        self.segments.add(segment)
        self.changed = True

    def retire(self, segment: Segment) -> None:
        self.segments.retire(segment)
        self.changed = True
