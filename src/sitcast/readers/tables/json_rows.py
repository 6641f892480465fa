"""JSON Lines, or one JSON document that holds a list of objects. Nested keys become dotted column names."""

import json
from collections.abc import Iterable, Iterator, Sequence, Set
from functools import partial
from typing import IO, Any

import numpy as np
import polars as pl

from sitcast.readers import documents
from sitcast.readers.distinct import Distinct
from sitcast.readers.lines import LONGEST_LINE, Lines, split
from sitcast.readers.lines import blocks as line_blocks
from sitcast.readers.tables.names import key
from sitcast.readers.tables.table import (
    LINE,
    MAX_COLUMNS,
    PROBLEM,
    TOO_LONG,
    Batch,
    NotATable,
    Table,
    count_of,
    distinct_names,
    places_of,
)

MAX_KEY_DEPTH = 5
MAX_BRACKETS = 2_000  # in a line given to Polars, whose parser has no limit on nesting
SPOT_CHECKS = 100  # lines of each later block that are searched for new keys
NEWLINE, BRACE = b"\n{"
# Polars gives a list as text, and does not escape what is in it.
_LIST = r'(?s)^\[(?:["\[{].*|(?:-?[0-9][0-9.e+-]*|true|false|null)(?:, .*)?)?\]$'
_FIRST_ITEM = r'^\[(?:"(?<text>[^"\\]*)"|(?<bare>-?[0-9.]+|true|false))(?:\]$|, )'
Path = tuple[str, ...]
Block = tuple[bytes | Lines, int]  # with the number of its first line


def open_json(head: bytes, stream: IO[bytes], known: Set[str], whole_lists: bool) -> Table:
    spread = documents.is_document(head)
    blocks = _numbered(documents.records(stream) if spread else line_blocks(stream))
    for first in blocks:
        if len(lines := _lines(first)):
            break
    else:
        raise NotATable("it has no rows")
    paths = _paths_in(_differing(lines["line"]))
    if not 0 < len(paths) <= MAX_COLUMNS:
        neither = "it is neither a JSON object a line nor, from its first line on, a JSON array"
        raise NotATable(f"it has over {MAX_COLUMNS:,} keys, which is the limit" if paths else neither)
    by_name = dict(zip(distinct_names([".".join(path) for path in paths]), paths, strict=True))

    def read_first(columns: Sequence[str]) -> pl.DataFrame:
        return _read_block(first, {name: by_name[name] for name in columns}, whole_lists)

    def read_later(block: Block, columns: Sequence[str]) -> pl.DataFrame:
        new = {".".join(path): path for path in _paths_in(_spot_checks(block[0])) if path not in paths}
        late = {name: path for name, path in new.items() if key(name) in known and distinct_names([name]) == [name]}
        return _read_block(block, late | {name: by_name[name] for name in columns}, whole_lists)

    def rest(columns: Sequence[str]) -> Iterator[Batch]:
        return (partial(read_later, block, columns) for block in blocks)

    return Table(list(by_name), read_first, rest)


def _numbered(pieces: Iterator[bytes | Lines]) -> Iterator[Block]:
    start = 1
    for piece in pieces:
        yield piece, start
        start += count_of(NEWLINE, piece) if isinstance(piece, bytes) else piece.breaks


def _lines(block: Block) -> pl.DataFrame:
    text, start = block
    lines = (split(text) if isinstance(text, bytes) else text).frame
    number = (pl.col("line").cast(pl.Int64) + start).alias(LINE)
    lines = lines.select(number, line=pl.col("text").str.strip_chars_end(","))
    return lines.filter(~pl.col("line").str.contains("^(?:```|#|//)"))


def _differing(lines: pl.Series) -> pl.Series:
    """Enough lines to show every key: some from all over the block, and some for each number of keys."""
    by_size = lines.to_frame().group_by(size=pl.col("line").str.count_matches('":', literal=True), maintain_order=True)
    some = pl.concat([lines.gather_every(len(lines) // 2000 + 1), by_size.head(50)["line"]])
    their_keys = pl.col("line").str.extract_all(r'"[^"]*"\s*:').list.join("")
    return some.to_frame().group_by(keys=their_keys, maintain_order=True).head(3)["line"]  # the first may be damaged


def _spot_checks(text: bytes | Lines) -> list[str]:
    if not isinstance(text, bytes):
        return text.frame["text"].gather_every(len(text.frame) // SPOT_CHECKS + 1).to_list()
    starts = {text.rfind(b"\n", 0, at) + 1 for at in range(len(text) - 1, -1, -(len(text) // SPOT_CHECKS + 1))}
    return [text[start : text.find(b"\n", start) + 1 or None].decode(errors="replace") for start in sorted(starts)]


def _paths_in(lines: Iterable[str]) -> dict[Path, None]:
    return dict.fromkeys(path for line in lines for path in _paths(_object(line) or {}, ()))


def _object(line: str) -> dict[str, Any] | None:
    try:
        found = json.loads(line, strict=False, parse_float=str, parse_int=str, parse_constant=str)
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


def _read_block(block: Block, paths: dict[str, Path], whole_lists: bool) -> pl.DataFrame:
    text, start = block
    if whole_lists:
        return _one_by_one(_lines(block), paths, items=None)
    # Cutting a block into lines also tidies their no-break spaces.
    if isinstance(text, bytes) and b"\xa0" not in text and (cells := _decoded(text, paths)) is not None:
        return _sound(cells, pl.int_range(start, start + len(cells), eager=True))
    return _read(_lines(block), paths)


def _read(lines: pl.DataFrame, paths: dict[str, Path]) -> pl.DataFrame:
    """Polars decodes the lines. Where it cannot, halving finds the few that must be taken one by one."""
    if len(lines) > 256:
        if (cells := _decoded(lines["line"].str.join("\n").cast(pl.Binary).item(), paths)) is not None:
            return _sound(cells, lines[LINE])
        return pl.concat(_read(part, paths) for part in lines.iter_slices(max(256, len(lines) // 16)))
    return _one_by_one(lines, paths, items=1)


def _one_by_one(lines: pl.DataFrame, paths: dict[str, Path], items: int | None) -> pl.DataFrame:
    rows = []
    for line in lines["line"]:
        row = _object(line)
        problem = TOO_LONG if len(line) > LONGEST_LINE else "the line is not a JSON object" if row is None else None
        rows.append([*(_value(row, path, items) for path in paths.values()), problem])
    cells = pl.DataFrame(rows, schema=dict.fromkeys([*paths, PROBLEM], pl.String), orient="row")
    return cells.with_columns(lines[LINE]).select(*paths, LINE, PROBLEM)


def _sound(cells: pl.DataFrame, lines: pl.Series) -> pl.DataFrame:
    return cells.with_columns(lines.alias(LINE), pl.lit(None, pl.String).alias(PROBLEM))


def _decoded(text: bytes, paths: dict[str, Path]) -> pl.DataFrame | None:
    """None unless each line is one object that Polars reads rightly."""
    data = np.frombuffer(text, np.uint8)
    starts = np.append(0, places_of(NEWLINE, data) + 1)
    starts = starts[starts < len(data)]
    ends = np.append(starts[1:], len(data))
    if (data[starts] != BRACE).any():
        return None
    long = ends - starts > MAX_BRACKETS
    for start, end in zip(starts[long].tolist(), ends[long].tolist(), strict=True):
        if end - start > LONGEST_LINE or text.count(b"{", start, end) + text.count(b"[", start, end) > MAX_BRACKETS:
            return None
    try:
        rows = pl.scan_ndjson(text, schema=_schema(list(paths.values()))).collect(engine="streaming")
    except pl.exceptions.PolarsError:
        return None
    cells = {name: _field(rows, path) for name, path in paths.items()}
    for name, column in cells.items() if b"[" in text else ():
        if (found := _first_items(column)) is None:
            return None
        cells[name] = found
    return pl.DataFrame(cells) if len(rows) == len(starts) else None


def _first_items(cells: pl.Series) -> pl.Series | None:
    """Each list's first item in its place; None if some list is not plain enough to tell."""
    if not cells.str.starts_with("[").any():
        return cells
    distinct = Distinct(cells)
    values, listed = distinct.values, distinct.values.str.contains(_LIST).fill_null(False)
    items = pl.select(pl.coalesce(values.str.extract_groups(_FIRST_ITEM).struct.unnest().get_columns())).to_series()
    if (listed & items.is_null() & (values != "[]")).any():
        return None
    return distinct.spread(items.zip_with(listed, values))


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


def _value(value: Any, path: Path, items: int | None) -> str | None:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    listed = value[:items] if isinstance(value, list) else [value]  # Elasticsearch wraps single values too
    texts = [str(item).lower() if isinstance(item, bool) else item for item in listed if isinstance(item, bool | str)]
    return " ".join(texts).encode(errors="replace").decode() if texts else None
