"""Which addresses are ours."""

from dataclasses import dataclass
from ipaddress import ip_network

import polars as pl

from sitcast.risk.addresses import NOT_A_HOST, Addresses, among
from sitcast.risk.settings import Site

PRIVATE = (
    "10.0.0.0/8",
    "172.16.0.0/12",
    "192.168.0.0/16",
    "127.0.0.0/8",
    "169.254.0.0/16",
    "fc00::/7",
    "fe80::/10",
    "::1/128",
)
# Only the earliest alerts vote, so that a growing log keeps its home network.
VOTERS = 20_000
MOST_INFERRED = 8
SUBNETS_OF_ONE_SITE = 3  # so many /24s in one /16 stand for all of it


@dataclass(frozen=True)
class Home:
    ranges: tuple[str, ...]
    inferred: tuple[str, ...] = ()  # those of the ranges that nobody gave

    @property
    def note(self) -> str | None:
        if not self.inferred:
            return None
        ranges = ", ".join(self.inferred)
        return f"The alerts do not match the home network, so it was inferred: {ranges}. Set it with --home."


def find_home(alerts: pl.LazyFrame, addresses: Addresses, site: Site) -> Home:
    """The site's ranges and its inventory, with the likely ranges added if the alerts do not match them."""
    ranges = (*(site.home or PRIVATE), *(address for asset in site.assets for address in asset.addresses))
    ours = addresses.within(ranges)
    if site.home and len(ours):
        return Home(ranges)
    between_addresses = alerts.filter(pl.col("host").is_null(), ~among(pl.col("target"), addresses.names))
    ends = between_addresses.select("time", "source", "target").drop_nulls("target")
    cutoff = ends.select("time").bottom_k(VOTERS, by="time").max().collect(engine="streaming").item()
    if cutoff is None:
        return Home(ranges)
    voters = (
        ends.filter(pl.col("time") <= pl.lit(cutoff)).group_by("source", "target").len().collect(engine="streaming")
    )
    strangers = voters.filter(~among(pl.col("source"), ours), ~among(pl.col("target"), ours))
    # A few private addresses prove nothing: worms and floods forge them.
    if strangers["len"].sum() * 2 <= voters["len"].sum():
        return Home(ranges)
    inferred = _likely_ranges(strangers, addresses.within(NOT_A_HOST))
    return Home((*ranges, *inferred), inferred)


def _likely_ranges(pairs: pl.DataFrame, groups: pl.Series) -> tuple[str, ...]:
    """Nearly every conversation that a sensor sees has one end at home: pick the subnets that explain the most."""
    subnets = pairs.select(
        pl.when(~among(pl.col(end), groups)).then(_subnet(pl.col(end).cast(pl.String))).alias(end)
        for end in ("source", "target")
    ).with_columns(target=pl.coalesce("target", "source"))
    unexplained = subnets.drop_nulls("target")
    chosen: list[str] = []
    while unexplained.height * 10 > subnets.height and len(chosen) < MOST_INFERRED:
        attacked = unexplained.group_by(subnet="target").len("inbound")
        attacking = unexplained.group_by(subnet="source").len("outbound")
        votes = attacked.join(attacking, on="subnet", how="left").fill_null(0)
        best = votes.sort(pl.col("inbound") + pl.col("outbound") / 2, "subnet")["subnet"][-1]
        chosen.append(best)
        prefix, wider = best, best.rsplit(".", 2)[0] + "."
        if sum(subnet.startswith(wider) for subnet in chosen) >= SUBNETS_OF_ONE_SITE:
            prefix, chosen = wider, [*(subnet for subnet in chosen if not subnet.startswith(wider)), f"{wider}0.0/16"]
        unexplained = unexplained.filter(~pl.any_horizontal(pl.all().str.starts_with(prefix).fill_null(False)))
    return tuple(str(ip_network(subnet, strict=False)) for subnet in chosen)


def _subnet(address: pl.Expr) -> pl.Expr:
    only_v6 = pl.when(address.str.contains(":")).then(address)
    v6 = only_v6.map_elements(lambda text: str(ip_network(f"{text}/64", strict=False)), return_dtype=pl.String)
    return pl.coalesce(v6, address.str.extract(r"^(\d+\.\d+\.\d+)\.\d+$") + ".0/24")
