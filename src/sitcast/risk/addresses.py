"""Tests on columns of addresses. Each runs over distinct values, never over alerts."""

from collections.abc import Iterable
from ipaddress import IPv4Network, IPv6Network, ip_network
from socket import AF_INET6, inet_pton

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitcast.core.alerts import IPV4

_IPV6 = r"^[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*$"
# Groups and "nobody": never one machine, so never a host to charge or a source to block.
NOT_A_HOST = ("0.0.0.0/8", "224.0.0.0/3", "ff00::/8", "::/128")


def as_network(text: str) -> IPv4Network | IPv6Network | None:
    try:
        return ip_network(text.strip(), strict=False)
    except ValueError:
        return None


def ipv4_numbers(values: pl.Series) -> tuple[pl.Series, NDArray[np.uint32]]:
    """The places of the IPv4 addresses among the values, and each as a number."""
    places = values.str.contains(IPV4).arg_true()
    octets = values.gather(places).str.split(".").explode(empty_as_null=False).cast(pl.UInt8)
    return places, octets.to_numpy().view(">u4").astype(np.uint32)


def ipv6_bytes(values: pl.Series) -> tuple[pl.Series, NDArray[np.bytes_]]:
    """The places of the IPv6 addresses among the values, and the 16 bytes of each."""
    places = values.str.contains(_IPV6).arg_true()
    packed = pl.Series([_packed(text) for text in values.gather(places).to_list()], dtype=pl.Binary)
    return places.filter(packed.is_not_null()), np.array(packed.drop_nulls().to_list(), dtype="S16")


def _packed(text: str) -> bytes | None:
    try:
        return inet_pton(AF_INET6, text)
    except OSError:
        return None


class Addresses:
    """Distinct addresses and host names, ready to be tested against ranges."""

    def __init__(self, values: pl.Series) -> None:
        self.values = values.drop_nulls().unique().cast(pl.String)
        (v4, numbers), (v6, packed) = ipv4_numbers(self.values), ipv6_bytes(self.values)
        order = np.argsort(numbers)
        self._v4, self._v4_numbers = self.values.gather(v4.gather(order)), numbers[order].astype(np.int64)
        order = np.argsort(packed)
        self._v6, self._v6_bytes = self.values.gather(v6.gather(order)), packed[order]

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
                first, last = np.array([network[0].packed, network[-1].packed], dtype="S16")
                found.append(self._v6[self._v6_bytes.searchsorted(first) : self._v6_bytes.searchsorted(last, "right")])
        if names:
            found.append(self.values.filter(self.values.str.to_lowercase().is_in(names)))
        return pl.concat(found).unique().alias(self.values.name)

    @property
    def names(self) -> pl.Series:
        """The values that are not addresses."""
        return self.values.filter(~self.values.str.contains(f"{IPV4}|{_IPV6}"))


def among(column: pl.Expr, values: pl.Series) -> pl.Expr:
    """Whether a categorical column holds one of the values; false for null."""
    return column.is_in(values.cast(pl.Categorical).implode()).fill_null(False)
