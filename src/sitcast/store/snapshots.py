"""The store as of one version, and what changed between two."""

import json
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from pathlib import Path

import polars as pl

from sitcast.core.alerts import ALERT_SCHEMA, IS_ALERT
from sitcast.core.grid import from_micros
from sitcast.core.reading import Reading
from sitcast.readers.accounts import site_accounts
from sitcast.readers.missing_files import Incomplete, Spans, incomplete_logs, widened, with_own_alerts, with_own_minutes
from sitcast.readers.sensors import SensorNames, sensor_names, with_sensor_names
from sitcast.store.accounts import Accounts
from sitcast.store.activity import Activity
from sitcast.store.catalog import Catalog
from sitcast.store.results import Changes
from sitcast.store.segments import DOUBTED, KEPT, Segment, Shelf


@dataclass(frozen=True)
class Snapshot:
    version: int
    reading: Reading
    segments: tuple[Segment, ...] = field(repr=False)
    activity: Activity = field(repr=False)
    sensor_names: SensorNames = field(repr=False)
    spans: Spans = field(repr=False)
    incomplete: list[Incomplete] = field(repr=False)

    @property
    def alerts(self) -> int:
        """How many there are, with repeats expanded."""
        return sum(segment.alerts for segment in self.segments)


class Snapshots:
    """Each is built on the one before."""

    def __init__(self, folder: Path) -> None:
        self.catalog = Catalog(folder)
        self._shelf = Shelf(self.catalog)
        self._accounts = Accounts()
        self._last: Snapshot | None = None

    def latest(self) -> Snapshot:
        last, catalog = self._last, self.catalog
        with catalog.transaction():
            version = catalog.fact("version", 0)
            if last and last.version == version:
                return last
            self._shelf.refresh()
            changed = catalog.run("SELECT id, account FROM origins WHERE version > ?", last.version if last else 0)
            pruned, horizon = catalog.fact("activity pruned", 0), catalog.fact("horizon")
        self._accounts.update({origin: summary and json.loads(summary) for origin, summary in changed})
        segments = self._shelf.of("alerts")
        merged = sum((Counter(segment.merged) for segment in segments if segment.merged), Counter[str]())
        seen = {(site, sensor, format) for segment in segments if merged for site, sensor, format in segment.sensors}
        names = sensor_names(seen)
        going_on = last if last and pruned <= last.version and names == last.sensor_names else None
        activity, spans, incomplete = self._activity(names, going_on)
        notes: tuple[str, ...] = ()
        if horizon:
            day = datetime.fromtimestamp(horizon, UTC)
            notes += (f"The retention has deleted what came before {day:%Y-%m-%d %H:%M} UTC; files' records count it.",)
        alerts = _named(self._shelf.scan_alerts(segments), names, incomplete)
        files, total = self._accounts.files, self._accounts.total
        sites = site_accounts(files, self._accounts.by_site, merged, notes)
        account = files, merged.total(), total.rejects, total.notes + notes, sites
        reading = Reading(alerts.filter(IS_ALERT), activity.frame, *account, alerts.filter(~IS_ALERT))
        self._last = Snapshot(version, reading, tuple(segments), activity, names, spans, incomplete)
        return self._last

    def _activity(self, names: SensorNames, last: Snapshot | None) -> tuple[Activity, Spans, list[Incomplete]]:
        """From the `last` snapshot's and the minutes since, if those leave the earlier ones as they were."""
        minutes = self._minutes(last.version if last else 0, names)
        spans = widened(last.spans if last else {}, minutes)
        incomplete = incomplete_logs(spans, self._accounts.by_origin)
        minutes = with_own_minutes(minutes, incomplete)
        if last is None:
            return Activity.of(minutes), spans, incomplete
        activity = last.activity.extended(minutes) if incomplete == last.incomplete else None
        return (activity, spans, incomplete) if activity else self._activity(names, None)

    def _minutes(self, since: int, names: SensorNames) -> pl.DataFrame:
        newer = [segment for segment in self._shelf.of("activity") if segment.newest > since]
        minutes = self._shelf.scan_each("activity", newer).filter(pl.col("version") > since)
        minutes = minutes.with_columns(pl.col("origin") % DOUBTED)
        if wild := [(origin, date.fromisoformat(day)) for origin, day in self._accounts.wild_days]:
            days = pl.LazyFrame(wild, {"origin": pl.UInt32, "day": pl.Date}, orient="row")
            minutes = minutes.with_columns(day=pl.col("time").dt.date()).join(days, on=["origin", "day"], how="anti")
        return with_sensor_names(minutes.select("site", "sensor", "time", "alerts", "origin"), names).collect()

    def changes(self, since: Snapshot, until: Snapshot) -> Changes:
        newer = [segment for segment in until.segments if segment.newest > since.version]
        alerts = self._shelf.scan_each("alerts", newer).filter(KEPT, pl.col("version") > since.version)
        with self.catalog.transaction():
            query = "SELECT min(time) FROM revisions WHERE version > ?1 AND version <= ?2 AND born <= ?1"
            micros = self.catalog.value(query, since.version, until.version)
        revised = [] if micros is None else [from_micros(micros)]
        renamed = _renamed(since, until)
        revised += [each.first for each in since.segments if any(tuple(names[:2]) in renamed for names in each.sensors)]
        alerts = _named(alerts.select(ALERT_SCHEMA.names()), until.sensor_names, until.incomplete)
        return Changes(
            alerts.filter(IS_ALERT),
            until.activity.since(since.activity),
            min(revised, default=None),
            alerts.filter(~IS_ALERT),
        )


def _named(alerts: pl.LazyFrame, names: SensorNames, incomplete: list[Incomplete]) -> pl.LazyFrame:
    """In this order, since `incomplete` speaks of sensors by their `names`."""
    return with_own_alerts(with_sensor_names(alerts, names), incomplete)


def _renamed(since: Snapshot, until: Snapshot) -> set[tuple[str, str]]:
    """The sites and sensors, as stored, whose alerts now go by another sensor's name."""
    before, after = ({log._replace(origins=frozenset()) for log in each.incomplete} for each in (since, until))
    parted = {(log.site, log.sensor) for log in before ^ after}
    merged = {place for place, _ in since.sensor_names.items() ^ until.sensor_names.items()}
    return parted | merged | {place for place, name in until.sensor_names.items() if (place[0], name) in parted}
