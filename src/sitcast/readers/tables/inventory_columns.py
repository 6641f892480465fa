"""Works out which columns of an inventory hold which of an asset's fields."""

import re

import polars as pl

from sitcast.core.errors import SitcastError
from sitcast.readers.tables.names import key, keys, listed, named, worded
from sitcast.readers.tables.table import LINE

ALIASES = {
    "address": keys(
        "address addresses ip ips ip_address ip_addresses ip_addr ipv4 ipv4_address ipv6 ipv6_address primary_ip "
        "private_ip private_ip_address host_ip host_address cidr range ip_range address_range subnet prefix network"
    ),
    "name": keys(
        "hostname name host host_name asset asset_name device device_name computer server nt_host fqdn dns dns_name"
    ),
    "importance": keys(
        "importance criticality asset_criticality business_criticality weight asset_value value priority"
    ),
    "services": keys("services service ports port open_ports"),
    "service_importance": keys("service_importance port_importance service_weight"),
    "protocol": keys("protocol proto transport"),
    "site": keys("site"),
    "mask": keys("subnet_mask netmask mask prefix_length prefix cidr subnet"),
}
RANGES = keys("cidr range ip_range address_range subnet prefix network")
_OWN_ADDRESS = r"^(?!.*\bdns\b).*\b(?:ip|ipv4|ipv6|addr|address)\b"
_OTHERS_ADDRESS = r"\b(?:gateway|gw|router|dhcp|broadcast)\b"
_ADDRESS = r"^\W*(?:\d{1,3}\.\d{1,3}\.[\d*]|[0-9a-fA-F]*:[0-9a-fA-F:]*:)"
_MASK, _MAC = r"^\s*(?:255\.[\d.]+|/?\d{1,3})\s*$", r"^(?:[0-9a-fA-F]{2}:){5}[0-9a-fA-F]{2}$"


def find_columns(rows: pl.DataFrame, file: str) -> dict[str, list[str]]:
    """For the fields of ALIASES; `range`; and `last`, where a range's end has its own column."""
    names = rows.drop(LINE).columns
    headless = all(re.fullmatch(r"column \d+", name) for name in names)
    if headless and len(names) > 1:
        raise SitcastError("the table has no header; put a line such as address,name,importance above it", file)
    found = {field: named(names, usual) for field, usual in ALIASES.items()}
    holding = [cells.name for cells in rows.select(names) if _holds_addresses(cells)]
    found["mask"] = [name for name in found["mask"] if _share(rows[name], _MASK) >= 0.5]
    found |= _address_columns(found, holding, headless)
    # In a vulnerability scan's export, `name` is the finding's.
    findings = named(names, ("name",)) if named(names, ("pluginid",)) else []
    found["name"] = [name for name in found["name"] if name not in found["address"] + findings]
    found["importance"] = found["importance"] or worded(names, r"^(?!service|port).*\b(?:criticality|importance)\b")

    if holding and not (found["address"] or found["range"]):
        raise SitcastError(f"{listed(holding)} holds addresses; name the column of the hosts' own `address`", file)
    if not (found["address"] or found["range"] or found["name"]):
        raise SitcastError(f"no column is named address or name, among {listed(names)}", file)
    if any(key(name) == "priority" and _share(rows[name], r"^[\W\dpP]*\d\W*$") for name in found["importance"][:1]):
        problem = "a priority of 1 may be the highest or the lowest"
        raise SitcastError(f"{problem}; use words, or name the column importance if larger numbers matter more", file)
    return {field: names if field in ("address", "services", "name") else names[:1] for field, names in found.items()}


def _address_columns(found: dict[str, list[str]], holding: list[str], headless: bool) -> dict[str, list[str]]:
    """A `host` column may hold addresses, and `network` or `address` may hold something else."""
    firsts, lasts = worded(holding, r"\b(?:start|first|from)\b"), worded(holding, r"\b(?:end|last|to)\b")
    if firsts and lasts:
        return {"address": firsts[:1], "last": lasts, "range": []}
    ranges = named(holding, RANGES)
    holding = [name for name in holding if name not in ranges]
    usual = [name for name in found["address"] if name in holding]
    by_content = [name for name in holding if name in found["name"] or headless] or worded(holding, _OWN_ADDRESS)
    by_name = [] if ranges else [name for name in found["address"] if name not in found["mask"]]
    return {"address": usual or by_content[:1] or by_name[:1], "last": [], "range": ranges}


def _holds_addresses(cells: pl.Series) -> bool:
    lookalikes = max(_share(cells, _MAC), _share(cells, _MASK))
    return _share(cells, _ADDRESS) >= 0.5 > lookalikes and not worded([cells.name], _OTHERS_ADDRESS)


def _share(cells: pl.Series, pattern: str) -> float:
    top = cells.drop_nulls().head(200).cast(pl.String)
    return int(top.str.contains(pattern).sum()) / max(len(top), 1)
