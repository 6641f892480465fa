"""The hours in which each source was active. Counting hours keeps one flood from outweighing a persistent attacker."""

from dataclasses import dataclass, fields, replace
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitcast.blocklist.networks import Keys
from sitcast.blocklist.safety import IS_ATTACK
from sitcast.core.grid import HOUR, MICROSECOND, micros

Ids = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]  # single precision, which halves the work
_HOUR = HOUR // MICROSECOND


@dataclass(frozen=True)
class ActiveHours:
    """One row for each source and hour, by source and then from old to new."""

    source: Ids  # a row of the sources' table
    age: NDArray[np.int16]  # whole hours before the origin
    last_seen: Floats  # hours from the row's last alert to the origin
    alerts: Floats
    service: NDArray[np.uint32]  # the code of one of those that it attacked
    service_bits: NDArray[np.uint64]  # each service and host sets one of 64 bits, enough to tell few from many
    host_bits: NDArray[np.uint64]

    def __getitem__(self, rows: Any) -> "ActiveHours":
        return ActiveHours(*(getattr(self, field.name)[rows] for field in fields(self)))

    def before(self, lag: int, hours: int) -> "ActiveHours":
        """So many hours of history as they were known `lag` hours ago, with ages counted from then."""
        known = self[np.flatnonzero((self.age >= lag) & (self.age < lag + hours))]
        return replace(known, age=known.age - lag, last_seen=known.last_seen - lag)

    @cached_property
    def firsts(self) -> Ids:
        """Each source's first row."""
        return np.flatnonzero(np.diff(self.source, prepend=-1))

    @cached_property
    def lasts(self) -> Ids:
        return np.flatnonzero(np.diff(self.source, append=-1))

    def total(self, values: NDArray[Any]) -> Floats:
        """Each source's sum."""
        return np.add.reduceat(values, self.firsts, dtype=np.float32)


@dataclass(frozen=True)
class Activity:
    rows: ActiveHours
    keys: Keys  # of every source
    weights: Floats  # for how many sources each stands: 1, unless the rows are a sample
    hours: int  # how far back the logs go

    @classmethod
    def of(cls, alerts: pl.LazyFrame, peers: pl.DataFrame, keys: Keys, origin: datetime, hours: int) -> "Activity":
        """`peers` gives the `source_number` of each `peer` that is wanted."""
        before = micros(origin) - pl.col("time").dt.epoch("us")
        attacks = alerts.filter(IS_ATTACK, before.is_between(0, hours * _HOUR, closed="left"))
        numbered = attacks.join(peers.lazy(), on="peer").select(
            row=pl.col("source_number").cast(pl.Int64) * hours + hours - 1 - before // _HOUR,
            last_seen=(before / _HOUR).cast(pl.Float32),
            alerts=pl.col("count").cast(pl.Float32),
            service=_code("service"),
            service_bits=_bit("service"),
            host_bits=_bit("host"),
        )
        summed = numbered.group_by("row").agg(
            pl.col("last_seen", "service").min(),
            pl.col("alerts").sum(),
            pl.col("service_bits", "host_bits").bitwise_or(),
        )
        table = summed.collect(engine="streaming").sort("row")
        source, hour = np.divmod(table["row"].to_numpy(), hours)
        others = {name: table[name].to_numpy() for name in table.columns[1:]}
        rows = ActiveHours(source, (hours - 1 - hour).astype(np.int16), **others)
        return cls(rows, keys, np.ones(len(keys), np.float32), hours)

    def came(self, lag: int, hours: int) -> tuple[Floats, Floats]:
        """Every source's active hours and alerts in the `hours` that began `lag` hours ago."""
        during = np.flatnonzero((self.rows.age < lag) & (self.rows.age >= lag - hours))
        source, size = self.rows.source[during], len(self.keys)
        alerts = np.bincount(source, self.rows.alerts[during], size)
        return np.bincount(source, minlength=size).astype(np.float32), alerts.astype(np.float32)

    def sampled(self, most: int) -> tuple["Activity", Ids]:
        """About so many of the sources, and which they are. The busy ones are all kept; the rest carry weights."""
        size = len(self.keys)
        if size <= most:
            return self, np.arange(size)
        hours, alerts = self.came(self.hours, self.hours)
        chances = np.minimum(1, most / 3 * (1 / size + hours / max(hours.sum(), 1) + alerts / max(alerts.sum(), 1)))
        is_kept = np.random.default_rng(0).random(size) < chances
        rows = self.rows[np.flatnonzero(is_kept[self.rows.source])]
        kept = np.flatnonzero(is_kept)
        rows = replace(rows, source=kept.searchsorted(rows.source))
        return Activity(rows, self.keys[kept], (1 / chances[kept]).astype(np.float32), self.hours), kept


def _code(column: str) -> pl.Expr:
    """From the text, since a category's own number depends on what the process has read before."""
    return (pl.col(column).cast(pl.String).hash() % 2**16).cast(pl.UInt32)


def _bit(column: str) -> pl.Expr:
    return pl.lit(pl.Series([1 << bit for bit in range(64)], dtype=pl.UInt64)).gather(_code(column) % 64)
