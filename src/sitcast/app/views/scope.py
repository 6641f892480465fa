"""A part of a site and a stretch of its time: what a drill-down looks at."""

import re
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from sitcast.core.errors import SitcastError
from sitcast.core.grid import DAY, from_micros, micros, parse_duration
from sitcast.core.history import Floats
from sitcast.core.settings import localised
from sitcast.risk.assessment import Assessment, prepare
from sitcast.risk.charge import UNASSIGNED
from sitcast.risk.contributions import Part, shared_by_source
from sitcast.risk.tree import Ids, between, within

PARTS: tuple[Part, ...] = ("host", "service", "signature", "source")
NO_RULE = ""


@dataclass(frozen=True)
class Scope:
    """None stands for all. `rule` tells apart the rules that share a signature."""

    host: str | None = None
    service: str | None = None
    signature: str | None = None
    rule: str | None = None
    source: str | None = None

    @property
    def given(self) -> dict[str, str]:
        return {key: value for key, value in asdict(self).items() if value is not None}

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
        cells = cells.filter(self._chosen) if self.given else cells
        if self.source is None:
            return cells
        labels = pl.struct("bucket", "host", "service", "rule", "signature", "category", "severity")
        return shared_by_source(cells, self._alerts(site, start, end).with_columns(peer=labels)).unnest("source")

    def sources(self, site: Assessment, start: int, end: int) -> pl.DataFrame:
        return shared_by_source(replace(self, source=None).cells(site, start, end), self._alerts(site, start, end))

    def series(self, site: Assessment, start: int, end: int) -> Floats:
        """Risk and unmuted alerts, shaped (measure, bucket), with zero wherever there was no alert."""
        cells = self.cells(site, start, end)
        buckets = cells["bucket"].to_numpy() - start
        weights = cells["risk"], cells["count"] * ~cells["muted"]
        return np.array([np.bincount(buckets, each.to_numpy(), end - start) for each in weights], dtype=float)

    def latest(self, site: Assessment, start: int, end: int, most: int) -> pl.DataFrame:
        """The newest alerts, as they were read."""
        alerts = self._prefiltered(site, start, end).collect().lazy()
        prepared = prepare(alerts, site.site, site.home)[0].filter(self._chosen, within(peer=self.source))
        shown = "time", "source", "source_port", "target", "target_port", "severity", "action", "muted", "count"
        newest = prepared.select(shown).top_k(most, by="time").sort("time", descending=True).collect()
        return newest.with_columns(pl.col("time").dt.convert_time_zone(site.site.zone))

    def aliases(self, site: Assessment) -> list[str]:
        """What the logs may call the host."""
        named = (asset for asset in site.site.assets if asset.name == self.host)
        addresses = [_bare(address) for each in named for address in each.addresses]
        return [] if self.host in (None, UNASSIGNED) else list(dict.fromkeys([*addresses, str(self.host)]))

    @property
    def _chosen(self) -> pl.Expr:
        chosen = within(host=self.host, service=self.service, signature=self.signature, rule=self.rule or None)
        return chosen & pl.col("rule").is_null() if self.rule == NO_RULE else chosen

    def _alerts(self, site: Assessment, start: int, end: int) -> pl.LazyFrame:
        few = self._prefiltered(site, start, end)
        # Charging passes over its input several times, so a narrow scope is read from the store just once.
        narrowed = replace(site, source=few.collect().lazy() if self.given else few)
        return narrowed.alerts(start, end).filter(self._chosen, within(peer=self.source))

    def _prefiltered(self, site: Assessment, start: int, end: int) -> pl.LazyFrame:
        """Leaves out the alerts that cannot be charged to this scope."""
        renamed = self.host == UNASSIGNED or any(asset.name == self.host for asset in site.site.assets)
        names = [name for name in (None if renamed else self.host, self.source) if name is not None]
        mentions = (pl.any_horizontal(pl.col("source", "target", "host") == name) for name in names)
        during = pl.col("time").is_between(from_micros(site.edges[start]), from_micros(site.edges[end]), closed="left")
        return site.source.filter(during, within(signature=self.signature), *mentions)


def host_called(site: Assessment, text: str) -> str:
    """The name under which a host is charged, given that name in any letter case or its address. Else the text."""
    if (text, None) in site.tree:
        return text
    hosts, wanted = _hosts(site), text.strip().lower()
    named = [asset.name for asset in site.site.assets if asset.name and wanted in map(_bare, asset.addresses)]
    return str(next(iter(hosts.filter((hosts.str.to_lowercase() == wanted) | hosts.is_in(named))), text))


def hosts_matching(site: Assessment, text: str) -> list[str]:
    """The host of that name or address, or else those whose names hold the text."""
    if (host := host_called(site, text), None) in site.tree:
        return [host]
    hosts = _hosts(site)
    return hosts.filter(hosts.str.to_lowercase().str.contains(text.strip().lower(), literal=True)).to_list()


def _hosts(site: Assessment) -> pl.Series:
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
    since = _micros(site, start) if start else int(site.edges[0])
    until = _micros(site, end) if end else int(site.edges[-1])
    if start and end and until <= since:
        raise SitcastError("the end must be after the start")
    first, stop = np.searchsorted(site.edges, [since + 1, until])
    if stop == 0 or first > site.length:
        raise SitcastError(f"the history runs from {site.iso(site.edges[0])} to {site.iso(site.edges[-1])}")
    return max(int(first) - 1, 0), min(int(stop), site.length)


def _micros(site: Assessment, written: str) -> int:
    # In a URL, an offset's plus sign arrives as a space.
    restored = re.sub(r"(?<=\d\d:\d\d)((?::\d\d)?(?:\.\d+)?) (?=\d\d:?\d\d$)", r"\1+", written)
    try:
        return micros(localised(datetime.fromisoformat(restored), site.site.zone))
    except (ValueError, OverflowError):
        raise SitcastError(f"{written!r} is not a time; write it like 2026-03-02T10:00") from None
