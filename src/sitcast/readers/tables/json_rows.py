"""JSON Lines, or one JSON document that holds a list of objects. Nested keys become dotted column names."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from typing import IO, Any

import polars as pl

from sitcast.readers import documents
from sitcast.readers.lines import LONGEST_LINE, Lines, split
from sitcast.readers.lines import blocks as line_blocks
from sitcast.readers.tables.table import (
    LINE,
    MAX_COLUMNS,
    PROBLEM,
    TOO_LONG,
    Batch,
    NotATable,
    Table,
    distinct_names,
)

MAX_KEY_DEPTH = 5
MAX_BRACKETS = 2_000  # in a line given to Polars, whose parser has no limit on nesting
Path = tuple[str, ...]


def open_json(head: bytes, stream: IO[bytes]) -> Table:
    spread = documents.is_document(head.decode(errors="replace"))
    blocks = _numbered(documents.records(stream) if spread else map(split, line_blocks(stream)))
    first = next(blocks, None)
    if first is None:
        raise NotATable("it has no rows")
    paths: dict[Path, None] = {}
    for line in _differing(first["line"]):
        paths.update(dict.fromkeys(_paths(_object(line) or {}, ())))
    if not 0 < len(paths) <= MAX_COLUMNS:
        raise NotATable(f"it has over {MAX_COLUMNS:,} keys, which is the limit" if paths else "it is not JSON Lines")
    by_name = dict(zip(distinct_names([".".join(path) for path in paths]), paths, strict=True))

    def read(lines: pl.DataFrame, columns: Sequence[str]) -> pl.DataFrame:
        return _read(lines, {name: by_name[name] for name in columns})

    def batches(columns: Sequence[str]) -> Iterator[Batch]:
        return (partial(read, lines, columns) for lines in chain([first], blocks))

    return Table(list(by_name), partial(read, first), batches)


def _numbered(blocks: Iterator[Lines]) -> Iterator[pl.DataFrame]:
    start = 1
    for block in blocks:
        lines = block.frame.select((pl.col("line") + start).alias(LINE), line=pl.col("text").str.strip_chars_end(","))
        start += block.breaks
        if len(lines := lines.filter(~pl.col("line").str.contains("^(?:```|#|//)"))):
            yield lines


def _differing(lines: pl.Series) -> pl.Series:
    """Enough lines to show every key: some from all over the block, and some for each number of keys."""
    by_size = lines.to_frame().group_by(size=pl.col("line").str.count_matches('":', literal=True), maintain_order=True)
    return pl.concat([lines.gather_every(len(lines) // 2000 + 1), by_size.head(50)["line"]])


def _object(line: str) -> dict[str, Any] | None:
    try:
        found = json.loads(line, strict=False, parse_float=str, parse_int=str)
    except (ValueError, RecursionError):
        return None
    return found if isinstance(found, dict) else None


def _paths(row: dict[str, Any], above: Path) -> Iterator[Path]:
    for name, value in row.items():
        if not name.isprintable():
            continue
        if not isinstance(value, dict):
            yield (*above, name)
        elif len(above) < MAX_KEY_DEPTH:
            yield from _paths(value, (*above, name))


def _read(lines: pl.DataFrame, paths: dict[str, Path]) -> pl.DataFrame:
    """Polars decodes the lines. Where it cannot, halving finds the few that must be taken one by one."""
    if len(lines) > 256:
        if (cells := _decoded(lines["line"], paths)) is not None:
            return cells.with_columns(lines[LINE], pl.lit(None, pl.String).alias(PROBLEM))
        return pl.concat(_read(part, paths) for part in lines.iter_slices(max(256, len(lines) // 16)))
    rows = []
    for line in lines["line"]:
        row = _object(line)
        problem = TOO_LONG if len(line) > LONGEST_LINE else "the line is not a JSON object" if row is None else None
        rows.append([*(_value(row, path) for path in paths.values()), problem])
    cells = pl.DataFrame(rows, schema=dict.fromkeys([*paths, PROBLEM], pl.String), orient="row")
    return cells.with_columns(lines[LINE]).select(*paths, LINE, PROBLEM)


def _decoded(lines: pl.Series, paths: dict[str, Path]) -> pl.DataFrame | None:
    long = lines.filter(lines.str.len_bytes() > MAX_BRACKETS)
    if not lines.str.starts_with("{").all() or (long.str.count_matches(r"[\[{]") > MAX_BRACKETS).any():
        return None
    try:
        rows = pl.read_ndjson(lines.str.join("\n").cast(pl.Binary).item(), schema=_schema(list(paths.values())))
        cells = pl.DataFrame({name: _field(rows, path) for name, path in paths.items()})
    except pl.exceptions.PolarsError:
        return None
    lists = any(cell.str.starts_with("[").any() and cell.str.contains(r"^\[.*\]$").any() for cell in cells)
    return cells if len(cells) == len(lines) and not lists else None


def _schema(paths: list[Path]) -> dict[str, Any]:
    below: dict[str, list[Path]] = {}
    for name, *rest in paths:
        below.setdefault(name, []).append(tuple(rest))
    return {name: pl.String if () in rest else pl.Struct(_schema(rest)) for name, rest in below.items()}


def _field(rows: pl.DataFrame, path: Path) -> pl.Series:
    values = rows[path[0]]
    for name in path[1:]:
        values = values.struct.field(name)
    return values


def _value(value: Any, path: Path) -> str | None:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    if isinstance(value, list):  # Elasticsearch wraps single values too
        value = value[0] if value else None
    if isinstance(value, bool):
        return str(value).lower()
    return value.encode(errors="replace").decode() if isinstance(value, str) else None
