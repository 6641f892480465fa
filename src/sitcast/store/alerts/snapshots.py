"""The store as of one version, and what changed between two."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

import polars as pl

from sitcast.core.alerts import ACTIVITY_SCHEMA, IS_ALERT
from sitcast.core.grid import from_micros
from sitcast.core.reading import Reading
from sitcast.readers import timeline
from sitcast.readers.accounts import FileSummary
from sitcast.readers.corrections import Corrections
from sitcast.store.alerts import segments, source_files
from sitcast.store.alerts.catalog import Catalog
from sitcast.store.alerts.results import Changes
from sitcast.store.alerts.segments import Kind, Segment, SegmentList

_MINUTE_KEY = ACTIVITY_SCHEMA.names()
_TIME = pl.col("time")
_MOST_CHUNKS = 200


@dataclass(frozen=True)
class Snapshot:
    version: int
    reading: Reading
    segments: tuple[Segment, ...] = field(repr=False)
    corrections: Corrections = field(repr=False)
    runs: pl.DataFrame = field(repr=False)
    taken: datetime = field(repr=False)
    # Snapshots that share this one differ in their activity only by rows at its end.
    lineage: object = field(repr=False)

    @cached_property
    def alerts(self) -> int:
        """How many there are, with repeats expanded."""
        stored, wrong = segments.totals(self.segments)[0], self.corrections.wrong_minutes.filter(pl.col("alerts") > 0)
        if wrong.is_empty():
            return stored
        files = set(wrong["file"])
        rows = _without_duplicates([each for each in self.segments if not files.isdisjoint(each.files)])
        left_out = rows.filter(self.corrections.is_wrong()).select(pl.col("count").cast(pl.Int64).sum())
        return stored - int(left_out.collect(engine="streaming").item())


def _without_duplicates(alerts: list[Segment]) -> pl.LazyFrame:
    rows = segments.scan_all("alerts", alerts, versions=False)
    return rows.filter(~pl.col("duplicate")) if any(segment.duplicates for segment in alerts) else rows


def _added_since(kind: Kind, among: list[Segment], version: int) -> pl.LazyFrame:
    newer = [segment for segment in among if (segment.version or 0) > version]
    return segments.scan_all(kind, newer).filter(pl.col("version") > version)


class Snapshots:
    """Builds each snapshot on the one before, at a cost that follows what is new."""

    def __init__(self, folder: Path, clock: Callable[[], datetime]) -> None:
        self.catalog, self._clock = Catalog(folder), clock
        self._segments = SegmentList(self.catalog)
        self._files: dict[int, FileSummary] = {}
        self._last: Snapshot | None = None

    def latest(self) -> Snapshot:
        last, catalog, now = self._last, self.catalog, self._clock().replace(second=0, microsecond=0)
        with catalog.transaction():
            version = catalog.fact("version", 0)
            # Whether a time lies in the future changes with the clock.
            if last and last.version == version and (last.taken == now or last.corrections.wrong_minutes.is_empty()):
                return last
            self._segments.refresh()
            changed = source_files.summaries_since(catalog, last.version if last else 0)
            pruned, horizon = catalog.fact("activity pruned", 0), catalog.fact("horizon")
        self._files = {number: file for number, file in (self._files | changed).items() if file}
        self._last = self._build(version, now, last if last and pruned <= last.version else None, horizon)
        return self._last

    def _build(self, version: int, now: datetime, last: Snapshot | None, horizon: float | None) -> Snapshot:
        alerts, active = self._segments.published("alerts"), self._segments.published("activity")
        merged, minutes = segments.totals(alerts)[1], segments.scan_all("activity", active, versions=False)
        new = (_added_since("activity", active, last.version) if last else minutes).collect()
        runs = timeline.runs_of(new, last.runs if last else None)
        corrections = Corrections.of(runs, minutes, self._files, merged, now)
        if last and corrections.first_change(last.corrections, last.reading.activity) is None:
            activity, lineage = _extended(last.reading.activity, corrections.activity(new.lazy())), last.lineage
        else:
            activity, lineage = corrections.activity(minutes if last else new.lazy()), object()
        notes = []
        if horizon:
            day = datetime.fromtimestamp(horizon, UTC)
            notes.append(
                f"The retention has deleted what came before {day:%Y-%m-%d %H:%M} UTC; files' records count it."
            )
        reading = corrections.reading(_without_duplicates(alerts), activity, self._files, merged, notes)
        return Snapshot(version, reading, tuple(alerts), corrections, runs, now, lineage)

    def changes(self, since: Snapshot, until: Snapshot) -> Changes:
        rows = _added_since("alerts", list(until.segments), since.version).filter(~pl.col("duplicate"))
        rows = until.corrections.rows(rows)
        with self.catalog.transaction():
            query = "SELECT min(time) FROM revisions WHERE version > ? AND version <= ?"
            micros = self.catalog.value(query, since.version, until.version)
        before, after = since.reading.activity, until.reading.activity
        revised = [None if micros is None else from_micros(micros)]
        if since.lineage is until.lineage:
            activity = after.slice(before.height)
        else:
            activity = after.join(before, on=_MINUTE_KEY, how="anti")
            revised.append(until.corrections.first_change(since.corrections, before))
        return Changes(
            rows.filter(IS_ALERT), activity, min(filter(None, revised), default=None), rows.filter(~IS_ALERT)
        )


def _extended(activity: pl.DataFrame, minutes: pl.DataFrame) -> pl.DataFrame:
    if minutes.is_empty():
        return activity
    known = activity.filter(minutes["time"].min() <= _TIME)
    new = minutes.join(known, on=_MINUTE_KEY, how="anti").sort("time")
    if new.is_empty():
        return activity
    return pl.concat([activity, new], rechunk=activity.n_chunks() >= _MOST_CHUNKS)
