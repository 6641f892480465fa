"""Zeek's logs as JSON."""

import polars as pl

from sitcast.readers.formats import zeek_notices
from sitcast.readers.json_fields import JsonFields
from sitcast.readers.records import Context, Parsed, claim

_FIELDS = JsonFields({name: name for name in zeek_notices.COLUMNS if name != "actions"}, dotted=True)


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    actions = pl.col("text").str.extract("Notice::ACTION_DROP", 0)
    frame = _FIELDS.read(lines.with_columns(actions=actions)).drop_nulls("ts")
    return claim(lines, zeek_notices.records(frame, "zeek-json"))
