"""What only all the files together show: which times are wrong, and which sensor each file belongs to.

Plain files and the store both keep rows as they were read, and make their `Reading` here.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from sitcast.core.alerts import ACTIVITY_SCHEMA, ALERT_SCHEMA, IS_ALERT
from sitcast.core.grid import from_micros
from sitcast.core.reading import Reading
from sitcast.readers import accounts, timeline
from sitcast.readers.accounts import FileSummary
from sitcast.readers.batch import MINUTE_SCHEMA, REJECTS_SHOWN
from sitcast.readers.missing_files import incomplete_logs
from sitcast.readers.rotation import oldest_first, rotation
from sitcast.readers.sensors import SensorNames, Span, sensor_names
from sitcast.readers.timeline import MINUTE_NUMBER

_FILE = ["site", "sensor", "file"]
_FILE_AND_MINUTE = pl.col("file").cast(pl.Int64) * (1 << 32) + MINUTE_NUMBER
_NO_WRONG_MINUTES = pl.DataFrame(schema={**MINUTE_SCHEMA, "file": pl.UInt32, "reason": pl.String})


@dataclass(frozen=True)
class Corrections:
    """Rows and minutes, wherever they are passed, also have the number of their "file"."""

    wrong_minutes: pl.DataFrame  # MINUTE_SCHEMA, and the "reason"
    names: SensorNames
    incomplete: SensorNames  # the logs that lack a file; these names go over the others
    spans: list[Span]

    @classmethod
    def of(
        cls,
        runs: pl.DataFrame,
        minutes: pl.LazyFrame,
        files: Mapping[int, FileSummary],
        merged: Mapping[str, int],
        now: datetime,
    ) -> "Corrections":
        """`runs` are those of the `minutes`, which are only loaded where a time is wrong."""
        wrong = timeline.implausible(runs, now)
        if wrong.height:
            runs = runs.join(wrong, on=[*_FILE, "first"], how="anti")
        totals = runs.group_by(_FILE).agg(pl.col("first").min(), pl.col("last").max(), pl.col("alerts").sum())
        spans = [Span(*row) for row in sorted(totals.rows())]
        names = sensor_names(spans, files, {site for site, count in merged.items() if count})
        return cls(_minutes_in(wrong, minutes), names, incomplete_logs(spans, files, names), spans)

    def is_wrong(self) -> pl.Expr:
        """Whether a row's or a minute's time is not believed."""
        keys = self.wrong_minutes.group_by("site", "sensor").agg(key=_FILE_AND_MINUTE)
        tests = (
            (pl.col("site") == site) & (pl.col("sensor") == sensor) & _FILE_AND_MINUTE.is_in(own)
            for site, sensor, own in keys.rows()
        )
        return pl.any_horizontal(False, *tests).fill_null(False)

    def believed(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        return rows.filter(~self.is_wrong()) if self.wrong_minutes.height else rows

    def rows(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        """ALERT_SCHEMA, for the alerts and the context records that are believed."""
        return _renamed(self.believed(rows), self.names | self.incomplete, pl.Categorical()).select(
            ALERT_SCHEMA.names()
        )

    def activity(self, minutes: pl.LazyFrame) -> pl.DataFrame:
        """ACTIVITY_SCHEMA. A log that has become a sensor of its own still shows that its machine was running."""
        minutes = self.believed(minutes)
        parts = [_renamed(minutes, self.names, pl.String())]
        if self.incomplete:
            own = minutes.filter(pl.col("file").is_in([file for *_, file in self.incomplete]))
            parts.append(_renamed(own, self.names | self.incomplete, pl.String()))
        return pl.concat(parts).select(ACTIVITY_SCHEMA.names()).unique().sort(ACTIVITY_SCHEMA.names()).collect()

    def reading(
        self,
        rows: pl.LazyFrame,
        activity: pl.DataFrame,
        files: Mapping[int, FileSummary],
        merged: Mapping[str, int],
        notes: Sequence[str] = (),
    ) -> Reading:
        """`rows` has no duplicates, and `merged` says how many alerts each site lost as such."""
        summaries = {**files, **self._rejecting_wrong_times(files)}
        listed = oldest_first((summaries[file] for file in sorted(files)), lambda summary: rotation(summary.name))
        total, rows = accounts.sum_up(listed, sum(merged.values()), notes), self.rows(rows)
        return Reading(
            alerts=rows.filter(IS_ALERT),
            context=rows.filter(~IS_ALERT),
            activity=activity,
            files=tuple(summary.account for summary in listed),
            merged=total.merged,
            rejects=total.rejects,
            notes=total.notes,
            sites=accounts.sum_up_by_site(listed, merged, notes),
        )

    def _rejecting_wrong_times(self, files: Mapping[int, FileSummary]) -> dict[int, FileSummary]:
        changed = {}
        minutes = self.wrong_minutes.filter(pl.col("alerts") > 0)
        for (file,), own in minutes.sort("first_line", "time").partition_by("file", as_dict=True).items():
            shown = own.select(pl.col("first_line").fill_null(1), "time", "reason").head(REJECTS_SHOWN)
            rejects = ((line, f"the time, {time:%Y-%m-%d %H:%M} UTC, {reason}") for line, time, reason in shown.rows())
            changed[file] = files[file].rejecting(int(own["alerts"].sum()), rejects)
        return changed

    def first_change(self, earlier: "Corrections", activity: pl.DataFrame) -> datetime | None:
        """From when on these corrections treat records differently that `earlier` ones had seen, with this result."""
        before, after = earlier.names | earlier.incomplete, self.names | self.incomplete
        renamed = (span for span in earlier.spans if before.get(span[:3]) != after.get(span[:3]))
        times = [from_micros(span.first * 60_000_000) for span in renamed]
        if self.wrong_minutes.height or earlier.wrong_minutes.height:
            key = [*_FILE, "time"]
            believed = earlier.wrong_minutes.join(self.wrong_minutes, on=key, how="anti")
            doubted = self.wrong_minutes.join(earlier.wrong_minutes, on=key, how="anti")
            was_shown = doubted.join(activity, on=["site", "time"], how="semi")
            times += pl.concat([believed, was_shown])["time"].sort().head(1).to_list()
        return min(times, default=None)


def _minutes_in(runs: pl.DataFrame, minutes: pl.LazyFrame) -> pl.DataFrame:
    if runs.is_empty():
        return _NO_WRONG_MINUTES
    wanted = runs.select(*_FILE, "reason", number=pl.int_ranges("first", pl.col("last") + 1)).explode("number")
    own = minutes.filter(pl.col("file").is_in(runs["file"].unique().implode())).with_columns(number=MINUTE_NUMBER)
    return own.join(wanted.lazy(), on=[*_FILE, "number"]).select(_NO_WRONG_MINUTES.columns).collect()


def _renamed(rows: pl.LazyFrame, names: SensorNames, kind: pl.DataType) -> pl.LazyFrame:
    by_sensor: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    for (site, sensor, file), name in names.items():
        by_sensor[site, sensor][file] = name
    choices = (
        pl.when(site=site, sensor=sensor).then(pl.col("file").replace_strict(own, default=None, return_dtype=kind))
        for (site, sensor), own in by_sensor.items()
    )
    return rows.with_columns(sensor=pl.coalesce(*choices, "sensor")) if names else rows
