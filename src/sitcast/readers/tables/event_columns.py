"""Works out which columns of an event table hold which of an alert's fields."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import chain

import polars as pl

from sitcast.core.errors import SitcastError
from sitcast.readers.tables.addresses import share_of_addresses
from sitcast.readers.tables.event_names import ALERT_WORDS, AMBIGUOUS, BY_WORDS, KNOWN, SOURCE_WORDS, USUAL
from sitcast.readers.tables.event_severity import Scale, severity_columns, split_scale
from sitcast.readers.tables.names import chosen_column, key, keys, listed, named, worded
from sitcast.readers.tables.numbers import share_of_numbers
from sitcast.readers.tables.table import LINE, PROBLEM, NotATable, Table
from sitcast.readers.tables.time_columns import TimeColumns, are_dates, are_hours, has_clock, time_columns

ALERT_FIELDS = ("signature", "severity", "source", "target")
PRIVATE = r"^(?:10\.|172\.(?:1[6-9]|2\d|3[01])\.|192\.168\.|fd)"
MOST_SEARCHED = 200  # columns of unknown meaning


@dataclass(frozen=True)
class ColumnMap:
    format: str
    time: TimeColumns
    fields: dict[str, list[str]]
    severities: list[tuple[str, Scale | None]]
    describes_alerts: bool
    notes: tuple[str, ...]

    @property
    def columns(self) -> list[str]:
        names = [*self.time.names, *(name for names in self.fields.values() for name in names)]
        return list(dict.fromkeys([*names, *(name for name, _ in self.severities)]))

    def with_new_columns(self, rows: pl.DataFrame, typed: Mapping[str, str], file: str) -> "ColumnMap":
        """For rows with further columns, as when JSON's keys change in the course of a file."""
        names = [name for name in rows.columns if name not in (LINE, PROBLEM)]
        if set(names) <= set(self.columns):
            return self
        own, _ = map_columns(Table(names, rows.select, lambda columns: iter(())), typed, file)
        fields = {
            field: list(dict.fromkeys(own.fields.get(field, []) + self.fields.get(field, [])))
            for field in self.fields | own.fields
        }
        added = [column for column in own.severities if column[0] not in dict(self.severities)]
        alerts = self.describes_alerts or own.describes_alerts
        return replace(self, fields=fields, severities=self.severities + added, describes_alerts=alerts)


def known_names(chosen: Mapping[str, str]) -> set[str]:
    if unknown := set(chosen) - set(USUAL):
        raise SitcastError(f"an alert has no field {min(unknown)!r}; --column takes {', '.join(USUAL)}")
    return KNOWN | {key(split_scale(name)[0]) for name in chosen.values()}


def map_columns(table: Table, typed: Mapping[str, str], file: str) -> tuple[ColumnMap, pl.DataFrame]:
    """Which columns hold which fields, and the first rows of those columns."""
    names = table.names
    chosen = _chosen(names, typed, file)
    found, sample = _find_columns(table, chosen)
    kind = _format(names)
    if "source" not in chosen:
        _assign_plain_ip(found, sample, kind, chosen)
    scale = split_scale(typed["severity"])[1] if "severity" in typed else None
    severities, notes = severity_columns(found["severity"], names, sample, scale, file)
    describes_alerts = bool(typed) or _describes_alerts(found, names)
    if describes_alerts and not (found["target"] or found["host"]):
        notes += _unused_addresses(table, _without(names, found)[:MOST_SEARCHED], file)
    time = _time_columns(found["time"], sample)
    fields = {field: columns for field, columns in found.items() if columns and field not in ("time", "severity")}
    return ColumnMap(kind, time, fields, severities, describes_alerts, notes), sample


def _find_columns(table: Table, chosen: Mapping[str, str]) -> tuple[dict[str, list[str]], pl.DataFrame]:
    """Each field's columns: the chosen one, or else by a usual name, by fitting words, or by an ambiguous name."""
    names = table.names
    free = [name for name in names if name not in chosen.values()]
    found = {field: [chosen[field]] if field in chosen else named(free, usual) for field, usual in USUAL.items()}
    if "target_port" not in chosen:  # a usual name may have the other end in brackets
        found["target_port"] = [name for name in found["target_port"] if not worded([name], SOURCE_WORDS)]
    others = _without(free, found)
    loose = {field: worded(others, pattern) for field, pattern in BY_WORDS.items() if not found[field]}
    no_times = NotATable(f"it has no column of times (--column time=NAME names one); its columns are {listed(names)}")
    if not (found["time"] or loose["time"]):
        raise no_times
    wanted = {*chosen.values(), *chain(*loose.values()), *worded(names, r"\b(?:date|time|hour)\b")}
    sample = table.first([name for name in names if name in wanted or key(name) in KNOWN])
    for field, columns in loose.items():
        found[field] = [name for name in columns if _fits(field, sample[name])][:1]
    # An inventory has dates too, and a name and an address.
    if not found["time"] or ("time" in loose and not chosen and not any(found[field] for field in ALERT_FIELDS)):
        raise no_times
    for field, ambiguous in AMBIGUOUS.items():
        fitting = [
            name for name in named(free, ambiguous) if name not in found["target"] and _fits(field, sample[name])
        ]
        found[field] = found[field] or fitting[: None if field == "signature" else 1]
    return found, sample


def _without(names: list[str], found: dict[str, list[str]]) -> list[str]:
    taken = set(chain(*found.values()))
    return [name for name in names if name not in taken]


def _chosen(names: list[str], typed: Mapping[str, str], file: str) -> dict[str, str]:
    wanted = {field: split_scale(name)[0] for field, name in typed.items()}
    if wanted and not named(names, list(map(key, wanted.values()))):  # the flags are meant for another file
        raise NotATable(f"it has no column {listed(list(wanted.values()))}; its columns are {listed(names)}")
    return {field: chosen_column(names, name, file) for field, name in wanted.items()}


def _fits(field: str, cells: pl.Series) -> bool:
    if field in ("source", "target"):
        return share_of_addresses(cells) > 0.5
    if field == "time":
        return are_dates(cells)
    if field == "action" and key(cells.name) in AMBIGUOUS["action"]:
        return cells.head(1000).cast(pl.String).str.contains(r"(?i)^\s*(?:true|false|yes|no|0|1|-|)\s*$").all()
    return field not in ("signature", "category") or share_of_numbers(cells) < 0.5


def _unused_addresses(table: Table, names: list[str], file: str) -> tuple[str, ...]:
    rows = table.first(names).head(1000) if names else pl.DataFrame()
    if not (holding := [name for name in names if share_of_addresses(rows[name]) > 0.5]):
        return ()
    why = f"the addresses under {listed(holding)} are not used, since no name says whose they are"
    return (f"{file}: {why}; give --column source=NAME or --column target=NAME.",)


def _format(names: list[str]) -> str:
    plain = {name.lower().removeprefix("result.") for name in names}
    if {"timelabel", "short"} <= set(map(key, names)):
        return "ait-ads"
    return "splunk" if "_time" in plain else "kibana" if "@timestamp" in plain else "table"


def _assign_plain_ip(found: dict[str, list[str]], sample: pl.DataFrame, kind: str, chosen: Mapping[str, str]) -> None:
    """A plain `ip` is the monitored host in AIT-ADS, the target if it is private and alone, and else the source."""
    plain = named(found["source"], keys("ip ip_address address"))
    if not plain or worded(plain, SOURCE_WORDS):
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
        dated = [name for name in worded(sample.columns, r"\bdate\b") if are_dates(sample[name])] or dated
    found = time_columns(dated[0], [name for name in sample.columns if name != dated[0]], sample)
    timed = [name for name in dated if has_clock(sample[name])]
    return found._replace(date=timed[0]) if timed and not found.hour and worded(dated[:1], r"\bdate$") else found


def _describes_alerts(found: dict[str, list[str]], names: list[str]) -> bool:
    """False for a series, an inventory, an application's log and any other table that merely has dates."""
    present = set(map(key, names))
    if present & {"importance", "criticality", "y", "uniqueid"} and not found["source"] and not found["rule"]:
        return bool(named(found["signature"], USUAL["signature"]))
    ambiguous = [name for name in named(found["signature"], AMBIGUOUS["signature"]) if key(name) not in ALERT_WORDS]
    if found["source"] or found["target"] or len(ambiguous) < len(found["signature"]):
        return True
    rated = found["severity"] and not named(found["severity"], AMBIGUOUS["severity"])
    named_by = found["signature"] or found["rule"] or (found["category"] and not found["count"])
    acted = named(found["action"], USUAL["action"])
    return bool((found["host"] and (named_by or acted or rated)) or (rated and named_by))
