"""The other models, the papers' among them, on the days of the network's track record."""

import polars as pl

from sitcast.app.backtest import ALWAYS, DEFAULT_MODELS
from sitcast.app.views.track_record import ScoredDays
from sitcast.evaluate import leaderboard as tables
from sitcast.evaluate.contest import Outcome, contest
from sitcast.models import get_model

FITS = 2


def leaderboard(scored: ScoredDays) -> pl.DataFrame:
    """The model in use enters with the forecasts that it issued. It takes seconds."""
    schedule = scored.schedule
    others = {name: get_model(name) for name in (*DEFAULT_MODELS, *ALWAYS) if name != scored.model}
    outcomes = contest(others, [schedule], scored.issued.levels, refit_every=-(-len(schedule.origins) // FITS))
    outcomes[scored.model] = Outcome(scored.model, (scored.issued,))
    return tables.leaderboard(outcomes, tables.series_scores(outcomes, [schedule], pl.Series(["network"])))
