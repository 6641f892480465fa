"""Takes named fields out of lines of JSON, so that a bad line costs only itself."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

import polars as pl

from sitcast.readers.records import divide

_REPAIR_ROWS = 512  # lines that are tried together, once a block is known to hold a bad one


class JsonFields:
    """Columns by their paths, such as "alert.severity" or "evidences[].ip" (of the list's first item).

    A column is text, whatever the JSON held, or a whole number if it is named in `numbers`. A list or an object
    comes as JSON text, and `loose` says that this is usual. With `dotted`, a path may also be one key with dots in it.
    """

    def __init__(
        self, paths: Mapping[str, str], numbers: Iterable[str] = (), dotted: bool = False, loose: bool = False
    ) -> None:
        nested = {name: [path.split(".")] for name, path in paths.items()}
        whole = {name: [path] for name, path in paths.items() if dotted and "." in path}
        both = nested | {name: [*nested[name], route] for name, route in whole.items()}
        self._nested, self._both = (_Decoder(routes, frozenset(numbers), loose) for routes in (nested, both))
        self._dotted_keys = "|".join(
            sorted({'"' + re.escape(key.partition(".")[0] + ".") for (key,) in whole.values()})
        )

    def read(self, lines: pl.DataFrame) -> pl.DataFrame:
        """The lines that are JSON objects, with the fields in place of their "text"."""
        text = pl.col("text")
        lines, _ = divide(lines, text.str.starts_with("{") & text.str.ends_with("}"))
        # Every key that is looked for costs time on every line.
        dotted = self._dotted_keys and lines["text"].str.contains(self._dotted_keys).any()
        return (self._both if dotted else self._nested).read(lines).drop("text")


class _Decoder:
    def __init__(self, routes: dict[str, list[list[str]]], numbers: frozenset[str], loose: bool) -> None:
        self._exact = None if loose else _schema(routes, numbers)
        self._lenient = _schema(routes, frozenset()).to_schema()
        values = {name: pl.coalesce(map(_follow, choices)) for name, choices in routes.items()}
        self._columns = values | {name: values[name].cast(pl.Int64, strict=False) for name in numbers}

    def read(self, lines: pl.DataFrame) -> pl.DataFrame:
        if self._exact is not None:
            with suppress(pl.exceptions.PolarsError):
                return lines.hstack(lines["text"].str.json_decode(self._exact).struct.unnest().select(**self._columns))
        with suppress(pl.exceptions.PolarsError):
            return self._read_leniently(lines)
        return pl.concat(self._read_repairing(piece) for piece in lines.iter_slices(_REPAIR_ROWS))

    def _read_leniently(self, lines: pl.DataFrame) -> pl.DataFrame:
        data = lines.select(pl.col("text").str.join("\n").cast(pl.Binary)).item()
        fields = (
            pl.read_ndjson(data, schema=self._lenient, ignore_errors=True)
            if data
            else pl.DataFrame(schema=self._lenient)
        )
        return lines.hstack(fields.select(**self._columns))

    def _read_repairing(self, lines: pl.DataFrame) -> pl.DataFrame:
        with suppress(pl.exceptions.PolarsError):
            return self._read_leniently(lines)
        repaired = pl.Series("text", [_repair(text) for text in lines["text"]], pl.String)
        return self._read_leniently(lines.with_columns(repaired).drop_nulls("text"))


def first_item(text: pl.Expr) -> pl.Expr:
    """The value, or its first item where it is a list."""
    return pl.when(text.str.starts_with("[")).then(text.str.extract(r'^\[ *"?([^",\]]+)')).otherwise(text)


def _schema(routes: dict[str, list[list[str]]], numbers: frozenset[str]) -> pl.Struct:
    tree: dict[str, Any] = {}
    for name, choices in routes.items():
        for *branches, leaf in choices:
            node = tree
            for branch in branches:
                node = node.setdefault(branch, {})
            node[leaf] = pl.Int64 if name in numbers else pl.String
    return _struct(tree)


def _struct(tree: dict[str, Any]) -> pl.Struct:
    fields = {key: _struct(node) if isinstance(node, dict) else node for key, node in tree.items()}
    return pl.Struct(
        {key.removesuffix("[]"): pl.List(kind) if key.endswith("[]") else kind for key, kind in fields.items()}
    )


def _follow(route: list[str]) -> pl.Expr:
    *branches, key = route
    name = key.removesuffix("[]")
    value = _follow(branches).struct.field(name) if branches else pl.col(name)
    return value.list.first() if key.endswith("[]") else value


def _repair(text: str) -> str | None:
    """Python's parser takes what loggers write and Polars refuses: NaN, huge numbers, half a surrogate pair."""
    try:
        record = json.loads(text, strict=False, parse_int=str, parse_float=str, parse_constant=str)
        return json.dumps(record, ensure_ascii=False).encode(errors="replace").decode()
    except (ValueError, RecursionError):
        return None
