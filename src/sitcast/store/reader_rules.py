"""The rules by which `read_logs` sums up a run, for a store that holds summaries and not whole readings."""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import TypeVar

import polars as pl

from sitcast.core.reading import FileAccount
from sitcast.readers import files
from sitcast.readers.logs import _share_sensor_names, _year_notes
from sitcast.readers.one_file import _CONTAINERS, SPOOL_SCHEMA, FileReading
from sitcast.readers.spool import Spool

SensorNames = dict[tuple[str, str], str]  # site and sensor -> the name that it goes by
Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)
Item = TypeVar("Item")


def sensor_names(seen: set[tuple[str, str, str]]) -> SensorNames:
    """From each site, sensor and format among the alerts that a merge has left."""
    if not seen:
        return {}
    table = pl.DataFrame(list(seen), ["site", "sensor", "format"], orient="row")
    # An output that names no sensor goes by its program's name, and has activity even if it has no alert left.
    programs = table.select("site", sensor=pl.col("format").str.split("-").list.first())
    renamed = _share_sensor_names(table.lazy(), programs.with_columns(own="sensor"))[1]
    return {(site, own): name for site, own, name in renamed.select("site", "own", "sensor").rows() if own != name}


def with_sensor_names(rows: Frame, names: SensorNames) -> Frame:
    for (site, own), name in names.items():
        label = pl.lit(name, rows.collect_schema()["sensor"])
        rows = rows.with_columns(sensor=pl.when(site=site, sensor=own).then(label).otherwise("sensor"))
    return rows


def newest_first(items: Iterable[Item], path: Callable[[Item], str]) -> list[Item]:
    """Within each rotated set. The sets keep their order."""
    placed = [(files.rotation(path(item)), item) for item in items]
    sets = {base: place for place, base in enumerate(dict.fromkeys(base for (base, _), _ in placed))}
    return [item for _, item in sorted(placed, key=lambda pair: (sets[pair[0][0]], pair[0][1]))]


def shown_formats(found: Iterable[str]) -> tuple[str, ...]:
    return tuple(sorted(set(found) - _CONTAINERS or found))


def year_notes(years: Iterable[tuple[str, int | None]]) -> list[str]:
    spool = Spool(SPOOL_SCHEMA)
    return _year_notes([FileReading(FileAccount(name), 0, spool, year=year) for name, year in years if year])


def damage_note(name: str, reason: str) -> str:
    return f"{name}: {reason}; what came before that was read."


def wild_reason(time: datetime) -> str:
    return f"the time, {time:%Y-%m-%d}, is far from the file's other times"
