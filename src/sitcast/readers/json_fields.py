"""Takes named fields out of lines of JSON, so that a bad line costs only itself."""

import json
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

import polars as pl

_REPAIR_ROWS = 512


class JsonFields:
    """Columns by their paths, such as "alert.severity" or "evidences[].ip" (of the list's first item).

    A column is text, whatever the JSON held, or a whole number if it is named in `numbers`. With `dotted`, a path
    may also be one key with dots in it. With `loose`, a value is often a list or an object, and comes as JSON text.
    """

    def __init__(
        self, paths: Mapping[str, str], numbers: Iterable[str] = (), dotted: bool = False, loose: bool = False
    ) -> None:
        self._numbers = frozenset(numbers)
        self._loose = loose
        self._routes = {name: _routes(path, dotted) for name, path in paths.items()}
        self._exact = self._schema(self._numbers)
        self._lenient = self._schema(frozenset())
        self._columns = [self._column(name) for name in paths]

    def read(self, lines: pl.DataFrame) -> pl.DataFrame:
        """The lines that are JSON objects, with the fields beside their columns."""
        text = pl.col("text")
        lines = lines.filter(text.str.starts_with("{"), text.str.ends_with("}"))
        if not self._loose and (fields := self._read_exactly(lines)) is not None:
            return lines.hstack(fields)
        try:
            return self._read_leniently(lines)
        except pl.exceptions.PolarsError:
            return pl.concat(self._read_repairing(piece) for piece in lines.iter_slices(_REPAIR_ROWS))

    def _read_exactly(self, lines: pl.DataFrame) -> pl.DataFrame | None:
        try:
            fields = lines["text"].str.json_decode(self._exact).struct.unnest()
        except pl.exceptions.PolarsError:
            return None
        return fields.select(self._columns) if fields.height == lines.height else None

    def _read_leniently(self, lines: pl.DataFrame) -> pl.DataFrame:
        schema = self._lenient.to_schema()
        if lines.is_empty():
            return lines.hstack(pl.DataFrame(schema=schema).select(self._columns))
        data = lines.select(pl.col("text").str.join("\n").cast(pl.Binary)).item()
        return lines.hstack(pl.read_ndjson(data, schema=schema, ignore_errors=True).select(self._columns))

    def _read_repairing(self, lines: pl.DataFrame) -> pl.DataFrame:
        try:
            return self._read_leniently(lines)
        except pl.exceptions.PolarsError:
            repaired = pl.Series("text", [_repair(text) for text in lines["text"]], pl.String)
            return self._read_leniently(lines.with_columns(repaired).drop_nulls("text"))

    def _schema(self, numbers: frozenset[str]) -> pl.Struct:
        tree: dict[str, Any] = {}
        for name, routes in self._routes.items():
            for *branches, leaf in routes:
                node = tree
                for branch in branches:
                    node = node.setdefault(branch, {})
                node[leaf] = pl.Int64 if name in numbers else pl.String
        return _struct(tree)

    def _column(self, name: str) -> pl.Expr:
        value = pl.coalesce(_follow(route) for route in self._routes[name])
        return (value.cast(pl.Int64, strict=False) if name in self._numbers else value).alias(name)


def first_item(text: pl.Expr) -> pl.Expr:
    """The value, or its first item where it is a list."""
    return pl.when(text.str.starts_with("[")).then(text.str.extract(r'^\[ *"?([^",\]]+)')).otherwise(text)


@cache
def _routes(path: str, dotted: bool) -> list[list[str]]:
    return [path.split("."), [path]] if dotted and "." in path else [path.split(".")]


def _struct(tree: dict[str, Any]) -> pl.Struct:
    fields = {key: _struct(node) if isinstance(node, dict) else node for key, node in tree.items()}
    return pl.Struct(
        {key.removesuffix("[]"): pl.List(kind) if key.endswith("[]") else kind for key, kind in fields.items()}
    )


def _follow(route: list[str]) -> pl.Expr:
    value = None
    for key in route:
        name = key.removesuffix("[]")
        value = pl.col(name) if value is None else value.struct.field(name)
        value = value.list.first() if key.endswith("[]") else value
    assert value is not None
    return value


def _repair(text: str) -> str | None:
    """Python's parser takes what loggers write and Polars refuses: NaN, huge numbers, half a surrogate pair."""
    try:
        record = json.loads(text, strict=False, parse_int=str, parse_float=str, parse_constant=str)
        return json.dumps(record, ensure_ascii=False).encode(errors="replace").decode()
    except (ValueError, RecursionError):
        return None
