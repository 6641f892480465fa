"""Suricata's eve.json: https://docs.suricata.io/en/latest/output/eve/eve-json-format.html"""

import polars as pl

from sitcast.core.alerts import ACTION
from sitcast.readers import fields, stamps
from sitcast.readers.json_fields import JsonFields
from sitcast.readers.records import Context, Parsed, claim, label

PATHS = {
    "stamp": "timestamp",
    "type": "event_type",
    "sensor": "host",
    "source": "src_ip",
    "source_port": "src_port",
    "target": "dest_ip",
    "target_port": "dest_port",
    "protocol": "proto",
    "direction": "direction",
    "flow": "flow_id",
    "gid": "alert.gid",
    "sid": "alert.signature_id",
    "signature": "alert.signature",
    "category": "alert.category",
    "priority": "alert.severity",
    "action": "alert.action",
    "verdict": "verdict.action",
    "tactic": "alert.metadata.mitre_tactic_name[]",
    "confidence": "alert.metadata.confidence[]",
    "attacked": "alert.target.ip",
    "sent": "flow.bytes_toserver",
    "received": "flow.bytes_toclient",
}
NUMBERS = ("source_port", "target_port", "flow", "gid", "sid", "priority", "sent", "received")
_FIELDS = JsonFields(PATHS, NUMBERS)
_FLATTENED_FIELDS = JsonFields(PATHS, NUMBERS, dotted=True)  # as Splunk and Kibana export them
_NAMELESS = (pl.col("type") == "alert") & pl.col("signature").is_null() & pl.col("sid").is_null()
_HOST_FIELD = JsonFields({"sensor": "host"})
_START = '{"timestamp":"'
_TEXT = pl.col("text")
_HOST = r',"host":"([^"\\]*)"(?:,"pcap_filename":"[^"]*")?\}$'


# Most records are not alerts. Where they are laid out as Suricata writes them, their ends tell all that is needed.
_PLAIN = _TEXT.str.starts_with(_START) & _TEXT.str.ends_with("}") & _TEXT.str.contains('"event_type":"', literal=True)
SKIM = [
    (_PLAIN & ~_TEXT.str.contains('"alert"', literal=True)).alias("routine"),
    _TEXT.cast(pl.Binary).bin.slice(len(_START) + 4, 12).alias("minute"),
    _TEXT.str.ends_with('"}').alias("named"),
]


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    lines = lines if "routine" in lines.columns else lines.with_columns(SKIM)
    routine = lines["routine"]
    others = lines.select("row", "text").filter(~routine)
    events = _FIELDS.read(others)
    if events.select(_NAMELESS.any()).item():
        events = _FLATTENED_FIELDS.read(others)
    events = events.drop_nulls("type")
    parsed = claim(others, records(events).with_columns(format=label("suricata-eve")))
    return Parsed([*parsed.parts, _minutes(lines)], parsed.rest) if routine.any() else parsed


def _minutes(lines: pl.DataFrame) -> pl.DataFrame:
    """One row for each run of routine records that share a minute and a sensor."""
    run = pl.col("minute").rle_id()
    if lines["named"].any():  # several sensors may share the file
        run = pl.struct(run, _TEXT.str.extract(_HOST))
    sizes = lines.select(run).to_series().filter(lines["routine"]).rle().struct["len"]
    firsts = lines["routine"].arg_true().gather(sizes.cum_sum() - sizes)
    runs = lines.select("row", "text")[firsts].with_columns(records=sizes, stamp=_TEXT.str.slice(len(_START), 40))
    named = runs.select("row", "text").filter(_TEXT.str.contains('"host":"', literal=True))
    if named.height:
        runs = runs.join(_HOST_FIELD.read(named), on="row", how="left")
    sensor = _sensor() if named.height else label("suricata")
    return stamps.with_clock(runs, pl.col("stamp")).with_columns(sensor=sensor, format=label("suricata-eve"))


def _sensor() -> pl.Expr:
    """Suricata's own "host" is a name. Shippers put an object there."""
    return pl.when(~pl.col("sensor").str.starts_with("{")).then("sensor").fill_null("suricata")


def records(events: pl.DataFrame) -> pl.DataFrame:
    """From the columns named in PATHS."""
    rule = pl.concat_str(pl.col("gid").fill_null(1), "sid", separator=":")
    blocked = (pl.col("action") == "blocked") | (pl.col("verdict") == "drop")
    direction, attacked = pl.col("direction"), pl.col("attacked")
    return stamps.with_clock(events, pl.col("stamp")).with_columns(
        alert=pl.col("type") == "alert",
        problem=pl.when(_NAMELESS).then(label("the alert has no signature")),
        sensor=_sensor(),
        rule=rule,
        category=fields.present(pl.col("category")),
        severity=fields.severity_from_priority(pl.col("priority")),
        action=pl.when(blocked).then(pl.lit("blocked", ACTION)),
        protocol=fields.protocols(events["protocol"]),
        server=fields.end(source=direction == "to_client", target=direction == "to_server"),
        victim=fields.end(source=attacked == pl.col("source"), target=attacked == pl.col("target")),
        tags=fields.tags(pl.col("tactic"), "confidence_" + pl.col("confidence")),
        bytes=pl.col("sent") + pl.col("received").fill_null(0),
    )
