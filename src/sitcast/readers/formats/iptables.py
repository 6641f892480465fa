"""Packets that Linux's firewall logged, through iptables, nftables or UFW."""

import polars as pl

from sitcast.core.alerts import SEVERITY
from sitcast.readers import fields
from sitcast.readers.distinct import per_value
from sitcast.readers.records import Read, divide, label

_MESSAGE = pl.col("message")
# Under a tag that is not the kernel's, a client's text could imitate a packet. So the prefix may hold no address and no
# request, and the packet's fields must run to the end of the message.
_PREFIX = r'(?:\[[^ \]]+\] ?DESCR="[^"]*" |[^"<>=/]*)'
_FIELDS = r'(?: +(?:\[?[A-Z]+(?:[=:][^ "]*)?|\([0-9A-F]*\)|\]))*'
MARK = rf"^{_PREFIX}(?:IN|OUT)=[^ ]*{_FIELDS} SRC=[0-9a-fA-F:.]+ DST=[0-9a-fA-F:.]+{_FIELDS}$"
_CLIENTS_TEXT = r"(?i)\b(?:user|login|log in|auth|query|get|post|helo)|[0-9]+(?:\.[0-9]+){3}"
# A packet that is not forwarded, and whose hardware address is no group's: its first byte is even.
_FOR_THIS_MACHINE = " OUT= MAC=[0-9a-f][02468ace]:"


def _value(key: str, pattern: str) -> pl.Expr:
    """The first one: an ICMP error quotes a second packet after its own fields."""
    return _MESSAGE.str.extract(f"{key}={pattern}", 0).str.slice(len(key) + 1)


def read_untagged(messages: pl.DataFrame) -> Read:
    prefix = _MESSAGE.str.replace(r'(?: ?DESCR=".*|(?:IN|OUT)=.*)', "")
    doubtful, packets = divide(messages, prefix.str.contains(_CLIENTS_TEXT))
    return read(packets)[0], doubtful


def read(messages: pl.DataFrame) -> Read:
    start = pl.coalesce(_MESSAGE.str.find("IN=", literal=True), _MESSAGE.str.find("OUT=", literal=True))
    is_packet = pl.col("start").is_not_null() & _MESSAGE.str.contains(" (?:OUT|MAC|SRC)=")
    packets, others = divide(messages.with_columns(start=start), is_packet)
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
    # UniFi puts a letter for the action in the rule's name: D and R block, A and RET let through.
    letter = prefix.str.extract(r"^[A-Za-z0-9_-]+-(A|D|R|RET)(?:-[0-9]+)?(?:\]|$)")
    verdict = letter.replace_strict({"A": "accept", "RET": "accept", "D": "drop", "R": "reject"}, default=prefix)
    action = fields.action(verdict)
    name = prefix.str.replace(r'\] ?DESCR="(.*)"$', " $1")
    return distinct.select(
        alert=(action == "blocked") | ~verdict.str.contains("(?i)allow|accept|audit|permit"),
        signature=("Firewall: " + name.replace("", "packet logged")).cast(pl.Categorical),
        action=action,
    )
