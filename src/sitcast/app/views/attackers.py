"""Who sent the most alerts."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from sitcast.blocklist.networks import LAST_IPV4, keys_of, overlaps, prefix_of
from sitcast.blocklist.safety import IS_CALL, NOT_PUBLIC
from sitcast.risk.addresses import NOT_A_HOST, Addresses
from sitcast.risk.assessment import Assessment
from sitcast.risk.tree import between

LOOPBACK = "127.0.0.0/8"


def leading_attackers(
    site: Assessment, start: int, end: int, most: int, intruders: Sequence[str] = (), routine: Sequence[str] = ()
) -> list[dict[str, Any]]:
    """The other ends of the most unmuted alerts in some buckets, with their `share` of all alerts there.

    `where` is "outside", "inside" or "called by your hosts". The `intruders` come first. Any other source needs an
    alert that is neither of a `routine` signature nor a call from home, since a busy name server is no attacker.
    """
    during = pl.col("time").dt.epoch("us").is_between(site.edges[start], site.edges[end], closed="left")
    alerts = site.charged.filter(during, ~pl.col("muted"), pl.col("peer").is_not_null())
    repeats, from_home = pl.col("count").cast(pl.Int64), pl.col("client").fill_null(pl.col("at_source"))
    by_signature = alerts.group_by("peer", "signature").agg(
        alerts=repeats.sum(),
        received=(repeats * ~from_home).sum(),
        last_seen=pl.col("time").max(),
        called=IS_CALL.any(),
    )
    pairs = by_signature.collect(engine="streaming").with_columns(intruder=pl.col("peer").is_in(intruders))
    counted = pl.when("intruder").then("alerts").otherwise("received")
    pairs = pairs.with_columns(hostile=counted * ~pl.col("signature").is_in(routine))
    sums = pl.col("intruder").any(), pl.col("hostile", "alerts").sum()
    peers = pairs.group_by("peer").agg(*sums)
    peers = peers.with_columns(keys_of(peers["peer"]))
    is_nobody = overlaps(peers["key"].fill_null(LAST_IPV4 + 1).to_numpy(), [*NOT_A_HOST, LOOPBACK])
    # A name, or a private IPv6 address, has no key and stands alone.
    peers = peers.filter(~is_nobody).with_columns(
        name=pl.when(pl.col("key").is_null()).then(pl.col("peer").cast(pl.String))
    )
    sources = peers.group_by("key", "name").agg(*sums).filter(pl.col("intruder") | (pl.col("hostile") > 0))
    order = ["intruder", "hostile", "alerts", "key", "name"]
    leading = sources.top_k(most, by=order).sort(order, descending=True)
    members = peers.join(leading.with_row_index("rank"), on=["key", "name"], nulls_equal=True).select(
        "peer", "key", "rank"
    )
    total = between(site.cells, start, end)["count"].sum()
    return [
        _described(site, rows, int(total)) for rows in pairs.join(members, on="peer").sort("rank").partition_by("rank")
    ]


def _described(site: Assessment, rows: pl.DataFrame, total: int) -> dict[str, Any]:
    """From one source's rows by address and signature."""
    key, addresses, alerts = rows["key"][0], rows["peer"].cast(pl.String).unique().sort(), int(rows["alerts"].sum())
    signatures = rows.group_by(pl.col("signature").cast(pl.String)).agg(pl.col("hostile", "alerts").sum())
    is_inside = len(Addresses(addresses.head(1)).within([*site.home.ranges, *NOT_PUBLIC])) > 0
    return {
        "source": prefix_of(key) if len(addresses) > 1 else addresses[0],
        "where": "inside" if is_inside else "called by your hosts" if rows["called"].any() else "outside",
        "intruder": bool(rows["intruder"].any()),
        "alerts": alerts,
        "share": alerts / total,
        "signature": signatures.sort("hostile", "alerts", "signature")["signature"][-1],
        "last_seen": site.iso(rows["last_seen"].dt.epoch("us").sort()[-1]),
    }
