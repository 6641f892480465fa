"""Who may be on a block list. Every list that sitcast writes is filtered here."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from sitcast.blocklist.networks import LAST_IPV4, keys_of, overlaps, prefix_of
from sitcast.risk.addresses import NOT_A_HOST
from sitcast.risk.charge import UNASSIGNED
from sitcast.risk.home import PRIVATE

NOT_PUBLIC = (*PRIVATE, *NOT_A_HOST, "100.64.0.0/10")  # the last is for carriers' NAT, and overlay networks use it
# These have no handshake, so the sender may write any source address. "ip" and 255 mark an IDS's own summaries.
FORGEABLE = ("udp", "udplite", "icmp", "ipv6-icmp", "igmp", "gre", "esp", "ah", "ip", "ipv6", "255")

_PROTOCOL = pl.col("protocol")
_IS_ICMP = _PROTOCOL.is_in(["icmp", "ipv6-icmp"]).fill_null(False)
# Where the ports do not tell who is the client, the sender is. A host's ICMP is mostly its answer to a probe.
IS_CALL = pl.col("client").fill_null(pl.col("at_source")) & ~_IS_ICMP
# Between two addresses of which neither is known to be at home, the source may be ours as well as an attacker.
IS_UNPLACED = (pl.col("host") == UNASSIGNED) & pl.col("target").is_not_null()
IS_ATTACK = ~IS_CALL & ~IS_UNPLACED & ~pl.col("muted")

# Why a source is never listed, as a test on its row of `Sources.table` as of a time.
RULES: dict[str, Callable[[datetime], pl.Expr]] = {
    "private address": lambda _: pl.col("private"),
    "home network": lambda _: pl.col("home"),
    "in the inventory": lambda _: pl.col("inventory"),
    "allow-listed": lambda _: pl.col("allowed"),
    "your hosts call it": lambda moment: pl.col("first_call") <= moment,
    "has logged in": lambda moment: pl.col("first_login") <= moment,
    "seen only by UDP or ICMP": lambda moment: (pl.col("first_handshake") > moment).fill_null(True),
}
INSIDE = ("private address", "home network", "in the inventory")  # these are no outside sources, and get no forecast


@dataclass(frozen=True)
class Protected:
    """The addresses and ranges that the settings keep off every list."""

    home: Sequence[str] = ()
    inventory: Sequence[str] = ()
    allowed: Sequence[str] = ()


@dataclass(frozen=True)
class Sources:
    """The addresses that attacked a site, with what the rules need to know of them."""

    table: pl.DataFrame  # one row for each `key`, in order
    addresses: pl.DataFrame  # each `peer` with its `key`

    @classmethod
    def of(cls, alerts: pl.LazyFrame, hosts: pl.Series, logins: pl.DataFrame, protected: Protected) -> "Sources":
        """From the site's charged and weighed alerts, its hosts, and the `source` and `time` of legitimate logins."""
        peers = _peers(alerts).collect(engine="streaming")
        peers = peers.with_columns(keys_of(peers["peer"])).drop_nulls("key")
        users = logins.group_by(keys_of(logins["source"])).agg(first_login=pl.col("time").min())
        table = _by_key(peers).join(users, on="key", how="left", maintain_order="left")
        keys = table["key"].to_numpy()
        table = table.with_columns(
            private=overlaps(keys, NOT_PUBLIC),
            home=pl.lit(pl.Series(overlaps(keys, protected.home))) | pl.col("key").is_in(keys_of(hosts).implode()),
            inventory=overlaps(keys, protected.inventory),
            allowed=overlaps(keys, protected.allowed),
        )
        return cls(table, peers.select("peer", "key"))


def why_never_listed(moment: datetime) -> pl.Expr:
    """The first rule that keeps a source off a list made at that time, or null."""
    return pl.coalesce(pl.when(rule(moment)).then(pl.lit(name, pl.Categorical)) for name, rule in RULES.items())


def entries(table: pl.DataFrame) -> pl.Series:
    """What a firewall is given for these rows: the address, or the /64 of a source that has used several."""
    rotating = table["rotates"].arg_true()
    prefixes = pl.Series([prefix_of(key) for key in table["key"].gather(rotating)], dtype=pl.String)
    return table["peer"].cast(pl.String).scatter(rotating, prefixes).alias("source")


def safe_entries(sources: Sources, wanted: pl.Series, moment: datetime) -> list[str]:
    """The entries for those of the wanted addresses that may be blocked."""
    chosen = sources.table.filter(
        pl.col("key").is_in(keys_of(wanted.unique()).implode()), why_never_listed(moment).is_null()
    )
    return entries(chosen).to_list()


def _peers(alerts: pl.LazyFrame) -> pl.LazyFrame:
    time = pl.col("time")
    forgeable = _PROTOCOL.is_in(FORGEABLE).fill_null(False)
    marked = alerts.select(
        "peer",
        attacked=IS_ATTACK,
        first_call=pl.when(IS_CALL).then(time),
        first_handshake=pl.when(IS_ATTACK & ~forgeable).then(time),
    )
    return marked.group_by("peer").agg(pl.col("attacked").any(), pl.col("first_call", "first_handshake").min())


def _by_key(peers: pl.DataFrame) -> pl.DataFrame:
    """A forged packet from a neighbouring address must neither widen an entry to the /64 nor replace its address."""
    shares = pl.col("key") > LAST_IPV4
    alone = peers.filter(~shares).with_columns(rotates=False)
    ordered = peers.filter(shares).sort("first_handshake", pl.col("peer").cast(pl.String), nulls_last=True)
    grouped = ordered.group_by("key").agg(
        pl.col("peer").first(),
        pl.col("attacked").any(),
        pl.col("first_call", "first_handshake").min(),
        rotates=pl.col("first_handshake").count() > 1,
    )
    return pl.concat([alone, grouped.select(alone.columns)]).filter("attacked").drop("attacked").sort("key")
