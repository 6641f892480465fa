"""Which names and addresses the logs show to be one machine."""

from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from sitcast.core.alerts import TIME

# A name with more is a router's, a relay's or a laptop's, and other machines have those addresses too.
MOST_IPV4, MOST_IPV6 = 2, 4
_CLAIMS = pl.Schema({"name": pl.String(), "address": pl.String(), "agent": pl.Boolean(), "time": TIME})
_KEY = ["name", "address", "agent"]
_NAME, _ADDRESS = pl.col("name"), pl.col("address")


@dataclass(frozen=True)
class Machines:
    """An agent names its machine and address. So does a firewall, for a packet that is addressed to itself."""

    # When each name first came with each address. A null address stands for the name's use as a host.
    claims: pl.DataFrame = field(default_factory=_CLAIMS.to_frame)

    def with_alerts(self, alerts: pl.LazyFrame) -> "Machines":
        """This same object, if they show nothing new."""
        named, host = pl.col("host_name").is_not_null(), pl.col("host")
        rows = alerts.select(
            "time",
            name=pl.coalesce("host_name", host),
            address=pl.when(named).then(pl.coalesce(host, "target")),
            agent=named & host.is_not_null(),
        )
        seen = rows.drop_nulls("name").group_by(_KEY).agg(pl.col("time").min()).collect(engine="streaming")
        seen = seen.cast(_CLAIMS)
        if seen.join(self.claims, on=_KEY, how="anti", nulls_equal=True).is_empty():
            return self
        return Machines(pl.concat([self.claims, seen]).group_by(_KEY).agg(pl.col("time").min()))

    @cached_property
    def aliases(self) -> pl.DataFrame:
        """Each linked `alias` in lower case, and the `name` of its host.

        A host keeps the spelling that its alerts had without the link: an agent's first address, else its name.
        """
        claims = self.claims.with_columns(machine=_NAME.str.to_lowercase()).filter(pl.col("machine") != "localhost")
        links = claims.filter(~_ADDRESS.str.contains(r"^127\.|^::1$")).sort("time", "address")
        is_v6 = _ADDRESS.str.contains(":", literal=True)
        alike = _ADDRESS.n_unique().over("machine", is_v6)
        shared = pl.col("machine").n_unique().over("address") > 1  # as behind NAT
        links = links.with_columns(own=~shared & (alike <= pl.when(is_v6).then(MOST_IPV6).otherwise(MOST_IPV4)))
        lasting = _ADDRESS.filter(pl.col("own") & ~_ADDRESS.str.contains(r"^fe80:|^169\.254\.")).first()
        is_host = pl.col("machine").is_in(claims.filter(_ADDRESS.is_null())["machine"].implode())
        machines = links.group_by("machine").agg(_NAME.first(), pl.col("agent").any(), address=lasting)
        label = pl.coalesce(pl.when(pl.col("agent") | ~is_host).then(_ADDRESS), _NAME)
        machines = machines.select(alias="machine", name=label)
        addresses = links.filter("own").select("address", alias="machine").join(machines, on="alias")
        return pl.concat([machines, addresses.select(alias="address", name="name")]).unique("alias").sort("alias")

    def renames(self, hosts: pl.Series, before: "Machines") -> bool:
        """Whether alerts that were charged to these hosts, with the links of `before`, now belong elsewhere."""
        if self is before:
            return False
        old, new = before.aliases, self.aliases
        changed = pl.concat([old, new]).filter(pl.struct(pl.all()).is_unique())
        moved = changed.filter(pl.col("alias") != _NAME.str.to_lowercase())["alias"]
        spellings = pl.concat([hosts.cast(pl.String).str.to_lowercase(), old["alias"]])
        return bool(moved.is_in(spellings.implode()).any())
