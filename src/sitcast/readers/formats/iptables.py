"""Packets that Linux's firewall logged, through iptables, nftables or UFW."""

import polars as pl

from sitcast.core.alerts import SEVERITY
from sitcast.readers import fields
from sitcast.readers.distinct import per_value
from sitcast.readers.records import Read, divide, label

_MESSAGE = pl.col("message")
# A packet that is not forwarded, and whose hardware address is no group's: its first byte is even.
_FOR_THIS_MACHINE = " OUT= MAC=[0-9a-f][02468ace]:"


def _value(key: str, pattern: str) -> pl.Expr:
    """The first one: an ICMP error quotes a second packet after its own fields."""
    return _MESSAGE.str.extract(f"{key}={pattern}", 0).str.slice(len(key) + 1)


def read(messages: pl.DataFrame) -> Read:
    messages = messages.with_columns(start=_MESSAGE.str.find("IN=", literal=True))
    packets, others = divide(messages, pl.col("start").is_not_null() & _MESSAGE.str.contains(" OUT=", literal=True))
    prefix = _MESSAGE.str.head(pl.col("start")).str.strip_chars_start("[] .0123456789")
    ports = _value("SPT", "[0-9]+ DPT=[0-9]+").str.split_exact(" DPT=", 1)
    packets = packets.with_columns(
        prefix=prefix,
        source=_value("SRC", "[0-9a-fA-F:.]*[0-9a-f:]"),
        target=_value("DST", "[0-9a-fA-F:.]+"),
        protocol=_value("PROTO", "[0-9A-Za-z-]+"),
        ports=ports.struct.rename_fields(["source_port", "target_port"]),
    ).unnest("ports")
    packets = packets.with_columns(
        *per_value(packets["prefix"], _prefixes),
        *(fields.canonical_hosts(packets[end], names=False) for end in ("source", "target")),
        protocol=fields.protocols(packets["protocol"]),
    )
    damaged = pl.any_horizontal(pl.col("source", "target", "protocol").is_null())
    records = packets.drop("session").with_columns(
        format=label("iptables"),
        problem=pl.when(damaged).then(label("the packet's addresses are cut short or damaged")),
        category=label("Firewall"),
        host_name=pl.when(_MESSAGE.str.contains(_FOR_THIS_MACHINE)).then("sensor"),
        severity=pl.lit("low", SEVERITY),
    )
    return [records], others


def _prefixes(distinct: pl.DataFrame) -> pl.DataFrame:
    prefix = pl.col("value").str.strip_chars("[] :")
    action = fields.action(prefix)
    return distinct.select(
        alert=(action == "blocked") | ~prefix.str.contains("(?i)allow|accept|audit|permit"),
        signature=("Firewall: " + prefix.replace("", "packet logged")).cast(pl.Categorical),
        action=action,
    )
