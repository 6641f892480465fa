"""Zeek's notices, in either of its two layouts. The records of its other logs only show that the sensor was running."""

import polars as pl

from sitcast.core.alerts import SEVERITY
from sitcast.readers import fields, stamps
from sitcast.readers.distinct import per_value
from sitcast.readers.records import label

COLUMNS = (
    "ts",
    "note",
    "sub",
    "proto",
    "src",
    "dst",
    "p",
    "id.orig_h",
    "id.orig_p",
    "id.resp_h",
    "id.resp_p",
    "actions",
)
_HOUSEKEEPING = r"^(?:CaptureLoss|PacketFilter|Software|Conn|Cluster|Notice|ProtocolDetector)::"
_SEVERITIES = {
    "high": r"(?i)^Intel::|Malware|SQL_Injection|Heartbleed::|Exploit|CVE|Login_By_Password_Guesser|Site_Exec",
    "medium": r"(?i)Scan::|Guessing|Bruteforc|^Signatures::|Watched_Country|Interesting_Hostname|Blocklist",
    "low": r"^(?:SSL|Weird|Traceroute|DNS)::",
}


def records(frame: pl.DataFrame, format: str) -> pl.DataFrame:
    """From COLUMNS as text, null where unset."""
    frame = stamps.with_clock(frame, pl.col("ts")).with_columns(per_value(frame["note"], _notes))
    connected = pl.col("id.resp_h").is_not_null()
    # Older versions name the victim in "src" and give no "dst".
    reversed_ = pl.col("names_victim") & pl.col("dst").is_null() & ~connected
    # A notice of guessing has no connection, but lists some of the servers.
    sampled = pl.col("sub").str.extract(r"^Sampled servers: +([0-9a-f:.]+)")
    source = pl.coalesce("src", "id.orig_h")
    target = pl.when(reversed_).then("src").otherwise(pl.coalesce("dst", "id.resp_h", sampled))
    return frame.with_columns(
        format=label(format),
        sensor=label("zeek"),
        protocol=fields.protocols(frame["proto"]),
        action=pl.when(pl.col("actions").str.contains("ACTION_DROP", literal=True)).then(pl.lit("blocked")),
        source=pl.when(~reversed_).then(source),
        source_port=pl.when(source == pl.col("id.orig_h")).then("id.orig_p"),
        target=target,
        target_port=pl.coalesce("p", "id.resp_p"),
        server=fields.end(source=source == pl.col("id.resp_h"), target=target == pl.col("id.resp_h")),
        victim=pl.when("names_victim").then(pl.lit("target")),
    )


def _notes(distinct: pl.DataFrame) -> pl.DataFrame:
    note = pl.col("value")
    return distinct.select(
        alert=~note.str.contains(_HOUSEKEEPING) | (note == "Software::Vulnerable_Version"),
        signature=note.cast(pl.Categorical),
        category=note.cast(pl.Categorical),
        severity=pl.coalesce(
            pl.when(note.str.contains(pattern)).then(pl.lit(name, SEVERITY)) for name, pattern in _SEVERITIES.items()
        ),
        names_victim=note.str.ends_with("_Victim").fill_null(False),
    )
