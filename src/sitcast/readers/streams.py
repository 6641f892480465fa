"""Tells from its first bytes what an open file holds: a log's lines, a JSON document, a table, or nothing of use."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import chain, pairwise
from typing import IO

import polars as pl

from sitcast.core.reading import BINARY, EMPTY, LIKE_EVENTS, UNKNOWN_TEXT
from sitcast.readers import documents, formats, lines, unread
from sitcast.readers.files import HEAD_SIZE, Opened, joined
from sitcast.readers.lines import Lines

_JUDGED, _SHOWN = 8192, 120  # bytes of a file, and characters of a line
_EVENT_SHARE = 0.25
_NO_LOGS = {
    rb"PK\x03\x04(?!.{26}(?:\[Content_Types|_rels/|docProps/|xl/|mimetype))|.{257}ustar": "an archive: unpack it first",
    rb"\xd4\xc3\xb2\xa1|\xa1\xb2\xc3\xd4|\x0a\x0d\x0d\x0a": "a packet capture: run an IDS over it first",
    rb"<\?xml.{0,500}nmaprun": "an nmap scan: pass it with --inventory",
    rb"LPKSHHRH": "a binary journal: export it with journalctl -o json --all",
    rb"__CURSOR=|.{0,160} \[s=[0-9a-f]{32};": "a journal with a field a line: export it with journalctl -o json --all",
    rb"\0\0\0[\x07\x48\x68\x69]\0\0\0": "Snort's unified2: use a text or JSON output",
}


def unreadable(opened: Opened) -> str | None:
    """Why the file need not be tried."""
    if not opened.head:
        return next(iter(opened.damage), EMPTY)
    return next((f"it is {kind}" for magic, kind in _NO_LOGS.items() if re.match(magic, opened.head, re.DOTALL)), None)


def unknown_text(head: bytes) -> str | None:
    """Why a file that is no table of events is not read, unless it does look like a table or like JSON."""
    if b"\0" in head[:_JUDGED] and not head.startswith(b"PAR1"):
        return BINARY
    text = [line.strip() for line in head[:_JUDGED].decode("utf-8-sig", errors="replace").splitlines() if line.strip()]
    if not text or head.startswith(b"PAR1") or re.match(r"\{|\[\s*(?:\{|$)", text[0]):
        return None
    # A header has no time of day or long text, and as many separators as the row below it.
    for header, row in pairwise(text[:10] if len(text) > 1 else text * 2):
        is_split = any(0 < header.count(mark) == row.count(mark) for mark in ",;\t|")
        if is_split and not re.search(r"[0-9]:[0-9]{2}|[0-9]{5}|[^,;\t|]{50}", header):
            return None
    events = pl.DataFrame({"text": text}).select(unread.suspicious(pl.col("text"), pl.lit(None)).count()).item()
    what = f"{UNKNOWN_TEXT}, {LIKE_EVENTS}" if events >= max(3, _EVENT_SHARE * len(text)) else UNKNOWN_TEXT
    return f"{what}. Its first line is {text[0][:_SHOWN]!r}. sitcast reads {formats.KNOWN_FORMATS}"


def _is_plain_text(head: bytes) -> bool:
    only_returns = b"\r" in head and b"\n" not in head and b"\0" not in head and head.isascii()
    return not (only_returns or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)))


def as_plain_text(opened: Opened) -> Opened:
    """Windows PowerShell saves what a command prints as UTF-16, and some editors end lines with CR alone."""
    head = opened.head
    if _is_plain_text(head):
        return opened
    text = io.TextIOWrapper(opened.stream, json.detect_encoding(head), errors="replace")
    return Opened(joined(piece.encode() for piece in iter(partial(text.read, 1 << 16), "")), opened.damage)


@lru_cache(maxsize=512)  # a small file is asked about when it is read ahead, and again at its turn
def plain_format(head: bytes) -> formats.Format | None:
    """The format of a log that has one bare record a line, if its first line leaves no doubt."""
    first = head[: max(head.find(b"\n", 0, HEAD_SIZE), 0)].removesuffix(b"\r").decode(errors="replace")
    if not first.replace("\t", "").isprintable() or documents.is_document(head) or _is_search_result(head):
        return None
    return formats.shown_by(first)


def holds_log_lines(head: bytes) -> bool:
    """Whether the file is a log in which reading can go on at any line. A table or a JSON document is not."""
    if plain_format(head):
        return True
    if not head or not _is_plain_text(head) or documents.is_document(head):
        return False
    sample = lines.split(head)
    # After a truncation, a log can start with any number of NULs, which leaves nothing to judge by.
    return sample.frame.height < (2 if len(head) == HEAD_SIZE else 1) or formats.is_log(sample.frame)


def _is_search_result(head: bytes) -> bool:
    return formats.by_module("search_hit").is_marked(head.partition(b"\n")[0].decode("utf-8-sig", errors="replace"))


def log_or_table(opened: Opened) -> Iterator[bytes | Lines] | IO[bytes]:
    """A log's blocks, or the stream to try as a table."""
    in_lines = lines.sized_blocks(opened.stream, opened.head)
    if documents.is_document(opened.head):
        return _unwrapped(documents.records(opened.stream))
    if _is_search_result(opened.head):
        return _unwrapped(map(lines.split, in_lines))
    return in_lines if holds_log_lines(opened.head) else opened.stream


def _unwrapped(pieces: Iterator[Lines]) -> Iterator[Lines] | IO[bytes]:
    seen = []
    for piece in pieces:
        seen.append(piece)
        if piece.frame.height:
            whole = chain(seen, pieces)
            return whole if formats.is_log(piece.frame) else joined(map(_json_lines, whole))
    return iter(())


def _json_lines(piece: Lines) -> bytes:
    """The bare records, each on the line where it started if that is free, so that messages name the right one."""
    from sitcast.readers.envelopes import search_hit

    frame = search_hit.documents(piece.frame)
    gaps = frame["line"].cast(pl.Int64).diff().fill_null(frame["line"] + 1).clip(1) - 1
    text = "".join("\n" * gap + record + "\n" for gap, record in zip(gaps, frame["text"], strict=True))
    return (text + "\n" * (piece.breaks - text.count("\n"))).encode()
