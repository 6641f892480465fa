"""The alerts behind a surge."""

from collections.abc import Sequence

import polars as pl

from sitcast.core.grid import WEEK
from sitcast.risk.addresses import among
from sitcast.risk.assessment import Assessment
from sitcast.risk.charge import OUTBOUND
from sitcast.risk.tree import IS_SERIOUS, between, engine_for
from sitcast.warn.episodes import FEW_HOSTS
from sitcast.warn.intrusions import IntrusionEpisode
from sitcast.warn.state import Episode, buckets_of

CHANCE_ALERTS = 3  # so few more than usual say nothing, unless they are serious
_PAIR = ["host", "signature"]


def cells_behind(site: Assessment, episode: Episode) -> pl.DataFrame:
    """Its signatures on its hosts; and, if at twice last week's rate, the first elsewhere and any aimed at its few."""
    start, end = buckets_of(site, episode)
    hosts = episode.hosts
    on_host = among(pl.col("host"), pl.Series(hosts, dtype=pl.String))
    named = [*episode.signatures, *(news.signature for news in episode.news)]
    cause = among(pl.col("signature"), pl.Series(named, dtype=pl.String))
    span = max(1, min(site.buckets(WEEK), start))
    # A sweep of the whole site that passes these hosts meanwhile is another matter.
    count = pl.col("count")
    aimed = on_host & (len(hosts) <= FEW_HOSTS)
    mostly_here = 2 * (count * on_host).sum().over("signature") > count.sum().over("signature")
    during, before = (
        between(site.cells, *buckets).lazy().filter(~pl.col("muted")).filter(cause | wanted)
        for buckets, wanted in (((start, end), aimed & (mostly_here | IS_SERIOUS)), ((start - span, start), aimed))
    )
    raised = {}
    for name, keys in (("here", _PAIR), ("everywhere", ["signature"])):
        usual = before.group_by(keys).agg((count.sum() * (end - start) / span).alias(name))
        during = during.join(usual, on=keys, how="left")
        raised[name] = count.sum().over(keys) > 2 * pl.col(name).fill_null(0) + CHANCE_ALERTS * ~IS_SERIOUS
    own = on_host & (cause | raised["here"]) | (pl.col("signature") == episode.signatures[0]) & raised["everywhere"]
    return (
        during.filter(own | cause & ~own.any())
        .with_columns(id=pl.lit(episode.id))
        .collect(engine=engine_for(between(site.cells, start - span, end)))
    )


def sources_behind(site: Assessment, cells: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """`id`, `source`, `alerts` and `inbound` for several episodes' cells, in one pass over the alerts."""
    keys = ["bucket", *_PAIR]
    wanted = pl.concat(cells).select("id", *keys).unique()
    first, last = wanted.select(first=pl.col("bucket").min(), last=pl.col("bucket").max()).fill_null(0).row(0)
    alerts = site.alerts(first, last + 1).filter(~pl.col("muted"), pl.col("peer").is_not_null())
    peers = alerts.join(wanted.lazy(), on=keys).group_by("id", source="peer")
    totals = peers.agg(alerts=pl.col("count").cast(pl.Int64).sum(), inbound=(pl.col("service") != OUTBOUND).any())
    found = totals.collect(engine="streaming").with_columns(pl.col("source").cast(pl.String))
    return found.sort("alerts", "source", descending=[True, False])


def inbound_sources(site: Assessment, episodes: Sequence[Episode]) -> pl.Series:
    """The addresses and names that came to the hosts. `blocklist.safety` says which of them may be blocked."""
    cells = [cells_behind(site, episode) for episode in episodes if episode.kind == "surge"]
    signs = (sign for each in episodes if isinstance(each, IntrusionEpisode) for sign in each.intrusion.signs)
    intruders = pl.Series([sign.peer for sign in signs if sign.direction == "inbound" and sign.outcome != "hint"])
    surging = [sources_behind(site, cells).filter("inbound")["source"]] if cells else []
    return pl.concat([intruders.cast(pl.String), *surging]).unique()
