from ipaddress import ip_network

import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from sitcast.risk.addresses import Addresses


@given(st.lists(st.ip_addresses(), min_size=1, max_size=8), st.integers(0, 128))
def test_ranges_hold_what_the_standard_library_says(addresses, length):
    network = ip_network((addresses[0], length % (addresses[0].max_prefixlen + 1)), strict=False)
    addresses = [each for each in (*addresses, network[0], network[-1]) if not getattr(each, "ipv4_mapped", None)]
    known = Addresses(pl.Series([*map(str, addresses), "web1", "1:2:3", None]))
    assert set(known.within([str(network)])) == {str(each) for each in addresses if each in network}
