"""Charges each alert to a home host and one of its services."""

import polars as pl

from sitcast.classify.rules import classify
from sitcast.risk.addresses import NOT_A_HOST, Addresses, among
from sitcast.risk.assets import host_names
from sitcast.risk.home import Home
from sitcast.risk.settings import Site

UNASSIGNED = "(unassigned)"  # neither end is at home; the risk still counts for the network
OUTBOUND = "outbound"  # the host was the client
OTHER = "other"
# By who opened the connection, or else who sent the packet. Local: the log names no other end.
DIRECTION = pl.Enum(["inbound", "outbound", "internal", "local"])

# Servers above 1023 that are common enough to outvote the other end's port.
# fmt: off
SERVER_PORTS = (
    1080, 1194, 1433, 1434, 1521, 1723, 1883, 1900, 2049, 2222, 2323, 2375, 3128, 3306, 3389, 4444, 4899, 5060, 5353,
    5355, 5432, 5555, 5601, 5672, 5900, 5985, 5986, 6379, 6443, 6666, 6667, 6697, 8000, 8008, 8080, 8081, 8443, 8888,
    9000, 9090, 9200, 11211, 27017,
)
# fmt: on
FIRST_EPHEMERAL = 32768


def charge(alerts: pl.LazyFrame, addresses: Addresses, home: Home, site: Site) -> pl.LazyFrame:
    """Sets `host`, `service`, `peer` (the other end), `direction`, and whether the alert is a mere `finding`."""
    names, meanings = host_names(addresses, site), classify(alerts, site.evidence)
    ours = addresses.within(home.ranges)
    ours = pl.concat([ours.filter(~ours.is_in(addresses.within(NOT_A_HOST).implode())), names["alias"]])
    source, target, host = pl.col("source"), pl.col("target"), pl.col("host")
    source_home, target_home = among(source, ours), among(target, ours)

    at_source = (
        pl.when(host.is_not_null())
        .then(host.eq_missing(source) & host.ne_missing(target))
        .when(source_home & (target_home | among(target, addresses.names) & (pl.col("victim") == "target")))
        .then(pl.coalesce(pl.col("victim") == "source", _is_about_source(meanings), pl.col("server") == "source"))
        .otherwise(source_home)
    ).fill_null(False)
    own_end = pl.when("at_source").then(source).when(target_home | among(target, addresses.names)).then(target)
    # Agents behind NAT report one address, so an agent's name says more.
    agent = pl.when(host.is_not_null(), among(pl.col("host_name"), names["alias"])).then("host_name")
    charged = (
        alerts.with_columns(server=pl.coalesce("server", _server_by_port(site)))
        .with_columns(at_source=at_source)
        .with_columns(
            host=pl.coalesce(agent, host, own_end, _word(UNASSIGNED)),
            peer=pl.when("at_source").then(target).otherwise(source),
            port=pl.when("at_source").then("source_port").otherwise("target_port"),
            client=(pl.col("server") == "source") != pl.col("at_source"),
        )
    )
    if names.height:
        lookup = names.cast(pl.Categorical).lazy().rename({"alias": "host"})
        charged = charged.join(lookup, on="host", how="left").with_columns(host=pl.coalesce("name", host))
    findings = meanings.filter(outcome="finding")["signature"]
    return charged.with_columns(
        service=_service(), direction=_direction(ours), finding=among(pl.col("signature"), findings)
    )


def _is_about_source(meanings: pl.DataFrame) -> pl.Expr:
    """A shell's reply tells of the host that sent it, and a control channel of the client. Null for other alerts."""
    signs = meanings.filter(pl.col("outcome").is_in(["success", "weak sign"]))
    sender, client = (among(pl.col("signature"), signs.filter(about=end)["signature"]) for end in ("sender", "client"))
    return pl.when(sender).then(True).when(client).then(pl.col("server").ne_missing("source"))


def _direction(ours: pl.Series) -> pl.Expr:
    peer = pl.col("peer")
    inbound, outbound, internal, local = (pl.lit(name, DIRECTION) for name in DIRECTION.categories)
    opened = pl.when(pl.coalesce("client", "at_source")).then(outbound).otherwise(inbound)
    return pl.when(peer.is_null()).then(local).when(among(peer, ours)).then(internal).otherwise(opened)


def _word(text: str) -> pl.Expr:
    return pl.lit(text, dtype=pl.Categorical)


def _server_by_port(site: Site) -> pl.Expr:
    """The end whose port looks more like a server's; the target on a tie, and neither between ephemeral ports."""
    listed = {port for asset in site.assets for service in asset.services if (port := service.split("/")[-1]).isdigit()}
    known = sorted({*SERVER_PORTS, *map(int, listed)})

    def rank(port: pl.Expr) -> pl.Expr:
        unlisted = pl.when(port < FIRST_EPHEMERAL).then(2).otherwise(3)
        return pl.when(port.is_between(1, 1023)).then(0).when(port.is_in(known)).then(1).otherwise(unlisted)

    source, target = pl.col("source_port"), pl.col("target_port")
    from_server = (source > 0) & target.is_not_null() & (rank(source) < rank(target))
    to_server = (target > 0) & ((rank(target) < 3) | source.is_null())
    end = pl.when(from_server).then(pl.lit("source")).when(to_server).then(pl.lit("target"))
    return end.cast(pl.Enum(["source", "target"]))


def _service() -> pl.Expr:
    protocol = pl.col("protocol").cast(pl.String)
    listening = pl.concat_str(protocol.fill_null("tcp"), pl.col("port"), separator="/").cast(pl.Categorical)
    return (
        pl.when(pl.col("service").is_not_null())
        .then("service")
        .when(pl.col("protocol").is_not_null() & ~pl.col("protocol").is_in(["tcp", "udp", "sctp"]))
        .then("protocol")
        .when("client")
        .then(_word(OUTBOUND))
        .when(~pl.col("client") & (pl.col("port") > 0))
        .then(listening)
        .otherwise(_word(OTHER))
    )
