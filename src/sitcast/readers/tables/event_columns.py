"""Works out which columns of an event table hold which of an alert's fields."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from ipaddress import ip_address

import polars as pl

from sitcast.core.errors import SitcastError
from sitcast.readers.fields import canonical_address
from sitcast.readers.tables.dates import are_hours
from sitcast.readers.tables.event_severity import WRITERS, Scale, severity_columns, split_scale
from sitcast.readers.tables.names import chosen_column, key, keys, listed, named
from sitcast.readers.tables.numbers import share_of_numbers
from sitcast.readers.tables.table import NotATable, Table

# A row's value is the first that it has among these.
USUAL = {
    "time": keys(
        "_time @timestamp timestamp time_stamp datetime date_time event_time event_timestamp ts time_generated "
        "generated_time utc_time date time alert_time detection_time detected detected_at occurred_at created_at "
        "created creation_time event_date log_time receive_time start_time first_seen epoch datum zeit when"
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
        "alert.action data.alert.action action act action_taken device_action event.action disposition verdict"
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
    "host": keys("agent.ip host_ip host hostname computer computer_name device_name asset endpoint machine agent.name"),
    "service": keys("service app application"),
    "sensor": keys("sensor sensor_name sensor_id observer.name observer.hostname dvc"),
    "site": keys("site"),
    "count": keys("count cnt event_count alert_count repeat_count occurrences hits"),
    "bytes": keys("bytes total_bytes network.bytes"),
}
# These often mean something else, so one counts only where the field has no usual column.
VAGUE = {
    "signature": keys("alert rule threat attack msg title name note summary description message event"),
    "category": keys("event.category class type event_type"),
    "severity": keys("level log.level loglevel"),
    "source": keys("source from client ip ip_address address"),
}
RAW = keys("_raw event.original full_log raw message")
KNOWN = {*RAW, *(name for table in (USUAL, VAGUE) for names in table.values() for name in names)}
ALERTING = keys("alert rule threat attack")


@dataclass(frozen=True)
class Plan:
    format: str
    time: str
    hour: str | None  # where the time of day has its own column
    fields: dict[str, list[str]]
    severities: list[tuple[str, Scale | None]]
    raw: str | None  # a column that may hold the original log lines
    describes_alerts: bool
    notes: tuple[str, ...]

    @property
    def columns(self) -> list[str]:
        names = [self.time, self.hour, *(name for names in self.fields.values() for name in names)]
        return list(dict.fromkeys(filter(None, [*names, *(name for name, _ in self.severities)])))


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
    if not found["time"]:
        raise NotATable(f"it has no column of times (--column time=NAME names one); its columns are {listed(names)}")
    sample = table.first(
        [name for name in names if key(name) in KNOWN or key(name) in WRITERS or name in chosen.values()]
    )
    for field, vague in VAGUE.items():
        fitting = [name for name in named(free, vague) if _fits(field, sample[name])]
        found[field] = found[field] or fitting[: None if field == "signature" else 1]
    kind = _format(names)
    _settle_hosts(found, sample, kind, chosen)

    time, hour = _time_columns(found.pop("time"), sample, "time" in chosen)
    scale = split_scale(typed["severity"])[1] if "severity" in typed else None
    severities, notes = severity_columns(found["severity"], names, sample, scale, file)
    describes_alerts = bool(typed) or _describes_alerts(found, names)
    del found["severity"]
    fields = {field: columns for field, columns in found.items() if columns}
    raw = next(iter(named(names, RAW)), None)
    return Plan(kind, time, hour, fields, severities, raw, describes_alerts, notes), sample


def _chosen(names: list[str], typed: Mapping[str, str], file: str) -> dict[str, str]:
    wanted = {field: split_scale(name)[0] for field, name in typed.items()}
    if wanted and not named(names, list(map(key, wanted.values()))):  # the flags are meant for another file
        raise NotATable(f"it has no column {listed(list(wanted.values()))}; its columns are {listed(names)}")
    return {field: chosen_column(names, name, file) for field, name in wanted.items()}


def _fits(field: str, cells: pl.Series) -> bool:
    if field == "source":
        return _share_of_addresses(cells) > 0.5
    return field == "severity" or share_of_numbers(cells) < 0.5


def _format(names: list[str]) -> str:
    plain = {name.lower().removeprefix("result.") for name in names}
    if {"timelabel", "short"} <= set(map(key, names)):
        return "ait-ads"
    return "splunk" if "_time" in plain else "kibana" if "@timestamp" in plain else "table"


def _share_of_addresses(cells: pl.Series, *, private: bool = False) -> float:
    written = [cell for cell in cells.drop_nulls().head(200).cast(pl.String) if cell.strip(" -")]
    addresses = [address for cell in written if (address := canonical_address(re.sub(r"^([\d.]+):\d+$", r"\1", cell)))]
    local = ("10.", "172.", "192.168.", "fd")
    kept = [
        address
        for address in addresses
        if not private or (address.startswith(local) and ip_address(address).is_private)
    ]
    return len(kept) / max(len(written), 1)


def _settle_hosts(found: dict[str, list[str]], sample: pl.DataFrame, kind: str, chosen: Mapping[str, str]) -> None:
    """A plain `ip` is the monitored host in AIT-ADS, the target if it is private and alone, and else the source."""
    if "source" in chosen or not (plain := named(found["source"], keys("ip ip_address address"))):
        return
    if kind == "ait-ads":
        found["host"], found["source"] = found["host"] if "host" in chosen else plain + found["host"], []
    elif not found["target"] and not found["host"] and _share_of_addresses(sample[plain[0]], private=True) > 0.5:
        found["target"], found["source"] = plain, []


def _time_columns(candidates: list[str], sample: pl.DataFrame, chosen: bool) -> tuple[str, str | None]:
    filled = [name for name in candidates if sample[name].null_count() < len(sample)] or candidates
    dated = [name for name in filled if not are_hours(sample[name])] or filled
    hours = [name for name in named(sample.columns, keys("time zeit")) if name != dated[0] and are_hours(sample[name])]
    has_clock = [name for name in dated if sample[name].head(20).cast(pl.String).str.contains(r":|\d{10}").any()]
    if key(dated[0]) in ("date", "datum") and has_clock and not hours and not chosen:
        return has_clock[0], None
    return dated[0], hours[0] if hours and dated[0] not in has_clock else None


def _describes_alerts(found: dict[str, list[str]], names: list[str]) -> bool:
    """As against a series, an inventory, an application's log or a table of anything else with dates."""
    present = set(map(key, names))
    if present & {"importance", "criticality", "y", "uniqueid"} and not found["source"] and not found["rule"]:
        return bool(named(found["signature"], USUAL["signature"]))
    if found["source"] or found["target"] or named(found["signature"], USUAL["signature"] + ALERTING):
        return True
    rated = bool(named(found["severity"], USUAL["severity"]))
    named_by = found["signature"] or found["rule"] or (found["category"] and not found["count"])
    return bool((found["host"] and (named_by or found["action"] or rated)) or (rated and named_by))
