"""The inventory: a table of hosts and ranges, or nmap's XML."""

import io
import math
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_address, ip_interface, summarize_address_range

from sitcast.core.errors import SitcastError
from sitcast.core.inventory import IMPORTANCE_WORDS, Asset
from sitcast.readers.fields import canonical_address
from sitcast.readers.tables.addresses import SERVICE_PORTS
from sitcast.readers.tables.inventory_columns import ALIASES, find_columns
from sitcast.readers.tables.load import TOTAL, file_name, open_named, read_rows
from sitcast.readers.tables.names import known_keys
from sitcast.readers.tables.nmap import read_nmap
from sitcast.readers.tables.table import LINE
from sitcast.readers.tables.words import blanks, english, shown

MAX_BYTES = 512 << 20
MAX_CELLS = 20_000_000
NO_ADDRESS = ("dhcp", "dynamic", "unknown", "tbd")
IMPORTANCE_SYNONYMS = {
    **dict.fromkeys(["very low", "not critical"], "low"),
    **dict.fromkeys(["med", "moderate", "less critical"], "medium"),
    **dict.fromkeys(["somewhat critical"], "high"),
    **dict.fromkeys(["crit", "very high", "most critical"], "critical"),
}
UDP_SERVICES = {"dns", "ntp", "snmp"}
_LIST = re.compile(r"[\s,;|]+")
_SERVICE = re.compile(
    r"(?:(tcp|udp|sctp)[/:])?(\d{1,5})(?:-(\d{1,5}))?(?:\.0)?(?:/(tcp|udp|sctp))?(?:[=:](.+))?|([a-z0-9]+)(?:[=:](.+))?",
    re.ASCII,
)
Row = dict[str, str]


def read_inventory(path: str | os.PathLike[str]) -> list[Asset]:
    with open_named(os.fspath(path), MAX_BYTES) as stream:
        file, data = file_name(os.fspath(path)), stream.read()
    if re.match(rb"(?:\xef\xbb\xbf)?\s*(?:```\w*\s*)?<", data):
        return read_nmap(data, file)
    rows, _ = read_rows(io.BytesIO(data), file, known_keys(ALIASES, {}), MAX_CELLS, whole_lists=True)
    columns = find_columns(rows, file)
    # Of spellings such as HQ and hq, the commonest stands for all.
    spelled = Counter(_tidy(cell, "site") for name in columns["site"] for cell in rows[name]).most_common()
    sites = {site.casefold().rstrip("."): site for site, _ in reversed(spelled)}
    assets: dict[tuple[object, ...], Asset] = {}
    for place, cells in enumerate(rows.iter_rows(named=True)):
        row = _row(cells, columns)
        if _is_remark(row, first=place == 0):
            continue
        row["site"] = sites.get(row["site"].casefold().rstrip("."), row["site"])
        try:
            asset = _asset(row)
            identity = (asset.addresses, asset.name, asset.site)
            assets[identity] = _merged(assets.get(identity, asset), asset)
        except SitcastError as error:
            raise SitcastError(str(error), file, cells[LINE]) from None
    if not assets:
        raise SitcastError("the inventory lists no hosts", file)
    return list(assets.values())


def _row(cells: dict[str, object], columns: dict[str, list[str]]) -> Row:
    filled = {
        field: [text for name in names if (text := _tidy(cells[name], field))] for field, names in columns.items()
    }
    filled["address"] = [text for text in filled["address"] if text.lower() not in NO_ADDRESS]
    row = {field: " ".join(texts if field in ("address", "services") else texts[:1]) for field, texts in filled.items()}
    row["address"] = row["address"] or row["range"]  # beside a host's address, its subnet only describes it
    if row["last"]:
        row["address"] += "-" + row["last"]
    elif row["mask"] and re.fullmatch(r"[\d.]+", row["address"]):
        row["address"] += "/" + row["mask"].lstrip("/")
    return row


def _tidy(cell: object, field: str) -> str:
    text = "" if cell is None else unicodedata.normalize("NFKC", str(cell)).strip()
    return "" if text.lower() in blanks(field) else text


def _is_remark(row: Row, *, first: bool) -> bool:
    """A total, a row of units under the header, or one that says nothing of any host."""
    if re.search(r"\d", row["address"]):
        return False
    filled = [cell for cell in row.values() if cell]
    units = first and all(re.fullmatch(r"[(\[].*[)\]]|units?", cell, re.IGNORECASE) for cell in filled)
    return not filled or units or any(re.match(TOTAL, cell) for cell in filled)


def _asset(row: Row) -> Asset:
    written = _LIST.split(re.sub(r"\s*([-/\u2013])\s*", r"\1", row["address"]).replace("\u2013", "-"))
    addresses = [address for text in written if text for address in _addresses(text)]
    name = row["name"] or None
    for text in (row["name"], row["site"]):
        if "\ufffd" in text:
            raise SitcastError(f"no log will match {shown(text)}")
    if name and not addresses and (address := canonical_address(name)):
        addresses, name = [address], None
    if not addresses and not name:
        raise SitcastError("the row has neither an address nor a name")
    services = dict(_services(row["services"], row["protocol"].lower(), _importance(row["service_importance"])))
    return Asset(tuple(dict.fromkeys(addresses)), name, _importance(row["importance"]), services, row["site"] or None)


def _merged(earlier: Asset, later: Asset) -> Asset:
    """A host may have a row for each service."""
    if None not in (earlier.importance, later.importance) and earlier.importance != later.importance:
        problem = f"an earlier row gives {later.name or later.addresses[0]} another importance"
        raise SitcastError(f"{problem}; if it is the service's, name the column service_importance")
    importance = earlier.importance if later.importance is None else later.importance
    return Asset(later.addresses, later.name, importance, {**earlier.services, **later.services}, later.site)


def _addresses(text: str) -> list[str]:
    text = text if ":" in text else re.sub(r"\b0+(?=\d)", "", text)  # padded, so as to sort
    if address := canonical_address(text):
        return [address]
    with suppress(ValueError, TypeError):
        if wild := re.fullmatch(r"((?:\d+\.){1,3})[*xX](?:\.[*xX]){0,2}", text):
            known = wild[1].count(".")
            return [str(ip_interface(wild[1] + ".".join("0" * (4 - known)) + f"/{8 * known}").network)]
        if "-" not in text:
            # 10.0.0.7/24 is a host with its netmask, as address management tools write it.
            both = ip_interface(text)
            return [str(both.network if both.ip == both.network[0] and both.network.num_addresses > 1 else both.ip)]
        first, _, last = text.partition("-")
        last = f"{first.rpartition('.')[0]}.{last}" if last.isdecimal() else last
        return [str(block) for block in summarize_address_range(ip_address(first), ip_address(last))]
    raise SitcastError(f"{text[:60]!r} is not an address or a range such as 10.0.0.7, 10.0.0.0/24 or 10.0.0.5-20")


def _importance(text: str) -> float | None:
    if text.lower().strip(". ") in ("", "unknown"):
        return None
    word = english(text.lower()).strip("0123456789 ")  # in "2 - High", the word counts
    if (word := IMPORTANCE_SYNONYMS.get(word, word)) in IMPORTANCE_WORDS:
        return IMPORTANCE_WORDS[word]
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise SitcastError(f"the importance {text!r} may have a decimal comma or a thousands mark; write it without")
    with suppress(ValueError):
        if 0 <= (number := float(text.replace(",", "."))) < math.inf:
            return number
    raise SitcastError(
        f"the importance {text[:60]!r} is not a number from 0 up or one of {', '.join(IMPORTANCE_WORDS)}"
    )


def _services(text: str, protocol: str, importance: float | None) -> Iterator[tuple[str, float | None]]:
    text = re.sub(r"\s*\(([^()]*)\)", lambda match: f"={match[1]}" if _is_importance(match[1]) else "", text.lower())
    text = re.sub(r"\b(tcp|udp|sctp) (?=\d)", r"\1/", re.sub(r"\s*([=:/])\s*", r"\1", text))
    items = [item for item in re.split(r"[\s;|]+|,(?!(?<=[=:]\d,)\d(?:[\s;|]|$))", text) if item not in ("", "0")]
    matches = [_SERVICE.fullmatch(item.rstrip(".")) for item in items]
    for item, match in zip(items, matches, strict=True):
        if (
            match
            and match[6]
            and not match[7]
            and any(other and other[2] for other in matches)
            and match[6] not in SERVICE_PORTS
        ):
            continue  # a label beside the port's number
        port = int(match[2] or SERVICE_PORTS.get(match[6], 0)) if match else 0
        last = int((match and match[3]) or port)
        if not match or not 0 < port <= last < 65536:
            raise SitcastError(f"{item[:60]!r} is not a service such as tcp/443, 22, ssh or udp/53=high")
        stated = _importance(match[5] or match[7] or "")
        usual = "udp" if match[6] in UDP_SERVICES else "tcp"
        transport = match[1] or match[4] or (protocol if protocol in ("tcp", "udp", "sctp") else usual)
        yield from ((f"{transport}/{n}", importance if stated is None else stated) for n in range(port, last + 1))


def _is_importance(text: str) -> bool:
    return text in IMPORTANCE_WORDS or bool(re.fullmatch(r"[\d.]+", text))
