"""The packet filter's log of pfSense and OPNsense: https://docs.netgate.com/pfsense/en/latest/monitoring/logs/raw-filter-format.html

5,,,1000000103,igb0,match,block,in,4,0x0,,240,100,0,none,6,tcp,44,192.0.2.1,10.0.0.7,40000,443,0,S,...
"""

import polars as pl

from sitcast.core.alerts import ACTION, SEVERITY
from sitcast.readers import fields
from sitcast.readers.distinct import per_value
from sitcast.readers.records import Read, label

MARK = r"^[0-9]+,[0-9]*,[^,]*,[^, ]*,[^, ]+,[a-z(][^,]*,[a-z()0-9%-]+,(?:in|out|unkn[^,]*),"
# Each field's place in an IPv4 and in an IPv6 line.
_PLACES = {
    "protocol": (15, 13),
    "source": (18, 15),
    "target": (19, 16),
    "source_port": (20, 17),
    "target_port": (21, 18),
}


def _cell(place: int) -> pl.Expr:
    return pl.col("cells").struct[place]


def read(messages: pl.DataFrame) -> Read:
    packets = messages.drop("session").with_columns(cells=pl.col("message").str.split_exact(",", 21))
    packets = packets.with_columns(
        *(
            pl.when(_cell(8) == "6").then(_cell(v6)).otherwise(_cell(v4)).alias(name)
            for name, (v4, v6) in _PLACES.items()
        ),
        verdict=pl.concat_str(_cell(6), _cell(7), _cell(4), separator=" "),
    ).drop("cells")
    packets = packets.with_columns(
        *per_value(packets["verdict"], _verdicts),
        *(fields.canonical_hosts(packets[end], names=False) for end in ("source", "target")),
        protocol=fields.protocols(packets["protocol"]),
    )
    damaged = pl.col("source").is_null() | pl.col("target").is_null()
    records = packets.with_columns(
        pl.when(pl.col("protocol").is_in(fields.PORT_PROTOCOLS)).then(pl.col("source_port", "target_port")).name.keep(),
        format=label("filterlog"),
        problem=pl.when(damaged).then(label("the packet's addresses are cut short or damaged")),
        category=label("Firewall"),
        severity=pl.lit("low", SEVERITY),
        action=pl.lit("blocked", ACTION),
    )
    return [records], messages.clear()


def _verdicts(distinct: pl.DataFrame) -> pl.DataFrame:
    verdict = pl.col("value")
    return distinct.select(
        alert=verdict.str.contains("^(?:block|reject|synproxy-drop) "),
        signature=("Firewall: " + verdict.str.replace(" ([^ ]+)$", " on $1")).cast(pl.Categorical),
    )
