"""Hosts by their distance from their own normal."""

from typing import Any

import numpy as np
import polars as pl

from sitcast.core.grid import DAY
from sitcast.core.history import Floats
from sitcast.risk.assessment import Assessment
from sitcast.risk.charge import UNASSIGNED
from sitcast.risk.coverage import Mask
from sitcast.risk.tree import Ids, between
from sitcast.warn.baseline import NORMAL_SCORES, QUIET_SPREAD, UNITS, UPPER

FEWEST_DAYS, MOST_DAYS = 3, 28
UNIT = UNITS[0].item()


def unusual_hosts(site: Assessment, start: int, end: int, most: int | None = 10) -> dict[str, Any]:
    """Holds each host's risk against the same hours of the days before. A longer stretch is judged by its worst day.

    `distance` is in standard deviations of the logarithm. There are no rows without a few earlier days.
    """
    day = site.buckets(DAY)
    width = end - start if end - start <= day + 1 else day
    earlier = [first for back in range(1, MOST_DAYS + 1) if (first := start - back * day) >= 0]
    found: dict[str, Any] = {"days": len(earlier), "worst_day": width < end - start, "rows": [], "hosts": 0}
    if len(earlier) < FEWEST_DAYS:
        return found
    active = between(site.cells, start, end).select(pl.col("host").unique()).filter(pl.col("host") != UNASSIGNED)
    hosts = site.tree.nodes.filter(pl.col("service").is_null()).join(active, on="host", maintain_order="left")
    nodes = hosts["node"].to_numpy()
    risk = _totals(site, nodes, list(range(start, end, width)), width, end).max(axis=1)

    learnable = site.learnable(nodes, earlier[-1], start, start)
    share = np.stack([learnable[:, first - earlier[-1] :][:, :width].mean(axis=1) for first in earlier], axis=1)
    totals = _totals(site, nodes, earlier, width, start, learnable)
    before = np.sort(np.where(share >= 0.5, totals / share.clip(0.5), np.nan))
    days = (share >= 0.5).sum(axis=1)
    usual, high = (before[np.arange(len(nodes)), np.ceil(level * (days - 1)).astype(int)] for level in (0.5, 0.9))
    spread = (np.log((high + UNIT) / (usual + UNIT)) / NORMAL_SCORES[UPPER]).clip(QUIET_SPREAD)
    distance = np.log((risk + UNIT) / (usual + UNIT)) / spread
    table = pl.DataFrame(
        {"host": hosts["host"].cast(pl.String), "risk": risk, "usual": usual, "high": high, "distance": distance}
    ).filter(days >= FEWEST_DAYS)
    ranked = table.sort("distance", "risk", "host", descending=[True, True, False])
    return found | {"rows": ranked[:most].to_dicts(), "hosts": ranked.height}


def _totals(
    site: Assessment, nodes: Ids, starts: list[int], width: int, end: int, counted: Mask | None = None
) -> Floats:
    """Each node's risk in each window, shaped (node, window). `counted` covers the buckets that lead up to `end`."""
    row_of = np.full(site.tree.nodes.height, -1)
    row_of[nodes] = np.arange(len(nodes))
    sums = []
    for first in starts:
        points = between(site.tree.points, first, min(first + width, end))
        rows = row_of[points["node"].to_numpy()]
        kept = np.flatnonzero(rows >= 0)
        if counted is not None:
            kept = kept[counted[rows[kept], points["bucket"].to_numpy()[kept] - end]]
        sums.append(np.bincount(rows[kept], points["risk"].to_numpy()[kept], len(nodes)))
    return np.array(sums, dtype=float).T
