"""The models, the papers' among them, on a network's own recent risk."""

from typing import Any

import numpy as np
import polars as pl

from sitcast.app.backtest import DEFAULT_MODELS, backtest
from sitcast.app.situation import Situation
from sitcast.risk.tree import NETWORK

MOST_BUCKETS, ORIGINS, REFIT_EVERY = 56 * 24, 10, 5


def network_series(situation: Situation) -> pl.DataFrame:
    site = situation.site
    history = site.history(np.array([NETWORK]), "risk", site.length, MOST_BUCKETS)
    y = pl.Series(history.values[0], nan_to_null=True)
    return pl.DataFrame({"ds": history.grid.times(history.length), "y": y}).with_columns(unique_id=pl.lit("network"))


def leaderboard(series: pl.DataFrame, model: str) -> dict[str, Any]:
    """It takes seconds."""
    tested = backtest(series, models=[model, *DEFAULT_MODELS], origins=ORIGINS, refit_every=REFIT_EVERY)
    return {"board": tested.leaderboard, "levels": tested.levels, "method": tested.method}
