"""Reads one open file: as a log if its first lines bear a format's marks, or else as a table of events."""

import codecs
import io
import json
import os
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from itertools import chain
from typing import IO

import polars as pl

from sitcast.core.reading import EMPTY, Source
from sitcast.readers import blocks, documents, formats, lines
from sitcast.readers.blocks import Block, Carry, Decoded
from sitcast.readers.files import HEAD_SIZE, Opened, joined
from sitcast.readers.lines import Lines
from sitcast.readers.records import Context

_LINES_JUDGED = 200
_MARKED_SHARE = 0.1
_MOST_THREADS = 6
_NO_LOGS = {
    rb"PK\x03\x04(?!.{26}(?:\[Content_Types|_rels/|docProps/|xl/|mimetype))|.{257}ustar": "an archive: unpack it first",
    rb"\xd4\xc3\xb2\xa1|\xa1\xb2\xc3\xd4|\x0a\x0d\x0d\x0a": "a packet capture: run an IDS over it first",
    rb"<\?xml.{0,500}nmaprun": "an nmap scan: pass it with --inventory",
    rb"LPKSHHRH": "a binary journal: export it with journalctl -o json",
    rb"\0\0\0[\x07\x48\x68\x69]\0\0\0": "Snort's unified2: use a text or JSON output",
}


def unreadable(opened: Opened) -> str | None:
    """Why the file need not be tried."""
    if not opened.head:
        return next(iter(opened.damage), EMPTY)
    return next((f"it is {kind}" for magic, kind in _NO_LOGS.items() if re.match(magic, opened.head, re.DOTALL)), None)


def as_plain_text(opened: Opened) -> Opened:
    """Windows PowerShell saves what a command prints as UTF-16, and some editors end lines with CR alone."""
    head = opened.head
    only_returns = b"\r" in head and b"\n" not in head and b"\0" not in head and head.isascii()
    if not (only_returns or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))):
        return opened
    text = io.TextIOWrapper(opened.stream, json.detect_encoding(head), errors="replace")
    return Opened(joined(piece.encode() for piece in iter(partial(text.read, 1 << 16), "")), opened.damage)


def is_log(first: Lines) -> bool:
    sample = first.frame.head(_LINES_JUDGED)
    if formats.by_module("wrapped").is_marked(sample["text"][0]):
        from sitcast.readers.formats import wrapped

        sample = wrapped.originals(sample.with_row_index("row"))
    if any(known.is_marked(sample["text"][0]) for known in formats.FORMATS):
        return True
    marked = sample.select(pl.any_horizontal(known.marked() for known in formats.FORMATS).sum()).item()
    return bool(marked >= _MARKED_SHARE * sample.height)


def is_bare_lines(head: bytes) -> bool:
    """Whether each line is a record as it stands, and not part of a document or inside a wrapper."""
    return not (documents.is_document(head) or _is_wrapped(head))


def _is_wrapped(head: bytes) -> bool:
    return formats.by_module("wrapped").is_marked(head.partition(b"\n")[0].decode("utf-8-sig", errors="replace"))


def log_or_table(opened: Opened) -> Iterator[bytes | Lines] | IO[bytes]:
    """A log's blocks, or the stream to try as a table."""
    in_lines = lines.sized_blocks(opened.stream, opened.head)
    if documents.is_document(opened.head):
        return _unwrapped(documents.records(opened.stream))
    if _is_wrapped(opened.head):
        return _unwrapped(map(lines.split, in_lines))
    sample = lines.split(opened.head)
    # After a truncation, a log can start with any number of NULs, which leaves nothing to judge by.
    unjudged = sample.frame.height < (2 if len(opened.head) == HEAD_SIZE else 1)
    return in_lines if unjudged or is_log(sample) else opened.stream


def _unwrapped(pieces: Iterator[Lines]) -> Iterator[Lines] | IO[bytes]:
    seen = []
    for piece in pieces:
        seen.append(piece)
        if piece.frame.height:
            return chain(seen, pieces) if is_log(piece) else joined(map(_json_lines, chain(seen, pieces)))
    return iter(())


def _json_lines(piece: Lines) -> bytes:
    """The bare records, each on the line where it started if that is free, so that messages name the right one."""
    from sitcast.readers.formats import wrapped

    frame = wrapped.unwrap(piece.frame)
    gaps = frame["line"].cast(pl.Int64).diff().fill_null(frame["line"] + 1).clip(1) - 1
    text = "".join("\n" * gap + record + "\n" for gap, record in zip(gaps, frame["text"], strict=True))
    return (text + "\n" * (piece.breaks - text.count("\n"))).encode()


def read_blocks(pieces: Iterator[bytes | Lines], source: Source, carry: Carry) -> Iterator[Block]:
    """Decodes blocks ahead on other threads, on the guess that they leave the context as it is."""
    threads = min(os.cpu_count() or 1, pl.thread_pool_size(), _MOST_THREADS)
    ahead: deque[tuple[bytes | Lines, Context, Future[Decoded]]] = deque()
    depth = 1
    with ThreadPoolExecutor(threads) as pool:
        while True:
            while len(ahead) < depth and (piece := next(pieces, None)) is not None:
                ahead.append((piece, carry.context, pool.submit(blocks.decode, piece, carry.context)))
            if not ahead:
                return
            piece, guess, work = ahead.popleft()
            decoded = work.result() if guess == carry.context else blocks.decode(piece, carry.context)
            depth = threads + 1 if decoded.context == carry.context or not carry.context else 1
            block = blocks.settle(decoded, source, carry)
            carry = block.carry
            yield block
