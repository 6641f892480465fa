"""The text of a Snort or Suricata alert, which their fast, full and syslog outputs share.

[Drop] [**] [1:2001219:20] The message [**] [Classification: A class] [Priority: 2] {TCP} 192.0.2.1:4000 -> 10.0.0.7:22
"""

import polars as pl

from sitcast.readers import fields
from sitcast.readers.distinct import per_value
from sitcast.readers.records import Read, divide, label

MARK = r"^(?:\[[A-Za-z_ ]+\] +)?(?:\[\*\*\] )?\[[0-9]+:[0-9]+:[0-9]+\] "
_RULE = (
    r"^ *(?:\[(?<action>[A-Za-z_ ]+)\] +)?(?:\[\*\*\] +)?"
    r"(?:\[(?<rule>[0-9]+:[0-9]+):[0-9]+\] +)?(?:<[^ <>]+> +)?"
    r'"?(?<signature>.*?)"?(?: +\[\*\*\])?'
    r"(?: +\[Classification: (?<category>[^\]]*)\])?(?: +\[Priority: (?<priority>[0-9]+)\])?"
    r"(?: +\[AppID: [^\]]*\])?:?(?: +<[^ <>]+>)?(?: +\{(?<protocol>[^{} ]*)\})? *$"
)
_ENDS = r"\} [^ {}]* -> ?[^ {}]*$"
_UNDECODED = r" *\[Raw pkt: .*$"


def read(messages: pl.DataFrame) -> Read:
    """As they are sent to syslog. Under another tag, only Suricata gives ICMP a port."""
    own, others = divide(messages, pl.col("message").str.contains(MARK))
    if own.is_empty():
        return [], others
    tags = per_value(own["program"], lambda names: names.select(pl.col("value").str.extract("(?i)snort|suricata", 0)))
    tag = pl.lit(tags["value"].str.to_lowercase())
    icmp_port = (
        pl.col("message").str.contains(r"\{(?:ICMP\} [0-9.]+:|IPv6-ICMP\})") if tags["value"].has_nulls() else False
    )
    records = alerts(own.drop("session"), (tag == "suricata").fill_null(icmp_port))
    name = pl.when("suricata").then(label("suricata-syslog")).otherwise(label("snort-syslog"))
    return [records.with_columns(format=name)], others


def alerts(messages: pl.DataFrame, suricata: pl.Expr) -> pl.DataFrame:
    """Adds the alert's fields to rows with a "message". `suricata` says which rows that program wrote."""
    message = pl.col("message")
    frame = messages.with_columns(ends=message.str.extract(_ENDS, 0), suricata=suricata)
    # The cut is counted from the end, where all is ASCII if the addresses are sound.
    kept = message.str.head(1 - pl.col("ends").str.len_chars().cast(pl.Int64))
    rules = frame.select(pl.coalesce(kept, message)).to_series()
    frame = frame.with_columns(per_value(rules, _rules))
    pair = pl.col("ends").str.slice(2).str.split_exact(" -> ", 1).struct.rename_fields(["source", "target"])
    frame = frame.with_columns(pair.struct.unnest())
    frame = with_ports(with_ports(frame, "source", pl.col("suricata")), "target", pl.col("suricata"))
    cut = pl.col("target").str.contains(r"^(?:[0-9]+\.){0,2}[0-9]*\.?$")
    written = frame.select("target")
    frame = frame.with_columns(fields.canonical_hosts(frame[name], names=False) for name in ("source", "target"))
    # One garbled address leaves an alert that is still worth counting. A line that stops early may have lost more.
    whole = pl.col("target").is_not_null()
    if frame["target"].has_nulls():
        whole |= pl.col("source").is_not_null() & ~written.select(cut).to_series()
    no_packet = pl.col("finished") | (pl.col("ends") == "}  ->")
    return frame.with_columns(
        alert=True,
        problem=pl.when(~whole, ~no_packet.fill_null(False)).then(
            label("the alert's addresses are cut short or damaged")
        ),
    )


def _rules(distinct: pl.DataFrame) -> pl.DataFrame:
    text = pl.col("value")
    rules = distinct.select(
        text.str.replace(_UNDECODED, "").str.extract_groups(_RULE).struct.unnest(),
        finished=text.str.contains(r"\[(?:Priority: [0-9]+|Raw pkt: [^\]]*)\]:?$"),
    )
    # Spade ends each message with that packet's anomaly score.
    signature = pl.col("signature").str.replace(r"^(Spade: .*): [0-9.]+$", "$1")
    return rules.select(
        "finished",
        rule=pl.col("rule").cast(pl.Categorical),
        signature=fields.present(signature).cast(pl.Categorical),
        category=fields.present(pl.col("category")).cast(pl.Categorical),
        severity=fields.severity_from_priority(pl.col("priority")),
        action=fields.action(pl.col("action")),
        protocol=fields.protocol(pl.col("protocol")).cast(pl.Categorical),
    )


def with_ports(frame: pl.DataFrame, end: str, always: pl.Expr) -> pl.DataFrame:
    """Splits "address:port" in the column `end`.

    IPv6 has no brackets here, so only the protocol tells whether the last group is a port, unless the writer
    `always` adds a number. For ICMP that number is a type or a code, and is dropped.
    """
    text, stem = pl.col(end), pl.col("stem")
    frame = frame.with_columns(
        stem=text.str.strip_chars_end("0123456789"), has_ports=pl.col("protocol").is_in(fields.PORT_PROTOCOLS)
    )
    numbered = stem.str.ends_with(":")
    if not frame["has_ports"].fill_null(False).all():
        numbered &= pl.col("has_ports") | always | stem.str.contains(".", literal=True)
    frame = frame.with_columns(
        numbered=numbered, number=text.str.slice(stem.str.len_bytes()).cast(pl.UInt16, strict=False)
    )
    return frame.with_columns(
        pl.when("numbered").then(stem.str.head(-1)).otherwise(text).alias(end),
        pl.when("numbered", "has_ports").then("number").alias(f"{end}_port"),
    )
