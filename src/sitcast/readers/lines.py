"""Cuts a stream into blocks of whole lines, and a block into the lines that hold something."""

import io
import os
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import IO, NamedTuple

import numpy as np
import polars as pl
import stringzilla
from numpy.typing import NDArray

from sitcast.readers.records import divide

LONGEST_LINE = 4 << 20
BLOCK_SIZE = 16 << 20
_FIRST_BLOCK, _LARGEST_BLOCK = 2 << 20, 30 << 20
_SKIMMED_AT_ONCE, _MOST_SKIMMED = 1 << 22, 1 << 29  # bytes
_BLOCK_LINES = 150_000
_MOST_LINES = 1_000_000  # in one frame: each takes memory, however short it is
_TEXT = pl.col("text")
_PADDING = " \t\r\ufeff"
_LAST_BYTE = _TEXT.cast(pl.Binary).bin.get(-1, null_on_oob=True)
_PADDED = (_LAST_BYTE.is_not_null() & ((_TEXT < "!") | (_TEXT >= "\ufeff") | (ord(" ") >= _LAST_BYTE))).alias("padded")
_BLANK_LINE = re.compile(b"\n\r?\n")
_NULS = re.compile(b"\0+")
_ODD_BYTES = b"\0", b"\x1b", b"\xa0"
_CACHED = 1 << 17  # bytes that stay in the processor's cache from one search to the next
COLOURS = r"\x1b(?:\[[0-9;:]{0,40}[mK]|\(B)"  # grep adds the K, and tput the B
_COLOURS = re.compile(COLOURS.encode())
_LONE_NO_BREAKS = re.compile(rb"\xa0(?<![\x80-\xff]\xa0)\xa0*")  # as Windows code pages have them


class Lines(NamedTuple):
    frame: pl.DataFrame  # "text", and its "line" in the block, from 0; two records may share a line
    breaks: int  # how many lines on the next block starts


class Skimmed(NamedTuple):
    """What a format needs to see of a block."""

    text: bytes  # some of its lines
    lines: NDArray[np.intp]  # their places in the block
    records: NDArray[np.uint32]  # how many of the block's lines each stands for
    breaks: int
    length: int  # of the lines before they were skimmed


Skim = Callable[[bytes], Skimmed | None]


def blocks(stream: IO[bytes], size: int = BLOCK_SIZE) -> Iterator[bytes]:
    """Each block ends with a line. Of a line past the limit, only enough is kept to show that."""
    while block := stream.read(_size_to_line_end(stream, size)):
        yield block if block.endswith(b"\n") else _finish_line(block, stream)


def sized_blocks(stream: IO[bytes], head: bytes) -> Iterator[bytes]:
    """`blocks` of about the same number of lines, judged from the `head`: that sets both overhead and memory.

    The first is small, because the others wait for what it shows of the format.
    """
    yield from islice(blocks(stream, _FIRST_BLOCK), 1)
    _reuse_buffers()
    size = _BLOCK_LINES * len(head) // (head.count(b"\n") + 1)
    yield from blocks(stream, min(max(size, _FIRST_BLOCK), _LARGEST_BLOCK))


def skimmed_blocks(file: IO[bytes], head: bytes, skim: Skim, limit: int | None) -> Iterator[bytes | Skimmed]:
    """`sized_blocks` for a plain file of which little needs decoding.

    It is read in pieces that stay in the processor's cache, and what is left of many makes one block.
    """
    _reuse_buffers()
    for block in sized_blocks(file, head):
        yield block
        while block.endswith(b"\n") and (
            skimmed := _skim_ahead(file, skim, min(limit or _MOST_SKIMMED, _MOST_SKIMMED))
        ):
            yield skimmed


def _reuse_buffers() -> None:
    """Freeing one large buffer makes glibc reuse those that follow, rather than map and fault in each one anew."""
    bytes(_LARGEST_BLOCK + (1 << 20))


def _skim_ahead(file: IO[bytes], skim: Skim, most: int) -> Skimmed | None:
    texts, places, records = [], [], []
    start, length, kept, breaks = file.tell(), 0, 0, 0
    while (
        length < most
        and kept < BLOCK_SIZE
        and (part := skim(os.pread(file.fileno(), _SKIMMED_AT_ONCE, start + length)))
    ):
        texts.append(part.text)
        places.append(part.lines + breaks)
        records.append(part.records)
        length, kept, breaks = length + part.length, kept + len(part.text), breaks + part.breaks
    file.seek(start + length)
    return Skimmed(b"".join(texts), np.concatenate(places), np.concatenate(records), breaks, length) if texts else None


def _size_to_line_end(stream: IO[bytes], size: int) -> int:
    """Looking ahead in a plain file saves copying the block to lengthen it."""
    if not (isinstance(stream, io.BufferedReader) and stream.seekable()):
        return size
    start = stream.tell()
    stream.seek(start + size)
    ahead = stream.readline(LONGEST_LINE)
    # Where blank lines separate records of several lines, a block that ends at one leaves nothing to carry.
    blank = _BLANK_LINE.search(ahead[-1:] + stream.read(2000))
    size += len(ahead) + (blank.end() - 1 if blank else 0)
    stream.seek(start)
    return size


def _finish_line(block: bytes, stream: IO[bytes]) -> bytes:
    start = block.rfind(b"\n") + 1
    line = _one_nul_a_run(block[start:])
    while not line.endswith(b"\n") and (more := stream.readline(LONGEST_LINE)):
        # A run of NULs can be as long as the file was before it was truncated, and a record follows it.
        if len(line) <= LONGEST_LINE:
            line = _one_nul_a_run(line + more)
        elif more.endswith(b"\n"):
            line += b"\n"
    return b"".join((memoryview(block)[:start], line))


def _one_nul_a_run(data: bytes) -> bytes:
    return _NULS.sub(b"\0", data) if b"\0" in data else data


def split(block: bytes | Skimmed, skim: Skim | None = None) -> Lines:
    """NULs separate records, invalid bytes become U+FFFD, and blank lines are no records.

    Where `skim` leaves lines out, the column "records" says how many each of the others stands for.
    """
    if skim and isinstance(block, bytes) and block.endswith(b"\n"):
        block = skim(block) or block
    if isinstance(block, Skimmed):
        frame = split(block.text).frame
        places = frame["line"].to_numpy()
        frame = frame.with_columns(line=pl.Series(block.lines[places], dtype=pl.UInt32), records=block.records[places])
        return Lines(frame, block.breaks)
    frames, breaks = [], 0
    for piece, count in by_line_count(block):
        frames.append(_split(piece).with_columns(pl.col("line") + breaks))
        breaks += count
    return Lines(pl.concat(frames), breaks)


def by_line_count(block: bytes) -> Iterator[tuple[bytes, int]]:
    """The block in pieces of at most _MOST_LINES lines, each with its number of line breaks."""
    if (count := stringzilla.count(block, b"\n")) <= _MOST_LINES:
        yield block, count
        return
    start = 0
    while start < len(block):
        end = block.find(b"\n", start + _MOST_LINES) + 1 or len(block)
        yield block[start:end], block.count(b"\n", start, end)
        start = end


def _split(block: bytes) -> pl.DataFrame:
    damaged = False
    if _has_odd_bytes(block):
        block, damaged = as_written(block), b"\0" in block
    frame = _read(_NULS.sub(b"\0", block) if damaged else block).with_row_index("line")
    if damaged:
        whole = pl.when(_TEXT.str.len_bytes() > LONGEST_LINE).then(_TEXT.str.replace_all("\0", "?", literal=True))
        frame = frame.with_columns(whole.otherwise(_TEXT).str.split("\0")).explode("text")
    # Stripping copies the text, so it is done only where a line's ends call for it.
    if damaged or frame["padded"].any():
        frame = frame.with_columns(_TEXT.str.strip_chars(_PADDING))
    return divide(frame.drop("padded"), _TEXT.str.len_bytes() > 0)[0]


def _has_odd_bytes(block: bytes) -> bool:
    starts = range(0, len(block), _CACHED)
    return any(block.find(byte, start, start + _CACHED) >= 0 for start in starts for byte in _ODD_BYTES)


def as_written(text: bytes) -> bytes:
    """Without the colour codes and no-break spaces that a terminal or a web page has put in."""
    if b"\x1b" in text:
        text = _COLOURS.sub(b"", text)
    if b"\xa0" in text:
        text = _LONE_NO_BREAKS.sub(lambda run: b" " * len(run[0]), text.replace(b"\xc2\xa0", b" "))
    return text


def _read(block: bytes) -> pl.DataFrame:
    # Polars would take these first bytes for the start of a compressed stream.
    if not block or block.startswith((b"x", b"(", b"\x1f")):
        return _read(b"\n" + block).slice(1)
    try:
        return _scan(block)
    except pl.exceptions.ComputeError:
        return _scan(block.decode(errors="replace").encode())


def _scan(block: bytes) -> pl.DataFrame:
    return pl.scan_lines(block, name="text").with_columns(_PADDED).collect(engine="streaming")
