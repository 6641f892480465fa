"""Filters that find the raw alerts in the user's own tool. Log text in them stays text, whatever it holds."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sitcast.core.text import CONTROL


@dataclass(frozen=True)
class Wanted:
    start: datetime
    end: datetime
    hosts: Sequence[str] = ()  # addresses and names, any of which may be at either end
    service: str | None = None
    signature: str | None = None
    rule: str | None = None
    source: str | None = None

    @property
    def port(self) -> int | None:
        match = re.fullmatch(r"(?:tcp|udp|sctp)/([0-9]{1,5})", self.service or "")
        return int(match[1]) if match else None

    @property
    def sid(self) -> tuple[int, int] | None:
        match = re.fullmatch(r"([0-9]{1,10}):([0-9]{1,10})", self.rule or "")
        return (int(match[1]), int(match[2])) if match else None


@dataclass(frozen=True)
class Fields:
    """Where a tool keeps what."""

    addresses: tuple[str, ...]
    ports: tuple[str, ...]
    signatures: tuple[str, ...]
    names: tuple[str, ...] = ()  # those that take no address, or any text


def queries(wanted: Wanted) -> list[dict[str, str]]:
    """`tool`, `about` and `text` for each tool."""
    return [{"tool": tool, "about": about, "text": write(wanted)} for tool, (about, write) in _TOOLS.items()]


def likeliest_tool(formats: Iterable[str]) -> str:
    known = {"suricata-eve": "jq", "wazuh": "Wazuh", "ecs": "KQL"}
    return next((known[each] for each in formats if each in known), "grep")


def _tests(wanted: Wanted, fields: Fields, equals: Callable[[str, str | int], str], either: str) -> list[str]:
    def ends(values: Iterable[str]) -> list[tuple[str, str | int]]:
        # Elasticsearch refuses a whole query that holds an address field against a name.
        return [
            (field, value)
            for value in values
            for field in (fields.addresses if re.fullmatch(r"[0-9.]+|.*:.*", value) else fields.names)
        ]

    groups = [
        ends(wanted.hosts),
        [(field, wanted.port) for field in fields.ports if wanted.port is not None],
        [(field, wanted.signature) for field in fields.signatures if wanted.signature is not None],
        ends(filter(None, [wanted.source])),
    ]
    written = [[equals(*pair) for pair in group] for group in groups if group]
    return [group[0] if len(group) == 1 else f"({either.join(group)})" for group in written]


def _jq(wanted: Wanted) -> str:
    def equals(field: str, value: str | int) -> str:
        # With no quote and no doubled backslash in it, the text cannot leave the quotes of any shell.
        spelled = re.sub(r"\\[\\\"]|'", lambda match: f"\\u{ord(match[0][-1]):04x}", json.dumps(value))
        return f".{field} == {spelled}"

    ends = "src_ip", "dest_ip"
    tests = _tests(wanted, Fields(ends, ("src_port", "dest_port"), ("alert.signature",), ends), equals, " or ")
    tests += [equals("alert.signature_id", sid[1]) for sid in [wanted.sid] if sid]
    # jq's own date functions ignore the offset.
    epoch = '(.[:19] + "Z" | fromdate) - (.[-5:-2] | tonumber) * 3600 - (.[-5:-4] + .[-2:] | tonumber) * 60'
    during = f"(.timestamp | {epoch} | . >= {wanted.start.timestamp():.0f} and . < {wanted.end.timestamp():.0f})"
    return "jq -c 'select(" + "\n  and ".join(['.event_type == "alert"', *tests, during]) + ")' eve.json"


def _kibana(wanted: Wanted, fields: Fields, time: str, *always: str) -> str:
    def equals(field: str, value: str | int) -> str:
        spelled = json.dumps(value, ensure_ascii=False).replace("\\\\", "\0")
        spelled = spelled.replace("\\b", "\\u0008").replace("\\f", "\\u000c").replace("\0", "\\\\")
        return f"{field}:" + re.sub(CONTROL, lambda match: f"\\u{ord(match[0]):04x}", spelled)

    start, end = (f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" for moment in (wanted.start, wanted.end))
    return " and ".join([*always, *_tests(wanted, fields, equals, " or "), f'{time} >= "{start}"', f'{time} < "{end}"'])


def _kql(wanted: Wanted) -> str:
    ends, ports = ("source.ip", "destination.ip", "host.ip"), ("source.port", "destination.port")
    fields = Fields(ends, ports, ("rule.name", "rule.description"), ("host.name",))
    return _kibana(wanted, fields, "@timestamp", "event.kind:alert")


def _wazuh(wanted: Wanted) -> str:
    ends = "agent.ip", "data.srcip", "data.dstip", "data.src_ip", "data.dest_ip"
    ports = "data.srcport", "data.dstport", "data.src_port", "data.dest_port"
    signatures = "rule.description", "data.alert.signature"
    return _kibana(wanted, Fields(ends, ports, signatures, ("agent.name", "predecoder.hostname")), "timestamp")


def _splunk(wanted: Wanted) -> str:
    def equals(field: str, value: str | int) -> str:
        # A backtick starts a macro and a dollar a token, and neither has an escape: the wildcard stands in.
        return f'{field}="' + re.sub(r'[\\"]', r"\\\g<0>", re.sub(f"{CONTROL}|[`$]", "*", str(value))) + '"'

    ends = "src", "dest"
    tests = _tests(wanted, Fields(ends, ("src_port", "dest_port"), ("signature",), ends), equals, " OR ")
    during = f"earliest={wanted.start.timestamp():.0f} latest={wanted.end.timestamp():.0f}"
    return " ".join(["index=*", during, *(tests or ["signature=*"])])


def _grep(wanted: Wanted) -> str:
    def any_of(words: Iterable[str]) -> str:
        patterns = (re.sub(r"[^A-Za-z0-9 :._-]+", "*", word).replace(".", "[.]").replace("*", ".*") for word in words)
        return "grep -w " + " ".join(f"-e '{pattern}'" for pattern in patterns)

    steps = [f"grep -F '[{sid[0]}:{sid[1]}:'" for sid in [wanted.sid] if sid]
    steps += [any_of(words) for words in (wanted.hosts, [wanted.source or ""], [str(wanted.port or "")]) if any(words)]
    return " | ".join(["zcat -f *.log*", *steps])


_TOOLS: dict[str, tuple[str, Callable[[Wanted], str]]] = {
    "jq": ("For Suricata's eve.json.", _jq),
    "KQL": ("For Kibana, Security Onion and OpenSearch Dashboards, with ECS field names.", _kql),
    "Splunk": ("With the field names of the Common Information Model.", _splunk),
    "Wazuh": ("For the search bar of the Wazuh dashboard, on wazuh-alerts-*.", _wazuh),
    "grep": ("For text logs such as fast.log or syslog. It does not limit the time.", _grep),
}
