"""A JSON file as a table: one row a record, with nested keys joined by dots as column names."""

from collections.abc import Iterator, Sequence, Set
from functools import partial
from typing import IO, Any

import polars as pl

from sitcast.readers import documents
from sitcast.readers.json_fields import JsonFields, Route, parse_record
from sitcast.readers.lines import LONGEST_LINE, Lines, split
from sitcast.readers.lines import blocks as line_blocks
from sitcast.readers.tables.names import key
from sitcast.readers.tables.table import LINE, MAX_COLUMNS, PROBLEM, TOO_LONG, Batch, NotATable, Table, distinct_names

MAX_KEY_DEPTH = 5
FIRST_SAMPLE, LATER_SAMPLE = 2000, 100  # lines of a block that are searched for keys
_TEXT = pl.col("text")


def open_json(head: bytes, stream: IO[bytes], known: Set[str], whole_lists: bool) -> Table:
    blocks = _numbered(documents.records(stream) if documents.is_document(head) else map(split, line_blocks(stream)))
    if (first := next((block for block in blocks if block.height), None)) is None:
        raise NotATable("it has no rows")
    routes = _routes(_varied(first), whole_lists)
    if not routes:
        raise NotATable("it is neither a JSON object a line nor, from its first line on, a JSON array")
    if len(routes) > MAX_COLUMNS:
        raise NotATable(f"it has over {MAX_COLUMNS:,} keys, which is the limit")

    def read_later(block: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
        found = _routes(block["text"].gather_every(block.height // LATER_SAMPLE + 1), whole_lists)
        new = [name for name in found if name not in routes and key(name) in known]
        return _read(block, routes | found, [*new, *columns])

    def rest(columns: Sequence[str]) -> Iterator[Batch]:
        return (partial(read_later, block, columns) for block in blocks)

    return Table(list(routes), partial(_read, first, routes), rest)


def _numbered(blocks: Iterator[Lines]) -> Iterator[pl.DataFrame]:
    """Each block's "text" with its LINE in the file."""
    start = 1
    for block in blocks:
        yield block.frame.select(_TEXT, (pl.col("line").cast(pl.Int64) + start).alias(LINE))
        start += block.breaks


def _varied(lines: pl.DataFrame) -> pl.Series:
    """Enough lines to show every key: some from all over the block, and some for each number of keys."""
    by_size = lines.group_by(size=_TEXT.str.count_matches('":', literal=True), maintain_order=True).head(50)
    some = pl.concat([lines["text"].gather_every(lines.height // FIRST_SAMPLE + 1), by_size["text"]])
    shape = _TEXT.str.extract_all(r'"[^"]*"\s*:\s*\[?').list.join("")
    return some.to_frame().group_by(shape=shape, maintain_order=True).head(3)["text"]  # the first may be damaged


def _routes(lines: pl.Series, whole_lists: bool) -> dict[str, Route]:
    """Each column's name, and the keys that lead to its value."""
    leaves: dict[Route, bool] = {}
    for line in lines:
        for keys, value in _leaves(parse_record(line.rstrip(",")), ()):
            leaves[keys] = leaves.get(keys, False) or isinstance(value, list)
    parents = {
        keys[:depth] for keys in leaves for depth in range(len(keys))
    }  # null in one record, an object in another
    mark = "[*]" if whole_lists else "[]"
    routes = {keys: (*keys[:-1], keys[-1] + mark * listed) for keys, listed in leaves.items() if keys not in parents}
    return dict(zip(distinct_names([".".join(keys) for keys in routes]), routes.values(), strict=True))


def _leaves(value: Any, keys: Route) -> Iterator[tuple[Route, Any]]:
    if not isinstance(value, dict):
        yield from [(keys, value)] if keys else []
    elif len(keys) <= MAX_KEY_DEPTH:
        for name, inner in value.items():
            if name.isprintable() and not name.endswith("]"):
                yield from _leaves(inner, (*keys, name))


def _read(lines: pl.DataFrame, routes: dict[str, Route], columns: Sequence[str]) -> pl.DataFrame:
    too_long = _TEXT.str.len_bytes() > LONGEST_LINE
    lines = lines.with_row_index("row")
    # Numbered, since a column may be called "text" or "row".
    fields = JsonFields({str(place): routes[name] for place, name in enumerate(columns)})
    cells = fields.read(lines.filter(~too_long).select("row", "text")).with_columns(read=True)
    if cells.height < lines.height:
        lines = lines.filter(~_TEXT.str.contains("^(?:```|#|//)"))  # code fences and comments are no rows
        cells = lines.select("row").join(cells, on="row", how="left", maintain_order="left")
    reason = pl.when(too_long).then(pl.lit(TOO_LONG)).otherwise(pl.lit("the line is not a JSON object"))
    problems = lines.select(LINE, pl.when(cells["read"].is_null()).then(reason).alias(PROBLEM))
    return pl.DataFrame([*(cells[str(place)].alias(name) for place, name in enumerate(columns)), *problems])
