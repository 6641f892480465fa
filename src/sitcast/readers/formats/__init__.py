"""The table of log formats. A format's module is imported when a line first bears its marks."""

import re
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

import polars as pl

from sitcast.readers.records import Context, Parsed

_HOUR = r"(?:[A-Z][a-z]{2} +[0-9]{1,2}(?: [0-9]{4})? |[0-9]{4}-[0-9]{2}-[0-9]{2}[T ])[0-9]{2}"
SYSLOG_STAMP = rf"(?:<[0-9]{{1,3}}>(?:1 )?)?{_HOUR}:[0-9]{{2}}:[0-9]{{2}}(?:[.,][0-9]+)?(?:Z|[+-][0-9:]{{4,5}})?"
IDS_STAMP = r"(?:[0-9]{2}/[0-9]{2}(?:/[0-9]{2,4})?-|[0-9]{4}-[0-9]{2}-[0-9]{2} )[0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?"
# No word before the last may end in a colon, or a user name in sshd's log could pass for a record.
CEF_START = rf"^(?:{SYSLOG_STAMP}(?: +[^ ]*[^ :]){{0,6}}(?: [^ ]+:)? +|<[0-9]{{1,3}}>)?CEF: ?[0-9]\|"
FAIL2BAN_START = r"^[0-9]{4}-[0-9]{2}-[0-9]{2} [0-9]{2}:[0-9]{2}:[0-9]{2},[0-9]{3} fail2ban\."
_JSON = r"^\{"


def _key(name: str, value: str = "") -> str:
    return rf'"(?:{name})"\s*:\s*{value}'


@dataclass(frozen=True)
class Format:
    module: str
    marks: tuple[str, ...]  # patterns that a line of this format matches, all of them
    follows: bool = False  # whether unmarked lines belong to a marked one before them

    def marked(self) -> pl.Expr:
        return pl.all_horizontal(pl.col("text").str.contains(mark) for mark in self.marks)

    def is_marked(self, text: str) -> bool:
        return all(re.search(mark, text) for mark in self.marks)

    def load(self) -> ModuleType:
        return import_module(f"{__name__}.{self.module}")


_ENVELOPE = r'^\{\s*"(?:_index|_id|_source|_type|_score|preview|result|offset)"'
_WAZUH = _key(r"agent|agent\.\w+|manager|sidid|decoder|firedtimes")
_ECS = _key(r"(?:event\.)?kind", r'\[?\s*"(?:alert|signal|event|metric|state)"')
_EVE_TYPES = (
    "flow|netflow|dns|mdns|http|tls|quic|ssh|smb|smtp|ftp|dhcp|ntp|snmp|sip|krb5|rdp|fileinfo|anomaly|drop|stats|engine"
)
_EVE_ALERT = _key("alert", r"\{") + r'|"alert\.signature'
_EVE = (
    f"{_EVE_ALERT}|" + _key("event_type", f'"(?:{_EVE_TYPES})"'),
    f"{_EVE_ALERT}|" + _key("flow_id") + "|" + _key(_EVE_TYPES, r"\{"),
)
_SNORT = _key("src_ap|dst_ap|pkt_num|pkt_gen|gid") + "|" + _key("rule", r'"[0-9]+:[0-9]+:[0-9]+"')
_ZEEK = _key("note", r'"\w+::') + "|" + _key(r"id\.orig_h|_path|fuid|ts_delta|events_proc|certificate\.serial")
_SYSLOG = rf"^{SYSLOG_STAMP} +(?:[^ ,;]+ +)?(?:[^ ,;]+: |last message repeated |-- MARK)|^<[0-9]{{1,3}}>1 "

# A format that wraps another stands before it.
FORMATS = (
    Format("wrapped", (_ENVELOPE, _key("_source|result", r"\{"))),
    Format("journald", (_JSON, _key("__REALTIME_TIMESTAMP"))),
    Format("wazuh", (_JSON, r'"rule"\s*:\s*\{|"rule\.level"', _key(r"(?:rule\.)?level", '"?[0-9]'), _WAZUH)),
    Format("ocsf", (_JSON, _key("class_uid"))),
    Format("ecs", (_JSON, _key("@timestamp"), _ECS)),
    Format("eve", (_JSON, _key("event_type"), *_EVE)),
    Format("cowrie", (_JSON, _key("eventid", r'"cowrie\.'))),
    Format("snort_json", (_JSON, _key("src_ap|dst_ap|src_addr|dst_addr|pkt_num|seconds"), _SNORT)),
    Format("zeek_json", (_JSON, _key("ts"), _ZEEK)),
    Format("zeek_tsv", (r"^#(?:separator |fields\t)",), follows=True),
    Format("ids_fast", (rf"^{IDS_STAMP} +(?:\[[A-Za-z_ ]+\] +)?\[\*\*\] ",)),
    Format("snort_full", (r"^\[\*\*\] .*\[\*\*\]$",), follows=True),
    Format("cef", (CEF_START,)),
    Format("fail2ban", (FAIL2BAN_START,)),
    Format("syslog", (_SYSLOG,)),
)


def by_module(module: str) -> Format:
    return next(known for known in FORMATS if known.module == module)


def skim(context: Context) -> list[pl.Expr]:
    """The columns that the file's usual format asks to get with its lines, if its module has a SKIM."""
    return getattr(by_module(context["usual"]).load(), "SKIM", []) if "usual" in context else []


def first_marked(lines: pl.DataFrame) -> tuple[int, Format] | None:
    """The position of the first line that bears a format's marks, and that format."""
    for text in lines["text"].head(1):
        if found := next((known for known in FORMATS if known.is_marked(text)), None):
            return 0, found
    firsts = lines.select(known.marked().arg_true().min().alias(known.module) for known in FORMATS).row(0)
    places = [(place, known) for place, known in zip(firsts, FORMATS, strict=True) if place is not None]
    return min(places, key=lambda pair: pair[0], default=None)


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    """Offers every line to the usual format, and what is left to each format whose marks it bears.

    The usual format is that of the first marked line.
    """
    none = unknown = lines.select("row", "text").clear()
    if "usual" not in context:
        if (first := first_marked(lines)) is None:
            return Parsed([], lines)
        unknown, lines, context["usual"] = lines.head(first[0]), lines.slice(first[0]), first[1].module
    parts, usual = [], context["usual"]
    for known in sorted(FORMATS, key=lambda known: known.module != usual):
        if lines.is_empty():
            break
        if known.module == usual or context.get(known.module):
            offered, others = lines, none
        elif not (marked := lines.select(known.marked()).to_series()).any():
            continue
        elif known.follows:
            offered, others = lines.filter(marked.cum_max()), lines.filter(~marked.cum_max())
        else:
            offered, others = lines.filter(marked), lines.filter(~marked)
        parsed = known.load().parse(offered, context)
        parts += parsed.parts
        lines = pl.concat([others, parsed.rest.select("row", "text")]).sort("row")
    return Parsed(parts, pl.concat([unknown, lines.select("row", "text")]))
