"""Tests on columns of addresses. Each runs over distinct values, never over alerts."""

from collections.abc import Iterable
from ipaddress import IPv4Network, IPv6Network, ip_address, ip_network

import numpy as np
import polars as pl

_IPV4 = r"^\d{1,3}\.\d{1,3}\.\d{1,3}\.\d{1,3}$"
_IPV6 = r"^[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*$"
# Groups and "nobody": never one machine, so never a host to charge or a source to block.
NOT_A_HOST = ("0.0.0.0/8", "224.0.0.0/3", "ff00::/8", "::/128")


def as_network(text: str) -> IPv4Network | IPv6Network | None:
    try:
        return ip_network(text.strip(), strict=False)
    except ValueError:
        return None


class Addresses:
    """Distinct addresses and host names, ready to be tested against ranges."""

    def __init__(self, values: pl.Series) -> None:
        self.values = values.drop_nulls().unique().cast(pl.String)
        v4 = self.values.filter(self.values.str.contains(_IPV4))
        octets = v4.str.split_exact(".", 3).struct.unnest().cast(pl.Int64).to_numpy().reshape(-1, 4)
        numbers = octets @ np.array([1 << 24, 1 << 16, 1 << 8, 1])
        order = np.argsort(numbers)
        self._v4, self._v4_numbers = v4.gather(order), numbers[order]
        candidates = self.values.filter(self.values.str.contains(_IPV6))
        self._v6 = [(text, ip_address(text)) for text in candidates if as_network(text)]

    def within(self, ranges: Iterable[str]) -> pl.Series:
        """The addresses inside any of the ranges. An entry that is no range matches a name, in any letter case."""
        found, names = [self._v4.clear()], []
        for text in ranges:
            network = as_network(text)
            if network is None:
                names.append(text.strip().lower())
            elif network.version == 4:
                low, high = np.searchsorted(self._v4_numbers, [int(network[0]), int(network[-1]) + 1])
                found.append(self._v4[low:high])
            else:
                found.append(pl.Series([text for text, address in self._v6 if address in network], dtype=pl.String))
        if names:
            found.append(self.values.filter(self.values.str.to_lowercase().is_in(names)))
        return pl.concat(found).unique()

    @property
    def names(self) -> pl.Series:
        """The values that are not addresses."""
        return self.values.filter(~self.values.str.contains(f"{_IPV4}|{_IPV6}"))


def among(column: pl.Expr, values: pl.Series) -> pl.Expr:
    """Whether a categorical column holds one of the values; false for null."""
    return column.is_in(values.cast(pl.Categorical).implode()).fill_null(False)
