"""Keeps one site's assessment up with the store and the clock."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import polars as pl

from sitcast.core.grid import HOUR, MICROSECOND, MINUTE, WEEK
from sitcast.risk.assessment import Assessment
from sitcast.risk.home import VOTERS
from sitcast.risk.settings import Site
from sitcast.store.alerts import Changes, Snapshot

GRACE = 2 * MINUTE  # how long records may take to arrive before the clock moves on without them
SKEW = 5 * MINUTE  # records dated further ahead wait for their time, or one wrong clock would end the day for all
ARCHIVE_AGE = WEEK  # logs that ended longer ago, and were never seen live, are shown as they ended
BACKFILL_HOURS = 6


@dataclass(frozen=True)
class Update:
    earliest: datetime | None = None  # of the alerts that were added or changed
    rebuilt: bool = False  # every bucket may differ, and nodes have new numbers
    backfilled: bool = False  # hours of earlier days gained their first records


class Tracker:
    def __init__(self, name: str, *, live: bool = False, now: datetime | None = None) -> None:
        self.name, self.live, self.now = name, live, now
        self.site: Assessment | None = None
        self.ahead = 0  # minutes with records that are dated in the future
        self._activity = pl.DataFrame()
        self._limit = datetime.min.replace(tzinfo=UTC)
        self._voters = 0

    def update(
        self,
        settings: Site,
        step: timedelta,
        snapshot: Snapshot,
        changes: Changes | None,
        wall: datetime,
        *,
        idle: bool,
    ) -> Update:
        """`changes` leads from the last snapshot to this one. With `idle`, time passes even without records."""
        here, time = pl.col("site") == self.name, pl.col("time")
        limit, before, old = (wall + SKEW).replace(second=0, microsecond=0), self._limit, self.site
        arrived = (snapshot.reading.activity if old is None or changes is None else changes.activity).filter(here)
        if old is not None:
            arrived = arrived.join(
                self._activity.filter(time >= arrived["time"].min()), on=["sensor", "time"], how="anti"
            )
        revised = changes.revised_from if changes else None
        if old is None or (revised and revised <= old.grid.start):
            self._activity = snapshot.reading.activity.filter(here)
        elif arrived.height:
            self._activity = pl.concat([self._activity, arrived], rechunk=self._activity.n_chunks() > 100)
        admitted = (
            self._activity.filter(time < limit)
            if old is None or arrived.height or self.ahead or revised
            else old.activity
        )
        if not admitted.height:
            self.site = None
            return Update()
        if self.ahead and self._activity.select(time.is_between(before, limit, closed="left").any()).item():
            revised = min(revised or before, before)
        self._limit, self.ahead = limit, self._activity.height - admitted.height

        first, last = admitted.select(first=time.min(), last=time.max()).row(0)
        self.live |= last > wall - ARCHIVE_AGE
        clock = (wall - GRACE).replace(second=0, microsecond=0) if self.live and idle else last
        self.now = max(max(last, clock) + MINUTE - MICROSECOND, self.now or last)
        source = snapshot.reading.alerts.filter(here, time < limit)
        new = changes.alerts.filter(here, time < limit).collect() if changes else None
        added = 0 if new is None else new.height
        backfilled = old is not None and _hours_filled(old, arrived) >= BACKFILL_HOURS

        if (
            old is None
            or (old.site, old.grid.step) != (settings, step)
            or first < old.grid.start
            or (revised and revised <= old.grid.start)
            or (added and self._voters < VOTERS and old.cells["count"].sum() + added >= 2 * self._voters)
        ):
            # The last test lets an inferred home network settle while the first alerts come in.
            self.site = Assessment.of(source, admitted, settings, step, self.now)
            self._voters = int(self.site.cells["count"].sum())
            return Update(first, rebuilt=True, backfilled=backfilled)
        self.site = old.extended(new.lazy() if new is not None and added else None, admitted, source, self.now)
        if revised:
            self.site = self.site.reassessed_from(revised)
        touched = [moment for moment in (revised, new["time"].min() if new is not None else None) if moment]
        return Update(min(touched, default=None), backfilled=backfilled)  # type: ignore[arg-type, type-var]


def _hours_filled(site: Assessment, arrived: pl.DataFrame) -> int:
    hour = pl.col("time").dt.truncate(HOUR)
    earlier = arrived.filter(pl.col("time") < site.grid.at(site.day_start(site.length - 1)).astimezone(UTC))
    if not earlier.height:
        return 0
    known = site.activity.select("sensor", hour).unique()
    return earlier.select("sensor", hour).join(known, on=["sensor", "time"], how="anti")["time"].n_unique()
