"""Snort 3's alert_json, with any choice of fields."""

import polars as pl

from sitcast.readers import fields, stamps
from sitcast.readers.formats import ids_fast, ids_message
from sitcast.readers.json_fields import JsonFields
from sitcast.readers.records import Context, Parsed, claim, label

_KEYS = "timestamp seconds proto dir src_ap dst_ap src_addr dst_addr src_port dst_port rule gid sid msg class"
NAMES = (*_KEYS.split(), "priority", "action", "target")
_FIELDS = JsonFields({name: name for name in NAMES}, numbers=("seconds", "src_port", "dst_port", "priority"))


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    return claim(lines, records(_FIELDS.read(lines)).with_columns(format=label("snort-json")))


def records(frame: pl.DataFrame) -> pl.DataFrame:
    """From the columns in NAMES."""
    rule = pl.coalesce(
        pl.col("rule").str.extract("^[0-9]+:[0-9]+", 0), pl.format("{}:{}", pl.col("gid").fill_null("1"), "sid")
    )
    frame = frame.with_columns(rule=rule)
    frame = frame.filter(pl.col("rule").is_not_null() | pl.col("msg").is_not_null())
    frame = frame.with_columns(
        protocol=fields.protocols(frame["proto"]), attacked="target", source="src_ap", target="dst_ap"
    )
    frame = ids_message.with_ports(ids_message.with_ports(frame, "source", pl.lit(True)), "target", pl.lit(True))
    frame = stamps.with_clock(frame, pl.col("timestamp"), ids_fast.SNORT_3_YEARS).with_columns(
        source=pl.coalesce("src_addr", "source"), target=pl.coalesce("dst_addr", "target")
    )
    fraction = pl.duration(microseconds=pl.col("local").dt.microsecond().fill_null(0))
    attacked = pl.col("attacked")
    return frame.with_columns(
        alert=True,
        sensor=label("snort"),
        time=pl.lit(stamps.from_epoch(frame["seconds"])) + fraction,
        signature=pl.coalesce("msg", "Snort rule " + pl.col("rule")),
        category=fields.present(pl.col("class")),
        severity=fields.severity_from_priority(pl.col("priority")),
        action=fields.actions(frame["action"]),
        source_port=pl.coalesce("src_port", "source_port"),
        target_port=pl.coalesce("dst_port", "target_port"),
        server=fields.end(source=pl.col("dir") == "S2C", target=pl.col("dir") == "C2S"),
        victim=fields.end(source=attacked == pl.col("source"), target=attacked == pl.col("target")),
    )
