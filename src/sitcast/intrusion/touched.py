"""The other hosts that an intrusion's attackers, or its victim, have touched since it began."""

from collections.abc import Sequence

import polars as pl

from sitcast.classify.rules import RULE, classify
from sitcast.core.grid import from_micros
from sitcast.intrusion.signs import LOGINS, is_kind
from sitcast.intrusion.story import Intrusion
from sitcast.risk.addresses import Addresses, among
from sitcast.risk.assessment import Assessment, prepare
from sitcast.risk.assets import host_names
from sitcast.risk.charge import UNASSIGNED

MOST_TOUCHED = 25  # for each victim
_ACTORS = pl.Schema({"compromised": pl.String(), "by": pl.String(), "since": pl.Int64()})


def touched_hosts(site: Assessment, intrusions: Sequence[Intrusion]) -> pl.DataFrame:
    """`compromised`, `host`, `by`, the first `time` and `alerts`, earliest first, in one pass over the records."""
    rows = [(each.host, actor, each.since) for each in intrusions for actor in (each.host, *each.attackers)]
    actors = pl.DataFrame(rows, _ACTORS, orient="row").unique()
    listed = [address.split("/")[0] for asset in site.site.assets for address in asset.addresses]
    known = pl.concat([pl.Series("alias", listed, pl.String), site.site.machines.aliases["alias"]])
    aliases = actors.join(host_names(Addresses(known), site.site), left_on="by", right_on="name")
    peers = pl.concat([actors.with_columns(alias="by"), aliases]).unique()
    peers = peers.with_columns(peer=pl.col("alias").cast(pl.Categorical))

    time = pl.col("time").dt.epoch("us")
    involved = among(pl.col("source"), peers["alias"]) | among(pl.col("target"), peers["alias"])
    start = from_micros(min(each.since for each in intrusions))
    records = pl.concat([site.source, site.context]).filter(pl.col("time") >= start, involved)
    everyday = pl.col("outcome").is_in(["routine", "finding"]) & ~is_kind(*LOGINS)
    meanings = classify(records, site.site.evidence).filter(~everyday)
    records = records.join(meanings.lazy(), on=RULE, how="semi", nulls_equal=True)
    charged = prepare(records, site.site, site.home)[0].filter(~pl.col("muted"), pl.col("host") != UNASSIGNED)
    contacts = charged.join(peers.lazy(), on="peer", how="semi").select("peer", "host", time, "count")
    seen = contacts.collect(engine="streaming")
    # A control server can be shared by thousands of victims, each of which would meet all the others.
    host = pl.col("host").cast(pl.String)
    latest = seen.group_by("peer", "host").agg(pl.col("time").max()).sort("time", host)
    kept = seen.join(latest.group_by("peer").tail(MOST_TOUCHED + 1), on=["peer", "host"], how="semi")
    return (
        kept.lazy()
        .join(peers.lazy(), on="peer")
        .filter(pl.col("time") >= pl.col("since"), host != pl.col("compromised"))
        .group_by("compromised", host, "by")
        .agg(pl.col("time").min(), alerts=pl.col("count").cast(pl.Int64).clip(1).sum())
        .collect(engine="streaming")
        .sort("time", "host", "by")
        .group_by("compromised")
        .head(MOST_TOUCHED)
    )
