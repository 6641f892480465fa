"""Reads log files of any known format, and tables of events, into one set of alerts."""

import os
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import cast

import polars as pl

from sitcast.core.alerts import ALERT_SCHEMA, IS_ALERT
from sitcast.core.errors import SitcastError, none_readable
from sitcast.core.reading import EMPTY, FileAccount, Reading, Source
from sitcast.readers import accounts, files, missing_files, sensors, small_files, timeline
from sitcast.readers.file_reading import SPOOL_SCHEMA, FileReading
from sitcast.readers.merge import merge_lazily
from sitcast.readers.one_file import read_file
from sitcast.readers.spool import Spool


def read_logs(sources: Sequence[Source]) -> Reading:
    """A file that cannot be read is skipped, with the reason in its account, unless no file can."""
    spool = Spool(SPOOL_SCHEMA)
    readings = _read_files(_paths(sources), spool)
    found = tuple(reading.account for reading in readings)
    _require_any(found)
    alerts, merged = spool.scan(), Counter[str]()
    outputs = [output for reading in readings for output in reading.outputs]
    if len(outputs) > 1 or outputs == ["ocsf"]:
        alerts, merged = merge_lazily(alerts)
    activity = pl.concat([readings[0].activity(), *(part for reading in readings[1:] for part in reading.minutes)])
    if merged:
        seen = alerts.select("site", "sensor", "format").unique().collect(engine="streaming")
        names = sensors.sensor_names(seen.rows())
        alerts, activity = sensors.with_sensor_names(alerts, names), sensors.with_sensor_names(activity, names)
    incomplete = missing_files.incomplete_logs(missing_files.widened({}, activity), dict(enumerate(found)))
    remarks = [reading.remarks() for reading in readings]
    total = accounts.sum_up(remarks)
    rows = missing_files.with_own_alerts(alerts.select(ALERT_SCHEMA.names()), incomplete)
    return Reading(
        alerts=rows.filter(IS_ALERT),
        context=rows.filter(~IS_ALERT),
        activity=timeline.believable(missing_files.with_own_minutes(activity, incomplete)),
        files=found,
        merged=merged.total(),
        rejects=total.rejects,
        notes=total.notes,
        sites=accounts.site_accounts(found, accounts.sum_up_by_site(remarks), merged),
    )


def _read_files(paths: Sequence[tuple[str, Source]], spool: Spool) -> list[FileReading]:
    readings: list[FileReading] = []
    ends: dict[str, datetime] = {}
    for (path, source), small in zip(paths, small_files.read_each(paths), strict=True):
        base, _ = files.rotation(path)
        if small and small.fits(ends.get(base)):
            readings.append(small.reading(path, source.site, len(readings), spool))
            ends[base] = small.last
            continue
        reading = read_file(path, source, len(readings), spool, ends.get(base))
        if reading.error and path == source.path:
            raise reading.error
        if reading.minutes and (end := reading.activity()["time"].max()):
            ends[base] = cast(datetime, end)
        readings.append(reading)
    return readings


def _paths(sources: Sequence[Source]) -> list[tuple[str, Source]]:
    """Each file once for each site, however many sources name it, and each rotated set newest first."""
    found: dict[tuple[str, str], tuple[str, Source]] = {}
    for source in sources:
        for path in files.find(source.path):
            key = (os.path.realpath(path), source.site)
            # A file named by itself has its own settings, even if its folder is named too.
            if key not in found or path == source.path:
                found[key] = (path, source)
    return files.newest_first(found.values(), lambda pair: pair[0])


def _require_any(found: Sequence[FileAccount]) -> None:
    if not found:
        raise SitcastError("name a log file or a folder, or - for standard input")
    if all(account.skipped for account in found) and any(account.skipped != EMPTY for account in found):
        raise none_readable((account.file, account.skipped) for account in found)
