"""What the user knows about their hosts."""

from collections.abc import Mapping
from dataclasses import dataclass, field

IMPORTANCE_WORDS = {"low": 0.5, "normal": 1.0, "medium": 1.0, "high": 2.0, "critical": 4.0}


@dataclass(frozen=True)
class Asset:
    """A host or a range. A name with single addresses makes them one host; a range only lends its importance."""

    addresses: tuple[str, ...] = ()  # canonical addresses or CIDR ranges
    name: str | None = None
    importance: float | None = None  # None: not stated
    services: Mapping[str, float | None] = field(default_factory=dict)  # "tcp/443" -> importance, if stated
    site: str | None = None  # None: every site
