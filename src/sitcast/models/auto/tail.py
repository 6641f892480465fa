"""Shortens upper tails that reach far past anything recent.

The network's gaps are in the logarithm, so a little doubt there becomes a large factor. Real series pass their
recent record about as often as it expects, but by less.
"""

import numpy as np

from sitcast.core.history import Floats

LAST_UNCHANGED = 0.9  # the level up to which quantiles stay as they are
FADING = (0.99, 0.999)  # levels past these are about events too rare for a few weeks' record to rule out
POWER = 1.8  # of the Box-Cox link


def shortened(quantiles: Floats, unchanged: Floats, levels: Floats, recent: Floats, window: int) -> Floats:
    """`quantiles` is shaped (level, target, series), and `unchanged` holds those at `LAST_UNCHANGED`.

    `recent` is shaped (series, bucket). Its record counts for less where few values, or few windows, are known,
    and a record of zero says nothing about size.
    """
    upper = (levels > LAST_UNCHANGED) & (levels < FADING[1])
    if not upper.any():
        return quantiles
    record = np.fmax.reduce(recent, axis=1)
    start = np.fmax(unchanged, record).clip(np.finfo(float).tiny)
    evidence = (record > 0) * np.isfinite(recent).mean(axis=1) / window
    power = (POWER * np.interp(levels[upper], FADING, (1, 0))[:, None, None] * evidence).clip(1e-12)
    excess = np.log(np.maximum(quantiles[upper], start)) - np.log(start)
    quantiles = quantiles.copy()
    quantiles[upper] *= np.exp(np.log1p(power * excess) / power - excess)
    return quantiles
