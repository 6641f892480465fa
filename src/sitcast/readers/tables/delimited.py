"""CSV with any separator. Polars reads what is well formed, and a damaged row costs only itself."""

import csv
import io
import re
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from typing import IO

import numpy as np
import polars as pl
import stringzilla
from numpy.typing import NDArray

from sitcast.readers.lines import LONGEST_LINE, by_line_count
from sitcast.readers.lines import blocks as line_blocks
from sitcast.readers.tables.header import find_header
from sitcast.readers.tables.table import CUT_SHORT, LINE, PROBLEM, TOO_LONG, Batch, Table, distinct_names

HEADER_LINES = 100
QUOTE, NEWLINE, RETURN = b'"\n\r'
PADDING = " \t\r\xa0`"  # backticks: a code fence
SURPLUS = "\nsurplus"


@dataclass(frozen=True)
class Rows:
    """Well-formed CSV."""

    text: bytes
    first_line: int
    starts: NDArray[np.intp] | None = None  # each row's line within the block, where some row has several
    problems: dict[int, str] = field(default_factory=dict)  # by line within the block


def open_delimited(stream: IO[bytes], known: Set[str]) -> Table:
    # A crash leaves runs of NULs.
    blocks = (piece.replace(b"\0", b"") for block in line_blocks(stream) for piece, _ in by_line_count(block))
    top = next(blocks, b"")
    lines = list(islice(io.BytesIO(top), HEADER_LINES))
    texts = [line[:LONGEST_LINE].decode(errors="replace").replace("\r", "").rstrip("\n") for line in lines]
    header = find_header(texts, known)
    body = top[sum(map(len, lines[: header.lines])) :]
    names, separator = distinct_names(header.cells), header.separator
    rows = _well_formed(chain([body], blocks), separator.encode(), len(names), header.lines + 1)
    first = next(rows, Rows(b"", 0))

    def rest(columns: Sequence[str]) -> Iterator[Batch]:
        return (partial(_read, block, separator, names, columns) for block in rows)

    return Table(names, partial(_read, first, separator, names), rest, separator)


def _read(rows: Rows, separator: str, names: list[str], columns: Sequence[str]) -> pl.DataFrame:
    def cells(wanted: Sequence[str]) -> pl.DataFrame:
        # A first row as wide as the table keeps a short or empty one from deciding the width.
        text = separator.encode() * len(names) + b"\n" + rows.text
        scan = pl.scan_csv(
            text,
            has_header=False,
            separator=separator,
            schema=dict.fromkeys([*names, SURPLUS], pl.String),
            encoding="utf8" if text.isascii() else "utf8-lossy",
            truncate_ragged_lines=True,
        )
        return scan.select(*wanted, SURPLUS).collect()[1:]

    frame = cells(columns)
    starts = np.arange(len(frame)) if rows.starts is None else rows.starts
    line = pl.Series(LINE, starts + rows.first_line)
    too_many = f"the row has more than the header's {len(names)} cells; put quotes around text that holds {separator!r}"
    problem: pl.Expr = pl.lit(None, pl.String)
    if frame[SURPLUS].count():
        problem = pl.when(pl.col(SURPLUS).str.strip_chars() != "").then(pl.lit(too_many))
    if rows.problems:
        problem = pl.lit(line - rows.first_line).replace_strict(rows.problems, default=problem, return_dtype=pl.String)
    frame = frame.with_columns(line, problem.alias(PROBLEM)).drop(SURPLUS)
    if _empty(frame, columns).any():
        empty = _empty(frame if len(columns) == len(names) else cells(names), names)
        frame = frame.filter(~empty | frame[PROBLEM].is_not_null())
    return frame


def _empty(frame: pl.DataFrame, columns: Sequence[str]) -> pl.Series:
    empty = pl.repeat(True, len(frame), eager=True)
    for name in columns:
        empty &= (frame[name].str.strip_chars_start(PADDING) == "").fill_null(True)
        if not empty.any():
            break
    return empty


def _well_formed(blocks: Iterator[bytes], separator: bytes, width: int, line: int) -> Iterator[Rows]:
    rest = b""  # a row whose quoted cell runs on into the next block
    for block in chain(blocks, [None]):
        text = rest + (block or b"")
        if not text:
            continue
        ended = text.endswith(b"\n")
        text = text if ended else text + b"\n"
        final = block is None or not ended
        rows, used, lines = _as_is(text, separator, line, final) or _repaired(text, separator, line, final)
        last = text[text.rfind(b"\n", 0, -1) + 1 :]
        if not ended and last.count(separator) < width - 1 and re.search(rb"\d", last) and b'"' not in last:
            rows.problems[lines - 1] = CUT_SHORT
        rest, line = text[used:], line + lines
        if used:
            yield rows


def _as_is(text: bytes, separator: bytes, line: int, final: bool) -> tuple[Rows, int, int] | None:
    """The rows, and the bytes and lines that they take up, if every quote stands where CSV allows one."""
    if len(text) - text.rfind(b"\n", 0, -1) > LONGEST_LINE:
        return None
    if b'"' not in text:
        return Rows(text, line), len(text), stringzilla.count(text, b"\n")
    data = np.frombuffer(text, np.uint8)
    quotes, newlines = np.flatnonzero(data == QUOTE), np.flatnonzero(data == NEWLINE)
    beside_quote = np.zeros(256, bool)
    beside_quote[[QUOTE, NEWLINE, separator[0]]] = True
    after = quotes[1::2] + 1
    if not beside_quote[data[quotes[::2] - 1]].all():
        return None
    odd = after[~beside_quote[data[after]]]
    if not ((data[odd] == RETURN).all() and (data[odd + 1] == NEWLINE).all()):
        return None
    ends = np.flatnonzero(np.searchsorted(quotes, newlines) % 2 == 0)
    used = int(newlines[ends[-1]]) + 1 if len(ends) else 0
    if not used or len(text) - used > (0 if final else LONGEST_LINE):
        return None
    return Rows(text[:used], line, np.append(0, ends[:-1] + 1)), used, int(ends[-1]) + 1


def _repaired(text: bytes, separator: bytes, line: int, final: bool) -> tuple[Rows, int, int]:
    mark = re.escape(separator)
    quoted = rb'"(?:[^"]++|"")*+'
    cell = rb'(?:%s"|[^"\n%s]*+)' % (quoted, mark)
    whole = re.compile(rb"(?:%s%s)*+%s\r?\n" % (cell, mark, cell))
    unfinished = re.compile(rb"(?:%s%s)*+%s\Z" % (cell, mark, quoted))
    parts, starts, problems = [], [], {}
    used = lines = 0
    while used < len(text):
        match = whole.match(text, used)
        if not (match or final) and len(text) - used <= LONGEST_LINE and unfinished.match(text, used):
            break
        row = match[0] if match else text[used : text.index(b"\n", used) + 1]
        starts.append(lines)
        used, lines = used + len(row), lines + row.count(b"\n")
        if len(row) > LONGEST_LINE:
            row, problems[starts[-1]] = b"\n", TOO_LONG
        elif not match and not (row := _requoted(row, separator.decode())):
            row, problems[starts[-1]] = b"\n", "a quote is opened and never closed"
        parts.append(row)
    return Rows(b"".join(parts), line, np.array(starts, dtype=np.intp), problems), used, lines


def _requoted(row: bytes, separator: str) -> bytes:
    """A line with spaces before its quotes, or with quotes inside its cells, as proper CSV. Empty if it is cut."""
    text = row.decode(errors="replace").replace("\r", "")
    try:
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return b""
    if cells[-1].endswith("\n"):
        return b""
    cells = [re.sub(r'^="(.*)"$', r"\1", cell) for cell in cells]  # keeps a spreadsheet from converting the text
    return (separator.join('"' + cell.replace('"', '""') + '"' for cell in cells) + "\n").encode()
