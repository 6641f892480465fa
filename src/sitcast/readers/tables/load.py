"""Reads a table that the user names, such as a series or an inventory, all at once."""

import os
import re
from collections.abc import Callable, Iterator, Set
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import polars as pl

from sitcast.core.errors import SitcastError, unopened
from sitcast.readers.distinct import is_text, new_categorical, per_distinct
from sitcast.readers.files import Opened, joined, open_file
from sitcast.readers.streams import as_plain_text
from sitcast.readers.tables.opening import open_table
from sitcast.readers.tables.table import CUT_SHORT, LINE, PROBLEM, NotATable, Table

TOTAL = r"(?i)^\W*(?:grand |sub-?)?(?:.* total|totals?|sum|summe|gesamt\w*|average|mean|合计|合計|总计|итого)\b\W*$"


def file_name(path: str) -> str:
    return "standard input" if path == "-" else path


@contextmanager
def open_named(path: str, max_bytes: int) -> Iterator[IO[bytes]]:
    """Unpacked, and as UTF-8. Reading on past damage or the limit is an error."""

    file = file_name(path)
    too_large = SitcastError(f"the file is over the limit of {max_bytes >> 20:,} MiB", file)

    def checked(opened: Opened) -> Iterator[bytes]:
        size = 0
        while piece := opened.stream.read(1 << 18):
            if (size := size + len(piece)) > max_bytes:
                raise too_large
            yield piece
        for damage in opened.damage:
            raise SitcastError(damage, file)

    try:
        with open_file(path if path == "-" else str(Path(path).expanduser())) as packed:
            opened = as_plain_text(packed)
            plain_file = path != "-" and opened.stream.seekable()
            if plain_file and os.fstat(opened.stream.fileno()).st_size > max_bytes:
                raise too_large
            yield opened.stream if plain_file else joined(checked(opened))
    except OSError as error:
        raise unopened(error, file) from None


def read_rows(
    stream: IO[bytes], file: str, known: Set[str], max_cells: int, *, whole_lists: bool = False
) -> tuple[pl.DataFrame, str | None]:
    """The rows with their LINE, without repeats of the header; and the separator, if the table is a CSV.

    Columns of text other than plain numbers are categorical, which takes a fraction of the memory.
    """
    try:
        table = open_table(stream, known, whole_lists=whole_lists)
    except NotATable as error:
        raise SitcastError(f"not a table: {error}", file) from None
    first = table.first(table.names)
    top = first.head(100).select(pl.col(pl.String)).drop(PROBLEM)
    numbers = top.cast(pl.Float64, strict=False)
    words = new_categorical()
    worded = [cells.name for cells in top if cells.count() > numbers[cells.name].count()]

    def tidy(rows: pl.DataFrame) -> pl.DataFrame:
        # A typed file may well leave out its last cells.
        for line, problem in rows.select(LINE, PROBLEM).drop_nulls().filter(pl.col(PROBLEM) != CUT_SHORT).iter_rows():
            raise SitcastError(problem, file, line)
        rows = rows.select(*table.names, LINE).with_columns(pl.col(worded).cast(words), pl.col(LINE).cast(pl.UInt32))
        return rows.filter(~_is_remark(rows, table)) if table.separator else rows

    parts, cells = [], 0
    for part in table.map(tidy, first):
        if (cells := cells + len(part) * len(table.names)) > max_cells:
            raise SitcastError(f"the table is over the limit of {max_cells:,} cells", file)
        parts.append(part)
    return pl.concat(parts), table.separator


def is_total(rows: pl.DataFrame) -> pl.Series:
    texts = [cells.cast(pl.String).str.contains(TOTAL).fill_null(False) for cells in rows if is_text(cells)]
    return rows.with_columns(pl.any_horizontal(False, *texts).alias(LINE))[LINE]


def _is_remark(rows: pl.DataFrame, table: Table) -> pl.Series:
    """A comment, or the header again."""

    def holds(name: str, test: Callable[[pl.Series], pl.Series]) -> pl.Series:
        cells = rows[name]
        return (test(cells) if cells.dtype == pl.String else per_distinct(cells, test)).fill_null(False)

    named = [name for name in table.names if not re.fullmatch(r"column \d+", name)][:2]
    header = pl.repeat(bool(named), len(rows), eager=True)
    for name in named:
        if header.any():
            header &= holds(name, lambda cells: cells.str.strip_chars(" \ufeff") == cells.name)
    return header | holds(table.names[0], lambda cells: cells.str.contains(r"^\s*#(?: |$)"))
