"""Filters that find the raw alerts in the user's own tool. Log text in them stays text, whatever it holds."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC

from sitcast.core.text import CONTROL
from sitcast.render import shell_filters
from sitcast.render.shell_filters import EVE, LogFile
from sitcast.render.wanted import Wanted


@dataclass(frozen=True)
class Query:
    tool: str
    format: str
    text: str
    about: str  # what it assumes, and what it leaves out


@dataclass(frozen=True)
class Fields:
    """Where a search tool keeps what."""

    addresses: tuple[str, ...]
    names: tuple[str, ...]
    ports: tuple[str, ...]
    signatures: tuple[str, ...]
    users: tuple[str, ...]


_ECS = Fields(
    addresses=("source.ip", "destination.ip", "host.ip"),
    names=("host.name",),
    ports=("source.port", "destination.port"),
    signatures=("rule.name", "rule.description", "kibana.alert.rule.name", "signal.rule.name", "message"),
    users=("user.name",),
)
# Security Onion marks its alerts by their dataset or a tag, and Kibana's own are signals.
_ECS_ALERT = "(event.kind:(alert or signal) or event.dataset:(alert or suricata.alert) or tags:alert)"
_WAZUH = Fields(
    addresses=("agent.ip", "data.srcip", "data.dstip", "data.src_ip", "data.dest_ip", "data.win.eventdata.ipAddress"),
    names=("agent.name", "predecoder.hostname"),
    ports=("data.srcport", "data.dstport", "data.src_port", "data.dest_port"),
    signatures=("rule.description", "data.alert.signature"),
    users=("data.srcuser", "data.dstuser", "data.win.eventdata.targetUserName"),
)
_SPLUNK = Fields(("src", "dest"), ("src", "dest"), ("src_port", "dest_port"), ("signature",), ("user",))


def queries(wanted: Wanted, files: Sequence[LogFile], untested: Sequence[str] = ()) -> list[Query]:
    """The filters that are right for the wanted format, the best first. `untested` is what `wanted` could not say."""
    found = []

    def offer(tool: str, text: str, about: str, *also_untested: str) -> None:
        loose = [*also_untested, *untested]
        about += f" It does not test {', or '.join(loose)}, so it can find more." if loose else ""
        about += " A host or a port matches at either end." if wanted.parties or wanted.ports else ""
        found.append(Query(tool, wanted.format, text, about))

    text_files = [file for file in files if file.is_text]
    read, is_json = shell_filters.records(wanted.format, text_files)
    where = "" if files else " They were read from no file that is here now, so put in your own."
    where += " Files that are not plain text are left out." if len(text_files) < len(files) else ""
    if wanted.format == "wazuh":
        offer("Wazuh", _kibana(wanted, _WAZUH, "timestamp"), "For the Wazuh dashboard's search bar, on wazuh-alerts-*.")
    if wanted.format == EVE and is_json and (text_files or not files):
        offer("jq", f"{read} | {shell_filters.jq(wanted)}", f"For the alerts in Suricata's EVE records.{where}")
    if text_files or not files:
        pipeline, loose = shell_filters.grep(wanted)
        lines = " One failed login can write several lines." if wanted.format == "sshd" else ""
        offer("grep", f"{read} | {pipeline}", f"For the {wanted.format} records.{where}{lines}", *loose)
    if wanted.format in ("ecs", EVE):
        about = "For Kibana, Security Onion or OpenSearch Dashboards, if the alerts are there under ECS field names."
        offer("KQL", f"{_ECS_ALERT} and {_kibana(wanted, _ECS, '@timestamp')}", about)
    if wanted.format.startswith(("suricata", "snort")) and not (wanted.signature or "").startswith("Snort rule "):
        offer("Splunk", _splunk(wanted), "If the alerts are in Splunk, under the Common Information Model's names.")
    return found


def _tests(wanted: Wanted, fields: Fields, equals: Callable[[str, str | int], str], either: str) -> list[str]:
    def fields_for(name: str) -> tuple[str, ...]:
        # Elasticsearch refuses a whole query that holds an address field against a name.
        return fields.addresses if re.fullmatch(r"[0-9.]+|.*:.*", name) else fields.names

    groups = [[equals(field, name) for name in names for field in fields_for(name)] for names in wanted.parties]
    groups.append([equals(field, port) for port in wanted.ports for field in fields.ports])
    for value, places in ((wanted.signature, fields.signatures), (wanted.user, fields.users)):
        groups.append([equals(field, value) for field in places if value is not None])
    return [group[0] if len(group) == 1 else f"({either.join(group)})" for group in groups if group]


def _kibana(wanted: Wanted, fields: Fields, time: str) -> str:
    def equals(field: str, value: str | int) -> str:
        spelled = json.dumps(value, ensure_ascii=False).replace("\\\\", "\0")
        spelled = spelled.replace("\\b", "\\u0008").replace("\\f", "\\u000c").replace("\0", "\\\\")
        return f"{field}:" + re.sub(CONTROL, lambda match: f"\\u{ord(match[0]):04x}", spelled)

    start, end = (f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}" for moment in (wanted.start, wanted.end))
    return " and ".join([*_tests(wanted, fields, equals, " or "), f'{time} >= "{start}"', f'{time} < "{end}"'])


def _splunk(wanted: Wanted) -> str:
    def equals(field: str, value: str | int) -> str:
        # A backtick starts a macro and a dollar a token, and neither has an escape: the wildcard stands in.
        return f'{field}="' + re.sub(r'[\\"]', r"\\\g<0>", re.sub(f"{CONTROL}|[`$]", "*", str(value))) + '"'

    during = f"earliest={wanted.start.timestamp():.0f} latest={wanted.end.timestamp():.0f}"
    return " ".join(["index=*", during, *(_tests(wanted, _SPLUNK, equals, " OR ") or ["signature=*"])])
