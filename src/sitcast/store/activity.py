"""The minutes in which sensors wrote, kept up to date at the cost of the new ones."""

from dataclasses import dataclass, field, replace
from datetime import datetime

import polars as pl

from sitcast.core.alerts import ACTIVITY_SCHEMA
from sitcast.readers import timeline

Week = tuple[str, str, bool, int]  # site, sensor, whether of minutes with alerts, and its number
_NAMES = ACTIVITY_SCHEMA.names()
_MOST_RECENT = 20_000
_TIME = pl.col("time")


@dataclass(frozen=True)
class Activity:
    """Within one lineage, rows are only ever added at the end."""

    settled: pl.DataFrame
    recent: pl.DataFrame
    settled_until: datetime | None
    weeks: frozenset[Week]  # with a believable minute
    lineage: object = field(default_factory=object)

    @classmethod
    def of(cls, minutes: pl.DataFrame) -> "Activity":
        """From ACTIVITY_SCHEMA and whether there were "alerts"."""
        believed = timeline.believable(minutes)
        weeks = _weeks(minutes.join(believed, on=_NAMES, how="semi"))
        return cls(believed, believed.clear(), believed.select(_TIME.max()).item(), weeks)

    @property
    def frame(self) -> pl.DataFrame:
        return pl.concat([self.settled, self.recent])

    def extended(self, minutes: pl.DataFrame) -> "Activity | None":
        """None if a minute lies so far from its sensor's others that the whole timeline must be judged again."""
        if minutes.is_empty():
            return self
        weeks = self.weeks
        if further := _weeks(minutes) - weeks:
            if any(weeks.isdisjoint((*week[:3], week[3] + step) for step in (-1, 1)) for week in further):
                return None
            weeks |= further
        first = minutes.select(_TIME.min()).item()
        known = self.recent if self.settled_until and first > self.settled_until else self.frame
        new = minutes.select(_NAMES).unique().join(known.filter(first <= _TIME), on=_NAMES, how="anti").sort("time")
        recent = pl.concat([self.recent, new], rechunk=True)
        if recent.height < _MOST_RECENT:
            return replace(self, recent=recent, weeks=weeks)
        until = max(filter(None, [self.settled_until, recent.select(_TIME.max()).item()]))
        return Activity(pl.concat([self.settled, recent]), recent.clear(), until, weeks, self.lineage)

    def since(self, earlier: "Activity") -> pl.DataFrame:
        if self.lineage is earlier.lineage:
            return self.frame.slice(earlier.frame.height)
        return self.frame.join(earlier.frame, on=_NAMES, how="anti")


def _weeks(minutes: pl.DataFrame) -> frozenset[Week]:
    return frozenset(minutes.select("site", "sensor", "alerts", _TIME.dt.epoch("d") // 7).unique().rows())
