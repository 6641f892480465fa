"""What a filter for raw logs is to find."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from ipaddress import IPv6Address


@dataclass(frozen=True)
class Wanted:
    format: str
    start: datetime
    end: datetime
    hosts: Sequence[str] = ()  # addresses and names, any of which may be at either end
    ports: Sequence[int] = ()  # any of which may be at either end
    signature: str | None = None
    rule: str | None = None
    source: str | None = None
    user: str | None = None
    logins: bool = False  # successful ones too, which are no alerts

    @property
    def parties(self) -> list[list[str]]:
        """The host and the source, each as every spelling that a log may use."""
        groups = self.hosts, [self.source] if self.source is not None else []
        return [[spelling for name in group for spelling in _spellings(name)] for group in groups if group]

    @property
    def rule_number(self) -> str | None:
        number = (self.rule or "").rpartition(":")[2]
        return number if number.isascii() and number.isdecimal() else None


def _spellings(name: str) -> list[str]:
    """Suricata, Snort and the kernel write IPv6 addresses in full."""
    with suppress(ValueError):
        full = IPv6Address(name).exploded
        return list(dict.fromkeys([name, full, ":".join(group.lstrip("0") or "0" for group in full.split(":"))]))
    return [name]
