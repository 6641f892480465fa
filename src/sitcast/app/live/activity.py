"""The minutes in which a site's sensors wrote, and what they say of coverage, without going over all history again."""

from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta

import numpy as np
import polars as pl

from sitcast.core.grid import HOUR, MAX_BUCKETS, MICROSECOND, MINUTE, WEEK, micros
from sitcast.readers.timeline import wild_days
from sitcast.risk.assessment import Assessment
from sitcast.risk.coverage import SHORTEST_OUTAGE, Coverage, judge_coverage

_NEVER_STRAY = 52 * WEEK
_TIME = pl.col("time")


class Activity:
    def __init__(self) -> None:
        self.minutes = pl.DataFrame()
        self.span: tuple[datetime, datetime] | None = None  # the first and the last of them
        self.hours = np.zeros(0, np.int64)  # sorted: the start of each hour with a record, once for each sensor
        self.ahead = pl.DataFrame()  # the minutes that are dated in the future
        self._floor: datetime | None = None  # earlier minutes are strays
        self._floor_judged: tuple[date, timedelta] | None = None  # on which last day, and for which step

    def admit(self, minutes: pl.DataFrame, limit: datetime, step: timedelta, since: datetime | None) -> None:
        """Takes all the site's minutes. Those from `limit` on wait. Nothing before `since` has changed."""
        height, self.ahead, minutes = self.minutes.height, minutes.filter(limit <= _TIME), minutes.filter(limit > _TIME)
        last = minutes.select(_TIME.max()).item()
        if last and not (since and self._floor_judged == (since.date(), step) == (last.date(), step)):
            self._floor, self._floor_judged = _floor(minutes, step), (last.date(), step)
        self.minutes = recent = minutes.filter(self._floor <= _TIME) if self._floor else minutes
        self.span = (recent.select(_TIME.min()).item(), last) if last else None
        kept = self.hours[:0]
        if since and 0 < height < recent.height:
            since = since.replace(minute=0)
            kept, recent = self.hours[self.hours < micros(since)], recent.filter(since <= _TIME)
        hours = recent.select("sensor", _TIME.dt.truncate(HOUR)).unique()["time"].dt.epoch("us").sort()
        self.hours = np.concatenate([kept, hours.to_numpy()])


def _floor(minutes: pl.DataFrame, step: timedelta) -> datetime | None:
    """The readers judge each file alone, so a lone record from a clock set to 1970 would stretch the site for good."""
    first, last = minutes.select(first=_TIME.min(), last=_TIME.max()).row(0)
    if last - first <= _NEVER_STRAY:
        return None
    days = minutes.group_by(day=_TIME.dt.date()).len()
    start = min(set(days["day"]) - set(wild_days(days, first)), default=first.date())
    longest = min(last - first, timedelta(seconds=step.total_seconds() * MAX_BUCKETS / 2))
    floor: datetime = max(datetime.combine(start, time(), UTC), last - longest)
    return floor if floor > first else None


def carried_coverage(old: Assessment, grown: Assessment, added: pl.DataFrame) -> Coverage | None:
    """The coverage of `grown`, which has the `added` minutes more than `old`. None if an outage may have changed."""
    was, now = old.coverage, micros(grown.now)
    if grown.activity.height != old.activity.height + added.height:
        return None
    silent = {outage.sensor for outage in was.outages if outage.end is None}
    noticed = max((outage.noticed for outage in was.outages), default=0)
    # A sensor that goes on writing, with no gap as long as the shortest outage, has the outages that it had.
    lately = now - SHORTEST_OUTAGE * MINUTE // MICROSECOND
    spans, doubtful = dict(was.spans), {sensor for sensor, (_, last) in was.spans.items() if last <= lately} - silent
    stamps = _TIME.dt.epoch("us")
    for sensor, first, last in added.group_by("sensor").agg(first=stamps.min(), last=stamps.max()).rows():
        if sensor not in spans or sensor in silent or first <= noticed:
            return None
        if first < spans[sensor][1]:
            doubtful.add(sensor)
        spans[sensor] = min(first, spans[sensor][0]), max(last, spans[sensor][1])
    if doubtful:
        alone = judge_coverage(grown.activity.filter(pl.col("sensor").is_in(list(doubtful))), grown.site.zone, now)
        before, after = (
            [(each.sensor, each.start, each.noticed, each.end) for each in coverage.outages if each.sensor in doubtful]
            for coverage in (was, alone)
        )
        if before != after:
            return None
    return replace(was, spans=spans)
