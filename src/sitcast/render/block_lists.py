"""Block lists as firewalls take them."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from sitcast.core.phrases import count, percent

_SETS = """\
# Load with `nft -f`. This only fills the sets: it blocks nothing until a rule of yours in this table uses them.
table inet sitcast {
    set attackers_v4 { type ipv4_addr; flags timeout; }
    set attackers_v6 { type ipv6_addr; flags interval, timeout; }
}
flush set inet sitcast attackers_v4
flush set inet sitcast attackers_v6
"""


def as_text(entries: Sequence[str]) -> str:
    return "".join(f"{entry}\n" for entry in entries)


def as_nftables(entries: Sequence[str], timeout: timedelta) -> str:
    """One transaction, which replaces the sets' elements and leaves the table's rules alone."""
    hours, seconds = divmod(timeout.seconds, 3600)
    lasts = "".join(f"{amount}{unit}" for amount, unit in ((timeout.days, "d"), (hours, "h"), (seconds, "s")) if amount)
    script = _SETS
    for name, is_ipv6 in (("attackers_v4", False), ("attackers_v6", True)):
        # To nft, a time-out of zero means never.
        if elements := [f"    {entry} timeout {lasts}" for entry in entries if lasts and (":" in entry) == is_ipv6]:
            script += f"add element inet sitcast {name} {{\n" + ",\n".join(elements) + "\n}\n"
    return script


def record_in_words(record: dict[str, Any] | None) -> str:
    if record is None:
        return "The list has no record yet: that takes two days of logs."
    days = "day" if record["days"] == 1 else count(record["days"], "day")
    share = "about " * record["estimated"] + percent(record["alerts"])
    words = f"Over the last {days}, a list of this size would have stopped {share} of alerts from outside."
    if record["said"] is not None:
        words += (
            f" Its sources were given a mean chance of {percent(record['said'])}, and {percent(record['came'])} came."
        )
    return words


def list_in_words(found: dict[str, Any]) -> str:
    if not found["sources"]:
        return "No outside address has attacked in the last 28 days. Servers that your hosts call do not count."
    listed = min(found["size"], found["sources"] - sum(found["never_listed"].values()))
    words = f"{listed:,} of {count(found['sources'], 'outside source')} listed."
    spared = "; ".join(f"{reason}: {sources:,}" for reason, sources in found["never_listed"].items())
    return f"{words} Never listed ({spared})." if spared else words
