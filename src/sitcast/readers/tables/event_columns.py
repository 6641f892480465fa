"""Works out which columns of an event table hold which of an alert's fields."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import chain

import polars as pl

from sitcast.core.errors import SitcastError
from sitcast.readers.tables.addresses import share_of_addresses
from sitcast.readers.tables.event_severity import WRITERS, Scale, severity_columns, split_scale
from sitcast.readers.tables.names import chosen_column, key, keys, listed, named, worded
from sitcast.readers.tables.numbers import share_of_numbers
from sitcast.readers.tables.spellings import looks_like_date
from sitcast.readers.tables.table import NotATable, Table
from sitcast.readers.tables.time_columns import ZONE_COLUMNS, TimeColumns, are_hours, has_clock, time_columns

# A row's value is the first that it has among these.
USUAL = {
    "time": keys(
        "_time @timestamp timestamp time_stamp datetime date_time event_time event_timestamp ts time_generated "
        "generated_time utc_time date time alert_time detection_time detected detected_at occurred_at created_at "
        "created time_created creation_time event_date log_time receive_time start_time first_seen first_activity "
        "epoch when"
    ),
    "signature": keys(
        "alert.signature data.alert.signature suricata.eve.alert.signature signature signature_name sig_name "
        "kibana.alert.rule.name rule.name rule.description alert_name alert_title alert_message threat_name "
        "threat/content_name attack_name event_name search_name finding_info.title"
    ),
    "rule": keys("alert.signature_id data.alert.signature_id signature_id sig_id sid rule.id event_code event.code"),
    "category": keys(
        "alert.category data.alert.category rule.category category classification classtype attack_type attack_cat "
        "attack_category threat_category alert_type rule.groups"
    ),
    "severity": keys(
        "alert.severity data.alert.severity suricata.eve.alert.severity kibana.alert.severity severity severity_level "
        "severity_label event.severity_label severity_name urgency priority prio rule.level event.severity severity_id "
        "threat_level risk_level risk sev cvss risk_score"
    ),
    "action": keys(
        "alert.action data.alert.action action act action_taken device_action event.action disposition verdict "
        "inline_result"
    ),
    "outcome": keys("event.outcome outcome result status"),
    "kind": keys("event.kind event_type"),
    "protocol": keys("network.transport transport proto protocol ip_protocol data.proto"),
    "source": keys(
        "source_ip src_ip src_addr source_address source_ip_address src_ip_addr src_address srcstr src client_ip "
        "attacker_ip attacker remote_ip remote_addr id.orig_h ip_src data.srcip src_endpoint.ip src_host source_host"
    ),
    "source_port": keys(
        "source_port src_port sport spt client_port remote_port id.orig_p data.srcport src_endpoint.port"
    ),
    "target": keys(
        "destination_ip dest_ip dst_ip dst_addr dest_addr destination_address destination_ip_address dst_ip_addr "
        "dst_address dest_address target_ip victim_ip server_ip local_ip id.resp_h ip_dst data.dest_ip data.dstip "
        "dst_endpoint.ip dest dst destination target victim dest_host dst_host destination_host target_host"
    ),
    "target_port": keys(
        "destination_port dest_port dst_port dport dpt target_port server_port local_port id.resp_p data.dest_port "
        "data.dstport dst_endpoint.port port"
    ),
    "host": keys(
        "agent.ip host_ip host hostname computer computer_name device_name asset endpoint machine agent.name "
        "machine_name affected_host compromised_entity impacted_assets"
    ),
    "service": keys("service app application"),
    "sensor": keys("sensor sensor_name sensor_id observer.name observer.hostname dvc"),
    "site": keys("site"),
    "count": keys("count cnt event_count alert_count repeat_count occurrences hits"),
    "bytes": keys("bytes total_bytes network.bytes"),
}
_SOURCE = r"\b(?:src|source|origin|orig|attacker|client|initiator)\b"
_TARGET = r"\b(?:dst|dest|destination|target|victim|impacted|responder)\b"
_NOT_THE_PACKETS = r"(?!.*\b(?:nat|translated|xlate|log|sensor|device|observer)\b)"
# Where a field has no usual column, the first whose words match and whose cells fit.
WORDED = {
    "time": r"^(?!.*\b(?:last|updated?|modified|closed|resolved|expir\w+)\b).*\b(?:date|time|datetime|timestamp)\b",
    "signature": r"\bsignature$|\b(?:alert|threat|attack|protection|detection|finding) (?:name|title|description)$",
    "category": r"\b(?:category|classification)$",
    "severity": r"\bseverity\b",
    "action": r"\baction$",
    "source": f"^{_NOT_THE_PACKETS}.*{_SOURCE}",
    "target": f"^{_NOT_THE_PACKETS}.*{_TARGET}",
    "source_port": rf"^{_NOT_THE_PACKETS}(?=.*\bport\b).*{_SOURCE}",
    "target_port": rf"^{_NOT_THE_PACKETS}(?=.*\bport\b).*{_TARGET}",
}
# These often mean something else, so one counts only where the field has no other column.
VAGUE = {
    "signature": keys(
        "alert rule threat attack msg title name note summary description message activity common_event event"
    ),
    "category": keys("event.category class type event_type"),
    "severity": keys("level log.level loglevel magnitude"),
    "action": keys("blocked is_blocked"),
    "source": keys("source from client ip ip_address address"),
}
RAW = keys("_raw event.original full_log raw message")
KNOWN = {*RAW, *ZONE_COLUMNS, *(name for table in (USUAL, VAGUE) for names in table.values() for name in names)}
ALERTING = keys("alert rule threat attack")
TELLING = ("signature", "severity", "source", "target")
PRIVATE = r"^(?:10\.|172\.(?:1[6-9]|2\d|3[01])\.|192\.168\.|fd)"
MOST_SEARCHED = 200  # columns of unknown meaning


@dataclass(frozen=True)
class Plan:
    format: str
    time: TimeColumns
    fields: dict[str, list[str]]
    severities: list[tuple[str, Scale | None]]
    raw: str | None  # a column that may hold the original log lines
    describes_alerts: bool
    notes: tuple[str, ...]

    @property
    def columns(self) -> list[str]:
        names = [*self.time.names, *(name for names in self.fields.values() for name in names)]
        return list(dict.fromkeys([*names, *(name for name, _ in self.severities)]))


def known_names(chosen: Mapping[str, str]) -> set[str]:
    if unknown := set(chosen) - set(USUAL):
        raise SitcastError(f"an alert has no field {min(unknown)!r}; --column takes {', '.join(USUAL)}")
    return KNOWN | {key(split_scale(name)[0]) for name in chosen.values()}


def make_plan(table: Table, typed: Mapping[str, str], file: str) -> tuple[Plan, pl.DataFrame]:
    """The plan, and the first rows of the columns that it rests on."""
    names = table.names
    chosen = _chosen(names, typed, file)
    free = [name for name in names if name not in chosen.values()]
    found = {field: [chosen[field]] if field in chosen else named(free, usual) for field, usual in USUAL.items()}
    if "target_port" not in chosen:  # a usual name may have the other end in brackets
        found["target_port"] = [name for name in found["target_port"] if not worded([name], _SOURCE)]
    others = [name for name in free if not any(name in columns for columns in found.values())]
    loose = {field: [] if found[field] else worded(others, pattern) for field, pattern in WORDED.items()}
    no_times = NotATable(f"it has no column of times (--column time=NAME names one); its columns are {listed(names)}")
    if not (found["time"] or loose["time"]):
        raise no_times
    wanted = {*chosen.values(), *chain(*loose.values()), *worded(names, r"\b(?:date|time|hour)\b")}
    sample = table.first([name for name in names if name in wanted or key(name) in KNOWN or key(name) in WRITERS])
    for field, columns in loose.items():
        found[field] = found[field] or [name for name in columns if _fits(field, sample[name])][:1]
    # An inventory has dates too, and a name and an address.
    if not found["time"] or (loose["time"] and not typed and not any(found[field] for field in TELLING)):
        raise no_times
    for field, vague in VAGUE.items():
        fitting = [name for name in named(free, vague) if name not in found["target"] and _fits(field, sample[name])]
        found[field] = found[field] or fitting[: None if field == "signature" else 1]
    kind = _format(names)
    _settle_hosts(found, sample, kind, chosen)

    time = _time_columns(found.pop("time"), sample)
    scale = split_scale(typed["severity"])[1] if "severity" in typed else None
    severities, notes = severity_columns(found["severity"], names, sample, scale, file)
    describes_alerts = bool(typed) or _describes_alerts(found, names)
    if describes_alerts and not (found["target"] or found["host"]):
        notes += _unused_addresses(table, [name for name in others if name not in found["source"]], file)
    del found["severity"]
    fields = {field: columns for field, columns in found.items() if columns}
    return Plan(kind, time, fields, severities, next(iter(named(names, RAW)), None), describes_alerts, notes), sample


def _chosen(names: list[str], typed: Mapping[str, str], file: str) -> dict[str, str]:
    wanted = {field: split_scale(name)[0] for field, name in typed.items()}
    if wanted and not named(names, list(map(key, wanted.values()))):  # the flags are meant for another file
        raise NotATable(f"it has no column {listed(list(wanted.values()))}; its columns are {listed(names)}")
    return {field: chosen_column(names, name, file) for field, name in wanted.items()}


def _fits(field: str, cells: pl.Series) -> bool:
    if field in ("source", "target"):
        return share_of_addresses(cells) > 0.5
    if field == "time":
        top = cells.drop_nulls().head(20).cast(pl.String)
        return 2 * sum(looks_like_date(cell) or cell.startswith("/Date(") for cell in top) > len(top)
    if field == "action" and key(cells.name) in VAGUE["action"]:
        return cells.head(1000).cast(pl.String).str.contains(r"(?i)^\s*(?:true|false|yes|no|0|1|-|)\s*$").all()
    return field not in ("signature", "category") or share_of_numbers(cells) < 0.5


def _unused_addresses(table: Table, names: list[str], file: str) -> tuple[str, ...]:
    rows = table.first(names[:MOST_SEARCHED]).head(1000) if names else pl.DataFrame()
    if not (holding := [name for name in names[:MOST_SEARCHED] if share_of_addresses(rows[name]) > 0.5]):
        return ()
    flags = "--column source=NAME or --column target=NAME"
    return (
        f"{file}: the addresses under {listed(holding)} are not used, since no name says whose they are; give {flags}.",
    )


def _format(names: list[str]) -> str:
    plain = {name.lower().removeprefix("result.") for name in names}
    if {"timelabel", "short"} <= set(map(key, names)):
        return "ait-ads"
    return "splunk" if "_time" in plain else "kibana" if "@timestamp" in plain else "table"


def _settle_hosts(found: dict[str, list[str]], sample: pl.DataFrame, kind: str, chosen: Mapping[str, str]) -> None:
    """A plain `ip` is the monitored host in AIT-ADS, the target if it is private and alone, and else the source."""
    if (
        "source" in chosen
        or not (plain := named(found["source"], keys("ip ip_address address")))
        or worded(plain, _SOURCE)
    ):
        return
    if kind == "ait-ads":
        found["host"], found["source"] = found["host"] if "host" in chosen else plain + found["host"], []
    elif not found["target"] and not found["host"] and share_of_addresses(sample[plain[0]], PRIVATE) > 0.5:
        found["target"], found["source"] = plain, []


def _time_columns(candidates: list[str], sample: pl.DataFrame) -> TimeColumns:
    """A column with the time of day beats one of dates alone, unless another column completes those."""
    filled = [name for name in candidates if sample[name].count()] or candidates
    dated = [name for name in filled if not are_hours(sample[name])] or filled
    if are_hours(sample[dated[0]]):  # `Log Time`, beside a `Log Date` that is no usual name
        dated = [name for name in worded(sample.columns, r"\bdate\b") if _fits("time", sample[name])] or dated
    found = time_columns(dated[0], [name for name in sample.columns if name != dated[0]], sample)
    timed = [name for name in dated if has_clock(sample[name])]
    return found._replace(date=timed[0]) if timed and not found.hour and worded(dated[:1], r"\bdate$") else found


def _describes_alerts(found: dict[str, list[str]], names: list[str]) -> bool:
    """As against a series, an inventory, an application's log or a table of anything else with dates."""
    present = set(map(key, names))
    if present & {"importance", "criticality", "y", "uniqueid"} and not found["source"] and not found["rule"]:
        return bool(named(found["signature"], USUAL["signature"]))
    vague = [name for name in named(found["signature"], VAGUE["signature"]) if key(name) not in ALERTING]
    if found["source"] or found["target"] or len(vague) < len(found["signature"]):
        return True
    rated = found["severity"] and not named(found["severity"], VAGUE["severity"])
    named_by = found["signature"] or found["rule"] or (found["category"] and not found["count"])
    return bool(
        (found["host"] and (named_by or named(found["action"], USUAL["action"]) or rated)) or (rated and named_by)
    )
