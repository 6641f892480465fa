"""Keeps one site's assessment up with the store and the clock."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from sitcast.core.grid import HOUR, MAX_BUCKETS, MICROSECOND, MINUTE, WEEK
from sitcast.readers.timeline import wild_days
from sitcast.risk.assessment import Assessment, micros
from sitcast.risk.home import VOTERS
from sitcast.risk.settings import Site
from sitcast.store.alerts import Changes, Snapshot

GRACE = 2 * MINUTE  # how long records may take to arrive before the clock moves on without them
SKEW = 5 * MINUTE  # records dated further ahead wait for their time, or one wrong clock would end the day for all
ARCHIVE_AGE = WEEK  # logs that ended longer ago, and were never seen live, are shown as they ended
_HELD_AT_ONCE = 1_000_000  # new alerts; more are streamed
_NEVER_STRAY = 52 * WEEK
_TIME = pl.col("time")


@dataclass(frozen=True)
class Round:
    """What the service knows as it catches up with the store."""

    snapshot: Snapshot
    changes: Changes | None  # since the last round
    wall: datetime
    started: datetime
    behind: bool  # a source has more waiting

    @property
    def settled(self) -> bool:
        """Whether a missing record means silence. Shippers get a while to resend after a restart."""
        return not self.behind and self.wall - self.started >= GRACE


@dataclass(frozen=True)
class Update:
    earliest: datetime | None = None  # of the records that were added or changed
    rebuilt: bool = False  # every bucket may differ, and nodes have new numbers


class Tracker:
    def __init__(self, name: str, *, live: bool = False, now: datetime | None = None) -> None:
        self.live, self._now, self._here = live, now, pl.col("site") == name
        self.site: Assessment | None = None
        self.hours = np.zeros(0, np.int64)  # sorted: the start of each hour with a record, once for each sensor
        self.ahead = pl.DataFrame()  # the activity that is dated in the future
        self._activity = pl.DataFrame()
        self._limit = datetime.min.replace(tzinfo=UTC)
        self._voters = 0

    def update(self, settings: Site, step: timedelta, round: Round) -> Update | None:
        """None if the assessment is as it was."""
        old, changes, before = self.site, round.changes, self._limit
        self._limit = max(before, (round.wall + SKEW).replace(second=0, microsecond=0))
        due = before if self.ahead.height and self.ahead.filter(self._limit > _TIME).height else None
        revised = _earliest(due, changes.revised_from if changes else None)
        arrived = changes.activity.filter(self._here) if changes else None
        since = None if arrived is None else arrived.filter(self._limit > _TIME).select(_TIME.min()).item()
        if old is None or revised or old.grid.step != step or (arrived is not None and arrived.height):
            self._admit(round.snapshot.reading.activity.filter(self._here), step, None if revised else since)
        if not self._activity.height:
            self.site = None
            return None

        first, last = self._activity.select(first=_TIME.min(), last=_TIME.max()).row(0)
        self.live |= last > round.wall - ARCHIVE_AGE
        clock = (round.wall - GRACE).replace(second=0, microsecond=0) if self.live and round.settled else last
        self._now = now = max(max(last, clock) + MINUTE - MICROSECOND, self._now or last)
        admitted = self._here & _TIME.is_between(first, self._limit, closed="left")
        source = round.snapshot.reading.alerts.filter(admitted)
        new, added, earliest = _counted(changes.alerts.filter(admitted)) if changes else (None, 0, None)
        since = _earliest(earliest, since and max(since, first))
        if (
            old is None
            or (old.site, old.grid.step) != (settings, step)
            or old.grid.index(first) != 0
            or (revised and old.coverage.spans.keys() - set(self._activity["sensor"].unique()))
            # An inferred home network settles while the first alerts come in.
            or (added and self._voters < VOTERS and old.cells["count"].sum() + added >= min(2 * self._voters, VOTERS))
        ):
            self.site = Assessment.of(source, self._activity, settings, step, now)
            self._voters = int(self.site.cells["count"].sum())
            return Update(since, rebuilt=True)
        if not (changes or revised or now != old.now):
            return None
        self.site = old.extended(new if added else None, self._activity, source, now)
        if revised:
            self.site = self.site.reassessed_from(revised)
        # A compaction changes only where the alerts lie.
        return Update(_earliest(since, revised)) if since or revised or now != old.now else None

    def _admit(self, activity: pl.DataFrame, step: timedelta, since: datetime | None) -> None:
        """`since`: nothing before that time has changed."""
        height, self.ahead = self._activity.height, activity.filter(self._limit <= _TIME)
        self._activity = _without_strays(activity.filter(self._limit > _TIME), step)
        hour, kept, recent = _TIME.dt.truncate(HOUR), self.hours[:0], self._activity
        if since and 0 < height < recent.height:
            since = since.replace(minute=0)
            kept, recent = self.hours[self.hours < micros(since)], recent.filter(since <= _TIME)
        hours = recent.select("sensor", hour).unique()["time"].dt.epoch("us").sort()
        self.hours = np.concatenate([kept, hours.to_numpy()])


def _without_strays(activity: pl.DataFrame, step: timedelta) -> pl.DataFrame:
    """The readers judge each file alone, so a lone record from a clock set to 1970 would stretch the site for good."""
    first, last = activity.select(first=_TIME.min(), last=_TIME.max()).row(0)
    if first is None or last - first <= _NEVER_STRAY:
        return activity
    days = activity.group_by(day=_TIME.dt.date()).len()
    start = min(set(days["day"]) - set(wild_days(days, first)), default=first.date())
    return activity.filter(
        _TIME.dt.date() >= start, (last - _TIME).dt.total_seconds() < step.total_seconds() * MAX_BUCKETS / 2
    )


def _counted(alerts: pl.LazyFrame) -> tuple[pl.LazyFrame, int, datetime | None]:
    """The alerts, in memory if they are few, with their number and their earliest time."""
    count, earliest = alerts.select(pl.len(), _TIME.min()).collect(engine="streaming").row(0)
    return alerts.collect().lazy() if 0 < count <= _HELD_AT_ONCE else alerts, count, earliest


def _earliest(*moments: datetime | None) -> datetime | None:
    return min(filter(None, moments), default=None)
