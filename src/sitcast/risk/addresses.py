"""Tests on columns of addresses. Each runs over distinct values, never over alerts."""

from collections.abc import Iterable
from ipaddress import IPv4Network, IPv6Network, ip_network
from socket import AF_INET6, inet_pton

import numpy as np
import polars as pl
from numpy.typing import NDArray

_IPV4 = r"^[0-9]{1,3}(?:\.[0-9]{1,3}){3}$"
_IPV6 = r"^[0-9a-f]*:[0-9a-f]*:[0-9a-f:.]*$"
# Groups and "nobody": never one machine, so never a host to charge or a source to block.
NOT_A_HOST = ("0.0.0.0/8", "224.0.0.0/3", "ff00::/8", "::/128")


def as_network(text: str) -> IPv4Network | IPv6Network | None:
    try:
        return ip_network(text.strip(), strict=False)
    except ValueError:
        return None


def ipv4_numbers(values: pl.Series) -> pl.Series:
    """Each IPv4 address as a number, and null for any other text."""
    octets = pl.when(pl.col("text").str.contains(_IPV4)).then("text").str.split_exact(".", 3).struct.unnest()
    number = pl.sum_horizontal(
        (pl.nth(place).cast(pl.Int64) * 256 ** (3 - place) for place in range(4)), ignore_nulls=False
    )
    return values.alias("text").to_frame().lazy().select(octets).select(number).collect(engine="streaming").to_series()


def ipv6_bytes(values: pl.Series) -> tuple[pl.Series, NDArray[np.bytes_]]:
    """The IPv6 addresses among the values, and the 16 bytes of each."""
    candidates = values.filter(values.str.contains(_IPV6))
    packed = pl.Series([_packed(text) for text in candidates.to_list()], dtype=pl.Binary)
    return candidates.filter(packed.is_not_null()), np.array(packed.drop_nulls().to_list(), dtype="S16")


def _packed(text: str) -> bytes | None:
    try:
        return inet_pton(AF_INET6, text)
    except OSError:
        return None


class Addresses:
    """Distinct addresses and host names, ready to be tested against ranges."""

    def __init__(self, values: pl.Series) -> None:
        self.values = values.drop_nulls().unique().cast(pl.String)
        v4 = pl.DataFrame({"text": self.values, "number": ipv4_numbers(self.values)}).drop_nulls().sort("number")
        self._v4, self._v4_numbers = v4["text"], v4["number"].to_numpy()
        v6, packed = ipv6_bytes(self.values)
        order = np.argsort(packed)
        self._v6, self._v6_bytes = v6.gather(order), packed[order]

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
        return self.values.filter(~self.values.str.contains(f"{_IPV4}|{_IPV6}"))


def among(column: pl.Expr, values: pl.Series) -> pl.Expr:
    """Whether a categorical column holds one of the values; false for null."""
    return column.is_in(values.cast(pl.Categorical).implode()).fill_null(False)
