"""Stretches of time that say nothing of what is normal: known events, and recent surges."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from sitcast.core.grid import DAY, micros
from sitcast.core.settings import localised
from sitcast.risk.addresses import Addresses, among
from sitcast.risk.coverage import Mask, Times
from sitcast.risk.settings import Site
from sitcast.risk.tree import Ids, Node, Tree
from sitcast.risk.weigh import matching_hosts

NOT_YET_NORMAL = 3 * DAY  # how long a surge is kept out of what counts as usual


class Surge(NamedTuple):
    """Times are microseconds since 1970."""

    opened: int
    since: int
    until: int
    nodes: Sequence[Node]


@dataclass(frozen=True)
class Exclusion:
    nodes: Ids | None  # None: all
    start: int  # buckets
    end: int


def known_events(site: Site, tree: Tree, edges: Times) -> list[Exclusion]:
    """An event on some hosts covers their services and the network's sum too."""
    exclusions = []
    for event in site.events:
        chosen: Ids | None = None
        if event.host:
            hosts = matching_hosts(event.host, Addresses(tree.nodes["host"]), site)
            chosen = tree.nodes.filter(among(pl.col("host"), hosts) | pl.col("host").is_null())["node"].to_numpy()
        start, end = (micros(localised(moment, site.zone)) for moment in (event.start, event.end))
        first, last = np.searchsorted(edges, [start + 1, end])
        exclusions.append(Exclusion(chosen, max(int(first) - 1, 0), int(last)))
    return exclusions


def recent_surges(surges: Sequence[Surge], tree: Tree, edges: Times, oldest: int, origin: int) -> list[Exclusion]:
    """The buckets between `oldest` and `origin` of the surges that had opened by `origin`."""
    forgotten, now = edges.take([oldest, origin], mode="clip").tolist()
    exclusions = []
    for surge in surges:
        if surge.until > forgotten and surge.opened < now:
            start, end = np.searchsorted(edges, [surge.since, surge.until]).tolist()
            exclusions.append(Exclusion(tree.numbers(surge.nodes), max(start, oldest), min(end, origin)))
    return exclusions


def excluded(exclusions: Sequence[Exclusion], nodes: Ids, start: int, end: int) -> Mask:
    """Shaped (node, bucket)."""
    mask = np.zeros((len(nodes), end - start), dtype=bool)
    for each in exclusions:
        if each.start < end and each.end > start:
            rows = slice(None) if each.nodes is None else np.isin(nodes, each.nodes)
            mask[rows, max(each.start - start, 0) : each.end - start] = True
    return mask


def excluded_points(exclusions: Sequence[Exclusion], nodes: Ids, buckets: Ids) -> Mask:
    """The same for single points, which must be in order of their buckets."""
    mask = np.zeros(len(nodes), dtype=bool)
    for each in exclusions:
        span = slice(*np.searchsorted(buckets, np.array([each.start, each.end], buckets.dtype)))
        mask[span] |= each.nodes is None or np.isin(nodes[span], each.nodes)
    return mask
