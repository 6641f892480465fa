"""Each source as one number: an IPv4 address, or the /64 of an IPv6 address, within which a machine can rotate."""

from collections.abc import Iterable
from ipaddress import IPv6Network

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitcast.risk.addresses import as_network, ipv4_numbers, ipv6_bytes

Keys = NDArray[np.uint64]
LAST_IPV4 = 2**32 - 1
# Outside this range, and in Teredo's part of it, a /64 is private or is shared by unrelated IPv4 clients.
_GLOBAL_IPV6, _TEREDO = IPv6Network("2000::/3"), IPv6Network("2001::/32")


def keys_of(addresses: pl.Series) -> pl.Series:
    """Null for a host name, and for an IPv6 address that has no public /64 of its own."""
    texts = addresses.cast(pl.String)
    (v4, numbers), (v6, packed) = ipv4_numbers(texts), ipv6_bytes(texts)
    prefixes = packed.view(">u8")[::2].astype(np.uint64)
    is_public = _between(prefixes, [_span(_GLOBAL_IPV6)]) & ~_between(prefixes, [_span(_TEREDO)])
    keys = pl.repeat(None, len(texts), dtype=pl.UInt64, eager=True).alias("key")
    keys.scatter(v4, pl.Series(numbers, dtype=pl.UInt64))
    return keys.scatter(v6.filter(is_public), pl.Series(prefixes[is_public]))


def overlaps(keys: Keys, ranges: Iterable[str]) -> NDArray[np.bool_]:
    """Whether blocking each source would block any part of the ranges."""
    spans = []
    for network in filter(None, map(as_network, ranges)):
        if network.version == 4:
            spans.append((int(network[0]), int(network[-1])))
        elif network.overlaps(_GLOBAL_IPV6):
            first, last = _span(network)
            spans.append((max(first, LAST_IPV4 + 1), last))
    return _between(keys, spans)


def neighbourhoods(keys: Keys) -> dict[str, Keys]:
    """The networks that each source lies in, from near to far: /24, /16 and /8, or /48, /32 and /16 in IPv6."""
    step = np.where(keys > LAST_IPV4, 16, 8).astype(np.uint64)
    # Shifting back keeps the two families' numbers apart.
    return {
        name: keys >> (step * times) << (step * times) for times, name in enumerate(("subnet", "provider", "region"), 1)
    }


def prefix_of(key: int) -> str:
    return str(IPv6Network((key << 64, 64)))


def _span(network: IPv6Network) -> tuple[int, int]:
    return int(network[0]) >> 64, int(network[-1]) >> 64


def _between(keys: Keys, spans: list[tuple[int, int]]) -> NDArray[np.bool_]:
    """A key lies in a span if more spans have begun by it than have ended before it."""
    firsts, lasts = np.sort(np.array(spans, dtype=np.uint64).reshape(-1, 2), axis=0).T
    return firsts.searchsorted(keys, "right") > lasts.searchsorted(keys, "left")
