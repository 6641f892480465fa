"""What comes next for the network. The headline, the chances and the week ahead all come from here, so they agree."""

from contextlib import suppress
from typing import Any

import numpy as np

from sitcast.app.views.situation import Situation
from sitcast.core.errors import SitcastError
from sitcast.core.grid import DAY, WEEK
from sitcast.core.history import Floats, History
from sitcast.evaluate.exceedance import chance_of_reaching
from sitcast.models import BASELINES, FEWEST_FOR_ANY, SIMPLE_MODEL, get_model
from sitcast.models.total import total_quantiles
from sitcast.risk.assessment import Assessment
from sitcast.risk.levels import LEVELS, level_of
from sitcast.risk.tree import NETWORK, Measure
from sitcast.warn.baseline import LEAST_HISTORY, MODEL_MEMORY

FAN = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
LEAST_HORIZON = 4  # buckets
BUSY_DAY_POWER = 0.5  # a day's buckets rise together, so twice the expected crossings is not twice the chance


def outlook(situation: Situation) -> dict[str, Any] | None:
    """The network from the unfinished bucket on. None with too little history."""
    site, configured = situation.site, situation.settings.warnings.model
    horizon = max(site.buckets(situation.settings.warnings.horizon), LEAST_HORIZON)
    histories = _learnable(site, "risk"), _learnable(site, "volume")
    if (values := np.isfinite(histories[0].values).sum()) < FEWEST_FOR_ANY:
        return None
    name = configured if values >= LEAST_HISTORY else SIMPLE_MODEL
    simple, total = name != configured, None
    risk, alerts = (_fan(name, history, horizon) for history in histories)
    if not simple:
        with suppress(SitcastError):  # a total needs more history than single buckets do
            quantiles = total_quantiles(get_model(name), histories[1], horizon, FAN)[0]
            total = dict(zip(("low", "median", "high"), quantiles[::2].tolist(), strict=True))
    peak, thresholds = float(risk[:, len(FAN) // 2].max()), site.thresholds(site.length - 1)
    lately = np.fmax.reduce(site.values(np.array([NETWORK]), "risk", site.length - 2)[0])
    week = _fan(quick_model(name), histories[0], max(site.buckets(WEEK), horizon))
    week[:horizon] = risk
    chances, days = _chances(situation, chance_of_reaching(thresholds, week, FAN))
    return {
        "model": name,
        "simple": simple,
        "seconds": (horizon * site.grid.step).total_seconds(),
        "peak": peak,
        "level": level_of(peak, thresholds),
        "likely_level": _likely_level(chances[0]) if chances else level_of(peak, thresholds),
        "levels": dict(zip(LEVELS[1:], thresholds.tolist(), strict=True)),
        "reached": [name for name, floor in zip(LEVELS[1:], thresholds, strict=True) if lately >= floor],
        "total_alerts": total,
        "chances": chances,
        "days": days,
        "times": [time.isoformat() for time in site.grid.shifted(site.length - 1).times(horizon)],
        "risk": as_columns(risk),
        "alerts": as_columns(alerts),
    }


def quick_model(configured: str) -> str:
    """The papers' models take seconds to fit, which is too long for a click or for a week of buckets."""
    return configured if configured in BASELINES else "auto"


def as_columns(quantiles: Floats) -> dict[str, list[float]]:
    return {f"q{level:g}": column.round(3).tolist() for level, column in zip(FAN, quantiles.T, strict=True)}


def _learnable(site: Assessment, measure: Measure) -> History:
    return site.history(np.array([NETWORK]), measure, site.length, max(site.buckets(MODEL_MEMORY), 120))


def _fan(model: str, history: History, horizon: int) -> Floats:
    return np.asarray(get_model(model).fit(history, horizon).quantiles(history, horizon, FAN)[0])


def _chances(situation: Situation, by_bucket: Floats) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The chance of each level within the horizon and within a week, and in each 24 hours of that week.

    The detector's chances rest on the day's first forecast. `by_bucket`, shaped (bucket, level), comes from the
    newest one, and no span can be less likely to reach a level than one of its buckets is.
    """
    site = situation.site
    issued = situation.issued.get(max(situation.issued, default=0))
    if issued is None or issued.chances is None or issued.usual_chances is None or issued.end < site.length:
        return [], []
    horizon, day, week = map(site.buckets, (situation.settings.warnings.horizon, DAY, WEEK))
    near, far = issued.chances[..., -1]
    so_far = site.values(np.array([NETWORK]), "risk", site.length - 1)[0, 0]
    reached = so_far >= site.thresholds(site.length - 1)
    near = np.max([near, by_bucket[:horizon].max(axis=0), reached], axis=0)
    far = np.max([far, by_bucket[:week].max(axis=0), near], axis=0)
    spans = [_span(site, 0, horizon, near), _span(site, 0, week, far)]
    if DAY % site.grid.step:
        return spans, []

    by_day = by_bucket[:week].reshape(-1, day, len(near))
    busier = by_day.sum(axis=1) / (horizon * by_bucket.mean(axis=0)).clip(1e-300)
    days = np.maximum(1 - (1 - issued.usual_chances[0, :, -1]) ** busier**BUSY_DAY_POWER, by_day.max(axis=1))
    days[: horizon // day] = np.minimum(days[: horizon // day], near)
    days[0] = np.maximum(days[0], near if horizon <= day else reached)
    days = np.minimum.accumulate(np.minimum(days, far), axis=1)
    daily = [_span(site, number * day, day, chances) for number, chances in enumerate(days)]
    return spans, [each | {"likely_level": _likely_level(each)} for each in daily]


def _span(site: Assessment, ahead: int, buckets: int, chances: Floats) -> dict[str, Any]:
    # Only a level that has been reached is certain.
    shown = np.where(chances < 1, chances.clip(0.001, 0.999).round(3), 1)
    return {
        "start": site.grid.at(site.length - 1 + ahead).isoformat(),
        "seconds": (buckets * site.grid.step).total_seconds(),
        **dict(zip(LEVELS[1:], shown.tolist(), strict=True)),
    }


def _likely_level(chances: dict[str, Any]) -> str:
    """The highest whose chance is shown as 50% or more."""
    return LEVELS[sum(round(chances[name], 2) >= 0.5 for name in LEVELS[1:])]
