"""A search engine's result: the document in Elasticsearch's "_source" or Splunk's "result"."""

import polars as pl

from sitcast.readers import envelopes
from sitcast.readers.formats import by_module
from sitcast.readers.records import Context, divide

_TEXT = pl.col("text")
_PLAIN_START = r'^\{(?:\s*"_[a-z_]+"\s*:\s*(?:"[^"\\]*"|[0-9a-z.]+),)*\s*"_source"\s*:\s*'
_PLAIN_END = r',\s*"sort"\s*:\s*\[[^\[\]{}]*\]\s*$'
_MORE_KEYS = '(?:fields|highlight|matched_queries|_ignored|_explanation|inner_hits)"'


def unwrap(lines: pl.DataFrame, context: Context) -> pl.DataFrame:
    # Mostly the document is all that follows a few plain keys, and cutting it out is far quicker than decoding.
    frame = lines.select("row", _TEXT, start=_TEXT.str.extract(_PLAIN_START, 0).str.len_chars())
    frame = frame.with_columns(
        message=_TEXT.str.slice("start").str.head(-1).str.replace(_PLAIN_END, "").str.strip_chars_end()
    )
    is_plain = pl.col("start").is_not_null() & pl.col("message").str.ends_with("}") & ~_TEXT.str.contains(_MORE_KEYS)
    plain, others = divide(frame, is_plain)
    if others.height:
        inner = pl.coalesce(_TEXT.str.json_path_match("$._source"), _TEXT.str.json_path_match("$.result"))
        decoded = others.filter(by_module("search_hit").marked()).with_columns(message=inner).drop_nulls("message")
        plain = pl.concat([plain, decoded]).sort("row")
    return envelopes.messages(plain, "search", tailed=pl.lit(True))


def documents(lines: pl.DataFrame) -> pl.DataFrame:
    """The lines, with each result's document as its "text"."""
    found = unwrap(lines.select("text").with_row_index("row"), {})
    return lines.with_columns(lines["text"].clone().scatter(found["row"], found["message"]))
