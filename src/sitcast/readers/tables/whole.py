"""Reads a table that the user names, such as a series or an inventory, all at once."""

import io
import re
from collections.abc import Set
from pathlib import Path

import polars as pl

from sitcast.core.errors import SitcastError, unopened
from sitcast.readers.files import open_file
from sitcast.readers.streams import as_plain_text
from sitcast.readers.tables.opening import open_table
from sitcast.readers.tables.table import LINE, NotATable

MAX_BYTES = 2 << 30
TOTAL = r"(?i)^\W*(?:grand |sub-?)?(?:totals?|sum|summe|gesamt\w*|average|mean|合计|合計|总计|итого)\b\W*$"


def file_name(path: str) -> str:
    return "standard input" if path == "-" else path


def read_bytes(path: str, limit: int = MAX_BYTES) -> bytes:
    try:
        with open_file(path if path == "-" else str(Path(path).expanduser())) as opened:
            stream, data = as_plain_text(opened).stream, bytearray()
            while len(data) <= limit and (piece := stream.read(1 << 24)):
                data += piece
    except OSError as error:
        raise unopened(error, file_name(path)) from None
    for damage in opened.damage:
        raise SitcastError(damage, file_name(path))
    if len(data) > limit:
        raise SitcastError(f"the file is over the limit of {limit >> 20:,} MiB", file_name(path))
    return bytes(data)


def read_rows(data: bytes, file: str, known: Set[str], max_cells: int) -> tuple[pl.DataFrame, str | None]:
    """The rows with their LINE, without repeats of the header; and the separator, if the table is a CSV."""
    try:
        table = open_table(io.BytesIO(data), known)
    except NotATable as error:
        raise SitcastError(f"not a table: {error}", file) from None
    rows = table.whole(file, max_cells)
    if table.separator:
        named = [name for name in table.names if not re.fullmatch(r"column \d+", name)][:2]
        repeats = [pl.col(name).str.strip_chars(" \ufeff").eq_missing(name) for name in named]
        comment = pl.col(table.names[0]).str.contains(r"^\s*#(?: |$)").fill_null(False)
        rows = rows.filter(~comment & ~(pl.all_horizontal(repeats) if repeats else pl.lit(False)))
    return rows.select(*table.names, LINE), table.separator


def is_total(rows: pl.DataFrame) -> pl.Series:
    texts = [rows[name].str.contains(TOTAL).fill_null(False) for name, kind in rows.schema.items() if kind == pl.String]
    return rows.with_columns(pl.any_horizontal(False, *texts).alias(LINE))[LINE]
