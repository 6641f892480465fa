"""Turns what a log or a table says into the values of an alert's fields."""

import ipaddress
import socket
from functools import lru_cache

import numpy as np
import polars as pl

from sitcast.core.alerts import ACTION, ALERT_SCHEMA, END, IPV4, SEVERITY
from sitcast.readers.distinct import per_value

_EMPTY = frozenset({"", "-", "--", "?", "n/a", "none", "null", "(null)", "unknown", "(empty)"})
_DEFAULTS = {"signature": "unnamed alert", "severity": "unrated", "action": "allowed", "count": 1}
_SEVERITY_WORDS = {
    **dict.fromkeys(["debug", "info", "information", "informational", "notice", "minor", "very low", "low"], "low"),
    **dict.fromkeys(["warn", "warning", "moderate", "med", "medium"], "medium"),
    **dict.fromkeys(["error", "major", "important", "high"], "high"),
    **dict.fromkeys(["very high", "severe", "crit", "critical", "fatal", "emergency"], "critical"),
}
_PROTOCOLS = {"1": "icmp", "2": "igmp", "6": "tcp", "17": "udp", "47": "gre", "50": "esp", "132": "sctp"}
_PROTOCOLS |= dict.fromkeys(["58", "icmp6", "icmpv6"], "ipv6-icmp")
PORT_PROTOCOLS = ["tcp", "udp", "sctp"]
_ICMP = ["icmp", "ipv6-icmp"]  # logs put its type and code, or the ports of a packet that it quotes, in place of ports
MOST_REPEATS = 1_000_000  # that one record may stand for
LONGEST_USER = 64  # characters kept of a user name, which an attacker may choose
FAILED_LOGIN = "Failed login"  # the category


@lru_cache(maxsize=1 << 16)
def canonical_address(text: str) -> str | None:
    """The one spelling of an IP address, or None if the text is not one."""
    try:
        short = socket.inet_ntop(socket.AF_INET6, socket.inet_pton(socket.AF_INET6, text))
    except (OSError, ValueError):
        short = "."
    if "." not in short:  # this is ten times quicker, but it writes some addresses with dots
        return short
    try:
        address = ipaddress.ip_address(text.strip().strip("[]").partition("%")[0])
    except ValueError:
        return None
    return str(getattr(address, "ipv4_mapped", None) or address)


def canonical_hosts(values: pl.Series, names: bool = True) -> pl.Series:
    """Addresses in canonical form. Other text stays as a host name, or becomes null if `names` is false."""

    def spelling(text: str) -> str | None:
        return canonical_address(text) or (text.strip() if names and text.strip().lower() not in _EMPTY else None)

    hosts = values.cast(pl.Categorical)
    codes = np.sort(hosts.to_physical().drop_nulls().to_numpy())  # several times quicker than hashing them
    distinct = pl.Series(codes).set_sorted().unique().cat.to(hosts.dtype).cast(pl.String)
    unusual = distinct.filter(~distinct.str.contains(IPV4))
    changes = {text: spelled for text in unusual if (spelled := spelling(text)) != text}
    if not changes:
        return hosts
    old, new = (pl.Series(list(texts), dtype=pl.Categorical) for texts in (changes.keys(), changes.values()))
    return hosts.replace(old, new)


def present(text: pl.Expr) -> pl.Expr:
    """Null for the words that logs write in place of nothing."""
    return pl.when(~text.is_in(sorted(_EMPTY | {"N/A", "Unknown", "None"}))).then(text)


def tags(*words: pl.Expr) -> pl.Expr:
    """Those of the words that are there, with spaces between."""
    return pl.concat_str(words, separator=" ", ignore_nulls=True).replace("", None)


def port(text: pl.Expr) -> pl.Expr:
    """Null for 0 and for anything that is no port."""
    return text.cast(pl.UInt16, strict=False).replace(0, None)


def protocol(text: pl.Expr) -> pl.Expr:
    return text.str.to_lowercase().str.replace("^(?:proto:)?0*", "").replace(_PROTOCOLS).pipe(present)


def protocols(text: pl.Series) -> pl.Series:
    """`protocol`, worked out once for each distinct value."""
    return per_value(text, lambda distinct: distinct.select(protocol(pl.col("value")).cast(pl.Categorical)))["value"]


def end(source: pl.Expr, target: pl.Expr) -> pl.Expr:
    """The end of the packet whose condition holds, or null."""
    return pl.when(target).then(pl.lit("target", END)).when(source).then(pl.lit("source", END))


def action(text: pl.Expr) -> pl.Expr:
    """Blocked only where the words say so: an IDS's "would drop" let the packet through."""
    blocked = text.str.contains("(?i)block|drop|den[yi]|reject|reset|prevent|quarantin|discard|clear_session")
    passed = text.str.contains(r"(?i)^w(?:ould|drop|block|reset)|^can'?t|\b(?:not|un)[ _-]?(?:block|drop|prevent)")
    return pl.when(blocked & ~passed).then(pl.lit("blocked", ACTION)).otherwise(pl.lit("allowed", ACTION))


def actions(text: pl.Series) -> pl.Series:
    """`action`, worked out once for each distinct value."""
    return per_value(text, lambda distinct: distinct.select(value=action(pl.col("value"))))["value"]


def severity_from_word(text: pl.Expr) -> pl.Expr:
    """Null for a word that names no severity."""
    word = text.str.strip_chars().str.to_lowercase().str.replace("[-_]", " ")
    return word.replace_strict(_SEVERITY_WORDS, default=None, return_dtype=SEVERITY)


def severity_from_scale(number: pl.Expr, **lowest: float) -> pl.Expr:
    """For a scale whose highest is worst: `lowest` gives the number at which each severity starts, in rising order."""
    severity, value = pl.lit(None, SEVERITY), number.cast(pl.Float64, strict=False)
    for name, start in lowest.items():
        severity = pl.when(value >= start).then(pl.lit(name, SEVERITY)).otherwise(severity)
    return pl.when(value.is_finite()).then(severity)


def severity_from_priority(number: pl.Expr) -> pl.Expr:
    """Snort's and Suricata's scale: 1 is worst, and 0 means that the rule sets none."""
    return severity_from_scale(number, high=1, medium=2, low=3)


def severity_of_rule(priority: pl.Expr, rating: pl.Expr) -> pl.Expr:
    """A priority comes from the rule's class. Where the rule's own rating is "Informational", that counts."""
    return pl.when(rating == "Informational").then(pl.lit("low", SEVERITY)).otherwise(severity_from_priority(priority))


def with_sound_ends(rows: pl.DataFrame) -> pl.DataFrame:
    """Addresses in canonical form and ports as numbers, in whichever of their columns there are."""
    names = set(rows.columns)
    hosts = [canonical_hosts(rows[name]) for name in names & {"source", "target", "host"}]
    portless = pl.col("protocol").is_in(_ICMP) if "protocol" in names else pl.lit(False)
    ports = (
        pl.when(portless).then(None).otherwise(port(pl.col(name))).alias(name)
        for name in names & {"source_port", "target_port"}
    )
    return rows.with_columns(*hosts, *ports)


def with_defaults(alerts: pl.DataFrame) -> pl.DataFrame:
    """Fills the fields that are never null."""
    alerts = alerts.with_columns(pl.when(pl.col("signature") != "").then("signature"))
    return alerts.with_columns(
        pl.col(name).fill_null(pl.lit(value, ALERT_SCHEMA[name])) for name, value in _DEFAULTS.items()
    )
