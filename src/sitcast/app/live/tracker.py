"""Keeps one site's assessment up with the store and the clock."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import polars as pl

from sitcast.app.live.coverage import carried_coverage
from sitcast.core.grid import MICROSECOND, MINUTE, WEEK
from sitcast.risk.assessment import Assessment
from sitcast.risk.home import VOTERS
from sitcast.risk.settings import Site
from sitcast.store.alerts import Changes, Snapshot

GRACE = 2 * MINUTE  # how long records may take to arrive before the clock moves on without them
SKEW = 5 * MINUTE  # records dated further ahead wait for their time, or one wrong clock would end the day for all
ARCHIVE_AGE = WEEK  # logs that ended longer ago, and were never seen live, are shown as they ended
_HELD_AT_ONCE = 1_000_000  # new alerts; more are streamed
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
        return not self.behind and abs(self.wall - self.started) >= GRACE


@dataclass(frozen=True)
class Update:
    earliest: datetime | None = None  # of the records that were added or changed
    rebuilt: bool = False  # every bucket may differ, and nodes have new numbers


class Tracker:
    def __init__(self, name: str, *, live: bool = False, now: datetime | None = None) -> None:
        self.live, self._now, self._here = live, now, pl.col("site") == name
        self.site: Assessment | None = None
        self.minutes = pl.DataFrame()  # in which the site's sensors wrote
        self.ahead = pl.DataFrame()  # those that are dated after the clock
        self._span: tuple[datetime, datetime] | None = None  # the first and the last of `minutes`
        self._heard: dict[str, datetime] = {}  # by sensor: when a record of a new minute last arrived
        self._limit = datetime.min.replace(tzinfo=UTC)
        self._voters = 0

    def lately_heard(self, wall: datetime) -> set[str]:
        return {sensor for sensor, heard in self._heard.items() if abs(wall - heard) < GRACE}

    def update(self, settings: Site, step: timedelta, round: Round) -> Update | None:
        """None if the assessment is as it was."""
        old, changes, before = self.site, round.changes, self._limit
        self._limit = (round.wall + SKEW).replace(second=0, microsecond=0)
        due = before if self.ahead.height and self.ahead.filter(self._limit > _TIME).height else None
        revised = _earliest(due, changes.revised_from if changes else None)
        if self._span and self._span[1] >= self._limit:  # the clock has been set back
            old = None
        stored = round.snapshot.reading.activity
        arrived = (changes.activity if changes else stored.clear()).filter(self._here)
        minutes = arrived.filter(self._limit > _TIME)
        since = minutes.select(_TIME.min()).item()
        self._heard |= dict.fromkeys(minutes["sensor"].unique(), round.wall)
        if old is None or revised or arrived.height:
            own = stored.filter(self._here)
            self.minutes, self.ahead = own.filter(self._limit > _TIME), own.filter(self._limit <= _TIME)
            first, last = self.minutes.select(first=_TIME.min(), last=_TIME.max()).row(0)
            self._span = (first, last) if first else None
        if self._span is None:
            self.site = None
            return None

        first, last = self._span
        now = self._present(last, round)
        admitted = self._here & _TIME.is_between(first, self._limit, closed="left")
        source = round.snapshot.reading.alerts.filter(admitted)
        context = round.snapshot.reading.context.filter(admitted)
        new, added, earliest = _counted(changes.alerts.filter(admitted)) if changes else (None, 0, None)
        in_context = changes.context.filter(admitted).select(_TIME.min()).collect().item() if changes else None
        since = _earliest(earliest, in_context, since and max(since, first))
        if (
            old is None
            or (old.site, old.grid.step) != (settings, step)
            or old.grid.index(first) != 0
            or (revised and old.coverage.spans.keys() - set(self.minutes["sensor"].unique()))
            # An inferred home network settles while the first alerts come in.
            or (added and self._voters < VOTERS and old.cells["count"].sum() + added >= min(2 * self._voters, VOTERS))
        ):
            self.site = Assessment.of(source, self.minutes, settings, step, now, context)
            self._voters = int(self.site.cells["count"].sum())
            return Update(since, rebuilt=True)
        if not (changes or revised or now != old.now):
            return None
        self.site = old.extended(new if added else None, self.minutes, source, now, context)
        if revised:
            self.site = self.site.reassessed_from(revised)
        elif (arrived.height or now != old.now) and (coverage := carried_coverage(old, self.site, minutes)):
            vars(self.site)["coverage"] = coverage  # fills the cached property
        # A compaction changes only where the alerts lie.
        return Update(_earliest(since, revised)) if since or revised or now != old.now else None

    def _present(self, last: datetime, round: Round) -> datetime:
        """The later of the last record and the clock. It moves back only with the clock."""
        self.live |= last > round.wall - ARCHIVE_AGE
        clock = (round.wall - GRACE).replace(second=0, microsecond=0) if self.live and round.settled else last
        earlier = self._now if self._now and self._now < self._limit else last
        self._now = max(max(last, clock) + MINUTE - MICROSECOND, earlier)
        return self._now


def _counted(alerts: pl.LazyFrame) -> tuple[pl.LazyFrame, int, datetime | None]:
    """The alerts, in memory if they are few, with their number and their earliest time."""
    count, earliest = alerts.select(pl.len(), _TIME.min()).collect(engine="streaming").row(0)
    return alerts.collect().lazy() if 0 < count <= _HELD_AT_ONCE else alerts, count, earliest


def _earliest(*moments: datetime | None) -> datetime | None:
    return min(filter(None, moments), default=None)
