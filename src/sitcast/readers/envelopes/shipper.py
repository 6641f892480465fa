"""A JSON record that holds a log line, or a program and its message: from Vector, Fluent Bit, Beats or an export."""

import polars as pl

from sitcast.readers import envelopes, stamps
from sitcast.readers.formats import FORMATS, by_module
from sitcast.readers.json_fields import JsonFields
from sitcast.readers.records import Context

# The keys that may hold each part, the best first.
_KEYS = {
    "message": ("_raw", "message", "log"),
    "stamp": ("_time", "timestamp", "@timestamp", "time", "date"),
    "machine": ("hostname", "host"),
    "program": ("appname", "ident", "program", "programname"),
    "session": ("procid", "pid"),
    "origin": ("source_type", "stream"),
}
_FIELDS = JsonFields({f"key {key}": (key,) for keys in _KEYS.values() for key in keys})


def unwrap(lines: pl.DataFrame, context: Context) -> pl.DataFrame:
    lines = lines.filter(by_module("shipper").marked())
    # Some logs' own records have a message too.
    own = pl.any_horizontal(known.marked() for known in FORMATS if known.is_json and known.module != "shipper")
    values = {name: pl.coalesce(f"key {key}" for key in keys) for name, keys in _KEYS.items()}
    frame = _FIELDS.read(lines.filter(~own)).with_columns(**values).drop_nulls("message")
    machine = pl.col("machine")
    # Vector's file source, and Fluent Bit's, whose "date" is when it read the line.
    tailed = (pl.col("origin") == "file") | (pl.col("key log").is_not_null() & pl.col("origin").is_null())
    return envelopes.messages(
        frame.with_columns(stamps.from_text(frame["stamp"])),
        "shipper",
        message=envelopes.one_line(pl.col("message")),
        machine=pl.when(machine.str.starts_with("{"))
        .then(machine.str.extract(r'name": ?"([^"]+)"'))
        .otherwise(machine),
        tailed=((tailed | pl.col("stamp").is_null()) & pl.col("program").is_null()).fill_null(False),
    )


def own_lines(lines: pl.DataFrame) -> pl.Series:
    """Each line's "text", without a shipper's record around it unless that tells something which the log does not."""
    messages = unwrap(lines.select("text").with_row_index("row"), {}).with_columns(text="message")
    complete = pl.col("program").is_null() & pl.any_horizontal(known.marked() for known in FORMATS)
    bare = messages.filter(pl.col("tailed") | complete)
    return lines["text"].clone().scatter(bare["row"], bare["text"])
