"""Single alerts: the rows behind every number."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from sitcast.app.views.scope import Scope, during
from sitcast.risk.assessment import Assessment, prepare
from sitcast.risk.tree import within

COLUMNS = (
    *("time", "host", "service", "direction", "source", "source_port", "target", "target_port"),
    *("signature", "rule", "severity", "action", "user", "sensor", "muted", "count"),
)


@dataclass(frozen=True)
class Selection:
    """Some of a site's alerts. The times are microseconds since 1970."""

    site: Assessment
    scope: Scope
    start: int
    end: int
    user: str | None = None

    def alerts(self, *, with_context: bool = False) -> pl.LazyFrame:
        """Charged and weighed, and with `logged_host` as it was read.

        `with_context` adds records such as logins, if a user, a source or signatures are asked for.
        """
        site, scope, records = self.site, self.scope, self.site.source
        if with_context and any(each is not None for each in (self.user, scope.source, scope.signature, scope.pairs)):
            records = pl.concat([records, site.context], how="diagonal_relaxed")
        few = records.filter(during(self.start, self.end), scope.may_hold(site), within(user=self.user))
        if scope != Scope() or self.user is not None:
            few = few.collect().lazy()  # charging passes over its input several times
        charged = prepare(few.with_columns(logged_host="host"), site.site, site.home)[0]
        return charged.filter(scope.chosen, scope.has_peer(site))


def newest(alerts: pl.LazyFrame, zone: str, limit: int, offset: int = 0) -> pl.DataFrame:
    """COLUMNS, newest first. A context record has a `count` of 0."""
    rows = alerts.select(COLUMNS).sort("time", "source_port", descending=True).slice(offset, limit)
    return rows.with_columns(pl.col("time").dt.convert_time_zone(zone)).collect(engine="streaming")


def totals(alerts: pl.LazyFrame, zone: str) -> dict[str, Any]:
    count, time = pl.col("count").cast(pl.Int64), pl.col("time").dt.convert_time_zone(zone)
    return (
        alerts.select(
            rows=pl.len(),
            alerts=count.sum(),
            context=(count == 0).sum(),
            inbound=(count * (pl.col("direction") == "inbound")).sum(),
            outbound=(count * (pl.col("direction") == "outbound")).sum(),
            first=time.min(),
            last=time.max(),
        )
        .collect(engine="streaming")
        .row(0, named=True)
    )


def directions(alerts: pl.LazyFrame, peers: Sequence[str]) -> dict[str, str]:
    """For each peer: its alerts' direction, or "both"."""
    own = alerts.select(pl.col("peer").cast(pl.String), "direction").filter(pl.col("peer").is_in(peers))
    found = (
        own.drop_nulls().group_by("peer").agg(pl.col("direction").cast(pl.String).unique()).collect(engine="streaming")
    )
    return {peer: ways[0] if len(ways) == 1 else "both" for peer, ways in found.iter_rows()}
