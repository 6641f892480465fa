"""Elastic Common Schema documents, with nested or dotted keys: https://www.elastic.co/docs/reference/ecs"""

import polars as pl

from sitcast.readers import envelopes, fields, stamps
from sitcast.readers.distinct import per_value
from sitcast.readers.formats import payloads
from sitcast.readers.json_fields import JsonFields, first_item
from sitcast.readers.records import Context, Parsed, claim, divide, label

PATHS = {
    "stamp": "@timestamp",
    "kind": "event.kind",
    "level": "event.severity",
    "label": "event.severity_label",
    "module": "event.module",
    "dataset": "event.dataset",
    "done": "event.action",
    "types": "event.type[*]",
    "event_category": "event.category[]",
    "vendor": "observer.vendor",
    "product": "observer.product",
    "observer": "observer.name",
    "observer_host": "observer.hostname",
    "source": "source.ip",
    "source_port": "source.port",
    "target": "destination.ip",
    "target_port": "destination.port",
    "protocol": "network.transport",
    "machine": "host.name",
    "hostname": "host.hostname",
    "id": "rule.id",
    "name": "rule.name",
    "description": "rule.description",
    "category": "rule.category",
    "message": "message",
    "user": "user.name",
    "tactic": "threat.tactic.name",
    "kibana_name": "kibana.alert.rule.name",
    "kibana_level": "kibana.alert.severity",
    "signal_name": "signal.rule.name",
    "signal_level": "signal.rule.severity",
    "rating": "rule.metadata.signature_severity",
    "gid": "suricata.eve.alert.gid",
    "sekoia_id": "action.properties.signature_id",
    "sekoia_name": "action.properties.signature",
    "sekoia_category": "action.properties.category",
    "sekoia_done": "action.name",
}
_FIELDS = JsonFields(PATHS, dotted=True)
# Where an export has lists.
_LISTS = ("kind", "level", "source", "source_port", "target", "target_port", "category", "user", "tactic", "rating")


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    frame = _FIELDS.read(lines).drop_nulls("stamp")
    frame = frame.with_columns(first_item(pl.col(name)).alias(name) for name in _LISTS)
    writer = pl.concat_str(
        "module", "dataset", "vendor", "product", pl.when(pl.col("sekoia_name").is_not_null()).then(pl.lit("suricata")),
        separator=" ", ignore_nulls=True,
    )  # fmt: skip
    denied = pl.when(pl.col("types").str.contains("denied", literal=True)).then(pl.lit("denied"))
    frame = frame.with_columns(writer=writer, done=pl.coalesce(denied, "sekoia_done", "done"))
    frame = frame.with_columns(per_value(frame["writer"], _writers))
    kind = pl.col("kind").str.strip_chars().str.to_lowercase()
    level, ids, sid = pl.col("level"), pl.col("ids"), pl.coalesce("id", "sekoia_id")
    # "event.severity" keeps its source's scale, so it is used only where that scale is known.
    scaled = (
        pl.when(ids.is_not_null())
        .then(fields.severity_of_rule(level, pl.col("rating")))
        .when("endpoint_scale")
        .then(fields.severity_from_scale(level, low=1, medium=2, high=3, critical=4))
        .when("syslog_scale")
        .then(fields.severity_from_scale(level, critical=0, high=3, medium=4, low=5))
        .when("percent_scale")
        .then(fields.severity_from_scale(level, low=0, medium=22, high=48, critical=74))
    )
    worded = fields.severity_from_word(pl.coalesce("kibana_level", "signal_level", "label", "level"))
    records = stamps.with_clock(frame, pl.col("stamp")).with_columns(
        # Security Onion gives no kind, but only its alerts have a rule.
        alert=kind.is_in(["alert", "signal"]).fill_null(pl.coalesce("name", "description").is_not_null()),
        format=label("ecs"),
        sensor=pl.coalesce("observer", "observer_host", "ids", "module", pl.lit("ecs")),
        rule=pl.when(kind == "signal")
        .then(None)
        .when(ids.is_not_null(), ~sid.str.contains(":"))
        .then(pl.format("{}:{}", pl.col("gid").fill_null("1"), sid))
        .otherwise(sid),
        signature=pl.coalesce("kibana_name", "signal_name", "name", "description", "sekoia_name", "message", "done"),
        category=pl.coalesce("category", "sekoia_category", "event_category"),
        severity=pl.coalesce(worded, scaled),
        action=fields.actions(frame["done"]),
        protocol=fields.protocols(frame["protocol"]),
        user=pl.col("user").str.head(fields.LONGEST_USER),
        tags="tactic",
        # Where an alert has both ends of a packet, "host" is only the sensor.
        host=pl.when(pl.col("target").is_null(), ids.is_null()).then("machine"),
    )
    records = records.with_columns(machine=pl.coalesce("hostname", "machine"))
    with_text, records = divide(records, ~pl.col("alert") & pl.col("message").is_not_null())
    return claim(lines, records, *_held_logs(with_text)) if with_text.height else claim(lines, records)


def _held_logs(events: pl.DataFrame) -> list[pl.DataFrame]:
    """A document that is no alert may hold a log's line. One with no kind is stamped when Filebeat read it."""
    messages = envelopes.messages(
        events, "ecs", message=envelopes.one_line(pl.col("message")), tailed=pl.col("kind").is_null()
    )
    parts = [part for part in payloads.parse(messages, {}).parts if "alert" in part.columns or "step" in part.columns]
    return [*parts, claim(events, *parts).rest]


def _writers(distinct: pl.DataFrame) -> pl.DataFrame:
    writer = pl.col("value").str.to_lowercase()
    return distinct.select(
        ids=writer.str.extract("suricata|snort", 0),
        endpoint_scale=writer.str.contains(r"cisco.*(?:secure.endpoint|\bamp\b)"),
        syslog_scale=writer.str.contains(r"cisco|\basa\b|\bftd\b"),
        percent_scale=writer.str.contains("endpoint|elastic|crowdstrike|sentinel_?one|m365_defender"),
    )
