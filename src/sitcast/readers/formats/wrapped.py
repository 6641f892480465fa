"""Records inside a search engine's envelope: Elasticsearch's "_source" and Splunk's "result"."""

import polars as pl

from sitcast.readers import formats, stamps
from sitcast.readers.records import Context, Parsed, restamp

_TEXT = pl.col("text")


def unwrap(lines: pl.DataFrame) -> pl.DataFrame:
    """The documents themselves. A line without an envelope stays as it is."""
    inner = ("_source", "result")
    for key in inner:
        found = pl.when(_TEXT.str.contains(f'"{key}"', literal=True), formats.by_module("wrapped").marked()).then(_TEXT)
        lines = lines.with_columns(found.str.json_path_match(f"$.{key}").alias(key))
    return lines.with_columns(text=pl.coalesce(*inner, "text")).drop(*inner)


def originals(lines: pl.DataFrame) -> pl.DataFrame:
    """The logs' own lines, with Splunk's "time" for those that it kept in "_raw"."""
    documents = unwrap(lines)
    splunk = pl.when(_TEXT.str.contains('"_raw"', literal=True)).then(_TEXT)
    documents = documents.with_columns(
        raw=splunk.str.json_path_match("$._raw"), stamp=splunk.str.json_path_match("$._time")
    )
    stamp = pl.col("stamp").str.replace(" (?:UTC|GMT)$", "Z")
    text = pl.coalesce(pl.col("raw").str.strip_chars().str.replace_all("[\r\n]", " "), "text")
    return stamps.with_clock(documents, stamp).select("row", "time", text=text)


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    inner = originals(lines)
    inner = inner.filter(~formats.by_module("wrapped").marked())
    # Search results come in any order, so each stands alone.
    parsed = formats.parse(inner.drop("time"), {})
    parts = (
        parsed.parts if inner["time"].null_count() == inner.height else [restamp(part, inner) for part in parsed.parts]
    )
    read = inner["row"].filter(~inner["row"].is_in(parsed.rest["row"].implode()))
    return Parsed(parts, lines.filter(~pl.col("row").is_in(read.implode())))
