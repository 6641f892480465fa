"""Finds a steady class of alerts that has vanished while its sensor goes on writing, as when rules fail to load."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from sitcast.core.grid import DAY, HOUR, MICROSECOND
from sitcast.risk.coverage import Mask, Times

SIGNATURE_RULES = "signature rules"
SHORTEST_LAPSE = 24  # hours in which the sensor was watching
MARGIN = 5  # over the longest recent gap, so that a first weekend is not taken for a lapse by comparison with nights
STEADY = 48  # recent hours with such an alert
MEMORY = 28 * DAY // MICROSECOND
_HOUR = HOUR // MICROSECOND


@dataclass(frozen=True)
class Lapse:
    sensor: str
    alert_class: str
    start: int  # the end of the last bucket with such an alert
    noticed: int
    end: int | None  # the start of the next


def classes_in(tallies: list[pl.DataFrame]) -> pl.DataFrame:
    """`bucket`, `sensor` and `class`: an IDS's signature rules, its preprocessors, or else the log's format."""
    rule = pl.col("rule").cast(pl.String)
    alert_class = (
        pl.when(rule.str.starts_with("1:"))
        .then(pl.lit(SIGNATURE_RULES))
        .when(rule.str.contains(r"^\d+:\d+$"))
        .then(pl.lit("preprocessors"))
        .otherwise(pl.col("format").cast(pl.String).fill_null("other rules"))
    )
    parts = (each.select("bucket", "sensor", alert_class.cast(pl.Categorical).alias("class")) for each in tallies)
    return pl.concat(part.unique() for part in parts)


def find_lapses(classes: pl.DataFrame, edges: Times, watching: Mapping[str, Mask]) -> tuple[Lapse, ...]:
    """`classes` is sorted by bucket, and `watching` tells of each sensor in which buckets it was watching."""
    found = []
    seen = classes.group_by("sensor", "class").agg("bucket").filter(pl.col("bucket").list.len() > 1)
    for sensor, alert_class, listed in zip(seen["sensor"], seen["class"], seen["bucket"], strict=True):
        buckets = listed.to_numpy()
        watched_hours = np.append(0, (np.diff(edges) * watching.get(sensor, False)).cumsum()) / _HOUR
        gaps = watched_hours[np.append(buckets[1:], len(edges) - 1)] - watched_hours[buckets + 1]
        starts = edges[buckets + 1]
        for gap in np.flatnonzero(gaps > SHORTEST_LAPSE):
            recent = slice(starts.searchsorted(starts[gap] - MEMORY), gap)
            tolerated = max(SHORTEST_LAPSE, MARGIN * gaps[recent].max(initial=0))
            if gaps[gap] > tolerated and len(np.unique(starts[recent] // _HOUR)) >= STEADY:
                noticed = edges[watched_hours.searchsorted(watched_hours[buckets[gap] + 1] + tolerated, "right")]
                end = int(edges[buckets[gap + 1]]) if gap + 1 < len(buckets) else None
                found.append(Lapse(sensor, alert_class, int(starts[gap]), int(noticed), end))
                gaps[gap] = 0  # so that it excuses no later one
    return tuple(sorted(found, key=lambda lapse: (lapse.noticed, lapse.sensor, lapse.alert_class)))
