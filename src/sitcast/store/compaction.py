"""Joins segments of like size, so that their number follows the alerts and not the commits."""

from collections import defaultdict

import polars as pl

from sitcast.store.segments import SCHEMAS, Segment, Shelf

_FAN = 8
_FULL = _FAN**6  # rows, from which a segment is left alone
_MOST_ROWS = 1_000_000


def next_group(shelf: Shelf, *, small: bool) -> list[Segment]:
    """Segments that are worth joining: among those in the catalog, or among the files."""
    tiers: dict[tuple[str, int], list[Segment]] = defaultdict(list)
    for kind in SCHEMAS:
        for segment in sorted(shelf.of(kind), key=lambda segment: segment.first):
            if segment.rows < _FULL and small == (segment.data is not None):
                tiers[kind, (segment.rows.bit_length() - 1) // 3].append(segment)
    for _, members in sorted(tiers.items()):
        rows = 0
        for count, segment in enumerate(members, 1):
            if (rows := rows + segment.rows) >= _MOST_ROWS:
                return members[:count]
        if len(members) >= _FAN:
            return members
    return []


def joined(shelf: Shelf, group: list[Segment]) -> pl.DataFrame:
    rows = shelf.scan_each(group[0].kind, group).collect()
    if group[0].kind == "activity":
        return rows.group_by(pl.exclude("version")).min()
    return rows
