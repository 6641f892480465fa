"""Suricata's eve.json: https://docs.suricata.io/en/latest/output/eve/eve-json-format.html"""

import polars as pl

from sitcast.core.alerts import ACTION
from sitcast.readers import fields, stamps
from sitcast.readers.formats.eve_skim import NEXT_KEYS, START, TIME_LENGTH
from sitcast.readers.formats.eve_skim import skim as skim
from sitcast.readers.json_fields import JsonFields
from sitcast.readers.records import Context, Parsed, claim, divide, label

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
    "rating": "alert.metadata.signature_severity[]",
    "forwarded_for": "xff",
    "alert_forwarded_for": "alert.xff",
    "attacked": "alert.target.ip",
    "sent": "flow.bytes_toserver",
    "received": "flow.bytes_toclient",
}
NUMBERS = ("source_port", "target_port", "flow", "gid", "sid", "priority", "sent", "received")
_FIELDS = JsonFields(PATHS, NUMBERS)
_FLATTENED_FIELDS = JsonFields(PATHS, NUMBERS, dotted=True)  # as Splunk and Kibana export them
_NAMELESS = (pl.col("type") == "alert") & pl.col("signature").is_null() & pl.col("sid").is_null()
_TEXT = pl.col("text")
_NAMED = '"host":"'
_HOST = r',"host":"([^"\\]*)"(?:,"pcap_filename":"[^"]*")?\}$'
# Most records are not alerts. Where they are laid out as Suricata writes them, their ends tell all that is needed.
_ROUTINE = (
    _TEXT.str.contains(rf'^\{START}[ -~]{{{TIME_LENGTH}}}","(?:{"|".join(NEXT_KEYS)})')
    & _TEXT.str.ends_with("}")
    & ~_TEXT.str.contains('"alert"', literal=True)
)


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    """The lines may have a column of "records", from `skim`."""
    is_routine = _ROUTINE
    if lines["text"].str.contains(_NAMED, literal=True).any():
        is_routine &= _TEXT.str.contains(_HOST) | ~_TEXT.str.contains(_NAMED, literal=True)
    routine, others = divide(lines, is_routine)
    parts = [_routine_records(routine)] if routine.height else []
    if "records" in others.columns:  # a line that looked routine to `skim` alone still stands for the others
        parts.append(others.select("row", pl.col("records") - 1).filter(pl.col("records") > 0))
    others = others.select("row", "text")
    events = _FIELDS.read(others)
    if events.select(_NAMELESS.any()).item():
        events = _FLATTENED_FIELDS.read(others)
    parsed = claim(others, records(events.drop_nulls("type")))
    return Parsed([part.with_columns(format=label("suricata-eve")) for part in parsed.parts + parts], parsed.rest)


def _routine_records(lines: pl.DataFrame) -> pl.DataFrame:
    named = lines["text"].str.ends_with('"}').any()  # several sensors may share the file
    sensor = _TEXT.str.extract(_HOST).fill_null("suricata") if named else label("suricata")
    return stamps.with_clock(lines, _TEXT.str.slice(len(START), TIME_LENGTH)).with_columns(sensor=sensor).drop("text")


def _sensor() -> pl.Expr:
    """Suricata's own "host" is a name. Shippers put an object there."""
    return pl.when(~pl.col("sensor").str.starts_with("{")).then("sensor").fill_null("suricata")


def records(events: pl.DataFrame) -> pl.DataFrame:
    """From the columns named in PATHS."""
    rule = pl.concat_str(pl.col("gid").fill_null(1), "sid", separator=":")
    blocked = (pl.col("action") == "blocked") | (pl.col("verdict") == "drop")
    direction, attacked = pl.col("direction"), pl.col("attacked")
    records = stamps.with_clock(events, pl.col("stamp")).with_columns(
        alert=pl.col("type") == "alert",
        problem=pl.when(_NAMELESS).then(label("the alert has no signature")),
        sensor=_sensor(),
        rule=rule,
        category=fields.present(pl.col("category")),
        severity=fields.severity_of_rule(pl.col("priority"), pl.col("rating")),
        action=pl.when(blocked).then(pl.lit("blocked", ACTION)),
        protocol=fields.protocols(events["protocol"]),
        server=fields.end(source=direction == "to_client", target=direction == "to_server"),
        victim=fields.end(source=attacked == pl.col("source"), target=attacked == pl.col("target")),
        tags=fields.tags(pl.col("tactic"), "confidence_" + pl.col("confidence")),
        bytes=pl.col("sent") + pl.col("received").fill_null(0),
    )
    return _behind_proxy(records)


def _behind_proxy(records: pl.DataFrame) -> pl.DataFrame:
    """Puts the client in the proxy's place.

    Suricata writes "xff" only where it is told that there is a proxy. "http.xff" is any client's to choose.
    """
    clients = records["alert_forwarded_for"].fill_null(records["forwarded_for"])
    if not clients.count():
        return records
    client, answer = pl.lit(fields.canonical_hosts(clients, names=False).cast(pl.String)), pl.col("server") == "source"
    for end, is_client in (("source", ~answer.fill_null(False)), ("target", answer)):
        known = is_client & client.is_not_null()
        records = records.with_columns(
            pl.when(known).then(client).otherwise(end).alias(end),
            pl.when(known).then(None).otherwise(f"{end}_port").alias(f"{end}_port"),
        )
    return records
