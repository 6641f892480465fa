"""What is usual for a host or its site, judged at each sign from the earlier ones alone."""

import polars as pl

from sitcast.classify import kinds
from sitcast.core.grid import DAY, HOUR, MICROSECOND
from sitcast.intrusion.signs import LOGINS, is_kind
from sitcast.risk.addresses import among

USUAL_HOURS, MEMORY = 5, 28 * DAY  # a signature that a host has had in so many hours lately is usual for it
USUAL_HOSTS = 5  # a network signature that so many other hosts had first is usual for the site
KNOWN_AFTER = DAY  # a source that logged in anywhere so long ago is no stranger
_TIME = pl.col("time")


def with_rarity(own: pl.DataFrame, everyone: pl.DataFrame) -> pl.DataFrame:
    """Adds `usual` to some hosts' signs. Of a login, it says that the source has logged in before."""
    own = own.with_columns(hour=_TIME // (HOUR // MICROSECOND))
    usual = pl.when(is_kind(*LOGINS)).then(_known_source(own, everyone))
    return own.with_columns(usual=usual.otherwise(_on_host(own) | _at_site(own, everyone))).drop("hour")


def without_roles(own: pl.DataFrame, everyone: pl.DataFrame) -> pl.DataFrame:
    """Leaves out what a host does as a scanner or a resolver.

    A vulnerability scanner imitates malware towards the hosts that it attacks, and a resolver repeats its clients'
    look-ups.
    """
    internal = everyone.filter(direction="internal")
    attacks = internal.filter(is_kind(kinds.EXPLOIT)).group_by(host="peer", peer="host").agg(value=_TIME.min())
    asked = internal.filter(is_kind(kinds.MALWARE_LOOKUP)).group_by(host="peer").agg(value=_TIME.min())
    probing = is_kind(kinds.MALWARE, kinds.CONTROL, kinds.WORM) & _TIME.ge(_looked_up(own, attacks, "host", "peer"))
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
