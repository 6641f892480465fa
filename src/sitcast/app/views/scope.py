"""A part of a site and a stretch of its time: what a drill-down looks at."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from sitcast.core.errors import SitcastError
from sitcast.core.grid import DAY, from_micros, micros, parse_duration
from sitcast.core.history import Floats
from sitcast.core.phrases import when
from sitcast.core.settings import localised
from sitcast.risk.addresses import Addresses, among, as_network
from sitcast.risk.assessment import Assessment
from sitcast.risk.assets import host_names
from sitcast.risk.charge import UNASSIGNED
from sitcast.risk.contributions import Part, shared_by_source
from sitcast.risk.tree import Ids, between, within
from sitcast.risk.weigh import matching_hosts

PARTS: tuple[Part, ...] = ("host", "service", "signature", "source")
NAMED = ("host", "service", "signature", "rule", "source")
NO_RULE = ""


@dataclass(frozen=True)
class Scope:
    """None stands for all. `rule` tells apart the rules that share a signature."""

    host: str | None = None
    service: str | None = None
    signature: str | None = None
    rule: str | None = None
    source: str | None = None
    pairs: tuple[tuple[str, str], ...] | None = None  # only these hosts and signatures, such as a warning's

    @property
    def given(self) -> dict[str, str]:
        """The parts that an address can name."""
        return {key: value for key in NAMED if (value := getattr(self, key)) is not None}

    @property
    def next_part(self) -> Part | None:
        return next((part for part in PARTS if part not in self.given), None)

    def node(self, site: Assessment) -> Ids:
        """The node whose sensors watch this scope."""
        service = self.service if (self.host, self.service) in site.tree else None
        return site.tree.numbers([(self.host, service)])

    def cells(self, site: Assessment, start: int, end: int) -> pl.DataFrame:
        """Its share of the cells."""
        cells = between(site.cells, start, end)
        cells = cells.filter(self.chosen) if self != Scope() else cells
        if self.source is None:
            return cells
        labels = pl.struct("bucket", "host", "service", "rule", "signature", "category", "severity")
        alerts = self._alerts(site, start, end).collect()
        cells = cells.filter(among(pl.col("host"), alerts["host"].unique()))
        return shared_by_source(cells, alerts.lazy().with_columns(peer=labels)).unnest("source")

    def sources(self, site: Assessment, start: int, end: int) -> pl.DataFrame:
        return shared_by_source(replace(self, source=None).cells(site, start, end), self._alerts(site, start, end))

    def series(self, site: Assessment, start: int, end: int) -> Floats:
        """Risk and unmuted alerts, shaped (measure, bucket), with zero wherever there was no alert."""
        cells = self.cells(site, start, end)
        buckets = cells["bucket"].to_numpy() - start
        weights = cells["risk"], cells["count"] * ~cells["muted"]
        return np.array([np.bincount(buckets, each.to_numpy(), end - start) for each in weights], dtype=float)

    @property
    def chosen(self) -> pl.Expr:
        """Picks its cells or charged alerts, whatever their source."""
        chosen = within(host=self.host, service=self.service, signature=self.signature, rule=self.rule or None)
        if self.pairs is not None:
            pair = pl.concat_str("host", "signature", separator="\0")
            chosen &= pair.is_in(["\0".join(each) for each in self.pairs])
        return chosen & pl.col("rule").is_null() if self.rule == NO_RULE else chosen

    def may_hold(self, site: Assessment) -> pl.Expr:
        """A quick test on alerts as they were read. It passes all that are charged to this scope, and some others."""
        hosts = [host for host, _ in self.pairs or ()] if self.host is None else [self.host]
        groups = [self._peers(site)] if self.source is not None else []
        if hosts and UNASSIGNED not in hosts and not _have_aliases(site, hosts):
            groups.append(hosts)
        mentions = (
            pl.any_horizontal(among(pl.col(end), pl.Series(names)) for end in ("source", "target", "host"))
            for names in groups
        )
        signatures = pl.Series([signature for _, signature in self.pairs or ()], dtype=pl.String)
        paired = self.pairs is None or among(pl.col("signature"), signatures)
        return pl.all_horizontal(within(signature=self.signature), paired, *mentions)

    def has_peer(self, site: Assessment) -> pl.Expr:
        """Picks its source's charged alerts."""
        return pl.lit(True) if self.source is None else among(pl.col("peer"), pl.Series(self._peers(site)))

    def _peers(self, site: Assessment) -> list[str]:
        """A host's name as the source stands for its addresses too."""
        source = self.source or ""
        return [source] if as_network(source) else [source, *host_aliases(site).filter(host=source)["alias"]]

    def _alerts(self, site: Assessment, start: int, end: int) -> pl.LazyFrame:
        few = site.source.filter(during(*site.edges[[start, end]]), self.may_hold(site))
        # Charging passes over its input several times, so a narrow scope is read from the store just once.
        narrowed = replace(site, source=few.collect().lazy() if self != Scope() else few)
        return narrowed.alerts(start, end).filter(self.chosen, self.has_peer(site))


def during(start: int, end: int) -> pl.Expr:
    """From one time up to another, in microseconds since 1970."""
    return pl.col("time").is_between(from_micros(start), from_micros(end), closed="left")


def _have_aliases(site: Assessment, hosts: Sequence[str]) -> bool:
    named = {asset.name for asset in site.site.assets}
    return not named.isdisjoint(hosts) or site.site.machines.aliases["name"].is_in(hosts).any()


def host_aliases(site: Assessment) -> pl.DataFrame:
    """`alias` and `host`: the other names and addresses by which a host is known."""
    listed = [_bare(address) for asset in site.site.assets if asset.name for address in (*asset.addresses, asset.name)]
    spellings = pl.concat([pl.Series(listed, dtype=pl.String), site.site.machines.aliases["alias"]])
    return host_names(Addresses(spellings), site.site).rename({"name": "host"})


def host_called(site: Assessment, text: str) -> str:
    """The name under which a host is charged, given that name in any letter case or its address. Else the text."""
    if (text, None) in site.tree:
        return text
    hosts, wanted = all_hosts(site), text.strip().lower()
    named = host_aliases(site).filter(pl.col("alias").str.to_lowercase() == wanted)["host"].to_list()
    return str(next(iter(hosts.filter((hosts.str.to_lowercase() == wanted) | hosts.is_in(named))), text))


def hosts_named(site: Assessment, patterns: Sequence[str]) -> list[str]:
    """The site's hosts that some names, addresses or ranges stand for."""
    hosts = all_hosts(site)
    return hosts.filter(hosts.is_in(matching_hosts(patterns, Addresses(hosts), site.site).implode())).to_list()


def all_hosts(site: Assessment) -> pl.Series:
    return site.tree.nodes["host"].drop_nulls().unique().cast(pl.String).sort()


def _bare(address: str) -> str:
    return address.removesuffix("/32").removesuffix("/128")


def recent(site: Assessment, span: timedelta = DAY) -> tuple[int, int]:
    """The buckets of the last `span`, and the unfinished one."""
    return max(0, site.length - 1 - site.buckets(span)), site.length


def buckets_asked(site: Assessment, last: str = "24h", start: str = "", end: str = "") -> tuple[int, int]:
    """From a duration or "all", or else from two times, which are on the site's clock unless they say otherwise."""
    if not (start or end):
        return (0, site.length) if last == "all" else recent(site, parse_duration(last))
    since = time_asked(site, start) if start else int(site.edges[0])
    until = time_asked(site, end) if end else int(site.edges[-1])
    if start and end and until <= since:
        raise SitcastError("the end must be after the start")
    first, stop = np.searchsorted(site.edges, [since + 1, until])
    if stop == 0 or first > site.length:
        first_time, last_time = (when(site.moment(edge)) for edge in site.edges[[0, -1]])
        raise SitcastError(f"the history runs from {first_time} to {last_time}")
    return max(int(first) - 1, 0), min(int(stop), site.length)


def span_asked(site: Assessment, last: str = "24h", start: str = "", end: str = "") -> tuple[int, int]:
    """As `buckets_asked`, but in microseconds since 1970, and with given times kept exact."""
    first, stop = site.edges[list(buckets_asked(site, last, start, end))].tolist()
    return max(first, time_asked(site, start)) if start else first, min(stop, time_asked(site, end)) if end else stop


def time_asked(site: Assessment, written: str) -> int:
    """In microseconds since 1970."""
    # In a URL, an offset's plus sign arrives as a space.
    restored = re.sub(r"(?<=\d\d:\d\d)((?::\d\d)?(?:\.\d+)?) (?=\d\d:?\d\d$)", r"\1+", written)
    try:
        return micros(localised(datetime.fromisoformat(restored), site.site.zone))
    except (ValueError, OverflowError):
        raise SitcastError(f"{written!r} is not a time; write it like 2026-03-02T10:00") from None
