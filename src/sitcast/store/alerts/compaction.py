"""Joins segments of like size, so that their number follows the alerts and not the commits."""

from collections import defaultdict
from pathlib import Path

import polars as pl

from sitcast.store.alerts import segments
from sitcast.store.alerts.segments import SCHEMAS, Segment, SegmentList

_FAN = 8
_FULL = _FAN**6  # rows, from which a segment is left alone
_MOST_ROWS = 1_000_000


def next_groups(listed: SegmentList, *, small: bool) -> list[list[Segment]]:
    """The groups to join next, smallest first: among the `small` segments in the catalog, or among the files."""
    tiers: dict[tuple[str, int], list[Segment]] = defaultdict(list)
    for kind in SCHEMAS:
        for segment in sorted(listed.published(kind), key=lambda segment: segment.first):
            if segment.rows < _FULL and small == (segment.data is not None):
                tiers[kind, (segment.rows.bit_length() - 1) // 3].append(segment)
    return next(filter(None, (_groups(members) for _, members in sorted(tiers.items()))), [])


def _groups(members: list[Segment]) -> list[list[Segment]]:
    groups, start, rows = [], 0, 0
    for stop, segment in enumerate(members, 1):
        if (rows := rows + segment.rows) >= _MOST_ROWS:
            groups.append(members[start:stop])
            start, rows = stop, 0
    return [*groups, members[start:]] if len(members) - start >= _FAN else groups


def join(store: Path, group: list[Segment]) -> Segment:
    """Needs no catalog, so a cluster's workers can do it."""
    kind = group[0].kind
    rows = segments.scan_all(kind, group)
    if kind == "activity":  # each commit within a minute has a row for it
        totals = pl.col("alerts").sum(), pl.col("first_line", "version").min(), pl.col("last_line").max()
        rows = rows.group_by("site", "sensor", "time", "file", "provisional").agg(totals)
    return segments.write(store, kind, rows.collect())
