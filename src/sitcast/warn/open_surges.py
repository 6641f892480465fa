"""Follows open surges. It takes less to stay open than to open, so that a warning does not flap."""

import numpy as np
import polars as pl

from sitcast.core.grid import WEEK
from sitcast.core.history import Floats
from sitcast.risk.addresses import among
from sitcast.risk.assessment import Assessment
from sitcast.risk.exclusions import NOT_YET_NORMAL
from sitcast.risk.tree import NETWORK, Node, between
from sitcast.warn.signals import Signals
from sitcast.warn.state import Episode, Peak

STILL_RAISED = 2.0  # standard deviations


def _standing(peak: Peak) -> tuple[bool, float]:
    """A warning about hosts quotes their figures, not the network's."""
    return peak.node[0] is not None, peak.surprise


class SurgeFollower:
    """Through the buckets of one day, from `origin` to `end`."""

    def __init__(self, site: Assessment, origin: int, end: int, signals: Signals) -> None:
        self.site, self.signals, self.surprises = site, signals, signals.surprises()
        self._first, self._end = max(origin - site.buckets(NOT_YET_NORMAL) - site.buckets(WEEK), 0), end
        self._counts: dict[tuple[str, ...], Floats] = {}

    def follow(self, episode: Episode, bucket: int) -> None:
        """Notes the peak, and extends the episode while its leading node, or its first signature, stays raised."""
        until = int(self.site.edges[bucket + 1])
        crossed = episode.until >= until
        peak = self._peak(episode.nodes if crossed or episode.peak is None else [episode.peak.node], bucket)
        if peak and (episode.peak is None or _standing(peak) > _standing(episode.peak)):
            episode.peak = peak
        if not crossed and ((peak and peak.surprise >= STILL_RAISED) or self._cause_goes_on(episode, bucket)):
            episode.until = until

    def _peak(self, nodes: list[Node], bucket: int) -> Peak | None:
        signals, tree = self.signals, self.site.tree
        first, end = signals.buckets.searchsorted([bucket, bucket + 1])
        if first == end:
            return None
        points = first + np.flatnonzero(np.isin(signals.nodes[first:end], tree.numbers(nodes)))
        if not len(points):
            return None
        if len(points) > 1:
            points = points[signals.nodes[points] != NETWORK]
        measure, position = divmod(int(self.surprises[:, points].round(4).argmax()), len(points))
        point = points[position]
        return Peak(
            node=tree.keys(signals.nodes[[point]])[0],
            measure=("risk", "volume")[measure],
            time=int(self.site.edges[bucket]),
            observed=signals.values[measure, point],
            expected=signals.expected.median[measure, point],
            expected_at_most=signals.expected.at(points).top()[measure, position],
            surprise=self.surprises[measure, point],
        )

    def _cause_goes_on(self, episode: Episode, bucket: int) -> bool:
        """Whether the signature fires more than in any bucket of the week before the episode."""
        site, counts = self.site, self._alerts_of(episode.signatures[0], *episode.hosts)
        if not counts[bucket - self._first]:
            return False
        end = max(int(np.searchsorted(site.edges, episode.since)), bucket - site.buckets(NOT_YET_NORMAL)) - self._first
        return bool(counts[bucket - self._first] > counts[max(end - site.buckets(WEEK), 0) : end].max(initial=0))

    def _alerts_of(self, signature: str, *hosts: str) -> Floats:
        """By bucket, from the earliest that today can be held against."""
        if (signature, *hosts) not in self._counts:
            cause = (pl.col("signature") == signature) & ~pl.col("muted")
            cause &= among(pl.col("host"), pl.Series(hosts)) if hosts else True
            cells = between(self.site.cells, self._first, self._end).lazy().filter(cause)
            buckets, counts = cells.select("bucket", "count").collect(engine="in-memory").to_numpy().T
            self._counts[signature, *hosts] = np.bincount(
                buckets - self._first, counts, self._end - self._first
            ).astype(float)
        return self._counts[signature, *hosts]
