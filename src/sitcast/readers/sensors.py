"""Gives the outputs of one sensor one name."""

from collections import defaultdict
from collections.abc import Iterable
from typing import TypeVar

import polars as pl

SensorNames = dict[tuple[str, str], str]  # site and sensor -> the name that it goes by
Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)


def program_of(log_format: str) -> str:
    return log_format.partition("-")[0]


def sensor_names(seen: Iterable[tuple[str, str, str]]) -> SensorNames:
    """fast.log never names its sensor. Where the site's other outputs of that program name just one, it is that one.

    `seen` has each site, sensor and format among the alerts that a merge has left.
    """
    named = defaultdict(set)
    for site, sensor, log_format in seen:
        program = program_of(log_format)
        if program in ("suricata", "snort") and sensor and sensor != program:
            named[site, program].add(sensor)
    return {unnamed: names.pop() for unnamed, names in named.items() if len(names) == 1}


def with_sensor_names(rows: Frame, names: SensorNames) -> Frame:
    for (site, own), name in names.items():
        label = pl.lit(name, rows.collect_schema()["sensor"])
        rows = rows.with_columns(sensor=pl.when(site=site, sensor=own).then(label).otherwise("sensor"))
    return rows
