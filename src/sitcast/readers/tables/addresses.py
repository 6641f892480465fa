"""Addresses and ports as people and exports write them."""

import polars as pl

from sitcast.core.alerts import IPV4
from sitcast.readers import fields
from sitcast.readers.tables.words import BLANKS, english

SERVICE_PORTS = {
    **{"ftp": 21, "ssh": 22, "telnet": 23, "smtp": 25, "dns": 53, "http": 80, "kerberos": 88, "pop3": 110, "ntp": 123},
    **{"imap": 143, "snmp": 161, "ldap": 389, "https": 443, "smb": 445, "ldaps": 636, "imaps": 993, "mssql": 1433},
    **{"nfs": 2049, "mysql": 3306, "rdp": 3389, "postgres": 5432, "postgresql": 5432, "vnc": 5900, "redis": 6379},
}
_ADDRESS = r"[0-9a-fA-F]*[.:][0-9a-fA-F.:]{5,}"
_REWRITES = {
    r"^'|\.$|/(?:32|128)$": "",
    r"\[([.:])\]": "${1}",  # defanged
    r"^[^()]*\((\d+(?:\.\d+){3})\)$|^(\d+(?:\.\d+){3}) ?\(.*\)$": "${1}${2}",  # beside its name
    rf"""^(?:\[?["'])?({_ADDRESS})["']?(?:[,;|\s][-0-9a-fA-F.:,;|\s"']*)?\]?$""": "${1}",  # the first of a list
    r"^0*(\d{1,3})\.0*(\d{1,3})\.0*(\d{1,3})\.0*(\d{1,3})\b": "${1}.${2}.${3}.${4}",  # padded, so as to sort
}


def read_hosts(cells: pl.Series) -> pl.DataFrame:
    """`host`, an address in canonical form or a name; and the `port` that stood behind it."""
    ports = pl.Series("port", dtype=pl.UInt16).clear(len(cells))
    if not len(unusual := (~cells.str.contains(IPV4)).arg_true()):
        return pl.DataFrame([cells.alias("host"), ports])
    text = cells[unusual].str.normalize("NFKC").str.strip_chars()
    for written, plain in _REWRITES.items():
        text = text.str.replace_all(written, plain)
    if {"ip", "addr", "address"} & set(english(cells.name).split()):  # a database holds an address as one number
        number = text.cast(pl.UInt32, strict=False)
        dotted = pl.concat_str([number // 256**place % 256 for place in (3, 2, 1, 0)], separator=".")
        text = pl.select(pl.when(number >= 256**3).then(dotted).otherwise(text)).to_series()
    parts = text.str.extract_groups(r"^(?<host>[\d.]{7,15}|\[[0-9a-fA-F:]+\]):(?<port>\d{1,5})$").struct.unnest()
    hosts = parts["host"].fill_null(text).set(text.str.to_lowercase().is_in(BLANKS), None)
    hosts = cells.clone().scatter(unusual, fields.canonical_hosts(hosts).cast(pl.String))
    return pl.DataFrame(
        [hosts.alias("host"), ports.scatter(unusual, parts.select(fields.port(pl.col("port")))["port"])]
    )


def share_of_addresses(cells: pl.Series, pattern: str = "") -> float:
    """Among the first cells that are not empty. With a `pattern`, only addresses that match it count."""
    hosts = read_hosts(cells.drop_nulls().head(200).cast(pl.String))["host"].drop_nulls()
    return sum(bool(fields.canonical_address(host)) for host in hosts.filter(hosts.str.contains(pattern))) / max(
        len(hosts), 1
    )


def worded_ports(text: pl.Expr) -> pl.Expr:
    """From `tcp/443`, `443 (https) / tcp` or `https`. ICMP's types are no ports."""
    word = text.str.to_lowercase()
    number = pl.when(~word.str.contains("icmp")).then(word.str.extract(r"^(?:\D*[/ (:])?(\d{1,5})(?:[/ ()]|$)"))
    return number.cast(pl.Float64).fill_null(word.replace_strict(SERVICE_PORTS, default=None))
