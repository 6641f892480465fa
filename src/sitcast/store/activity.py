"""The minutes in which sensors wrote, kept up to date at the cost of the new ones."""

from dataclasses import dataclass, field, replace
from datetime import datetime

import polars as pl

from sitcast.core.alerts import ACTIVITY_SCHEMA
from sitcast.core.grid import WEEK
from sitcast.readers import timeline

_NAMES = ACTIVITY_SCHEMA.names()
_MOST_RECENT = 20_000
_TIME = pl.col("time")


@dataclass(frozen=True)
class Activity:
    """Within one lineage, rows are only ever added at the end."""

    settled: pl.DataFrame
    recent: pl.DataFrame
    settled_until: datetime | None
    ends: dict[tuple[str, str, bool], datetime]  # each sensor's last believable minute, and its last with alerts
    lineage: object = field(default_factory=object)

    @classmethod
    def of(cls, minutes: pl.DataFrame) -> "Activity":
        """From ACTIVITY_SCHEMA and whether there were "alerts"."""
        believed = timeline.believable(minutes)
        ends = _ends(minutes.join(believed, on=_NAMES, how="semi"))
        return cls(believed, believed.clear(), max(ends.values(), default=None), ends)

    @property
    def frame(self) -> pl.DataFrame:
        return pl.concat([self.settled, self.recent])

    def extended(self, minutes: pl.DataFrame) -> "Activity | None":
        """None if a minute lies so far from its sensor's last that the whole timeline must be judged again."""
        if minutes.is_empty():
            return self
        ends = dict(self.ends)
        spans = minutes.group_by("site", "sensor", "alerts").agg(first=_TIME.min(), last=_TIME.max()).rows()
        for site, sensor, alerts, first, last in spans:
            end = ends.get((site, sensor, alerts))
            if end is None or max(end - first, last - end) > 2 * WEEK:
                return None
            ends[site, sensor, alerts] = max(end, last)
        first = min(span[3] for span in spans)
        known = self.recent if self.settled_until and first > self.settled_until else self.frame
        new = minutes.select(_NAMES).unique().join(known.filter(first <= _TIME), on=_NAMES, how="anti").sort("time")
        recent = pl.concat([self.recent, new], rechunk=True)
        if recent.height < _MOST_RECENT:
            return replace(self, recent=recent, ends=ends)
        return Activity(pl.concat([self.settled, recent]), recent.clear(), max(ends.values()), ends, self.lineage)

    def since(self, earlier: "Activity") -> pl.DataFrame:
        if self.lineage is earlier.lineage:
            return self.frame.slice(earlier.frame.height)
        return self.frame.join(earlier.frame, on=_NAMES, how="anti")


def _ends(minutes: pl.DataFrame) -> dict[tuple[str, str, bool], datetime]:
    return {row[:3]: row[3] for row in minutes.group_by("site", "sensor", "alerts").agg(_TIME.max()).rows()}
