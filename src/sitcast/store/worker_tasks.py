"""What a cluster's workers do. They write segments that count for nothing until the driver commits them, so a task
that is lost or run twice does no harm."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

import polars as pl

from sitcast.readers import blocks, small_files
from sitcast.readers.blocks import Carry, Decoded
from sitcast.readers.records import Context
from sitcast.store import portions, segments, tables
from sitcast.store.catalog import CATALOG
from sitcast.store.commit import ROWS_AT_ONCE
from sitcast.store.cutting import Job, Replaced, cutter_for
from sitcast.store.fingerprint import Fingerprint
from sitcast.store.portions import Portion, Tally
from sitcast.store.segments import FATE, Segment


@dataclass(frozen=True)
class DecodedRange:
    job: Job
    guess: Context
    blocks: list[tuple[Decoded, int, Fingerprint]]  # each with the offset and the fingerprint after it
    end: tuple[bytes, int, Fingerprint | None] | None  # the rest after the last newline, if the file ends here

    def __sizeof__(self) -> int:
        """By this Dask knows to bring the next task to the data."""
        return sum(int(block.records.estimated_size()) for block, _, _ in self.blocks)


@dataclass(frozen=True)
class SettledRange:
    portions: list[Portion]
    carry: Carry

    def __sizeof__(self) -> int:
        return sum(int(cast(pl.DataFrame, portion.alerts).estimated_size()) for portion in self.portions)


def can_write(store: Path) -> bool:
    return os.access(store / CATALOG, os.W_OK)


def decode_range(job: Job, guess: Context, _after: object = None) -> DecodedRange:
    """Most of the work. It needs only a guess of the context, so ranges are decoded side by side."""
    decoded, context = [], guess
    with cutter_for(job) as cutter:
        for block in cutter:
            decoded.append((blocks.decode(block, context), *cutter.marks.popleft()))
            context = decoded[-1][0].context
        end = None if cutter.rest is None or job.stop else (cutter.rest, cutter.offset, cutter.fingerprint)
    return DecodedRange(job, guess, decoded, end)


def context_after(decoded: DecodedRange) -> Context:
    return decoded.blocks[-1][0].context if decoded.blocks else decoded.guess


def settle_range(decoded: DecodedRange, carry: Carry) -> SettledRange:
    """Needs the carry of the range before, so that sessions and years run on across ranges."""
    if decoded.guess != carry.context:
        decoded = decode_range(decoded.job, carry.context)

    def settled(job: Job) -> Iterator[Portion]:
        carry = job.carry
        for block, offset, fingerprint in decoded.blocks:
            if offset > job.offset:
                portion = portions.portion_of(blocks.settle(block, job.source, carry))
                carry = portion.carry
                yield replace(portion, offset=offset, fingerprint=fingerprint)
        if decoded.end:
            rest, offset, last = decoded.end
            yield replace(portions.ending(rest, job.source, carry), offset=offset, fingerprint=last)

    read = list(portions.with_year(replace(decoded.job, carry=carry), settled))
    return SettledRange(read, read[-1].carry if read else carry)


def carry_after(settled: SettledRange) -> Carry:
    return settled.carry


def stage_range(settled: SettledRange, store: Path) -> list[Portion]:
    return _stage(settled.portions, store)


def read_log(job: Job, store: Path) -> list[Portion]:
    return _stage(portions.read_portions(job), store)


def read_small(jobs: Sequence[Job], store: Path) -> dict[tuple[str, str], list[Portion]]:
    """Leaves out those that have gone or changed."""
    read = {}
    for job, log in zip(jobs, small_files.read_each([(job.path, job.source) for job in jobs]), strict=True):
        with suppress(OSError, Replaced):
            read[job.key] = (log and portions.of_small(job, log)) or read_log(job, store)
    return read


def _stage(read: Iterable[Portion], store: Path) -> list[Portion]:
    """Joins portions and writes their alerts, so that only summaries travel to the driver."""
    staged: list[Portion] = []
    held: list[Portion] = []
    for portion in read:
        if held and (portion.ending or sum(each.tally.alert_records for each in held) >= ROWS_AT_ONCE):
            staged.append(_joined(held, store))
            held = []
        (staged if portion.ending else held).append(portion)
    return [*staged, _joined(held, store)] if held else staged


def _joined(held: list[Portion], store: Path) -> Portion:
    alerts = pl.concat(cast(pl.DataFrame, portion.alerts) for portion in held)
    return replace(
        held[-1],
        alerts=_written(alerts, store) if alerts.height else alerts,
        activity=pl.concat(portion.activity for portion in held),
        tally=sum((portion.tally for portion in held), Tally()),
    )


def read_table(job: Job, store: Path) -> tables.Whole:
    whole = tables.read_whole(job)
    batches = cast(pl.LazyFrame, whole.alerts).drop("origin").collect_batches(chunk_size=ROWS_AT_ONCE)
    return replace(whole, alerts=[_written(batch, store) for batch in batches if batch.height])


def _written(alerts: pl.DataFrame, store: Path) -> Segment:
    return segments.write(store, "alerts", alerts.with_columns(fate=pl.lit("kept", FATE)))
