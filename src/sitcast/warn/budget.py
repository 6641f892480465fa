"""Turns "so many pages a week" into a threshold for each signal, from the site's earlier scores."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sitcast.core.history import Floats
from sitcast.risk.coverage import Mask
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


def clusters(crossed: Mask, cooldown: int) -> int:
    """How many episodes some crossings make, when those within `cooldown` buckets of each other are one."""
    return int((np.diff(np.flatnonzero(crossed), prepend=-cooldown - 2) > cooldown + 1).sum())


def thresholds_for(pages: float, scores: Floats, cooldown: int, hosts: int = 1) -> Floats:
    """The lowest thresholds at which `scores` (bucket, signal) would have made no more than `pages` episodes."""
    floors = FLOORS + FLOORS_PER_LOG_HOST * np.log(max(hosts, 1))
    padded = np.pad(scores, ((cooldown, cooldown), (0, 0)))
    windows = sliding_window_view(padded, cooldown, axis=0).max(axis=-1)
    is_peak = (scores > windows[: len(scores)]) & (scores >= windows[cooldown + 1 :]) & (scores > floors)
    candidates = np.empty((len(_GENEROSITY), len(SIGNALS)))
    for signal, floor in enumerate(floors):
        # The k-th highest peak is passed about k times in an equally long future.
        peaks = np.append(np.sort(scores[is_peak[:, signal], signal])[::-1], floor)
        candidates[:, signal] = np.interp(_GENEROSITY * SHARES[signal] * pages, np.arange(len(peaks)) + 1, peaks)
    chosen = candidates[0]
    for thresholds in candidates:
        if clusters(((scores >= thresholds) & (scores > floors)).max(axis=1), cooldown) > pages + 0.5:
            break
        chosen = thresholds
    return np.asarray(chosen)
