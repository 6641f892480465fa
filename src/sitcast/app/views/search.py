"""Finds a site's hosts, sources, users and signatures by any part of their names."""

from contextlib import suppress
from ipaddress import ip_address
from typing import Any

import polars as pl

from sitcast.app.views.scope import all_hosts, host_aliases
from sitcast.risk.assessment import Assessment


def search(site: Assessment, text: str, most: int) -> dict[str, dict[str, Any]]:
    """For hosts, sources, users and signatures: the `count` found, and the first `rows`, exact matches first."""
    wanted = text.strip().lower()
    with suppress(ValueError):
        wanted = str(ip_address(wanted))  # an IPv6 address has many spellings
    records = pl.concat([site.source, site.context], how="diagonal_relaxed")
    ends = pl.concat(_last_seen(records, name=end) for end in ("source", "target"))
    queries = ends, _last_seen(records, name="user"), _last_seen(records, name="signature", rule="rule")
    peers, users, signatures = pl.collect_all(queries, engine="streaming")

    charged, aliases = all_hosts(site), host_aliases(site)
    names = pl.concat([pl.DataFrame({"alias": charged, "host": charged}), aliases]).unique()
    hosts = names.filter(pl.col("host").is_in(charged.implode()), _holds("alias", wanted))
    others = pl.col("alias").filter(pl.col("alias") != pl.col("host")).sort()
    exact = (pl.col("alias").str.to_lowercase() == wanted).any()
    hosts = hosts.group_by(name="host").agg(aliases=others, exact=exact).sort("exact", "name", descending=[True, False])
    peers = peers.filter(_holds("name", wanted)).group_by("name").agg(pl.col("last").max())
    peers = peers.filter(
        ~pl.col("name").is_in(names.filter(pl.col("host").is_in(charged.implode()))["alias"].implode())
    )
    tables = {
        "hosts": hosts,
        "sources": _ranked(peers, wanted, site),
        "users": _ranked(users.filter(_holds("name", wanted)), wanted, site),
        "signatures": _ranked(signatures.filter(_holds("name", wanted) | _holds("rule", wanted)), wanted, site),
    }
    return {kind: {"count": table.height, "rows": table.head(most).to_dicts()} for kind, table in tables.items()}


def _last_seen(records: pl.LazyFrame, **keys: str) -> pl.LazyFrame:
    found = records.group_by(pl.col(column).alias(name) for name, column in keys.items()).agg(last=pl.col("time").max())
    return found.with_columns(pl.col(*keys).cast(pl.String)).drop_nulls("name")


def _holds(column: str, wanted: str) -> pl.Expr:
    return pl.col(column).str.to_lowercase().str.contains(wanted, literal=True)


def _ranked(found: pl.DataFrame, wanted: str, site: Assessment) -> pl.DataFrame:
    found = found.with_columns(exact=pl.col("name").str.to_lowercase() == wanted)
    last = pl.col("last").dt.convert_time_zone(site.site.zone).dt.to_string("%Y-%m-%dT%H:%M:%S%:z")
    return found.sort("exact", "last", "name", descending=[True, True, False]).with_columns(last)
