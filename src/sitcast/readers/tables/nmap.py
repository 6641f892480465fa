"""nmap's XML output as an inventory: the hosts that are up, with their open ports."""

from collections import Counter
from dataclasses import replace
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from sitcast.core.errors import SitcastError
from sitcast.core.inventory import Asset
from sitcast.readers.fields import canonical_address

CHUNK = 1 << 16


def read_nmap(data: bytes, file: str) -> list[Asset]:
    """An interrupted scan gives the hosts that it finished."""
    if b"<nmaprun" not in data[:CHUNK]:
        raise SitcastError("this XML is not nmap's; an inventory is a CSV or the output of nmap -oX", file)
    if b"<!ENTITY" in data:
        raise SitcastError("the XML defines entities, which nmap never does", file)
    # Several runs may follow each other (--append-output), each with its own prolog.
    before, *runs = data.split(b"<nmaprun")
    assets, line = [], before.count(b"\n")
    for run in runs:
        assets += _read_run(b"<nmaprun" + run.partition(b"</nmaprun>")[0], file, line)
        line += run.count(b"\n")
    merged: dict[tuple[str, ...], Asset] = {}
    for asset in assets:
        earlier = merged.get(asset.addresses, asset)
        merged[asset.addresses] = replace(asset, services={**earlier.services, **asset.services})
    # Reverse DNS may give many machines one name, which must not make them one host.
    names = Counter((asset.name, ":" in asset.addresses[0]) for asset in merged.values())
    shared = {name for (name, _), count in names.items() if count > 1} | {"localhost"}
    return [replace(asset, name=None) if asset.name in shared else asset for asset in merged.values()]


def _read_run(run: bytes, file: str, lines_before: int) -> list[Asset]:
    parser: XMLPullParser[Element] = XMLPullParser()
    assets = []
    try:
        for start in range(0, len(run), CHUNK):
            parser.feed(run[start : start + CHUNK])
            for event in parser.read_events():
                if isinstance(host := event[-1], Element) and host.tag == "host":
                    assets += _asset(host)
                    host.clear()
    except ParseError as error:
        line = lines_before + error.position[0]
        raise SitcastError(f"the XML is damaged: {str(error).partition(':')[0]}", file, line) from None
    return assets


def _asset(host: Element) -> list[Asset]:
    written = [address.get("addr", "") for address in host.findall("address") if address.get("addrtype") != "mac"]
    addresses = tuple(filter(None, map(canonical_address, written)))
    if not addresses or host.find("status[@state='up']") is None:
        return []
    names = [name.get("name", "").strip() for name in host.findall("hostnames/hostname")]
    ports = host.findall("ports/port/state[@state='open']/..")
    services = [f"{port.get('protocol')}/{port.get('portid')}" for port in ports if port.get("protocol") != "ip"]
    return [Asset(addresses, next(filter(None, names), None), services=dict.fromkeys(services))]
