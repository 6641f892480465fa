"""Takes named fields out of lines of JSON, so that a bad line costs only itself."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice
from typing import Any

import polars as pl

from sitcast.readers.records import divide

Route = tuple[str, ...]  # the keys that lead to a value
_PLAIN_KEY = re.compile(r"[A-Za-z0-9_.@]+")
_SAMPLE = 50  # lines
_PIECE = 1024  # lines decoded together: few enough to stay in the processor's cache, which doubles the speed


class JsonFields:
    """Columns by their paths: "alert.severity"; "evidences[].ip", of a list's first item; "types[*]", all its words.

    A column is text, whatever the JSON held, or a whole number if it is named in `numbers`. A list or an object where
    none is expected comes as JSON text. With `dotted`, a path may also be one key with dots in it. A Route
    names its keys exactly.
    """

    def __init__(self, paths: Mapping[str, str | Route], numbers: Iterable[str] = (), dotted: bool = False) -> None:
        self._routes = {name: _choices(path, dotted) for name, path in paths.items()}
        self._numbers = frozenset(numbers)
        self._decoder = lru_cache(maxsize=16)(self._decoder_without)

    def read(self, lines: pl.DataFrame) -> pl.DataFrame:
        """The lines that are JSON objects, with the fields in place of their "text"."""
        text = pl.col("text")
        if lines.select(text.str.ends_with(",").any()).item():  # taken out of an array
            lines = lines.with_columns(text.str.strip_suffix(","))
        lines, _ = divide(lines, text.str.starts_with("{") & text.str.ends_with("}"))
        return self._decoder(self._absent_keys(lines["text"])).read(lines).drop("text")

    def _absent_keys(self, lines: pl.Series) -> frozenset[str]:
        """Each key that is decoded costs time on every line, so one search first shows which of them never occur."""
        sample = "".join(lines.gather_every(len(lines) // _SAMPLE + 1))
        absent: set[str] = set()
        for route in chain.from_iterable(self._routes.values()):
            # A writer may escape other letters.
            plain = (key for key in map(_name, route) if _PLAIN_KEY.fullmatch(key))
            absent.update(islice((key for key in plain if _key_ending(key) not in sample), 1))
        endings = "|".join(sorted(re.escape(_key_ending(key)) for key in absent))
        if absent and (rare := lines.filter(lines.str.contains(endings))).len():
            absent = {key for key in absent if not rare.str.contains(_key_ending(key), literal=True).any()}
        return frozenset(absent)

    def _decoder_without(self, absent: frozenset[str]) -> "_Decoder":
        possible = {
            name: [route for route in choices if absent.isdisjoint(map(_name, route))]
            for name, choices in self._routes.items()
        }
        return _Decoder(possible, self._numbers)


def _key_ending(key: str) -> str:
    """The search is three times quicker if what it looks for starts with rare letters, and not with a quote."""
    return key[-9:] + '"'


def _choices(path: str | Route, dotted: bool) -> list[list[str]]:
    if not isinstance(path, str):
        return [list(path)]
    return [path.split("."), *([[path]] if dotted and "." in path else [])]


class _Decoder:
    def __init__(self, routes: dict[str, list[list[str]]], numbers: frozenset[str]) -> None:
        self._exact = _schema(routes, numbers)
        self._lenient = _schema(routes, frozenset()).to_schema()
        nothing = pl.repeat(None, pl.len(), dtype=pl.String)
        values = {name: pl.coalesce(map(_follow, choices)) if choices else nothing for name, choices in routes.items()}
        self._columns = values | {name: values[name].cast(pl.Int64, strict=False) for name in numbers}

    def read(self, lines: pl.DataFrame) -> pl.DataFrame:
        pieces = list(lines.rechunk().iter_slices(_PIECE)) or [lines]
        decoded = [self._decode(piece) for piece in pieces]
        sound = [fields for fields in decoded if fields is not None]
        if len(sound) == len(pieces):
            return self._beside(lines, pl.concat(sound, rechunk=True).struct.unnest())
        return pl.concat(
            self._salvage(piece) if fields is None else self._beside(piece, fields.struct.unnest())
            for piece, fields in zip(pieces, decoded, strict=True)
        ).rechunk()

    def _beside(self, lines: pl.DataFrame, fields: pl.DataFrame) -> pl.DataFrame:
        return lines.hstack(fields.select(**self._columns))

    def _decode(self, lines: pl.DataFrame) -> pl.Series | None:
        try:
            fields = lines["text"].str.json_decode(self._exact)
        except pl.exceptions.PolarsError:
            return None
        return fields if fields.len() == lines.height else None

    def _salvage(self, lines: pl.DataFrame) -> pl.DataFrame:
        with suppress(pl.exceptions.PolarsError):
            return self._read_any_types(lines)
        repaired = pl.Series("text", [_repair(text) for text in lines["text"]], pl.String)
        return self._read_any_types(lines.with_columns(repaired).drop_nulls("text"))

    def _read_any_types(self, lines: pl.DataFrame) -> pl.DataFrame:
        if lines.is_empty():
            return self._beside(lines, pl.DataFrame(schema=self._lenient))
        data = lines["text"].str.join("\n").cast(pl.Binary).item()
        return self._beside(lines, pl.read_ndjson(data, schema=self._lenient, ignore_errors=True))


def first_item(text: pl.Expr) -> pl.Expr:
    """The value, or its first item where it is a list."""
    return pl.when(text.str.starts_with("[")).then(text.str.extract(r'^\[ *"?([^",\]]+)')).otherwise(text)


def _schema(routes: dict[str, list[list[str]]], numbers: frozenset[str]) -> pl.Struct:
    tree: dict[str, Any] = {} if any(routes.values()) else {"": pl.String}  # a struct needs a field
    for name, choices in routes.items():
        for *branches, leaf in choices:
            node = tree
            for branch in branches:
                node = node.setdefault(branch, {})
            node[leaf] = pl.Int64 if name in numbers else pl.String
    return _struct(tree)


def _name(key: str) -> str:
    return key.removesuffix("[]").removesuffix("[*]")


def _struct(tree: dict[str, Any]) -> pl.Struct:
    fields = {key: _struct(node) if isinstance(node, dict) else node for key, node in tree.items()}
    return pl.Struct({_name(key): pl.List(kind) if key.endswith("]") else kind for key, kind in fields.items()})


def _follow(route: list[str]) -> pl.Expr:
    *branches, key = route
    value = _follow(branches).struct.field(_name(key)) if branches else pl.col(_name(key))
    if key.endswith("[*]"):
        return value.list.join(" ")
    return value.list.first() if key.endswith("[]") else value


def parse_record(text: str) -> Any:
    """One line's value, with numbers as text; None if it is no JSON."""
    try:
        return json.loads(text, strict=False, parse_int=str, parse_float=str, parse_constant=str)
    except (ValueError, RecursionError):
        return None


def _repair(text: str) -> str | None:
    """Python's parser takes what loggers write and Polars refuses: NaN, huge numbers, half a surrogate pair."""
    record = parse_record(text)
    return None if record is None else json.dumps(record, ensure_ascii=False).encode(errors="replace").decode()
