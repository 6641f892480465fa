"""The chance of reaching a value, read off a forecast's quantiles."""

import numpy as np

from sitcast.core.history import Floats

UNIT = 10.0  # the risk of one low alert: keeps the logarithm finite at zero
SURE = 12  # log-odds; a forecast is never certain


def chance_of_reaching(thresholds: Floats, quantiles: Floats, levels: Floats) -> Floats:
    """Shaped (bucket, threshold), from `quantiles` shaped (bucket, level).

    The log-odds are linear in the logarithm of risk between two quantiles, and go on so past the outer ones.
    """
    logs, odds = np.log(quantiles + UNIT)[:, None], np.log(levels / (1 - levels))
    passed = (np.log(thresholds + UNIT)[:, None] - logs[..., :-1]) / np.diff(logs).clip(1e-3)
    inner = np.ones(len(levels) - 2)
    passed = passed.clip(np.r_[-np.inf, 0 * inner], np.r_[inner, np.inf])
    return np.asarray(1 / (1 + np.exp((odds[0] + passed @ np.diff(odds)).clip(-SURE, SURE))))
