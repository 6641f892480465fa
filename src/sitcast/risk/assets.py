"""Applies the inventory: which names and addresses are one host, and how much each host and service matters."""

from collections.abc import Sequence

import polars as pl

from sitcast.core.inventory import Asset
from sitcast.risk.addresses import Addresses, as_network


def _is_one_host(address: str) -> bool:
    network = as_network(address)
    return network is None or network.num_addresses == 1


def host_names(addresses: Addresses, assets: Sequence[Asset]) -> pl.DataFrame:
    """`alias` and `name` for each address or spelling in the logs that the inventory ties to a name."""
    ties: dict[str, str] = {}
    for asset in assets:
        if asset.name and all(map(_is_one_host, asset.addresses)):
            ties |= {alias.split("/")[0].lower(): asset.name for alias in (*asset.addresses, asset.name)}
    # Syslog writes "web1" where a scan found "web1.example.org". A short name that two hosts share ties to neither.
    short: dict[str, set[str]] = {}
    for name in set(ties.values()):
        if not as_network(name):
            short.setdefault(name.lower().split(".")[0], set()).add(name)
    ties = {alias: names.pop() for alias, names in short.items() if len(names) == 1} | ties
    aliases = addresses.values if ties else addresses.values.clear()
    tied = aliases.str.to_lowercase().replace_strict(ties, default=None, return_dtype=pl.String)
    return pl.DataFrame({"alias": aliases, "name": tied}).drop_nulls()


def importances(addresses: Addresses, assets: Sequence[Asset]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Stated importances by (host) and by (host, service). The narrowest entry wins, then the last."""
    names = dict(host_names(addresses, assets).iter_rows())
    entries = [(address, asset) for asset in assets for address in asset.addresses or [asset.name or ""]]
    entries.sort(key=lambda entry: network.num_addresses if (network := as_network(entry[0])) else 1, reverse=True)
    tied = Addresses(
        pl.Series([address.split("/")[0] for address, _ in entries if _is_one_host(address)], dtype=pl.String)
    )
    names |= dict(host_names(tied, assets).iter_rows())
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
