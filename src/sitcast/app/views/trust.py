"""Whether the data and the forecast can be trusted."""

from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from sitcast.app.situation import Situation
from sitcast.app.views.now import known
from sitcast.core.history import Floats, History
from sitcast.evaluate import scores
from sitcast.evaluate.rolling import Rolled, roll
from sitcast.models import get_model
from sitcast.risk.assessment import Assessment
from sitcast.risk.charge import UNASSIGNED
from sitcast.risk.tree import NETWORK
from sitcast.warn.baseline import MEDIAN, QUANTILES, TOP, UPPER

RIVALS = ("seasonal-naive", "recent-quantiles")
FEWEST_DAYS, MOST_DAYS = 3, 28
ROUNDING = 0.5  # a count of 0 is not below a forecast of 0.1


def silent_sensors(site: Assessment) -> set[str]:
    return {outage.sensor for outage, end in site.coverage.silences(site.site.retired_sensors) if end is None}


def sensors(site: Assessment) -> list[dict[str, Any]]:
    """The silent ones first."""
    silent = silent_sensors(site)
    stopped = {outage.sensor for outage in site.coverage.outages if outage.end is None}
    return [
        {
            "sensor": name,
            "first": site.iso(first),
            "last": site.iso(last),
            "silent": name in silent,
            "gone": name in stopped and name not in silent,
            "watched": float(site.coverage.watching(name, site.edges).mean()),
        }
        for name, (first, last) in sorted(site.coverage.spans.items(), key=lambda pair: pair[0] not in silent)
    ]


def data_quality(site: Assessment) -> dict[str, Any]:
    count = pl.col("count")
    # A sensor that is retired, renamed or long gone has left no gap.
    silent = silent_sensors(site)
    outages = [outage for outage in site.coverage.outages if outage.end or outage.sensor in silent]
    totals = site.cells.select(
        alerts=count.sum(),
        unrated=count.filter(pl.col("severity") == "unrated").sum(),
        muted=count.filter("muted").sum(),
        blocked=count.filter(pl.col("action") == "blocked").sum(),
        unassigned=count.filter(pl.col("host") == UNASSIGNED).sum(),
    )
    return {
        **totals.row(0, named=True),
        "watched": float(site.watched(np.array([NETWORK]), 0, site.length).mean()),
        "home": list(site.home.inferred or site.site.home),
        "home_inferred": bool(site.home.inferred),
        "sensors": sensors(site),
        "outages": [
            {"sensor": outage.sensor, "start": site.iso(outage.start), "end": outage.end and site.iso(outage.end)}
            for outage in outages
        ],
        "missing_alerts": [
            {
                "sensor": lapse.sensor,
                "class": lapse.alert_class,
                "start": site.iso(lapse.start),
                "end": lapse.end and site.iso(lapse.end),
            }
            for lapse in site.lapses
        ],
    }


def track_record(situation: Situation) -> dict[str, Any] | None:
    """The network's recent day-ahead forecasts against what happened, and against simple rivals. None if too few."""
    site = situation.site
    horizon = site.buckets(situation.settings.warnings.horizon)
    # Those that were stored under a shorter horizon cannot be held to this one.
    whole = (origin for origin, issued in situation.issued.items() if issued.quantiles.shape[1] >= horizon)
    finished = [origin for origin in whole if origin + horizon < site.length][-MOST_DAYS:]
    if len(finished) < FEWEST_DAYS:
        return None
    history: History = site.history(np.array([NETWORK]), "risk", site.length, site.length)
    rivals = {name: roll(get_model(name), history, horizon, QUANTILES, finished) for name in RIVALS}
    said = np.stack([situation.issued[origin].quantiles[:1, :horizon] for origin in finished])
    own = replace(rivals[RIVALS[0]], quantiles=said)
    loss, under = scores.quantile_loss(own), scores.coverage(own)[0]
    skill = {
        name: known(1 - scores.relative_loss(loss, scores.quantile_loss(rolled))) for name, rolled in rivals.items()
    }
    inside = (own.actual >= said[..., 0] - ROUNDING) & (own.actual <= said[..., UPPER] + ROUNDING)
    within = np.where(np.isnan(own.actual), np.nan, inside)
    losses = {name: _loss_by_origin(rolled) for name, rolled in (("loss", own), ("naive_loss", rivals[RIVALS[0]]))}
    days = [
        {
            "origin": site.iso(site.edges[origin]),
            "expected_peak": float(said[row, ..., MEDIAN].max()),
            "actual_peak": known(np.fmax.reduce(own.actual[row, 0])),
            "in_range": known(float(scores.known_mean(within[row]))),
            **{name: known(values[row]) for name, values in losses.items()},
        }
        for row, origin in enumerate(finished)
    ]
    return {
        "model": situation.settings.warnings.model,
        "forecasts": len(finished),
        "under_q0.9": known(under[UPPER]),
        "under_q0.99": known(under[TOP]),
        "skill": skill,
        "no_better_than": [name for name, gain in skill.items() if gain is None or gain <= 0],
        "in_range": known(float(scores.known_mean(within))),  # from the 10% line to the 90% line
        "days": days[::-1],
    }


def _loss_by_origin(rolled: Rolled) -> Floats:
    swapped = replace(rolled, quantiles=rolled.quantiles.swapaxes(0, 1), actual=rolled.actual.swapaxes(0, 1))
    return scores.quantile_loss(swapped)
