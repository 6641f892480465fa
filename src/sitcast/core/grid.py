"""Time buckets."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitcast.core.errors import SitcastError

MICROSECOND = timedelta(microseconds=1)
MINUTE, HOUR, DAY, WEEK = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1), timedelta(weeks=1)
MAX_BUCKETS = 2_000_000  # 19 years of 5-minute buckets

_UNITS = {"w": WEEK, "d": DAY, "h": HOUR, "m": MINUTE, "s": timedelta(seconds=1)}
_DURATION = re.compile(
    r"([+-]?\d{1,9}(?:\.\d+)?)\s*(w(?:eeks?)?|d(?:ays?)?|h(?:ours?)?|m(?:in(?:ute)?s?)?|s(?:econds?)?)"
)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_A_MONDAY = datetime(1970, 1, 5)


def micros(moment: datetime) -> int:
    """Microseconds since 1970, of a zone-aware time."""
    return (moment - _EPOCH) // MICROSECOND


def from_micros(microseconds: int) -> datetime:
    """In UTC."""
    return _EPOCH + int(microseconds) * MICROSECOND


def parse_duration(text: str) -> timedelta:
    match = _DURATION.fullmatch(text.strip().lower())
    if not match or abs(float(match[1])) > 10_000 * WEEK / _UNITS[match[2][0]]:
        raise SitcastError(f"{text!r} is not a duration; write it like 15m, 1h, 3d or 1w")
    return float(match[1]) * _UNITS[match[2][0]]


def format_duration(span: timedelta) -> str:
    return next((f"{span // unit}{name}" for name, unit in _UNITS.items() if not span % unit), str(span))


@dataclass(frozen=True)
class Grid:
    """Buckets of `step` from `start`, whose zone is the site's clock.

    With `wall`, steps are counted on that clock, so days start at midnight on both sides of a clock change.
    """

    start: datetime  # zone-aware
    step: timedelta
    wall: bool = False

    @classmethod
    def containing(cls, moment: datetime, step: timedelta, zone: str) -> "Grid":
        """The grid whose first bucket holds `moment`. Its edges depend on the step and zone alone, never on data."""
        local = moment.astimezone(ZoneInfo(zone))
        into_bucket = (local.replace(tzinfo=None) - _A_MONDAY) % step
        if step > HOUR:
            return cls((local - into_bucket).replace(fold=0), step, wall=True)
        return cls((moment.astimezone(UTC) - into_bucket).astimezone(local.tzinfo), step)

    @property
    def zone(self) -> str:
        return str(self.start.tzinfo)

    def at(self, index: int) -> datetime:
        """When a bucket starts."""
        if self.wall:
            return self.start + index * self.step
        return (self.start.astimezone(UTC) + index * self.step).astimezone(self.start.tzinfo)

    def shifted(self, buckets: int) -> "Grid":
        return replace(self, start=self.at(buckets))

    def times(self, count: int) -> pl.Series:
        """When the first `count` buckets start, in the grid's zone."""
        if count > MAX_BUCKETS:
            raise SitcastError(f"{count:,} buckets are over the limit of {MAX_BUCKETS:,}; choose a larger bucket")
        first = micros(self.start.replace(tzinfo=UTC) if self.wall else self.start)
        ticks = pl.Series("ds", first + np.arange(count) * (self.step // MICROSECOND))
        if not self.wall:
            return ticks.cast(pl.Datetime("us", self.zone))
        times = ticks.cast(pl.Datetime("us")).dt.replace_time_zone(self.zone, ambiguous="earliest", non_existent="null")
        skipped = times.is_null().arg_true()  # by a clock change
        return times.scatter(skipped, pl.Series([self.at(i).astimezone(UTC) for i in skipped], dtype=times.dtype))

    def edges(self, count: int) -> NDArray[np.int64]:
        """The same as `times`, in microseconds since 1970."""
        return self.times(count).to_physical().to_numpy()

    def clock(self, count: int) -> NDArray[np.int64]:
        """What the local clock shows at each bucket's start, in seconds since a Monday's midnight."""
        shown = self.times(count).dt.replace_time_zone(None).to_physical().to_numpy()
        return np.asarray((shown - micros(_A_MONDAY.replace(tzinfo=UTC))) // 1_000_000)

    def index(self, moment: datetime) -> int:
        """The bucket that holds `moment`."""
        moment = moment.astimezone(UTC)
        index = (moment - self.start.astimezone(UTC)) // self.step + self.wall
        while self.at(index).astimezone(UTC) > moment:
            index -= 1
        return index
