"""Decodes many small logs as one block, since a block's fixed cost of about 15 ms outweighs a small file's lines.

A file is read in this way only if the result is sure to be that of reading it alone.
"""

import io
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitcast.readers import blocks, files, lines, pipeline, streams
from sitcast.readers.batch import Batch, Checkpoint, Counts, Job, ParserState, minutes_of
from sitcast.readers.blocks import Decoded
from sitcast.readers.fingerprint import HashingReader
from sitcast.readers.pipeline import Batches, Piece
from sitcast.readers.records import Context

MOST_FILES, FEWEST_FILES = 512, 3
LARGEST_FILE, MOST_BYTES = 1 << 19, 1 << 24  # unpacked
_ZEEK_HEADER = re.compile(rb"(?:#.*\n)*?(#fields\t.*\n)")


def is_small(job: Job) -> bool:
    return job.stamp is not None and job.stamp[1] <= LARGEST_FILE and not job.checkpoint.offset


class Reader:
    """Reads as `pipeline.read` does, but decodes small logs together with those that are expected next."""

    def __init__(self) -> None:
        self._expected: Iterator[Job] = iter(())
        self._ahead: dict[tuple[str, str], _SmallLog | None] = {}
        self._alone = 0  # small logs so far that were not decoded ahead

    def expect(self, jobs: Iterator[Job]) -> None:
        """What will probably be asked for, in order. It leaves out the jobs whose turn has come."""
        self._expected = jobs

    def read(self, job: Job, limit: int | None = None) -> Batches:
        log = self._decoded_ahead(job) if is_small(job) else None
        if log is None or log.job.stamp != job.stamp or (limit is not None and len(log.content) > limit):
            yield from pipeline.read(job, limit)
        else:
            yield from log.batches(job)

    def read_in_order(self, jobs: Sequence[Job], previous: ParserState | None = None) -> Iterator[tuple[Job, Batches]]:
        """Passes the login sessions on from each file of a log to the next. Use up each job's batches in turn.

        `previous` is the state at the end of the file that the first job follows.
        """

        def remembering_end(job: Job) -> Batches:
            nonlocal previous
            for batch in self.read(job):
                previous = batch.checkpoint.state
                yield batch

        for place, job in enumerate(jobs):
            self.expect(map(jobs.__getitem__, range(place + 1, len(jobs))))
            if previous and (place == 0 or job.follows(jobs[place - 1])):
                job = replace(job, checkpoint=Checkpoint(blocks.after_rotation(job.checkpoint.state, previous)))
            yield job, remembering_end(job)

    def _decoded_ahead(self, job: Job) -> "_SmallLog | None":
        if job.key not in self._ahead:
            self._alone += 1
            # Looking ahead means opening files twice, which pays only where several are new.
            if self._alone >= FEWEST_FILES:
                self._ahead = _decode_together(job, filter(is_small, self._expected))
        return self._ahead.pop(job.key, None)


@dataclass(frozen=True)
class _SmallLog:
    job: Job
    content: bytes
    result: Decoded | Batch | None = None  # a batch if no record depends on the lines before it

    def batches(self, job: Job) -> Iterator[Batch]:
        if job.head and not job.head.begins(self.content):
            raise pipeline.Replaced
        reader = HashingReader(files.Opened(io.BytesIO(self.content), []))
        reader.skip_to()
        piece, state = Piece(b"", reader.position, reader.fingerprint()), job.checkpoint.state
        if isinstance(self.result, Batch):
            state = self.result.checkpoint.state
            yield replace(self.result, checkpoint=Checkpoint(state, piece.offset, piece.fingerprint))
        decoded = [(piece, self.result)] if isinstance(self.result, Decoded) else []
        yield from pipeline.settle_each([*decoded, (replace(piece, is_last=True), None)], job.source, state)


class _Kind(NamedTuple):
    """What files must share to be decoded together."""

    settings: str
    module: str
    header: bytes


def _decode_together(first: Job, later: Iterator[Job]) -> dict[tuple[str, str], _SmallLog | None]:
    """None stands for a file that must be read alone."""
    found: dict[tuple[str, str], _SmallLog | None] = {}
    kinds: dict[_Kind, list[_SmallLog]] = defaultdict(list)
    size = 0
    for job in islice(_led_by(first, later), MOST_FILES):
        found[job.key] = None
        if (content := _content(job.path)) and (kind := _kind(content, job)):
            kinds[kind].append(_SmallLog(job, content))
            if (size := size + len(content)) >= MOST_BYTES:
                break
    for kind, alike in kinds.items():
        if len(alike) >= FEWEST_FILES:
            with suppress(*pipeline.FAULTS):  # each file is then read alone, so that only the bad one is lost
                found |= {log.job.key: log for log in _decode_alike(alike, kind.module)}
    return found


def _led_by(first: Job, later: Iterator[Job]) -> Iterator[Job]:
    yield first
    yield from (job for job in later if job.key != first.key)


def _content(path: str) -> bytes | None:
    try:
        with files.open_file(path) as opened:
            content = opened.stream.read(LARGEST_FILE + 1)
            sound = not (opened.damage or streams.unreadable(opened))
    except OSError:
        return None
    return content if sound and len(content) <= LARGEST_FILE and content.endswith(b"\n") else None


def _kind(content: bytes, job: Job) -> _Kind | None:
    known = streams.plain_format(content[: files.HEAD_SIZE])
    header = _ZEEK_HEADER.match(content) if content.count(b"#fields\t") == 1 else None
    if known is None or (known.follows and not header):
        return None
    return _Kind(repr(replace(job.source, path="")), known.module, header[1] if header else b"")


def _decode_alike(alike: list[_SmallLog], module: str) -> Iterator[_SmallLog]:
    records, context = _decode(alike, module)
    if records.is_empty() or set(context) - {"usual", module}:
        return
    batches = _settle_together(records, alike, context)
    own_records = [] if batches else _by_file(records.sort("row"), len(alike))
    for number in records["file"].unique():
        log = alike[number]
        result = batches[number] if batches else Decoded(own_records[number], log.content.count(b"\n"), context)
        yield replace(log, result=result)


def _decode(alike: list[_SmallLog], module: str) -> tuple[pl.DataFrame, Context]:
    """The records of the files in which none is rejected, each with its "file" and its "line" there."""
    pieces = [log.content for log in alike]
    context = {"usual": module}
    split = lines.split(b"".join(pieces))
    decoded = blocks.decode(split, context)
    starts = np.cumsum([0, *(piece.count(b"\n") for piece in pieces)])

    def piece_of(frame: pl.DataFrame) -> NDArray[np.intp]:
        return np.searchsorted(starts, frame["line"].to_numpy(), side="right") - 1

    records, piece = decoded.records, piece_of(decoded.records)
    # A row can stand for several lines. Where those reach into the next file, the sums up to there differ.
    stood_for = np.bincount(piece, records["records"].fill_null(1).to_numpy(), len(pieces))
    ends_well = np.cumsum(stood_for - np.bincount(piece_of(split.frame), minlength=len(pieces))) == 0
    sound = ends_well & np.r_[True, ends_well[:-1]]
    sound[piece[records["problem"].is_not_null().to_numpy()]] = False
    numbered = records.with_columns(
        pl.col("line") - pl.Series(starts[piece], dtype=pl.UInt32), file=pl.Series(piece, dtype=pl.UInt32)
    )
    return numbered.filter(sound[piece]), decoded.context


def _settle_together(records: pl.DataFrame, alike: list[_SmallLog], context: Context) -> dict[int, Batch]:
    """Each file's batch; or none at all, if a record may depend on an earlier one, or is rejected."""
    if records.select(pl.col("yearless").any() | pl.col("step").is_not_null().any()).item():
        return {}
    placed, state = blocks.place(Decoded(records, 0, context), alike[0].job.source, ParserState())
    if placed["problem"].count() or state.sessions or set(state.clock) - {"zone"}:
        return {}
    rows = _by_file(blocks.kept_rows(placed, "file"), len(alike))
    minutes = _by_file(minutes_of(placed, "file"), len(alike))
    totals = placed.group_by("file").agg(
        pl.col("alert").sum(), pl.col("records").fill_null(1).sum(), pl.col("format").unique().drop_nulls()
    )
    return {
        number: Batch(
            rows[number],
            minutes[number],
            Counts(alerts, ignored=size - alerts, formats=tuple(sorted(found))),
            Checkpoint(replace(state, line=alike[number].content.count(b"\n") + 1)),
        )
        for number, alerts, size, found in totals.rows()
    }


def _by_file(rows: pl.DataFrame, count: int) -> list[pl.DataFrame]:
    """Each file's rows, in their order."""
    rows = rows.sort("file", maintain_order=True)
    edges, rows = np.searchsorted(rows["file"].to_numpy(), range(count + 1)).tolist(), rows.drop("file")
    return [rows.slice(start, stop - start) for start, stop in pairwise(edges)]
