"""The table of envelopes and log formats. A module is imported when a line first bears its marks."""

import re
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

import polars as pl

from sitcast.readers.formats import marks
from sitcast.readers.formats.marks import JSON, key
from sitcast.readers.lines import Skim
from sitcast.readers.records import Context, Parsed, claim

KNOWN_FORMATS = (
    "Suricata, Snort, Zeek, Wazuh, OSSEC, sshd, dropbear, Cowrie, fail2ban, iptables, pfSense, OPNsense, ModSecurity, "
    "CEF, ECS and OCSF"
)
_LINES_JUDGED, _MARKED_SHARE = 200, 0.1


@dataclass(frozen=True)
class Format:
    module: str
    marks: tuple[str, ...]  # patterns that a line of this format matches, all of them; the first is anchored
    follows: bool = False  # whether unmarked lines belong to a marked one before them
    envelope: bool = False  # whether the module is in `envelopes`

    @property
    def is_json(self) -> bool:
        return self.marks[0].startswith(JSON)

    def marked(self) -> pl.Expr:
        return pl.all_horizontal(pl.col("text").str.contains(mark) for mark in self.marks)

    def is_marked(self, text: str) -> bool:
        return all(re.search(mark, text) for mark in self.marks)

    def load(self) -> ModuleType:
        return import_module(f"sitcast.readers.{'envelopes' if self.envelope else 'formats'}.{self.module}")

    def parse(self, lines: pl.DataFrame, context: Context) -> Parsed:
        if not self.envelope:
            parsed: Parsed = self.load().parse(lines, context)
            return parsed
        from sitcast.readers.formats import payloads  # it uses this table

        messages = self.load().unwrap(lines, context)
        parts, unknown = payloads.parse(messages, context)
        return Parsed(parts, claim(lines, claim(messages.select("row"), unknown).rest).rest)


_SEARCH_HIT = JSON + r'\s*"(?:_index|_id|_source|_type|_score|preview|result|offset)"'
_JOURNAL = key("__REALTIME_TIMESTAMP|_HOSTNAME|SYSLOG_IDENTIFIER|_COMM")
_WAZUH = key(r"agent|agent\.\w+|manager|sidid|decoder|firedtimes")
_ECS = "|".join([key(r"(?:event\.)?kind", r'\[?\s*"(?:alert|signal|event|metric|state)"'), key("ecs", r"\{")])
_EVE_TYPES = (
    "flow|netflow|dns|mdns|http|tls|quic|ssh|smb|smtp|ftp|dhcp|ntp|snmp|sip|krb5|rdp|fileinfo|anomaly|drop|stats|engine"
)
_EVE_ALERT = key("alert", r"\{") + r'|"alert\.signature'
_EVE = (
    f"{_EVE_ALERT}|" + key("event_type", f'"(?:{_EVE_TYPES})"'),
    f"{_EVE_ALERT}|" + key("flow_id") + "|" + key(_EVE_TYPES, r"\{"),
)
_SNORT = key("src_ap|dst_ap|pkt_num|pkt_gen|gid") + "|" + key("rule", r'"[0-9]+:[0-9]+:[0-9]+"')
_ZEEK = key("note", r'"\w+::') + "|" + key(r"id\.orig_h|_path|fuid|ts_delta|events_proc|certificate\.serial")
_SNORT_CSV = rf'^{marks.IDS_TIME} ?, ?[0-9]+,(?:[0-9]+,[0-9]+,"| ?[A-Za-z-]+, ?[a-z_]+, ?[0-9]+, ?(?:C2S|S2C|UNK),)'
_FAIL2BAN = r"^[0-9-]{10} [0-9:]{8},[0-9]{3} (?:fail2ban\.|[0-9A-F]{6,16} [A-Z]{4,5} )"
_WEB_SERVER = rf"^(?:{marks.NGINX_TIME} \[[a-z]+\] [0-9]+#|{marks.APACHE_TIME} \[[a-z0-9_:-]+\] )"

# A format that wraps another stands before it.
FORMATS = (
    Format("search_hit", (_SEARCH_HIT, key("_source|result", r"\{")), envelope=True),
    Format("journal", (JSON, _JOURNAL), envelope=True),
    Format("container", (JSON, key("log", '"'), key("stream", '"std'), key("time")), envelope=True),
    Format("wazuh", (JSON, r'"rule"\s*:\s*\{|"rule\.level"', key(r"(?:rule\.)?level", '"?[0-9]'), _WAZUH)),
    Format("ocsf", (JSON, key("class_uid"))),
    Format("ecs", (JSON, key("@timestamp"), _ECS)),
    Format("eve", (JSON, key("event_type"), *_EVE)),
    Format("cowrie", (JSON, key("eventid", r'"cowrie\.'))),
    Format("snort_json", (JSON, key("src_ap|dst_ap|src_addr|dst_addr|pkt_num|seconds"), _SNORT)),
    Format("zeek_json", (JSON, key("ts"), _ZEEK)),
    Format("wazuh_alerts_log", (r"^\*\* Alert [0-9]+\.[0-9]+:",), follows=True),
    Format("zeek_tsv", (r"^#(?:separator |fields(?:\t|#011))",), follows=True),
    Format("ids_fast", (rf"^{marks.IDS_TIME} +(?:\[[A-Za-z_ ]+\] +)?\[\*\*\] ",)),
    Format("snort_csv", (_SNORT_CSV,)),
    Format("snort_full", (r"^\[\*\*\] .*\[\*\*\]$",), follows=True),
    Format("cef", (f"^{marks.CEF}",)),
    Format("fail2ban", (_FAIL2BAN,)),
    Format("modsecurity", (_WEB_SERVER,)),
    Format("container", (marks.CONTAINER_TEXT,), envelope=True),
    Format("syslog", (marks.SYSLOG,), envelope=True),
    Format("shipper", (JSON, key("_raw|message|log", '"')), envelope=True),
)
# Many tables of events have a "message" too. These keys show that a shipper wrote the record.
_SHIPPED = key("source_type|appname|ident|programname") + "|" + key("log", '"')


def by_module(module: str) -> Format:
    return next(known for known in FORMATS if known.module == module)


def _usual(context: Context) -> Format | None:
    return next((known for known in FORMATS if known.module == context.get("usual")), None)


def skim(context: Context) -> Skim | None:
    """How the file's usual format thins a block before it is cut into lines, if its module has a `skim`."""
    return getattr(usual.load(), "skim", None) if (usual := _usual(context)) else None


def is_log(lines: pl.DataFrame) -> bool:
    """Whether a file that starts with these lines ("text") is a log, and not a table or something else."""
    sample = lines.select("text").head(_LINES_JUDGED)
    if by_module("search_hit").is_marked(sample["text"][0]):
        sample = by_module("search_hit").load().documents(sample)
    if shown_by(sample["text"][0]):
        return True
    marked = (known.marked() & pl.col("text").str.contains(_proof(known)) for known in FORMATS)
    return bool(sample.select(pl.any_horizontal(marked).mean()).item() >= _MARKED_SHARE)


def _proof(known: Format) -> str:
    return _SHIPPED + '|"_raw"' if known.module == "shipper" else ""


def shown_by(line: str) -> Format | None:
    """The format whose marks the line bears, if that is enough to show that its file is a log."""
    return next((known for known in FORMATS if known.is_marked(line) and re.search(_proof(known), line)), None)


def first_marked(lines: pl.DataFrame) -> tuple[int, Format] | None:
    """The position of the first line that bears a format's marks, and that format."""
    for text in lines["text"].head(1):
        if found := next((known for known in FORMATS if known.is_marked(text)), None):
            return 0, found
    firsts = lines.select(known.marked().arg_true().min().alias(str(place)) for place, known in enumerate(FORMATS))
    places = [(place, known) for place, known in zip(firsts.row(0), FORMATS, strict=True) if place is not None]
    return min(places, key=lambda pair: pair[0], default=None)


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    """Offers every line to the usual format, and what is left to each format whose marks it bears.

    The usual format is that of the first marked line.
    """
    none = unknown = lines.select("row", "text").clear()
    if not _usual(context):
        if (first := first_marked(lines)) is None:
            return Parsed([], lines)
        unknown, lines, context["usual"] = lines.head(first[0]), lines.slice(first[0]), first[1].module
    parts, usual = [], _usual(context)
    for known in sorted(FORMATS, key=lambda known: known != usual):
        if lines.is_empty():
            break
        if known == usual or context.get(known.module):
            offered, others = lines, none
        elif not (marked := lines.select(known.marked()).to_series()).any():
            continue
        elif known.follows:
            offered, others = lines.filter(marked.cum_max()), lines.filter(~marked.cum_max())
        else:
            offered, others = lines.filter(marked), lines.filter(~marked)
        parsed = known.parse(offered, context)
        parts += parsed.parts
        lines = pl.concat([others, parsed.rest.select("row", "text")]).sort("row")
    return Parsed(parts, pl.concat([unknown, lines.select("row", "text")]))
