"""Applies the inventory: which names and addresses are one host, and how much each host and service matters."""

import polars as pl

from sitcast.risk.addresses import Addresses, as_network
from sitcast.risk.settings import Site


def _is_one_host(address: str) -> bool:
    network = as_network(address)
    return network is None or network.num_addresses == 1


def host_names(addresses: Addresses, site: Site) -> pl.DataFrame:
    """`alias` and `name` for each address or spelling that the inventory, or else the logs, tie to a host."""
    ties = _ties(site)
    if site.machines.aliases.height:
        # What the inventory calls one of a machine's spellings is the name of all its others.
        linked = site.machines.aliases.join(ties, on="alias", how="left", suffix="_listed", maintain_order="left")
        listed = pl.col("name_listed").drop_nulls().first().over("name")
        ties = pl.concat([ties, linked.select("alias", name=pl.coalesce(listed, "name"))]).unique("alias", keep="first")
    aliases = (addresses.values if ties.height else addresses.values.clear()).to_frame("alias")
    return aliases.join(ties, left_on=pl.col("alias").str.to_lowercase(), right_on="alias").select("alias", "name")


def _ties(site: Site) -> pl.DataFrame:
    ties: dict[str, str] = {}
    for asset in site.assets:
        if asset.name and all(map(_is_one_host, asset.addresses)):
            ties |= {alias.split("/")[0].lower(): asset.name for alias in (*asset.addresses, asset.name)}
    # Syslog writes "web1" where a scan found "web1.example.org". A short name that two hosts share ties to neither.
    short: dict[str, set[str]] = {}
    for name in set(ties.values()):
        if not as_network(name):
            short.setdefault(name.lower().split(".")[0], set()).add(name)
    ties = {alias: names.pop() for alias, names in short.items() if len(names) == 1} | ties
    return pl.DataFrame({"alias": list(ties), "name": list(ties.values())}, {"alias": pl.String, "name": pl.String})


def importances(addresses: Addresses, site: Site) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Stated importances by (host) and by (host, service). The narrowest entry wins, then the last."""
    names = dict(host_names(addresses, site).iter_rows()) if site.assets else {}
    entries = [(address, asset) for asset in site.assets for address in asset.addresses or [asset.name or ""]]
    entries.sort(key=lambda entry: network.num_addresses if (network := as_network(entry[0])) else 1, reverse=True)
    tied = Addresses(
        pl.Series([address.split("/")[0] for address, _ in entries if _is_one_host(address)], dtype=pl.String)
    )
    names |= dict(host_names(tied, site).iter_rows())
    hosts: dict[str, float] = {}
    services: dict[tuple[str, str], float] = {}
    for address, asset in entries:
        stated = {service: weight for service, weight in asset.services.items() if weight is not None}
        if asset.importance is None and not stated:
            continue
        members = [*addresses.within([address]), *tied.within([address])] if as_network(address) else [address]
        for host in (names.get(member, member) for member in members):
            if asset.importance is not None:
                hosts[host] = asset.importance
            services |= {(host, service): weight for service, weight in stated.items()}
    key = pl.Categorical()
    return (
        pl.DataFrame(list(hosts.items()), {"host": key, "host_importance": pl.Float64}, orient="row"),
        pl.DataFrame(
            [(*pair, weight) for pair, weight in services.items()],
            {"host": key, "service": key, "service_importance": pl.Float64},
            orient="row",
        ),
    )
