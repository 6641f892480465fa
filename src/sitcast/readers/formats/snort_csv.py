"""Snort's alert_csv, with the columns that pfSense sets for Snort 2, or with Snort 3's default ones.

03/02/26-10:00:00.000000 ,1,2001219,20,"The message",TCP,192.0.2.1,4000,10.0.0.7,22,100,A class,2,alert,Allow
03/02-10:00:00.000000, 8, TCP, raw, 60, C2S, 192.0.2.1:4000, 10.0.0.7:22, 1:2001219:20, allow
"""

import polars as pl

from sitcast.readers import fields, stamps
from sitcast.readers.formats import by_module, ids_fast, snort_json
from sitcast.readers.records import Context, Parsed, claim, divide, label

_TEXT = pl.col("text")
_SNORT_2 = (
    r'^(?<stamp>[^,]+),(?<gid>[0-9]+),(?<sid>[0-9]+),[0-9]+,"(?<signature>.*)",(?<protocol>[^,"]*),'
    r'(?<source>[^,"]*),(?<source_port>[0-9]*),(?<target>[^,"]*),(?<target_port>[0-9]*),'
    r"(?:[0-9]*,(?<category>[^,]*),(?<priority>[0-9]+)(?:,[a-z]+,(?<disposition>[A-Za-z_ ]+))?$)?"
)
_SNORT_3 = ("timestamp", "pkt_num", "proto", "pkt_gen", "pkt_len", "dir", "src_ap", "dst_ap", "rule", "action")


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    second, third = divide(lines.filter(by_module("snort_csv").marked()), _TEXT.str.contains('"', literal=True))
    return claim(lines, *(part.with_columns(format=label("snort-csv")) for part in (_snort_2(second), _snort_3(third))))


def _snort_2(lines: pl.DataFrame) -> pl.DataFrame:
    frame = lines.select("row", _TEXT.str.extract_groups(_SNORT_2).struct.unnest()).drop_nulls("stamp")
    return stamps.with_clock(frame, pl.col("stamp"), ids_fast.SNORT_2_YEARS).with_columns(
        alert=True,
        sensor=label("snort"),
        rule=pl.concat_str("gid", "sid", separator=":"),
        category=fields.present(pl.col("category")),
        severity=fields.severity_from_priority(pl.col("priority")),
        action=fields.actions(frame["disposition"]),
        protocol=fields.protocols(frame["protocol"]),
    )


def _snort_3(lines: pl.DataFrame) -> pl.DataFrame:
    cells = _TEXT.str.split_exact(",", len(_SNORT_3) - 1).struct.rename_fields(_SNORT_3).struct.unnest()
    frame = lines.select("row", cells).with_columns(pl.col(_SNORT_3).str.strip_chars()).drop_nulls("action")
    absent = (pl.lit(None, pl.String).alias(name) for name in snort_json.NAMES if name not in _SNORT_3)
    return snort_json.records(frame.with_columns(absent))
