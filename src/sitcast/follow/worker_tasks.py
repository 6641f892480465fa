"""What a cluster's workers do: the steps of `readers.pipeline`, with the rows staged as segments.

A segment counts for nothing until the driver commits it, so a task that is lost or run twice does no harm.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from sitcast.readers import blocks, files, pipeline
from sitcast.readers.batch import Batch, Job, ParserState
from sitcast.readers.blocks import Decoded
from sitcast.readers.pipeline import Piece, Replaced, Unreadable
from sitcast.readers.records import Context
from sitcast.readers.small_files import Reader
from sitcast.store.alerts.catalog import CATALOG
from sitcast.store.alerts.staging import stage

Results = dict[tuple[str, str], list[Batch] | Exception]  # by the job's key


@dataclass(frozen=True)
class DecodedRange:
    job: Job
    guess: Context
    pieces: list[tuple[Piece, Decoded | None]]

    def __sizeof__(self) -> int:
        """By this Dask knows to bring the next task to the data."""
        return sum(int(decoded.records.estimated_size()) for _, decoded in self.pieces if decoded)


@dataclass(frozen=True)
class SettledRange:
    key: tuple[str, str]
    batches: list[Batch]
    state: ParserState

    def __sizeof__(self) -> int:
        return sum(int(batch.rows.estimated_size()) for batch in self.batches)


def can_write(store: Path) -> bool:
    return os.access(store / CATALOG, os.W_OK)


def read_files(jobs: Sequence[Job], store: Path, previous: ParserState | None) -> Results:
    """`previous` is the state at the end of the file before the first, if that is of the same log."""
    results: Results = {}
    for job, batches in Reader().read_in_order(jobs, previous):
        try:
            results[job.key] = stage(batches, store)
        except (OSError, Replaced, Unreadable) as error:
            results[job.key] = error
    return results


def state_at_end(results: Results) -> ParserState:
    last = list(results.values())[-1]
    return last[-1].checkpoint.state if isinstance(last, list) and last else ParserState()


def starting_state(job: Job, previous: ParserState | None) -> ParserState:
    return blocks.after_rotation(job.checkpoint.state, previous) if previous else job.checkpoint.state


def decode_range(job: Job, guess: Context, _after: object = None) -> DecodedRange:
    """Most of the work. It needs only a guess of the context, so ranges are decoded side by side."""
    with files.open_file(job.path) as opened:
        return DecodedRange(job, guess, list(pipeline.decode_each(pipeline.cut(opened, job), guess)))


def context_after(decoded: DecodedRange) -> Context:
    return next((each.context for _, each in reversed(decoded.pieces) if each), decoded.guess)


def settle_range(decoded: DecodedRange, state: ParserState) -> SettledRange:
    """Needs the state after the range before, so that sessions and years run on across ranges."""
    if decoded.guess != state.context:
        decoded = decode_range(decoded.job, state.context)
    batches = list(pipeline.settle_each(decoded.pieces, decoded.job.source, state))
    return SettledRange(decoded.job.key, batches, batches[-1].checkpoint.state if batches else state)


def state_after(settled: SettledRange) -> ParserState:
    return settled.state


def stage_range(settled: SettledRange, store: Path) -> Results:
    return {settled.key: stage(settled.batches, store)}


def from_offset(job: Job, offset: int, stop: int | None) -> Job:
    return replace(job, checkpoint=replace(job.checkpoint, offset=offset), stop=stop)
