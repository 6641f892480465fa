"""Buckets not to learn from: known events, and recent surges."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from sitcast.core.grid import DAY, micros
from sitcast.core.settings import localised
from sitcast.risk.addresses import Addresses, among
from sitcast.risk.assessment import Assessment
from sitcast.risk.coverage import Mask
from sitcast.risk.tree import Ids
from sitcast.risk.weigh import matching_hosts
from sitcast.warn.settings import KnownEvent
from sitcast.warn.state import Episode, buckets_of

NOT_YET_NORMAL = 3 * DAY  # how long a surge is kept out of what counts as usual


@dataclass(frozen=True)
class Exclusion:
    nodes: Ids | None  # None: all
    start: int
    end: int
    planned: bool = False  # a known event, not a surge


def known_events(site: Assessment, events: Sequence[KnownEvent]) -> list[Exclusion]:
    nodes, exclusions = site.tree.nodes, []
    for event in events:
        chosen: Ids | None = None
        if event.host:
            hosts = matching_hosts(event.host, Addresses(nodes["host"]), site.site)
            chosen = nodes.filter(among(pl.col("host"), hosts) | pl.col("host").is_null())["node"].to_numpy()
        start, end = (micros(localised(moment, site.site.zone)) for moment in (event.start, event.end))
        first, last = np.searchsorted(site.edges, [start + 1, end])
        exclusions.append(Exclusion(chosen, max(int(first) - 1, 0), int(last), planned=True))
    return exclusions


def recent_surges(site: Assessment, episodes: Sequence[Episode], origin: int) -> list[Exclusion]:
    """So that a long attack does not become the new normal."""
    oldest, exclusions = origin - site.buckets(NOT_YET_NORMAL), []
    forgotten = int(site.edges[max(oldest, 0)])
    for episode in episodes:
        if episode.until > forgotten and episode.kind == "surge":
            start, end = buckets_of(site, episode)
            exclusions.append(Exclusion(site.tree.numbers(episode.nodes), max(start, oldest), min(end, origin)))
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
    """For points in order of their buckets."""
    mask = np.zeros(len(nodes), dtype=bool)
    for each in exclusions:
        span = slice(*np.searchsorted(buckets, np.array([each.start, each.end], buckets.dtype)))
        mask[span] |= each.nodes is None or np.isin(nodes[span], each.nodes)
    return mask
