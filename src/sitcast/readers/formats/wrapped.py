"""Records inside a search engine's envelope: Elasticsearch's "_source" and Splunk's "result"."""

import polars as pl

from sitcast.readers import formats, stamps
from sitcast.readers.records import Context, Parsed, claim, divide, restamp

_TEXT = pl.col("text")
_PLAIN_START = r'^\{(?:\s*"_[a-z_]+"\s*:\s*(?:"[^"\\]*"|[0-9a-z.]+),)*\s*"_source"\s*:\s*'
_PLAIN_END = r',\s*"sort"\s*:\s*\[[^\[\]{}]*\]\s*$'
_MORE_KEYS = '"fields"|"highlight"|"matched_queries"'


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
    # Mostly the document is all that follows a few plain keys, and cutting it out is far quicker than decoding.
    start = lines.select(_TEXT.str.extract(_PLAIN_START, 0).str.len_chars()).to_series()
    cut = _TEXT.str.slice(start).str.head(-1).str.replace(_PLAIN_END, "").str.strip_chars_end()
    plain = lines.with_columns(cut).filter(start.is_not_null() & ~lines["text"].str.contains(_MORE_KEYS))
    first = _parse_documents(plain)
    lines = _left(lines, plain, first)
    if lines.is_empty():
        return Parsed(first.parts, lines)
    inner = originals(lines.filter(formats.by_module("wrapped").marked()))
    second = _parse_documents(inner.drop("time"))
    parts = [restamp(part, inner) for part in second.parts] if inner["time"].is_not_null().any() else second.parts
    return Parsed([*first.parts, *parts], _left(lines, inner, second))


def _parse_documents(documents: pl.DataFrame) -> Parsed:
    """Search results come in any order and from any log, so nothing of one is remembered for the next."""
    nested, documents = divide(documents, _TEXT.str.contains(formats.by_module("wrapped").marks[0]))
    parsed = formats.parse(documents, {})
    return Parsed(parsed.parts, pl.concat([nested, parsed.rest]))


def _left(lines: pl.DataFrame, offered: pl.DataFrame, parsed: Parsed) -> pl.DataFrame:
    return claim(lines, claim(offered, parsed.rest).rest).rest
