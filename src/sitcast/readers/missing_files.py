"""Finds the logs that lack a rotated file, where the sensor's other logs would make that time look quiet.

Such a log becomes a sensor of its own, so that its gaps are judged by its own records.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from functools import lru_cache
from pathlib import PurePath
from typing import NamedTuple

import polars as pl

from sitcast.core.reading import FileAccount
from sitcast.readers.files import ARCHIVE_ENDING
from sitcast.readers.sensors import program_of

Spans = dict[tuple[str, str, int], tuple[datetime, datetime]]  # site, sensor and origin -> its first and last minute

_SHORTEST_FILE = timedelta(minutes=50)  # logs are rotated hourly at most
_DAY = timedelta(days=1)
_ROTATION_MARKS = re.compile(rf"[-._][0-9][-0-9:T]*|{ARCHIVE_ENDING}$")
# Zeek opens notice.log only when it has a notice, so there a missing file is a quiet hour.
_WRITTEN_ON_DEMAND = "zeek"


class Incomplete(NamedTuple):
    """The alerts of these `formats` go by the sensor `name`, which watched when these `origins` were written."""

    site: str
    sensor: str
    formats: frozenset[str]
    name: str
    origins: frozenset[int]


class _File(NamedTuple):
    first: datetime
    last: datetime
    log: str
    origin: int


def widened(spans: Spans, minutes: pl.DataFrame) -> Spans:
    """With further minutes of activity, which have an "origin"."""
    spans, time = dict(spans), pl.col("time")
    found = minutes.group_by("site", "sensor", "origin").agg(first=time.min(), last=time.max())
    for site, sensor, origin, first, last in found.iter_rows():
        known = spans.get((site, sensor, origin), (first, last))
        spans[site, sensor, origin] = min(first, known[0]), max(last, known[1])
    return spans


def incomplete_logs(spans: Spans, accounts: Mapping[int, FileAccount]) -> list[Incomplete]:
    sensors = defaultdict(list)
    for (site, sensor, origin), span in spans.items():
        if origin in accounts:
            sensors[site, sensor].append(_File(*span, _log_name(accounts[origin].file), origin))
    return [
        found
        for (site, sensor), files in sorted(sensors.items())
        if len({file.log for file in files}) > 1
        for found in _of_sensor(site, sensor, sorted(files), accounts)
    ]


@lru_cache(maxsize=1 << 16)
def _log_name(path: str) -> str:
    """What rotation leaves alone: auth.log for auth.log.2.gz and auth.log-20260301."""
    return _ROTATION_MARKS.sub("", PurePath(path).name)


def _of_sensor(
    site: str, sensor: str, files: Sequence[_File], accounts: Mapping[int, FileAccount]
) -> Iterator[Incomplete]:
    logs, formats = defaultdict(set), defaultdict(set)
    for file in (file for file in files if accounts[file.origin].alert_records):
        for name in accounts[file.origin].formats:
            # One program's outputs, such as eve.json and fast.log, stand in for each other.
            program = program_of(name)
            logs[program].add(file.log)
            formats[program].add(name)
    for program in sorted(logs.keys() - {_WRITTEN_ON_DEMAND}):
        own, others = ([file for file in files if (file.log in logs[program]) == holds] for holds in (True, False))
        if log := next(_holed(own, others), None):
            origins = frozenset(file.origin for file in own)
            yield Incomplete(site, sensor, frozenset(formats[program]), f"{sensor} {log}".strip(), origins)


def _holed(own: Sequence[_File], others: Sequence[_File]) -> Iterator[str]:
    """The log's name for each time that only `others` cover, where its next file would fit."""
    before: dict[str, _File] = {}
    covered = own[0].last
    for file in own:
        earlier = before.get(file.log)
        holed = earlier and file.first - covered >= _least_hole(earlier)
        if holed and any(other.first < file.first and other.last > covered for other in others):
            yield file.log
        before[file.log], covered = file, max(covered, file.last)
    # Another log's file that began when this one ended shows a rotation, after which the newest file is missing.
    ending = max(_DAY, *map(_least_hole, own))
    earlier_logs = {other.log for other in others if other.first < covered - _SHORTEST_FILE}
    later = (other for other in others if other.first >= covered - _SHORTEST_FILE and other.log in earlier_logs)
    if any(other.last - covered >= ending for other in later):
        yield own[-1].log


def _least_hole(neighbour: _File) -> timedelta:
    return max(_SHORTEST_FILE, (neighbour.last - neighbour.first) / 2)


def with_own_alerts(alerts: pl.LazyFrame, logs: Sequence[Incomplete]) -> pl.LazyFrame:
    for log in logs:
        own = pl.when(pl.col("format").is_in(sorted(log.formats)), site=log.site, sensor=log.sensor)
        alerts = alerts.with_columns(sensor=own.then(pl.lit(log.name, pl.Categorical)).otherwise("sensor"))
    return alerts


def with_own_minutes(minutes: pl.DataFrame, logs: Sequence[Incomplete]) -> pl.DataFrame:
    """A log's minutes still show that its machine was running, so they are copied."""
    copies = (
        minutes.filter(pl.col("origin").is_in(sorted(log.origins)), site=log.site, sensor=log.sensor).with_columns(
            sensor=pl.lit(log.name)
        )
        for log in logs
    )
    return pl.concat([minutes, *copies]).drop("origin")
