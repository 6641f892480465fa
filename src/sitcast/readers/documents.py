"""Finds the records in JSON that is not one record a line: arrays, pretty-printed records, search responses."""

import codecs
import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import IO

import polars as pl

from sitcast.readers.files import HEAD_SIZE
from sitcast.readers.lines import BLOCK_SIZE, LONGEST_LINE, Lines

_LIST = re.compile(
    r'"(?:hits|expected|[Rr]ecords|events|results|[Ff]indings|alerts|affected_items)"\s*:\s*\[(?=\s*[{\]])'
)
_RECORD_KEY = re.compile(r'(?i)"(?:@?timestamp|_?time|ts|_source|class_uid|activity_id)"\s*:|\[|\}\s*\n\{')
_LAYOUT = re.compile(r'\s*(?:\[\s*[{\]]|\{[ \t\r]*\n\s*")')
_BETWEEN = re.compile(r"[\s,\[\0]*")
_FIRST_KEY = re.compile(r'\{(?:[ \t\r]*\n([ \t]*))?\s*("[^"\n]{0,80}")?')
_MOST_RECORDS = 100_000  # at a time
_DECODER = json.JSONDecoder(strict=False, parse_int=len, parse_float=len)


def is_document(data: bytes) -> bool:
    """Judged by its first bytes."""
    head = data[:HEAD_SIZE].decode("utf-8-sig", errors="replace")
    return bool(_LAYOUT.match(head) or _list_start(head))


def _list_start(head: str) -> int | None:
    """Where the list of records starts, if the outer object is only an envelope for one."""
    found = _LIST.search(head, 0, 2000)
    if found and head.lstrip().startswith("{") and not _RECORD_KEY.search(head, 0, found.start()):
        return found.end()
    return None


def records(stream: IO[bytes], size: int = BLOCK_SIZE) -> Iterator[Lines]:
    """Each record's text on one line, numbered by the line on which it starts."""
    decoder = codecs.getincrementaldecoder("utf-8-sig")(errors="replace")
    text, enveloped, seeking, ended = "", None, False, False
    found: list[str] = []
    while not ended or len(found) == _MOST_RECORDS:
        if len(found) < _MOST_RECORDS:
            data = stream.read(size)
            ended = not data
            text += decoder.decode(data, final=ended)
        if enveloped is None:
            enveloped = seeking = _list_start(text) is not None
        # No record is started so near the end that it might go on in the next read.
        stop = len(text) if ended else len(text) - LONGEST_LINE - 1
        found = []
        numbers: list[int] = []
        place = counted = breaks = 0
        while place < stop and len(found) < _MOST_RECORDS:
            if seeking:
                start = _LIST.search(text, place)
                place, seeking = (start.end(), False) if start else (stop, True)
                continue
            place = _BETWEEN.match(text, place).end()  # type: ignore[union-attr]
            if place >= stop:
                break
            if text[place] == "]":
                place, seeking = place + 1, enveloped
                continue
            end = _record_end(text, place)
            breaks, counted = breaks + text.count("\n", counted, place), place
            numbers.append(breaks)
            found.append(text[place:end])
            place = end
        breaks += text.count("\n", counted, place)
        text = text[place:]
        frame = pl.DataFrame({"line": numbers, "text": found}, {"line": pl.UInt32, "text": pl.String})
        yield Lines(
            frame.with_columns(pl.col("text").str.replace_all("\n", " ", literal=True).str.strip_chars(" ,\t\r")),
            breaks,
        )


def _record_end(text: str, start: int) -> int:
    opening = _FIRST_KEY.match(text, start)
    limit = start + LONGEST_LINE + 1
    if opening and opening[1]:
        # Pretty-printed: the first brace that is indented less than the keys closes this record, or opens the next.
        brace = _outer_brace(len(opening[1]), opening[1][0]).search(text, start, limit)
        if brace:
            return brace.end() - (brace[0][-1] == "{")
        return min(limit, len(text))
    try:
        return _DECODER.raw_decode(text, start)[1] if opening else _resume(text, start, "", limit)
    except (ValueError, RecursionError):
        return _resume(text, start, opening[2] if opening and opening[2] else "", limit)


@lru_cache(maxsize=64)
def _outer_brace(indent: int, space: str) -> re.Pattern[str]:
    return re.compile(rf"\n{space}{{0,{indent - 1}}}+[{{}}]")


def _resume(text: str, start: int, first_key: str, limit: int) -> int:
    """After damage, the next record is one that starts a line or starts as this one did."""
    alike = rf"|,\s*\{{\s*{re.escape(first_key)}" if first_key else r"|,\s*\{"
    found = re.compile(r"\n[ \t]*\{" + alike).search(text, start + 1, limit)
    return found.start() if found else min(limit, len(text))
