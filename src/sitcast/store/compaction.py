"""Joins segments of like size, so that their number follows the alerts and not the commits."""

from collections import defaultdict
from pathlib import Path

import polars as pl

from sitcast.store import segments
from sitcast.store.segments import SCHEMAS, Kind, Segment, Shelf

_FAN = 8
_FULL = _FAN**6  # rows, from which a segment is left alone
_MOST_ROWS = 1_000_000


def next_groups(shelf: Shelf, *, small: bool) -> list[list[Segment]]:
    """Of the smallest size that is worth joining: among the segments in the catalog, or among the files."""
    tiers: dict[tuple[str, int], list[Segment]] = defaultdict(list)
    for kind in SCHEMAS:
        for segment in sorted(shelf.of(kind), key=lambda segment: segment.first):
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


def joined(kind: Kind, parts: pl.LazyFrame) -> pl.DataFrame:
    rows = parts.collect()
    return rows.group_by(pl.exclude("version")).min() if kind == "activity" else rows


def join_files(folder: Path, group: list[Segment]) -> Segment:
    """Needs no catalog, so a cluster's workers can do it."""
    parts = pl.concat(segments.scan_file(folder, segment) for segment in group)
    return segments.write(folder, group[0].kind, joined(group[0].kind, parts))
