"""The one way to read: `read(job)` yields batches, whether for a command, the store or a cluster's worker.

open the file -> cut it into pieces -> decode them side by side -> settle them in order -> batches
"""

import csv
import io
import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import IO, cast

import polars as pl

from sitcast.core.errors import SitcastError
from sitcast.core.reading import Source
from sitcast.readers import blocks, files, formats, lines, streams
from sitcast.readers.batch import Batch, Checkpoint, Counts, Job, ParserState
from sitcast.readers.blocks import Decoded
from sitcast.readers.files import Opened
from sitcast.readers.fingerprint import Fingerprint, HashingReader
from sitcast.readers.lines import Lines, Skimmed
from sitcast.readers.records import Context

_MOST_THREADS = 6
# What a reader may raise on content that it did not foresee. That costs the file, and not the run.
FAULTS = (
    *(pl.exceptions.PolarsError, pl.exceptions.PanicException),
    *(ValueError, TypeError, LookupError, ArithmeticError, RecursionError, csv.Error),
)
Batches = Generator[Batch, None, None]


class Unreadable(Exception):
    """The file's content is of no use, and batches that it has given are void. The message says why."""

    def __init__(self, reason: str, error: SitcastError | None = None) -> None:
        super().__init__(reason, error)
        self.reason = reason
        self.error = error  # set where a flag would make the file readable


class Replaced(Exception):
    """The file was rotated or copied over while it was being read."""


@dataclass(frozen=True)
class Piece:
    """Whole lines of a file, or the rest after its last newline."""

    content: bytes | Skimmed | Lines
    offset: int = 0  # of the line after the last whole one
    fingerprint: Fingerprint | None = None
    is_last: bool = False
    damage: tuple[str, ...] = ()  # why an archive ends here


def read(job: Job, limit: int | None = None) -> Batches:
    """Reads to the file's end or, for a log, about `limit` bytes. At the end, the last batch is provisional."""
    with files.open_file(job.path) as opened:
        yield from read_opened(opened, job, limit)


def read_opened(opened: Opened, job: Job, limit: int | None = None) -> Batches:
    if job.head and not job.head.begins(opened.head):
        raise Replaced
    if not job.checkpoint.offset and (reason := streams.unreadable(opened)):
        raise Unreadable(reason)
    # The file may have grown since the caller judged it by its head, and both must come to the same view.
    try:
        if job.checkpoint.offset or streams.holds_log_lines(opened.head[: job.head.length if job.head else None]):
            yield from read_pieces(cut(opened, job, limit), job)
        else:
            yield from read_whole(opened, job)
    except FAULTS as fault:
        raise Unreadable(
            f"sitcast failed on it ({type(fault).__name__}: {str(fault).partition(chr(10))[0]})"
        ) from fault


def read_pieces(pieces: Iterable[Piece], job: Job) -> Iterator[Batch]:
    state = job.checkpoint.state
    return settle_each(decode_each(pieces, state.context), job.source, state)


def read_whole(opened: Opened, job: Job) -> Iterator[Batch]:
    """Tables and JSON documents can only be read from their start, so all their batches are provisional."""
    text = streams.as_plain_text(opened)
    content = streams.log_or_table(text)
    if isinstance(content, io.IOBase):
        batches = _read_table(cast(IO[bytes], content), text.head, job)
    else:
        batches = read_pieces(map(Piece, content), job)
    state = job.checkpoint.state
    for batch in batches:
        state = batch.checkpoint.state
        rows = batch.rows.filter(pl.col("line") >= job.first_line) if job.first_line else batch.rows
        yield replace(batch, rows=rows, provisional=True)
    yield Batch(counts=_counts_at_end(state, opened.damage), checkpoint=Checkpoint(state), provisional=True)


def _read_table(stream: IO[bytes], head: bytes, job: Job) -> Iterator[Batch]:
    from sitcast.readers.tables.events import NotAnEventTable, read_event_table

    name = files.shown(job.path)
    try:
        yield from read_event_table(name, stream, job.source)
    except NotAnEventTable as error:
        as_table = f"it is no known log format, and no table of events: {error}"
        raise Unreadable(streams.unknown_text(head) or as_table) from None
    except SitcastError as error:
        raise Unreadable(str(error).removeprefix(name).lstrip(":, "), error) from None


def cut(opened: Opened, job: Job, limit: int | None = None) -> Iterator[Piece]:
    """A log's pieces from the job's checkpoint on."""
    reader, offset = HashingReader(opened), job.checkpoint.offset
    reader.skip_to(offset)
    if reader.position < offset:
        raise Replaced
    reader.stop, stop = job.stop, offset + (limit or float("inf"))
    # A plain file is read directly, where looking ahead for a line's end saves copying each block.
    is_direct = opened.stream.seekable() and job.stop is None
    stream = opened.stream if is_direct else cast(IO[bytes], reader)
    rest = b""
    for block in _blocks(stream, opened.head, limit, is_direct):
        if is_direct:
            reader.catch_up()
        _check_head(opened, job)
        if isinstance(block, Skimmed):
            offset = reader.position
            yield Piece(block, offset, reader.fingerprint())
        else:
            if length := block.rfind(b"\n") + 1:
                offset = reader.position if length == len(block) else offset + length
                yield Piece(block[:length], offset, reader.fingerprint())
            if rest := block[length:]:
                break
        if offset >= stop and opened.has_more():
            return
    _check_head(opened, job)
    if job.stop is None:
        yield Piece(rest, offset, reader.fingerprint(), is_last=True, damage=tuple(opened.damage))


def _blocks(stream: IO[bytes], head: bytes, limit: int | None, is_direct: bool) -> Iterator[bytes | Skimmed]:
    if limit is not None and limit < lines.BLOCK_SIZE:
        return lines.blocks(stream, limit or 1)
    known = streams.plain_format(head) if is_direct and isinstance(stream, io.BufferedReader) else None
    skim = known and formats.skim({"usual": known.module})
    return lines.skimmed_blocks(stream, head, skim, limit) if skim else lines.sized_blocks(stream, head)


def _check_head(opened: Opened, job: Job) -> None:
    """A file that is truncated in place may already have grown past the offset again."""
    head, stream = job.head, opened.stream
    if head and stream.seekable() and not head.begins(os.pread(stream.fileno(), head.length, 0)):
        raise Replaced


def decode_each(pieces: Iterable[Piece], context: Context) -> Iterator[tuple[Piece, Decoded | None]]:
    """Decodes ahead on other threads, on the guess that each piece leaves the context as it is."""
    threads = min(os.cpu_count() or 1, pl.thread_pool_size(), _MOST_THREADS)
    ahead: deque[tuple[Piece, Context, Future[Decoded | None]]] = deque()
    waiting, depth = iter(pieces), 1
    with ThreadPoolExecutor(threads) as pool:
        while True:
            while len(ahead) < depth and (piece := next(waiting, None)):
                ahead.append((piece, context, pool.submit(_decode, piece, context)))
            if not ahead:
                return
            piece, guess, work = ahead.popleft()
            if decoded := work.result() if guess == context else _decode(piece, context):
                depth = threads + 1 if decoded.context == context or not context else 1
                context = decoded.context
            yield replace(piece, content=b""), decoded


def _decode(piece: Piece, context: Context) -> Decoded | None:
    return None if piece.content == b"" else blocks.decode(piece.content, context)


def settle_each(pieces: Iterable[tuple[Piece, Decoded | None]], source: Source, state: ParserState) -> Iterator[Batch]:
    for piece, decoded in pieces:
        batch = blocks.settle(decoded, source, state) if decoded else Batch(checkpoint=Checkpoint(state))
        state = batch.checkpoint.state
        counts = batch.counts + _counts_at_end(state, piece.damage) if piece.is_last else batch.counts
        checkpoint = Checkpoint(state, piece.offset, piece.fingerprint)
        yield replace(batch, counts=counts, checkpoint=checkpoint, provisional=piece.is_last)


def _counts_at_end(state: ParserState, damage: Iterable[str]) -> Counts:
    counts = blocks.unfinished_record(state)
    for reason in damage:
        note = f"{reason}; what came before that was read."
        counts += Counts(rejected=1, rejects=((state.line, reason),), notes=(note,), is_cut_short=True)
    return counts
