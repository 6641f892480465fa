"""Carries a site's coverage on as minutes are added, without going over all its history again."""

from dataclasses import replace

import polars as pl

from sitcast.core.grid import MICROSECOND, MINUTE, micros
from sitcast.risk.assessment import Assessment
from sitcast.risk.coverage import SHORTEST_OUTAGE, Coverage, judge_coverage

_TIME = pl.col("time")


def carried_coverage(old: Assessment, grown: Assessment, added: pl.DataFrame) -> Coverage | None:
    """The coverage of `grown`, which has the `added` minutes more than `old`. None if an outage may have changed."""
    was, now = old.coverage, micros(grown.now)
    if grown.activity.height != old.activity.height + added.height or grown.now < old.now:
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
