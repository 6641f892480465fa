"""Opens a CSV, JSON or Parquet table, told apart by content."""

import codecs
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence, Set
from functools import partial
from pathlib import Path
from typing import IO

import polars as pl

from sitcast.core.reading import EMPTY
from sitcast.readers.files import HEAD_SIZE, Opened, joined
from sitcast.readers.tables.delimited import open_delimited
from sitcast.readers.tables.json_rows import open_json
from sitcast.readers.tables.table import LINE, PROBLEM, Batch, NotATable, Table, distinct_names

PARQUET_FIRST_ROWS, PARQUET_BATCH_ROWS = 20_000, 200_000
_DAMAGE = (pl.exceptions.PolarsError, pl.exceptions.PanicException)
_OTHER_KINDS = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "it is a workbook or a zip archive; save the table as CSV",
    (b"<",): "it is XML or HTML",
}


def open_table(stream: IO[bytes], known: Set[str], *, whole_lists: bool = False) -> Table:
    """`known` holds the keys of column names that mark the header.

    Of a list in JSON or Parquet, a cell holds the first item; with `whole_lists`, all, a space apart.
    """
    opened = Opened(stream, [])
    stream, head = opened.stream, opened.head.removeprefix(codecs.BOM_UTF8)
    stream.read(len(opened.head) - len(head))
    if not head.strip():
        raise NotATable(EMPTY)
    if head.startswith(b"PAR1"):
        return _open_parquet(stream, whole_lists)
    for starts, reason in _OTHER_KINDS.items():
        if head.startswith(starts):
            raise NotATable(reason)
    if head.lstrip(b"\0")[:200].count(b"\0") > 10 and b"\0" * 200 not in head:
        raise NotATable("it is not UTF-8 text")
    if head.count(b"\r") > 2 * head.count(b"\n"):  # as Excel for the Mac ends lines
        stream = joined(piece.replace(b"\r", b"\n") for piece in iter(partial(stream.read, HEAD_SIZE), b""))
    if re.match(rb'\s*\[\s*\{|(?:.*\n){0,3}\s*\{\s*"', head):
        return open_json(head, stream, known, whole_lists)
    return open_delimited(stream, known)


def _open_parquet(stream: IO[bytes], whole_lists: bool) -> Table:
    folder = tempfile.TemporaryDirectory(prefix="sitcast-")  # Parquet is read from its end, and streams have none
    with (Path(folder.name) / "table").open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    try:
        rows = pl.scan_parquet(copy.name, glob=False)
        leaves = list(_leaves(rows.collect_schema(), None, "", whole_lists))
        names = distinct_names([name for name, _ in leaves])
        rows = rows.select(leaf.alias(name) for name, (_, leaf) in zip(names, leaves, strict=True))
        rows = rows.with_row_index(LINE, 1).with_columns(pl.lit(None, pl.String).alias(PROBLEM))
        first = rows.head(PARQUET_FIRST_ROWS).collect()
    except _DAMAGE:
        folder.cleanup()
        raise NotATable("it is a damaged Parquet file") from None

    def rest(columns: Sequence[str]) -> Iterator[Batch]:
        with folder:
            try:
                later = rows.select(*columns, LINE, PROBLEM).slice(PARQUET_FIRST_ROWS)
                for batch in later.collect_batches(chunk_size=PARQUET_BATCH_ROWS):
                    yield batch.clone
            except _DAMAGE:
                damage = pl.lit("the rest of the Parquet file is damaged").alias(PROBLEM)
                yield first.select(*columns).clear(1).with_columns(pl.lit(0, pl.UInt32).alias(LINE), damage).clone

    return Table(names, lambda columns: first.select(*columns, LINE, PROBLEM), rest)


def _leaves(schema: pl.Schema, parent: pl.Expr | None, prefix: str, whole_lists: bool) -> Iterator[tuple[str, pl.Expr]]:
    for place, (name, kind) in enumerate(schema.items()):
        value = pl.nth(place) if parent is None else parent.struct[place]
        if isinstance(kind, pl.List) and whole_lists and not kind.inner.is_nested():
            value, kind = value.cast(pl.List(pl.String)).list.join(" "), pl.String()
        elif isinstance(kind, pl.List):
            value, kind = value.list.first(), kind.inner  # type: ignore[assignment]
        if isinstance(kind, pl.Struct):
            yield from _leaves(pl.Schema(kind.to_schema()), value, f"{prefix}{name}.", whole_lists)
        elif kind.is_numeric() or kind in (pl.Date, pl.Datetime):
            yield prefix + name, value
        elif kind.base_type() in (pl.String, pl.Categorical, pl.Enum, pl.Boolean, pl.Time, pl.Null):
            yield prefix + name, value.cast(pl.String)
