"""Five names that make a risk value readable."""

from typing import get_args

import numpy as np

from sitcast.core.history import Floats
from sitcast.core.warning import Level

LEVELS: tuple[Level, ...] = get_args(Level)
SHARES_BELOW = (0.25, 0.9, 0.98, 0.997)
# A site with a spotless history still reads one low alert as normal, one medium as elevated and one high as high.
FLOORS = (10.0, 100.0, 500.0, 2500.0)
LEAST_RISE = 2.0  # on a steady site, everyday noise must not reach high
LEAST_HISTORY = 12  # buckets


def thresholds_from(history: Floats) -> Floats:
    """Where normal, elevated, high and severe begin, given the network's earlier risk."""
    known = history[~np.isnan(history)]
    if len(known) < LEAST_HISTORY:
        return np.array(FLOORS)
    thresholds = np.maximum(np.quantile(known, SHARES_BELOW), FLOORS)
    for level in range(1, len(thresholds)):
        thresholds[level] = max(thresholds[level], LEAST_RISE * thresholds[level - 1])
    return np.asarray(thresholds)


def level_of(risk: float | None, thresholds: Floats) -> str:
    if risk is None or np.isnan(risk):
        return "unknown"
    return LEVELS[int(np.searchsorted(thresholds, risk, side="right"))]
