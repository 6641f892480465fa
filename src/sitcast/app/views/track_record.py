"""How the network's forecasts have done, and the one verdict on whether they have earned belief."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from sitcast.app.views.now import known
from sitcast.app.views.situation import Situation
from sitcast.core.grid import Grid
from sitcast.core.history import Floats, History
from sitcast.evaluate import scores
from sitcast.evaluate.contest import Schedule
from sitcast.evaluate.rolling import Rolled, roll
from sitcast.models import get_model
from sitcast.models.baselines import ERROR_WINDOWS
from sitcast.models.seasons import recent
from sitcast.risk.tree import NETWORK
from sitcast.warn.baseline import MEDIAN, QUANTILES, TOP, UPPER

Verdict = Literal["too early", "unreliable", "no skill", "skilled"]

SIMPLE_RULES = ("recent-quantiles", "seasonal-naive")
FEWEST_DAYS, DAYS_FOR_A_VERDICT, MOST_DAYS = 3, 7, 28
LEAST_IN_RANGE = 0.65  # of the 80% that the range promises
LEAST_GAIN = 0.05
STANDARD_ERRORS = 1.7  # of the daily lead; luck gives so many about one time in twenty
ROUNDING = 0.5  # a count of 0 is not below a forecast of 0.1


@dataclass(frozen=True)
class ScoredDays:
    """The days on which the track record and the leaderboard both judge, with the forecasts issued for them."""

    schedule: Schedule
    model: str
    issued: Rolled


def scored_days(situation: Situation) -> ScoredDays | None:
    """The later half of the finished forecasts, as in a backtest, within limits. None if there are too few."""
    site = situation.site
    horizon = site.buckets(situation.settings.warnings.horizon)
    risk = site.history(np.array([NETWORK]), "risk", site.length, site.length)
    finished = [
        origin
        for origin, issued in situation.issued.items()
        # Those that were stored under a shorter horizon cannot be held to this one.
        if issued.quantiles.shape[1] >= horizon
        and origin + horizon <= risk.length
        and np.isfinite(risk.values[0, origin : origin + horizon]).any()
    ]
    if len(finished) < FEWEST_DAYS:
        return None
    origins = finished[-min(max(len(finished) // 2, DAYS_FOR_A_VERDICT), MOST_DAYS) :]
    first = max(origins[0] - ERROR_WINDOWS * recent(site.grid.step), 0)
    history = replace(risk, values=risk.values[:, first : origins[-1] + horizon], grid=risk.grid.shifted(first))
    schedule = Schedule(history, horizon, [origin - first for origin in origins])
    said = np.stack([situation.issued[origin].quantiles[:1, :horizon] for origin in origins])
    actual = np.stack([risk.values[:, origin : origin + horizon] for origin in origins])
    issued = Rolled(tuple(schedule.origins), QUANTILES, said, said[..., MEDIAN], actual, seconds=0)
    return ScoredDays(schedule, situation.settings.warnings.model, issued)


def track_record(situation: Situation) -> dict[str, Any] | None:
    """The issued forecasts against what happened, and against the better of two simple rules on the same days."""
    scored = scored_days(situation)
    if scored is None:
        return None
    own, history, horizon = scored.issued, scored.schedule.history, scored.schedule.horizon
    rules = _simple_forecasts(history.values.tobytes(), history.grid, history.grid.zone, horizon, tuple(own.origins))
    loss, rule_losses = scores.quantile_loss(own), {name: scores.quantile_loss(each) for name, each in rules.items()}
    rival = min(rules, key=lambda name: rule_losses[name][0])
    skill = {name: known(1 - scores.relative_loss(loss, theirs)) for name, theirs in rule_losses.items()}
    within = (own.actual >= own.quantiles[..., 0] - ROUNDING) & (own.actual <= own.quantiles[..., UPPER] + ROUNDING)
    inside = np.where(np.isnan(own.actual), np.nan, within)
    in_range, under = float(scores.known_mean(inside)), scores.coverage(own)[0]
    daily_loss, rivals_daily_loss = _loss_by_origin(own), _loss_by_origin(rules[rival])
    days = [
        {
            "origin": history.grid.at(origin).isoformat(),
            "expected_median": float(np.median(own.points[row])),
            "actual_median": float(np.nanmedian(own.actual[row])),
            "actual_peak": float(np.nanmax(own.actual[row])),
            "in_range": float(scores.known_mean(inside[row])),
            "loss": float(daily_loss[row]),
            "rival_loss": known(rivals_daily_loss[row]),
        }
        for row, origin in enumerate(own.origins)
    ]
    return {
        "model": scored.model,
        "forecasts": len(days),
        "verdict": _verdict(in_range, skill[rival], rivals_daily_loss - daily_loss),
        "rival": rival,
        "skill": skill,
        "in_range": in_range,  # from the 10% line to the 90% line
        "under_q0.9": float(under[UPPER]),
        "under_q0.99": float(under[TOP]),
        "days": days[::-1],
    }


def _verdict(in_range: float, gain: float | None, daily_lead: Floats) -> Verdict:
    if len(daily_lead) < DAYS_FOR_A_VERDICT:
        return "too early"
    if in_range < LEAST_IN_RANGE:
        return "unreliable"
    beyond_luck = daily_lead.mean() > STANDARD_ERRORS * daily_lead.std(ddof=1) / np.sqrt(len(daily_lead))
    return "skilled" if beyond_luck and (gain or 0) >= LEAST_GAIN else "no skill"


def _loss_by_origin(rolled: Rolled) -> Floats:
    swapped = replace(rolled, quantiles=rolled.quantiles.swapaxes(0, 1), actual=rolled.actual.swapaxes(0, 1))
    return scores.quantile_loss(swapped)


@lru_cache(maxsize=32)
def _simple_forecasts(
    values: bytes, grid: Grid, zone: str, horizon: int, origins: tuple[int, ...]
) -> dict[str, Rolled]:
    """Remembered, since every view of the first page needs them. Grids of different zones can be equal."""
    history = History(np.frombuffer(values).reshape(1, -1).copy(), grid)
    return {name: roll(get_model(name), history, horizon, QUANTILES, list(origins)) for name in SIMPLE_RULES}
