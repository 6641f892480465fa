"""Findings in the Open Cybersecurity Schema Framework: https://schema.ocsf.io"""

import polars as pl

from sitcast.core.alerts import SEVERITY
from sitcast.readers import fields, stamps
from sitcast.readers.json_fields import JsonFields
from sitcast.readers.records import Context, Parsed, claim, label

_PACKET = {
    "source": "src_endpoint.ip",
    "source_port": "src_endpoint.port",
    "target": "dst_endpoint.ip",
    "target_port": "dst_endpoint.port",
    "protocol": "connection_info.protocol_name",
}
_FINDING = {"finding": "uid", "signature": "title", "category": "types[]"}
PATHS = {
    "class": "class_uid",
    "activity": "activity_id",
    "level": "severity_id",
    "status": "status_id",
    "is_alert": "is_alert",
    "repeats": "count",
    "word": "severity",
    "stamp": "time",
    "stamp_text": "time_dt",
    "action_id": "action_id",
    "disposition": "disposition_id",
    "message": "message",
    "product": "metadata.product.name",
    "rule": "finding_info.analytic.uid",
    "tags": "finding_info.attacks[].tactic.name",
    "user": "actor.user.name",
    "device_ip": "device.ip",
    "device": "device.hostname",
    "resource_ip": "resources[].ip",
    "resource": "resources[].uid",
    **_PACKET,
    **{f"other_{name}": f"evidences[].{path}" for name, path in _PACKET.items()},
    **{name: f"finding_info.{path}" for name, path in _FINDING.items()},
    **{f"other_{name}": f"finding.{path}" for name, path in _FINDING.items()},
}
_FIELDS = JsonFields(PATHS, numbers=("class", "activity", "level", "action_id", "disposition", "status", "repeats"))
_DETECTIONS = [2001, 2004]
_CLOSE, _DENIED, _SUPPRESSED = 3, 2, 3
_STOPPED = [2, 3, 4, 6, 21, 25]  # blocked, quarantined, isolated, dropped, reset, rejected
_LEVELS = {1: "low", 2: "low", 3: "medium", 4: "high", 5: "critical", 6: "critical"}


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    frame = _FIELDS.read(lines).drop_nulls("class")
    frame = frame.with_columns(pl.coalesce(name, f"other_{name}") for name in (*_PACKET, *_FINDING))
    level = pl.col("level").replace_strict(_LEVELS, default=None, return_dtype=SEVERITY)
    stopped = (pl.col("action_id") == _DENIED) | pl.col("disposition").is_in(_STOPPED)
    detection = pl.col("class").is_in(_DETECTIONS)
    # Other classes give these numbers other meanings.
    dismissed = (pl.col("class") // 1000 == 2) & ((pl.col("activity") == _CLOSE) | (pl.col("status") == _SUPPRESSED))
    records = stamps.with_clock(frame, pl.coalesce("stamp", "stamp_text")).with_columns(
        alert=(pl.col("is_alert") == "true").fill_null(detection) & ~dismissed.fill_null(False),
        count=pl.when(pl.col("repeats").is_between(1, fields.MOST_REPEATS)).then("repeats"),
        format=label("ocsf"),
        sensor=pl.col("product").fill_null("ocsf"),
        signature=pl.coalesce("signature", "message").str.strip_chars(),
        severity=pl.coalesce(level, fields.severity_from_word(pl.col("word"))),
        action=pl.when(stopped).then(pl.lit("blocked")),
        protocol=fields.protocols(frame["protocol"]),
        host_name=pl.when(pl.col("target").is_null(), pl.col("device_ip").is_not_null()).then("device"),
        user=pl.col("user").str.head(fields.LONGEST_USER),
        host=pl.when(pl.col("target").is_null()).then(pl.coalesce("device_ip", "device", "resource_ip", "resource")),
    )
    return claim(lines, records)
