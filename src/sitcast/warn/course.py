"""The course of an open surge. It takes less to stay open than to open, so it does not flap."""

import numpy as np
import polars as pl

from sitcast.core.grid import DAY, WEEK
from sitcast.risk.addresses import among
from sitcast.risk.assessment import Assessment
from sitcast.risk.tree import Node, between
from sitcast.warn.signals import Signals
from sitcast.warn.state import Episode, Peak

NOT_YET_NORMAL = 3 * DAY  # how long a surge is kept out of what counts as usual
STILL_RAISED = 2.0  # standard deviations


class Course:
    def __init__(self, site: Assessment, origin: int, signals: Signals) -> None:
        self.site, self.origin, self.signals, self.surprises = site, origin, signals, signals.surprises()

    def follow(self, episode: Episode, bucket: int) -> None:
        """Notes the peak, and extends the episode while its leading node, or its first signature, stays raised."""
        until = int(self.site.edges[bucket + 1])
        crossed = episode.until >= until
        peak = self._peak(episode.nodes if crossed or episode.peak is None else [episode.peak.node], bucket)
        if peak and (episode.peak is None or peak.surprise > episode.peak.surprise):
            episode.peak = peak
        if not crossed and ((peak and peak.surprise >= STILL_RAISED) or self._cause_goes_on(episode, bucket)):
            episode.until = until

    def _peak(self, nodes: list[Node], bucket: int) -> Peak | None:
        signals, tree = self.signals, self.site.tree
        rows, column = np.flatnonzero(np.isin(signals.nodes, tree.numbers(nodes))), bucket - self.origin
        if not len(rows):
            return None
        measure, row = divmod(int(self.surprises[:, rows, column].argmax()), len(rows))
        at = measure, rows[row], column
        return Peak(
            node=tree.keys(signals.nodes[rows[[row]]])[0],
            measure=("risk", "volume")[measure],
            time=int(self.site.edges[bucket]),
            observed=signals.values[at],
            expected=signals.expected.median[at],
            expected_at_most=signals.expected.top()[at],
            surprise=self.surprises[at],
        )

    def _cause_goes_on(self, episode: Episode, bucket: int) -> bool:
        """Whether the signature fires more than in any bucket of the week before the episode."""
        site, hosts = self.site, episode.hosts
        cause = (pl.col("signature") == episode.signatures[0]) & ~pl.col("muted")
        cause &= among(pl.col("host"), pl.Series(hosts)) if hosts else True
        count = between(site.cells, bucket, bucket + 1).filter(cause)["count"].sum()
        if not count:
            return False
        end = max(int(np.searchsorted(site.edges, episode.since)), bucket - site.buckets(NOT_YET_NORMAL))
        week = between(site.cells, end - site.buckets(WEEK), end).filter(cause)
        return bool(count > np.bincount(week["bucket"], week["count"]).max(initial=0))
