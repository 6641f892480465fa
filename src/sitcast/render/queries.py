"""Filters that find the raw alerts in the user's own tool. Log text in them stays text, whatever it holds."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from sitcast.core.reading import FileAccount
from sitcast.core.text import CONTROL

_EVE = "suricata-eve"
_TOOL_BY_FORMAT = {_EVE: "jq", "wazuh": "Wazuh", "ecs": "KQL"}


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


def queries(wanted: Wanted, files: Sequence[FileAccount] = ()) -> list[dict[str, str]]:
    """`tool`, `about` and `text` for each tool. The commands name the files that were read, if those are few."""
    eve = [file for file in files if _EVE in file.formats]
    text = [file for file in files if file.formats and _TOOL_BY_FORMAT.keys().isdisjoint(file.formats)]
    written = {
        "jq": ("For Suricata's eve.json.", f"{_read(eve, 'eve.json*')} | {_jq(wanted)}"),
        "KQL": ("For Kibana, Security Onion and OpenSearch Dashboards, with ECS field names.", _kql(wanted)),
        "Splunk": ("With the field names of the Common Information Model.", _splunk(wanted)),
        "Wazuh": ("For the search bar of the Wazuh dashboard, on wazuh-alerts-*.", _wazuh(wanted)),
        "grep": ("For text logs. It does not limit the time.", " | ".join([_read(text, "*.log*"), *_greps(wanted)])),
    }
    return [{"tool": tool, "about": about, "text": text} for tool, (about, text) in written.items()]


def likeliest_tool(files: Sequence[FileAccount]) -> str:
    return next((_TOOL_BY_FORMAT[each] for file in files for each in file.formats if each in _TOOL_BY_FORMAT), "grep")


def _read(files: Sequence[FileAccount], otherwise: str) -> str:
    paths = [file.file for file in files]
    plain = 0 < len(paths) <= 3 and all(re.fullmatch(r"/[\w./-]+(?<!\.bz2|\.zst)(?<!\.xz)", path) for path in paths)
    return f"zcat -f {' '.join(paths) if plain else otherwise}"


def _tests(wanted: Wanted, fields: Fields, equals: Callable[[str, str | int], str], either: str) -> list[str]:
    def ends(values: Iterable[str]) -> list[tuple[str, str | int]]:
        # Elasticsearch refuses a whole query that holds an address field against a name.
        return [
            (field, value)
            for value in values
            for field in (fields.addresses if re.fullmatch(r"[0-9.]+|.*:.*", value) else fields.names)
        ]

    groups: list[list[tuple[str, str | int]]] = [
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
    during = f"(.timestamp | {epoch}\n    | . >= {wanted.start.timestamp():.0f} and . < {wanted.end.timestamp():.0f})"
    return "jq -c 'select(" + "\n  and ".join(['.event_type == "alert"', *tests, during]) + ")'"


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


def _greps(wanted: Wanted) -> list[str]:
    def any_of(words: Iterable[str]) -> str:
        patterns = (re.sub(r"[^A-Za-z0-9 :._-]+", "*", word).replace(".", "[.]").replace("*", ".*") for word in words)
        return "grep -w " + " ".join(f"-e '{pattern}'" for pattern in patterns)

    steps = [f"grep -F '[{sid[0]}:{sid[1]}:'" for sid in [wanted.sid] if sid]
    steps += [any_of(words) for words in (wanted.hosts, [wanted.source or ""], [str(wanted.port or "")]) if any(words)]
    return steps
