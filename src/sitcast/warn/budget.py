"""Turns "so many pages a week" into a threshold for each signal, from the site's earlier scores."""

from collections.abc import Sequence

import numpy as np

from sitcast.core.grid import DAY, MICROSECOND, WEEK
from sitcast.core.history import Floats
from sitcast.risk.assessment import Assessment
from sitcast.risk.tree import NETWORK, Ids
from sitcast.warn.episodes import COOLDOWN
from sitcast.warn.signals import FIRST_SERIOUS, SURGE_SIGNALS
from sitcast.warn.state import Checkpoint, Episode

BUDGET_MEMORY = 56  # days
LEAST_SCORES = 12  # buckets, before any threshold is trusted
MUCH_BUSIER = 3  # times the alerts of the busiest day in the week before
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


def clusters(crossed: Ids, cooldown: int) -> Ids:
    """The first bucket of each episode that some make, when those within `cooldown` of each other are one."""
    return np.concatenate([crossed[:1], crossed[1:][crossed[1:] - crossed[:-1] > cooldown + 1]])


def oldest_remembered(site: Assessment, origin: int) -> int:
    """When the first bucket starts that may bear on the day from `origin`."""
    return int(site.edges[max(origin - (BUDGET_MEMORY + 1) * site.buckets(DAY), 0)])


def todays_thresholds(
    site: Assessment, state: Checkpoint, silences: Sequence[Episode], origin: int, pages_per_week: float, hosts: int
) -> Floats:
    if len(state.scores) < LEAST_SCORES:
        return np.full(len(SIGNALS), np.inf)
    span = len(state.scores) * site.grid.step
    pages = pages_per_week * (span / WEEK)
    recent = range(int(site.edges[origin]) - span // MICROSECOND, int(site.edges[origin]))
    spent = sum(episode.paged and episode.opened in recent for episode in silences)
    # Causes that coincide are one cluster of crossings but several pages.
    found, paged = np.reshape(state.alarms, (-1, 2)).sum(axis=0) + 3
    allowed = max(pages - spent, pages / 2) * found / paged
    return thresholds_for(allowed, state.scores, site.buckets(COOLDOWN), hosts)


def has_outgrown_its_scores(site: Assessment, origin: int, end: int) -> bool:
    """Whether a log that joined yesterday has made the site much busier.

    The quiet weeks' unused budget would then be spent on the new log, so the thresholds are learnt afresh.
    """
    day = site.buckets(DAY)
    joined, days_before = origin - day, min(origin // day - 1, 7)
    firsts = (first for first, _ in site.coverage.spans.values())
    if days_before < 1 or not any(site.edges[joined] <= first < site.edges[origin] for first in firsts):
        return False
    volume = site.tree.dense(np.array([NETWORK]), "volume", joined - days_before * day, end)[0]
    busiest = volume[: days_before * day].reshape(-1, day).sum(axis=1).max()
    return bool(volume[origin - end :].sum() > MUCH_BUSIER * busiest)


def remember_alarms(site: Assessment, state: Checkpoint, origin: int, scores: Floats, thresholds: Floats) -> None:
    """How many clusters of crossings a finished day's `scores` (bucket, signal) began, and how many pages."""
    cooldown = site.buckets(COOLDOWN)
    before = state.scores[-cooldown - 1 :].reshape(-1, len(SIGNALS))
    crossed = np.flatnonzero((np.vstack([before, scores]) > thresholds).any(axis=1))
    found = int((clusters(crossed, cooldown) >= len(before)).sum())
    today = range(*site.edges[[origin, origin + len(scores)]])
    paged = sum(episode.opened in today for episode in state.episodes)
    state.alarms = [*state.alarms, (found, paged)][-BUDGET_MEMORY:]


def remember_scores(site: Assessment, state: Checkpoint, origin: int, scores: Floats) -> None:
    watched = site.watched(np.array([NETWORK]), origin, origin + len(scores))[0]
    state.scores = np.vstack([state.scores.reshape(-1, len(SIGNALS)), scores[watched]])[
        -BUDGET_MEMORY * site.buckets(DAY) :
    ]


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
    too_many = (row for row, each in enumerate(crossed) if len(clusters(buckets[each], cooldown)) > pages + 0.5)
    return np.asarray(candidates[max(next(too_many, len(candidates)) - 1, 0)])


def _peaks(buckets: Ids, scores: Floats, cooldown: int) -> Floats:
    """The scores that beat all others within `cooldown` buckets. Of equal ones, the first does."""
    if not len(scores):
        return scores
    own, padded = np.arange(len(scores)), np.append(scores, 0)
    first, end = buckets.searchsorted(buckets - cooldown), buckets.searchsorted(buckets + cooldown, "right")
    before, since = np.maximum.reduceat(padded, np.column_stack([first, own, end]).ravel()).reshape(-1, 3).T[:2]
    return np.asarray(scores[((scores > before) | (first == own)) & (scores == since)])
