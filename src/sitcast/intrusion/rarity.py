"""What is usual for a host or its site, judged at each sign from the earlier ones alone."""

import polars as pl

from sitcast.classify import kinds
from sitcast.classify.rules import RULE, classify
from sitcast.core.grid import DAY, HOUR, MICROSECOND
from sitcast.intrusion.signs import LOGINS, is_kind
from sitcast.risk.addresses import among
from sitcast.risk.assessment import Assessment, prepare

USUAL_HOURS, MEMORY = 5, 28 * DAY  # a signature that a host has had in so many hours lately is usual for it
USUAL_HOSTS = 5  # a network signature that so many other hosts had first is usual for the site
KNOWN_AFTER = DAY  # what a source or a peer has done since then does not make it known
USUAL_DAYS = 3  # an outside server that the site's hosts have called on so many days is a usual peer
_TIME = pl.col("time")


def with_rarity(own: pl.DataFrame, everyone: pl.DataFrame) -> pl.DataFrame:
    """Adds `usual` to some hosts' signs. Of a login, it says that the source has logged in before."""
    own = own.with_columns(hour=_TIME // (HOUR // MICROSECOND))
    usual = pl.when(is_kind(*LOGINS)).then(_known_source(own, everyone))
    return own.with_columns(usual=usual.otherwise(_on_host(own) | _at_site(own, everyone))).drop("hour")


def usual_peers(site: Assessment, peers: pl.Series) -> dict[str, int]:
    """Those of the peers that the site has long called for everyday things, and the time from which that is so.

    Traffic that the peer starts does not count, since anyone can send some.
    """
    records = site.source.filter(among(pl.col("source"), peers) | among(pl.col("target"), peers))
    everyday = (pl.col("outcome") == "routine") | is_kind(kinds.DOWNLOAD, kinds.TOOL)
    meanings = classify(records, site.site.evidence).filter(everyday)
    records = records.join(meanings.lazy(), on=RULE, how="semi", nulls_equal=True)
    calls = prepare(records, site.site, site.home)[0].filter(direction="outbound").select("peer", _TIME.dt.epoch("us"))
    days = calls.group_by("peer", day=_TIME // (DAY // MICROSECOND)).agg(_TIME.min()).collect(engine="streaming")
    enough = days.filter(_TIME.rank("ordinal").over("peer") == USUAL_DAYS)
    return dict(enough.select("peer", _TIME + KNOWN_AFTER // MICROSECOND).rows())


def without_roles(own: pl.DataFrame, everyone: pl.DataFrame) -> pl.DataFrame:
    """Leaves out what a host does as a scanner or a resolver.

    A vulnerability scanner imitates malware towards the hosts that it attacks, and a resolver repeats its clients'
    look-ups.
    """
    internal = everyone.filter(direction="internal")
    attacks = internal.filter(is_kind(kinds.EXPLOIT)).group_by(host="peer", peer="host").agg(value=_TIME.min())
    asked = internal.filter(is_kind(kinds.MALWARE_LOOKUP)).group_by(host="peer").agg(value=_TIME.min())
    probing = is_kind(kinds.MALWARE, kinds.TROJAN, kinds.CONTROL, kinds.REVERSE_SHELL, kinds.WORM)
    probing &= _TIME.ge(_looked_up(own, attacks, "host", "peer"))
    resolving = is_kind(kinds.MALWARE_LOOKUP) & _TIME.ge(_looked_up(own, asked, "host"))
    return own.filter(~(probing | resolving).fill_null(False))


def _on_host(own: pl.DataFrame) -> pl.Series:
    key = "host", "signature", "user"
    hours = own.select(*key, "hour").unique().sort("hour")
    usual = pl.col("hour").diff(USUAL_HOURS).over(key) <= MEMORY // HOUR
    return _looked_up(own, hours.with_columns(value=usual), *key, "hour").fill_null(False)


def _at_site(own: pl.DataFrame, everyone: pl.DataFrame) -> pl.Series:
    """A sweep's attempts reach every host, which makes them no more usual."""
    alike = everyone.filter(
        among(pl.col("signature"), own["signature"].unique()),
        pl.col("direction") != "local",
        pl.col("outcome") != "attempt",
    )
    firsts = alike.group_by("signature", "host").agg(_TIME.min())
    usual = firsts.with_columns(value=_TIME.rank("min").over("signature") > USUAL_HOSTS)
    return _looked_up(own, usual, "signature", "host").fill_null(False)


def _known_source(own: pl.DataFrame, everyone: pl.DataFrame) -> pl.Series:
    logins = everyone.filter(is_kind(*LOGINS)).drop_nulls("peer")
    here, anywhere = (
        _looked_up(own, logins.group_by(key).agg(value=_TIME.min()), *key) for key in (["host", "peer"], ["peer"])
    )
    return ((here < own["time"]) | (anywhere < own["time"] - KNOWN_AFTER // MICROSECOND)).fill_null(False)


def _looked_up(rows: pl.DataFrame, table: pl.DataFrame, *key: str) -> pl.Series:
    """The table's `value` for each row."""
    return rows.select(key).join(table, on=key, how="left", nulls_equal=True, maintain_order="left")["value"]
