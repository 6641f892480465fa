"""How bad it is now, whether that is unusual, and what is expected next."""

from contextlib import suppress
from typing import Any

import numpy as np

from sitcast.app.situation import Situation
from sitcast.core.errors import SitcastError
from sitcast.core.grid import WEEK
from sitcast.core.history import Floats, History
from sitcast.models import FEWEST_FOR_ANY, SIMPLE_MODEL, get_model
from sitcast.models.total import total_quantiles
from sitcast.risk.assessment import Assessment
from sitcast.risk.levels import LEVELS, level_of
from sitcast.risk.tree import NETWORK, Measure
from sitcast.warn.baseline import LEAST_HISTORY, MEDIAN, MODEL_MEMORY, TOP, UPPER

FAN = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
LEAST_HORIZON = 4  # buckets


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


def outlook(situation: Situation) -> dict[str, Any] | None:
    """The network from the unfinished bucket on. None with too little history."""
    site, configured = situation.site, situation.settings.warnings.model
    horizon = max(site.buckets(situation.settings.warnings.horizon), LEAST_HORIZON)
    histories = _learnable(site, "risk"), _learnable(site, "volume")
    if (values := np.isfinite(histories[0].values).sum()) < FEWEST_FOR_ANY:
        return None
    name = configured if values >= LEAST_HISTORY else SIMPLE_MODEL
    model, simple, total = get_model(name), name != configured, None
    risk, alerts = (model.fit(history, horizon).quantiles(history, horizon, FAN)[0] for history in histories)
    if not simple:
        with suppress(SitcastError):  # a total needs more history than single buckets do
            quantiles = total_quantiles(model, histories[1], horizon, FAN)[0]
            total = dict(zip(("low", "median", "high"), quantiles[::2].tolist(), strict=True))
    peak = float(risk[:, len(FAN) // 2].max())
    thresholds = site.thresholds(site.length - 1)
    level, chances = level_of(peak, thresholds), _chances(situation, _surest(risk, thresholds))
    likely = [name for near in chances[:1] for name in LEVELS[1:] if near[name] >= 0.5]
    return {
        "model": name,
        "simple": simple,
        "seconds": (horizon * site.grid.step).total_seconds(),
        "peak": peak,
        "level": level,
        "likely_level": max([level, *likely], key=LEVELS.index),  # the highest that will probably be reached
        "total_alerts": total,
        "chances": chances,
        "times": [time.isoformat() for time in site.grid.shifted(site.length - 1).times(horizon)],
        "risk": as_columns(risk),
        "alerts": as_columns(alerts),
    }


def days_ahead(site: Assessment, week: dict[str, Any]) -> list[dict[str, Any]]:
    """For each day of a forecast, how high its median and its 95% line rise."""
    thresholds = site.thresholds(site.length - 1)
    dates, starts = np.unique([time[:10] for time in week["times"]], return_index=True)
    peaks, tops = (np.maximum.reduceat(week["risk"][line], starts).tolist() for line in ("q0.5", "q0.95"))
    return [
        {"date": date, "peak": peak, "level": level_of(peak, thresholds), "top": top}
        for date, peak, top in zip(dates.tolist(), peaks, tops, strict=True)
    ][:7]


def as_columns(quantiles: Floats) -> dict[str, list[float]]:
    return {f"q{level:g}": column.round(3).tolist() for level, column in zip(FAN, quantiles.T, strict=True)}


def _learnable(site: Assessment, measure: Measure) -> History:
    return site.history(np.array([NETWORK]), measure, site.length, max(site.buckets(MODEL_MEMORY), 120))


def _surest(quantiles: Floats, thresholds: Floats) -> Floats:
    """For each level, the highest chance that the fan gives any one bucket of reaching it."""
    each = [np.interp(np.log1p(thresholds), np.log1p(bucket), 1 - FAN, right=0) for bucket in quantiles]
    return np.asarray(np.max(each, axis=0))


def _chances(situation: Situation, least: Floats) -> list[dict[str, Any]]:
    """The chance of reaching each level as it stood when the unfinished bucket began.

    It is learnt from the day's first forecast, so after a sudden rise the newer fan may know better: that is `least`.
    """
    site = situation.site
    issued = situation.issued.get(max(situation.issued, default=0))
    if issued is None or issued.chances is None or issued.end < site.length:
        return []
    near, week = issued.chances[..., -1]
    raised = np.maximum(near, least)
    spared_later = (1 - week) / (1 - near).clip(1e-9)
    chances = raised, np.minimum.accumulate(1 - (1 - raised) * spared_later)
    spans = situation.settings.warnings.horizon, WEEK
    return [
        {
            "seconds": (site.buckets(span) * site.grid.step).total_seconds(),
            **dict(zip(LEVELS[1:], row.round(3).tolist(), strict=True)),
        }
        for span, row in zip(spans, chances, strict=True)
    ]
