"""How bad it is now, and whether that is unusual."""

from typing import Any

import numpy as np

from sitcast.app.views.situation import Situation
from sitcast.core.history import Floats
from sitcast.risk.assessment import Assessment
from sitcast.risk.levels import LEVELS, level_of
from sitcast.risk.tree import NETWORK
from sitcast.warn.baseline import MEDIAN, TOP, UPPER


def now(situation: Situation) -> dict[str, Any]:
    """The last finished bucket, or the unfinished one once it has passed that."""
    site = situation.site
    first = max(site.length - 2, 0)
    risk, alerts = (site.values(np.array([NETWORK]), measure, first)[0] for measure in ("risk", "volume"))
    offset = 0 if risk[0] > risk[-1] else len(risk) - 1
    if risk[0] == risk[-1] and alerts[0] >= alerts[-1]:
        offset = 0
    bucket = first + offset
    levels, expected = levels_at(site, bucket), situation.expected()[:, bucket]
    observed = {"risk": risk[offset], "alerts": alerts[offset]}
    ranges = {name: _against(value, row) for (name, value), row in zip(observed.items(), expected, strict=True)}
    verdicts = {each["verdict"] for each in ranges.values()}
    return {
        "time": site.iso(site.edges[bucket]),
        "until": site.iso(site.edges[bucket + 1]),
        "finished": bucket < site.length - 1,
        "level": level_of(observed["risk"], np.array(list(levels.values()))),
        **{name: known(value) for name, value in observed.items()},
        "unusual": next((word for word in ("far above", "above") if word in verdicts), ranges["risk"]["verdict"]),
        "expected": ranges,
        "levels": levels,
    }


def levels_at(site: Assessment, bucket: int) -> dict[str, float]:
    return dict(zip(LEVELS[1:], site.thresholds(bucket).tolist(), strict=True))


def known(value: float) -> float | None:
    return None if np.isnan(value) else float(value)


def _against(value: float, quantiles: Floats) -> dict[str, Any]:
    verdict = None
    if not np.isnan(value + quantiles[0]):
        margin = value - 0.5  # a count of 3 is not above a forecast of 2.9
        verdict = "far above" if margin > quantiles[TOP] else "above" if margin > quantiles[UPPER] else "usual"
    return {
        "verdict": verdict,
        "low": known(quantiles[0]),
        "median": known(quantiles[MEDIAN]),
        "high": known(quantiles[UPPER]),
    }
