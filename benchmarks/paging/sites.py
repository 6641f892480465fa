"""Real hourly series as one-host sites, and the campaigns planted in them."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import numpy as np
import polars as pl

from sitcast.app.config.settings import Settings
from sitcast.app.views.situation import Situation
from sitcast.core.alerts import ALERT_SCHEMA
from sitcast.core.grid import HOUR
from sitcast.risk.assessment import Assessment
from sitcast.risk.settings import RiskSettings, Site

SERIES_PER_FILE = 8
WEEK = 168
FIRST_CAMPAIGN, SLOT = 2 * WEEK, WEEK  # one campaign a week, from the third week


@dataclass(frozen=True)
class Series:
    file: str
    name: str
    start: datetime
    values: np.ndarray


@dataclass(frozen=True)
class Campaign:
    kind: str
    start: int
    end: int


def hourly_series(folder: Path):
    for path in sorted(folder.glob("*_hourly.csv.gz")):
        parts = pl.read_csv(path, try_parse_dates=True, schema_overrides={"y": pl.Float64})
        parts = parts.sort("unique_id", "ds").partition_by("unique_id")
        for part in parts[:: -(-len(parts) // SERIES_PER_FILE)]:
            yield Series(
                path.name.removesuffix("_hourly.csv.gz"), part["unique_id"][0], part["ds"][0], part["y"].to_numpy()
            )


def planted(series: Series, rng: np.random.Generator):
    """Sizes are multiples of the week before's 90th percentile, and at least 3 alerts an hour."""
    values, campaigns = series.values.copy(), []
    for slot in range(FIRST_CAMPAIGN, len(values) - SLOT + 1, SLOT):
        start, kind = slot + int(rng.integers(SLOT - 72)), str(rng.choice(["step", "ramp", "off-hours burst"]))
        if kind == "step":
            shape = np.ones(rng.integers(12, 25))
        elif kind == "ramp":
            shape = np.linspace(0, 2, rng.integers(24, 49))
        else:
            shape = np.full(3, 2.0)
            start += (int(rng.integers(4)) - series.start.hour - start) % 24
        size = max(np.quantile(series.values[start - WEEK : start], 0.9), 3)
        values[start : start + len(shape)] += rng.poisson(size * shape)
        campaigns.append(Campaign(kind, start, start + len(shape)))
    return Series(series.file, series.name, series.start, values), campaigns


def replayed(series: Series, pages_per_week: float, model: str) -> Situation:
    """Each count becomes that many low alerts of one signature, so the linear index is the series times ten."""
    times = pl.datetime_range(series.start, series.start + (len(series.values) - 1) * HOUR, HOUR, eager=True)
    fixed = {
        "site": "default",
        "sensor": "ids",
        "signature": "alert",
        "severity": "low",
        "action": "allowed",
        "host": "host",
    }
    rows = pl.DataFrame({"time": times, "count": series.values}).filter(pl.col("count") > 0)
    rows = rows.with_columns(pl.lit(fixed.get(name)).alias(name) for name in ALERT_SCHEMA if name not in rows.columns)
    minutes = pl.datetime_range(times[0], times[-1] + HOUR, "10m", closed="left", eager=True)
    activity = pl.DataFrame({"site": "default", "sensor": "ids", "time": minutes})
    site = Site("default", risk=RiskSettings(formula="linear"))
    assessment = Assessment.of(rows.select(ALERT_SCHEMA.names()).cast(ALERT_SCHEMA).lazy(), activity, site, HOUR)
    return Situation.replayed(Settings(warnings={"pages_per_week": pages_per_week, "model": model}), assessment)


def surge_spans(situation: Situation) -> np.ndarray:
    """For each surge, the bucket in which it opened and the one after its last raised bucket."""
    times = [(episode.opened, episode.until) for episode in situation.episodes if episode.kind == "surge"]
    return np.searchsorted(situation.site.edges, np.reshape(times, (-1, 2)), side="right") - 1
