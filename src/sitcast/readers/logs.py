"""Reads log files of any known format, and tables of events, into one set of alerts."""

import os
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import cast

import polars as pl

from sitcast.core.alerts import ALERT_SCHEMA
from sitcast.core.errors import SitcastError
from sitcast.core.reading import FileAccount, Reading, Source
from sitcast.readers import files, timeline
from sitcast.readers.blocks import REJECTS_SHOWN
from sitcast.readers.merge import merge_lazily
from sitcast.readers.one_file import SPOOL_SCHEMA, FileReading, read_file
from sitcast.readers.spool import Spool


def read_logs(sources: Sequence[Source]) -> Reading:
    """A file that cannot be read is skipped, with the reason in its account, unless no file can."""
    spool = Spool(SPOOL_SCHEMA)
    readings: list[FileReading] = []
    ends: dict[str, datetime] = {}
    for origin, (path, source) in enumerate(_paths(sources)):
        base, _ = files.rotation(path)
        reading = read_file(path, source, origin, spool, ends.get(base))
        if reading.error and path == source.path:
            raise reading.error
        if reading.minutes and (end := reading.activity()["time"].max()):
            ends[base] = cast(datetime, end)
        readings.append(reading)
    _require_any([reading.account for reading in readings])
    alerts, merged = spool.scan(), 0
    outputs = [output for reading in readings for output in reading.outputs]
    if len(outputs) > 1 or outputs == ["ocsf"]:
        alerts, merged = merge_lazily(alerts)
    activity = pl.concat(reading.activity() for reading in readings)
    if merged:
        alerts, activity = _share_sensor_names(alerts, activity)
    return Reading(
        alerts=alerts.select(ALERT_SCHEMA.names()),
        activity=timeline.believable(activity),
        files=tuple(reading.account for reading in readings),
        merged=merged,
        rejects=tuple(reject for reading in readings for reject in reading.rejects)[: 2 * REJECTS_SHOWN],
        notes=(*_year_notes(readings), *(note for reading in readings for note in reading.notes)),
    )


def _paths(sources: Sequence[Source]) -> list[tuple[str, Source]]:
    """Each file once for each site, however many sources name it, and each rotated set newest first."""
    found: dict[tuple[str, str], tuple[str, Source]] = {}
    for source in sources:
        for path in files.find(source.path):
            key = (os.path.realpath(path), source.site)
            # A file named by itself has its own settings, even if its folder is named too.
            if key not in found or path == source.path:
                found[key] = (path, source)
    sets = list(dict.fromkeys(files.rotation(path)[0] for path, _ in found.values()))
    order = {base: place for place, base in enumerate(sets)}
    return sorted(found.values(), key=lambda pair: (order[files.rotation(pair[0])[0]], files.rotation(pair[0])[1]))


def _require_any(accounts: list[FileAccount]) -> None:
    if not accounts:
        raise SitcastError("name a log file or a folder, or - for standard input")
    if all(account.skipped for account in accounts) and any(account.skipped != "it is empty" for account in accounts):
        reasons = [f"{account.file}: {account.skipped}" for account in accounts]
        raise SitcastError(reasons[0] if len(reasons) == 1 else "no file could be read. " + "; ".join(reasons[:5]))


def _share_sensor_names(alerts: pl.LazyFrame, activity: pl.DataFrame) -> tuple[pl.LazyFrame, pl.DataFrame]:
    """fast.log never names its sensor. Where the site's other outputs of that program name just one, it is that one."""
    seen = alerts.select("site", "sensor", "format").unique().collect(engine="streaming").cast(pl.String)
    for program in ("suricata", "snort"):
        named = seen.filter(pl.col("format").str.starts_with(program), pl.col("sensor") != program)
        for site, name in named.select("site", "sensor").unique().filter(pl.col("site").is_unique()).rows():
            unnamed = (pl.col("site") == site) & (pl.col("sensor") == program)
            alerts = alerts.with_columns(sensor=pl.when(unnamed).then(pl.lit(name, pl.Categorical)).otherwise("sensor"))
            activity = activity.with_columns(sensor=pl.when(unnamed).then(pl.lit(name)).otherwise("sensor"))
    return alerts, activity


def _year_notes(readings: list[FileReading]) -> list[str]:
    names = defaultdict(list)
    for reading in readings:
        if reading.year is not None:
            names[reading.year].append(reading.account.file)
    return [
        f"{first}{f' and {len(others)} more' if others else ''}: the times have no year, so the first line is taken "
        f"to be from {year}; --year sets another."
        for year, (first, *others) in names.items()
    ]
