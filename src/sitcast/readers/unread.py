"""Finds ignored lines that look like security events, so that an unknown format is not taken for calm."""

from collections.abc import Iterable

import polars as pl

from sitcast.core.reading import Unread

_ADDRESS = r"(?-u:\b)(?:[0-9]{1,3}(?:\.[0-9]{1,3}){3}|[23f][0-9a-f]{3}:[0-9a-f]{0,4}:[0-9a-f:]+)"
_WORDS = (
    r"(?i-u)\b(?:block|den(?:y|ied|ies)|drop(?:s|ped|ping)?\b|reject|refused? (?:connect|from)|fail(?:ed|ure)|attack"
    r"|intrusion|exploit|malware|threat|banned|unauthori[sz]ed|invalid (?:user|password)|wrong password|brute)"
)
# Name look-ups, time servers and leases fail all day, and the address is no attacker's.
_HARMLESS = (
    r"^(?:named|unbound|dnsmasq|systemd|ntp|chrony|dhc|NetworkManager|avahi|tailscale|containerd|dockerd|kubelet)"
)
_MANY, _SHARE_OF_ALERTS = 20, 0.02
_MOST_PROGRAMS = 20
_SHOWN = 200  # characters of a line


def suspicious(message: pl.Expr, program: pl.Expr) -> pl.Expr:
    """The message after its program and a colon, where it has an address and a word such as block; or else null."""
    name = program.cast(pl.String).fill_null("a program with no name")
    addressed = pl.when(message.str.contains(_ADDRESS)).then(message)
    found = pl.when(addressed.str.contains(_WORDS)).then(name + ": " + message.str.head(_SHOWN))
    return pl.when(~found.str.contains(_HARMLESS)).then(found)


def tally(found: pl.Series) -> tuple[Unread, ...]:
    """From the values that `suspicious` gave."""
    if not found.count():
        return ()
    parts = found.drop_nulls().str.splitn(": ", 2).struct.rename_fields(["program", "example"]).struct.unnest()
    programs = parts.group_by("program", maintain_order=True).agg(pl.len(), pl.col("example").first())
    return added(map(Unread._make, programs.rows()))


def added(tallies: Iterable[Unread]) -> tuple[Unread, ...]:
    """One for each of the programs with the most lines, those first."""
    sums: dict[str, Unread] = {}
    for each in tallies:
        earlier = sums.get(each.program)
        sums[each.program] = earlier._replace(lines=earlier.lines + each.lines) if earlier else each
    return tuple(sorted(sums.values(), key=lambda each: -each.lines)[:_MOST_PROGRAMS])


def many(tallies: Iterable[Unread], records: int, alerts: int) -> list[Unread]:
    """The programs that matter in a file of so many records and alerts. Any system log has a few such lines."""
    return [
        each
        for each in tallies
        if (each.lines >= _MANY and each.lines >= _SHARE_OF_ALERTS * alerts) or 2 * each.lines >= max(records, 5)
    ]
