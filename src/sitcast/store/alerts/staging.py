"""Writes a file's rows as segments ahead of their commit, so that any number can wait in bounded memory."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from sitcast.readers.batch import Batch, Counts
from sitcast.store.alerts import segments
from sitcast.store.alerts.segments import Segment

ROWS_AT_ONCE = 500_000


@dataclass(frozen=True)
class StagedBatch(Batch):
    """Its rows are in a segment that no catalog lists yet. One that is never committed is deleted after a day."""

    segment: Segment | None = None
    last_line: int = 0


def stage(batches: Iterable[Batch], store: Path) -> list[Batch]:
    """The same rows and counts in fewer batches. If reading fails, nothing is left behind."""
    staged: list[Batch] = []
    held: list[Batch] = []
    try:
        for batch in batches:
            is_full = sum(each.rows.height for each in held) >= ROWS_AT_ONCE
            if held and (is_full or batch.provisional != held[-1].provisional):
                staged.append(_joined(held, store))
                held = []
            (staged if isinstance(batch, StagedBatch) else held).append(batch)
        return [*staged, _joined(held, store)] if held else staged
    except BaseException:
        discard(staged)
        raise


def discard(batches: Iterable[Batch]) -> None:
    for batch in batches:
        if isinstance(batch, StagedBatch) and batch.segment:
            batch.segment.delete_file()


def last_line(batch: Batch) -> int:
    return batch.last_line if isinstance(batch, StagedBatch) else batch.rows.select(pl.col("line").max()).item() or 0


def _joined(held: list[Batch], store: Path) -> StagedBatch:
    rows = pl.concat(batch.rows for batch in held)
    is_large = rows.height >= segments.SMALL
    return StagedBatch(
        rows.clear() if is_large else rows,
        pl.concat(batch.minutes for batch in held),
        sum((batch.counts for batch in held), Counts()),
        held[-1].checkpoint,
        held[-1].provisional,
        segments.write(store, "alerts", rows) if is_large else None,
        max(map(last_line, held)),
    )
