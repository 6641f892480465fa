"""How the forecasts have done, how the other models would have, and what was read."""

import pickle
from hashlib import blake2b

import polars as pl
from fastapi import Response

from sitcast.app.live.background import BackgroundJobs
from sitcast.app.live.forecasts import DAILY, step_of
from sitcast.app.views import timeline
from sitcast.app.views.leaderboard import leaderboard
from sitcast.app.views.scope import Scope, recent
from sitcast.app.views.track_record import MOST_DAYS, scored_days, track_record
from sitcast.core.grid import DAY
from sitcast.render.figures import history_figure
from sitcast.render.leaderboard import board_cells
from sitcast.render.track_record import belief
from sitcast.store.service import state, verdicts
from sitcast.warn.baseline import QUANTILES
from sitcast.web.dashboard.visit import Visited, pages

_DAY_COLUMNS = ["origin", "live", "expected_median", "actual_median", "actual_peak", "in_range", "loss", "rival_loss"]

router = pages()
_boards = BackgroundJobs()


@router.get("/trust")
def trust(visit: Visited) -> Response:
    situation = visit.view.situation
    site, model = situation.site, situation.settings.warnings.model
    scored = scored_days(situation)
    record = track_record(situation)
    with visit.service.state.transaction() as db:
        kept = state.forecasts(db, site.site.name, step_of(site), DAILY, limit=2 * MOST_DAYS)
        judged = verdicts.tally(db, site.site.name)
    live = {each["origin"] for each in kept if each["live"]}
    days = [day | {"live": day["origin"] in live} for day in (record["days"] if record else [])]
    if visit.wants_csv and visit.query.get("table") != "leaderboard":
        return visit.csv("forecasts", pl.DataFrame(days, _DAY_COLUMNS))

    # Keyed by the scored values, so that it never lags behind the track record.
    job = scored and _boards.ask(blake2b(pickle.dumps(scored)).digest(), leaderboard, scored)
    board = job.result if job else None
    if visit.wants_csv and board is not None:
        return visit.csv("leaderboard", board)
    history = timeline.scoped_history(situation, Scope(), *recent(site, max(14 * DAY, 28 * site.grid.step)))["history"]
    logs = visit.logs()
    return visit.page(
        "trust.html",
        record=record,
        judged=judged,
        belief=belief(record),
        days=days,
        figure=history_figure(history, "risk", height=260),
        model=model,
        job=job,
        board=None if board is None else board_cells(board, QUANTILES, narrow=True),
        data=visit.data(logs),
        notes=logs.notes([site]),
    )
