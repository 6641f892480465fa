"""Forecasts that respect the risk tree."""

import numpy as np
from numpy.typing import NDArray

from sitcast.core.errors import SitcastError
from sitcast.core.history import Floats


def cap_by_parents(quantiles: Floats, parents: NDArray[np.integer]) -> Floats:
    """Lowers each series' quantiles to at most those of its ancestors. A part cannot exceed its whole.

    `parents` gives each series' parent along the first axis, or -1 for a root. NaN neither caps nor is filled.
    """
    capped = quantiles.copy()
    for children, ancestors in generations(parents):
        capped[children] = np.fmin(capped[children], quantiles[ancestors])
    capped[np.isnan(quantiles)] = np.nan
    return capped


def generations(parents: NDArray[np.integer]) -> list[tuple[NDArray[np.intp], NDArray[np.intp]]]:
    """Pairs of series and their parents, then of series and their grandparents, and so on."""
    pairs = []
    children = ancestors = np.arange(len(parents))
    while (has_parent := parents[ancestors] >= 0).any():
        children, ancestors = children[has_parent], parents[ancestors[has_parent]].astype(np.intp)
        if (children == ancestors).any():
            raise SitcastError("the parent column runs in a circle: a series is its own ancestor")
        pairs.append((children, ancestors))
    return pairs
