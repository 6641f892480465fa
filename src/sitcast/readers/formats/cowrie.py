"""The Cowrie honeypot's JSON log. Its logins are alerts; `sessions` gives them their connection's protocol and port."""

import polars as pl

from sitcast.readers import fields, stamps
from sitcast.readers.json_fields import JsonFields
from sitcast.readers.records import Context, Parsed, claim, label

_FIELDS = JsonFields(
    {
        "event": "eventid",
        "stamp": "timestamp",
        "sensor": "sensor",
        "session": "session",
        "source": "src_ip",
        "source_port": "src_port",
        "service": "protocol",
        "user": "username",
    },
    numbers=("source_port",),
)
_STEPS = {
    "cowrie.session.connect": "connect",
    "cowrie.login.failed": "login",
    "cowrie.login.success": "login",
    "cowrie.session.closed": "disconnect",
}


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    event = pl.col("event")
    events = _FIELDS.read(lines).filter(event.str.starts_with("cowrie."))
    success = event == "cowrie.login.success"
    sensor = pl.col("sensor").fill_null("cowrie").cast(pl.Categorical)
    records = stamps.with_clock(events, pl.col("stamp")).with_columns(
        alert=success | (event == "cowrie.login.failed"),
        step=event.replace_strict(_STEPS, default=None),
        format=label("cowrie"),
        sensor=sensor,
        host=sensor,
        target=sensor,
        signature=pl.when(success).then(label("Honeypot let a login in")).otherwise(label("Honeypot login failed")),
        category=label("Honeypot"),
        severity=pl.when(success).then(pl.lit("medium")).otherwise(pl.lit("low")),
        protocol=label("tcp"),
        user=pl.col("user").str.head(fields.LONGEST_USER),
    )
    return claim(lines, records)
