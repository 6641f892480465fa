"""A CEF event in an RFC 5424 syslog message, over UDP, TCP (RFC 6587) or TLS (RFC 5425)."""

import re
import socket
import ssl
from contextlib import suppress
from datetime import UTC, datetime
from importlib.metadata import version
from ipaddress import ip_address

from sitcast.core.connections import TIMEOUT, reaching, tls
from sitcast.notify.message import Message, clip
from sitcast.notify.settings import Syslog

LONGEST = 2048  # bytes; RFC 5424 asks receivers to take this much
LINGER = 2.0  # seconds
PORTS = {"udp": 514, "tcp": 514, "tls": 6514}
# For CEF and for syslog, whose scale runs the other way.
SEVERITIES = {"calm": (1, 6), "normal": (3, 5), "elevated": (5, 4), "high": (8, 3), "severe": (10, 2)}


def send(channel: Syslog, message: Message) -> None:
    port, line = channel.port or PORTS[channel.protocol], _line(channel, message)
    with reaching(f"{channel.host}:{port}"):
        if channel.protocol == "udp":
            _send_datagram(channel.host, port, line)
        else:
            counted = channel.framing == "length" if channel.framing else channel.protocol == "tls"
            _send_stream(channel, port, b"%d %s" % (len(line), line) if counted else line + b"\n")


def _send_datagram(host: str, port: int, line: bytes) -> None:
    # IPv4 first: nothing answers a datagram, and more receivers listen there.
    family, kind, protocol, _, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_DGRAM))
    with socket.socket(family, kind, protocol) as link, suppress(TimeoutError):
        link.settimeout(0.05)
        link.connect(address)
        link.send(line)
        link.recv(1)  # raises if the host says at once that nothing listens


def _send_stream(channel: Syslog, port: int, frame: bytes) -> None:
    with socket.create_connection((channel.host, port), TIMEOUT) as plain:
        secure = channel.protocol == "tls"
        with tls(channel.ca_file).wrap_socket(plain, server_hostname=channel.host) if secure else plain as link:
            link.sendall(frame)
            # Syslog has no receipt. The nearest thing is that the receiver closes in turn, and does not reset.
            link.settimeout(LINGER)
            with suppress(TimeoutError, ssl.SSLEOFError):
                if isinstance(link, ssl.SSLSocket):
                    link.unwrap()
                else:
                    link.shutdown(socket.SHUT_WR)
                    link.recv(1)


def _line(channel: Syslog, message: Message) -> bytes:
    warning = message.warning
    cef, syslog = SEVERITIES["calm" if message.event in ("resolved", "test") else warning.level]
    stamp = message.time.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    machine = re.sub(r"[^!-~]", "", socket.gethostname())[:255] or "-"
    name = re.sub(r"[\\|]", r"\\\g<0>", clip(warning.title, 120))
    line = (
        f"<{8 * channel.facility + syslog}>1 {stamp} {machine} sitcast - {message.event} - "
        f"CEF:0|sitcast|sitcast|{version('sitcast')}|{warning.kind}|{name}|{cef}|"
    ).encode()
    pairs: list[bytes] = []
    for group in _extension(message):
        pair = " ".join(f"{key}={_escaped(value)}" for key, value in group.items()).encode()
        if all(group.values()) and len(line + b" ".join([*pairs, pair])) <= LONGEST:
            pairs.append(pair)
    return line + b" ".join(pairs)


def _escaped(value: object) -> str:
    return re.sub(r"[\\=]", r"\\\g<0>", clip(value, 250))


def _extension(message: Message) -> list[dict[str, object]]:
    """Fields by importance. A group is left out whole if a value is empty or there is no room."""
    warning = message.warning
    host = next((row.host for row in warning.hosts), None)
    source = next((row.source for row in warning.sources), None)
    signature = next((row.signature for row in warning.signatures), None)
    return [
        {"externalId": message.id, "act": message.event, "rt": _millis(message.time)},
        {"start": _millis(warning.opened)},
        {"end": _millis(warning.resolved)},
        {"cs1Label": "warning", "cs1": warning.id},
        {"cs2Label": "level", "cs2": warning.level},
        {"cs3Label": "site", "cs3": warning.site},
        _end(host, "dst", "dhost", "c6a3"),
        _end(source, "src", "shost", "c6a2"),
        {"cs4Label": "url", "cs4": warning.url},
        {"cs5Label": "signature", "cs5": signature},
        {"msg": warning.summary},
    ]


def _end(name: str | None, ipv4: str, named: str, ipv6: str) -> dict[str, object]:
    try:
        address = ip_address(name or "")
    except ValueError:
        return {named: name}
    return {ipv4: name} if address.version == 4 else {f"{ipv6}Label": ipv4, ipv6: name}


def _millis(moment: datetime | None) -> int | None:
    return int(moment.timestamp() * 1000) if moment else None
