"""Turns "so many pages a week" into a threshold for each signal, from the site's earlier scores."""

import numpy as np

from sitcast.core.history import Floats
from sitcast.risk.tree import Ids
from sitcast.warn.signals import FIRST_SERIOUS, SURGE_SIGNALS

SIGNALS = (*SURGE_SIGNALS, "outlook")
# For each signal: its share of the budget, of which what it leaves unused goes to the others; its lowest threshold,
# since an unspent budget is no reason to page about the ordinary; and that floor's rise with the log of the hosts.
_TERMS = {
    FIRST_SERIOUS: (0.2, 1.5, 0),
    "spike": (0.15, 1.3, 0.6),
    "climb": (0.4, 1.1, 0.75),
    "level": (0.2, 0.999, 0),
    "outlook": (0.05, 0.5, 0),
}
SHARES, FLOORS, FLOORS_PER_LOG_HOST = np.array([_TERMS[signal] for signal in SIGNALS]).T
_GENEROSITY = np.geomspace(0.25, 16, 37)


def clusters(crossed: Ids, cooldown: int) -> int:
    """How many episodes some buckets make, when those within `cooldown` buckets of each other are one."""
    return min(len(crossed), 1) + int(np.count_nonzero(crossed[1:] - crossed[:-1] > cooldown + 1))


def thresholds_for(pages: float, scores: Floats, cooldown: int, hosts: int = 1) -> Floats:
    """The lowest thresholds at which `scores` (bucket, signal) would have made no more than `pages` episodes."""
    floors = FLOORS + FLOORS_PER_LOG_HOST * np.log(max(hosts, 1))
    above = np.ascontiguousarray(scores.T) > floors[:, None]
    candidates = np.empty((len(_GENEROSITY), len(SIGNALS)))
    for signal, floor in enumerate(floors):
        buckets = np.flatnonzero(above[signal])
        # The k-th highest peak is passed about k times in an equally long future.
        peaks = np.append(np.sort(_peaks(buckets, scores[buckets, signal], cooldown))[::-1], floor)
        candidates[:, signal] = np.interp(_GENEROSITY * SHARES[signal] * pages, np.arange(len(peaks)) + 1, peaks)
    buckets = np.flatnonzero(above.any(axis=0))
    crossed = ((candidates[..., None] <= scores[buckets].T) & above[:, buckets]).any(axis=1)
    too_many = (row for row, each in enumerate(crossed) if clusters(buckets[each], cooldown) > pages + 0.5)
    return np.asarray(candidates[max(next(too_many, len(candidates)) - 1, 0)])


def _peaks(buckets: Ids, scores: Floats, cooldown: int) -> Floats:
    """The scores that beat all others within `cooldown` buckets. Of equal ones, the first does."""
    if not len(scores):
        return scores
    own, padded = np.arange(len(scores)), np.append(scores, 0)
    first, end = buckets.searchsorted(buckets - cooldown), buckets.searchsorted(buckets + cooldown, "right")
    before, since = np.maximum.reduceat(padded, np.column_stack([first, own, end]).ravel()).reshape(-1, 3).T[:2]
    return np.asarray(scores[((scores > before) | (first == own)) & (scores == since)])
