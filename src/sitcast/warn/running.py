"""The running totals of chosen points, alert by alert."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitcast.core.history import Floats
from sitcast.risk.assessment import Assessment
from sitcast.risk.coverage import Mask, Times
from sitcast.risk.index import GRAIN, arrivals
from sitcast.risk.tree import IS_SERIOUS, NETWORK, Ids

ALERTS_AT_ONCE = 250_000


@dataclass(frozen=True)
class Running:
    """A *row* is one alert under one point. A point's rows lie together, in order of time."""

    alerts: pl.DataFrame  # in order of time, each with the risk that it adds
    alert: NDArray[np.int32]  # of each row
    bounds: Ids  # each point's first row, then the number of rows

    @classmethod
    def of(cls, site: Assessment, nodes: Ids, buckets: Ids) -> "Running":
        """The points must be in order of bucket and node."""
        alerts = _arrivals(site, nodes, buckets)
        size = site.tree.nodes.height
        keys, base = buckets * size + nodes, alerts["bucket"].to_numpy().astype(np.int64) * size
        alert, point = [], []
        for ancestors in site.tree.lineage(alerts["node"].to_numpy()):
            nearest = keys.searchsorted(base + ancestors).clip(max=len(keys) - 1).astype(np.int32)
            alert.append(np.flatnonzero(keys[nearest] == base + ancestors).astype(np.int32))
            point.append(nearest[alert[-1]])
        points = np.concatenate(point)
        bounds = np.append(0, np.bincount(points, minlength=len(keys)).cumsum())
        return cls(alerts, np.concatenate(alert)[points.argsort(kind="stable")], bounds)

    @property
    def spans(self) -> tuple[Ids, Ids]:
        """The first and the last row of each point that has any."""
        ends = np.unique(self.bounds)
        return ends[:-1], ends[1:] - 1

    def point_of(self, rows: Ids) -> Ids:
        return self.bounds.searchsorted(rows, "right") - 1

    def times(self, rows: Ids | slice) -> Times:
        return np.asarray(self.alerts["time"].to_physical().to_numpy()[self.alert[rows]])

    def end_of_instant(self, rows: Ids) -> Ids:
        """Alerts with one time stamp count together."""
        return np.asarray(self._instant_ends[self._instant_ends.searchsorted(rows)])

    def totals(self, rows: Ids) -> tuple[Floats, Mask]:
        """Risk and volume up to and with each row, shaped (measure, row), and whether an alert has been serious."""
        first = self.bounds[self.point_of(rows)]
        risk, volume, serious = (sums[rows + 1] - sums[first] for sums in self._sums)
        return np.array([(risk / GRAIN).round() * GRAIN, volume]), serious > 0

    @cached_property
    def _instant_ends(self) -> Ids:
        times = self.times(slice(None))
        ends = np.append(times[1:] != times[:-1], True)
        ends[self.bounds[1:] - 1] = True
        return np.flatnonzero(ends)

    @cached_property
    def _sums(self) -> list[Floats]:
        return [
            np.append(0, self.alerts[name].to_numpy()[self.alert].cumsum()) for name in ("risk", "count", "serious")
        ]


def _arrivals(site: Assessment, nodes: Ids, buckets: Ids) -> pl.DataFrame:
    wanted = ~pl.col("muted") & pl.col("bucket").is_in(np.unique(buckets).tolist())
    if NETWORK not in nodes:
        wanted &= pl.col("host").is_in(site.tree.nodes["host"].gather(nodes).unique().implode())
    alerts = site.alerts(int(buckets[0]), int(buckets[-1]) + 1).filter(wanted)
    new_logs = site.logs.filter(pl.col("began") >= site.day_start(max(site.day_start(int(buckets[0])) - 1, 0)))
    if new_logs.height:  # nothing is known yet of what is usual in a log that began today or yesterday
        alerts = alerts.join(new_logs.lazy(), on=["sensor", "format"], how="left", nulls_equal=True)
        alerts = alerts.filter(pl.col("began").is_null() | IS_SERIOUS).drop("began")
    table = alerts.drop("sensor", "format").with_columns(pl.col("count").cast(pl.Int64)).collect(engine="streaming")
    # What an alert adds depends on its own service's alerts alone, so a flood can be worked through in parts.
    count = table.height // ALERTS_AT_ONCE + 1
    part = table.select(pl.struct("bucket", "host", "service").hash() % count).to_series()
    kept = "time", "bucket", "node", "signature", "peer", "risk", "count", IS_SERIOUS.alias("serious")
    parts = (arrivals(table.filter(part == number), site.site.risk, site.grid.step) for number in range(count))
    named = [each.join(site.tree.nodes, on=["host", "service"]).select(kept) for each in parts]
    del table
    return pl.concat(named).sort("time")
