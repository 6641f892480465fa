"""How the forecasts have done, how the other models would have, and what was read."""

import polars as pl
from fastapi import Response

from sitcast.app.background import BackgroundJobs
from sitcast.app.live.forecasts import DAILY, step_of
from sitcast.app.views import timeline
from sitcast.app.views.leaderboard import leaderboard, network_series
from sitcast.app.views.scope import Scope, recent
from sitcast.app.views.trust import MOST_DAYS, track_record
from sitcast.core.grid import DAY
from sitcast.render.answers import track_record_in_words
from sitcast.render.figures import history_figure
from sitcast.render.leaderboard import board_cells
from sitcast.store import state, verdicts
from sitcast.web.dashboard.visit import Visited, pages

_DAY_COLUMNS = ["origin", "live", "expected_peak", "actual_peak", "in_range", "loss", "naive_loss"]

router = pages()
_boards = BackgroundJobs()


@router.get("/trust")
def trust(visit: Visited) -> Response:
    situation = visit.view.situation
    site, model = situation.site, situation.settings.warnings.model
    record = track_record(situation)
    with visit.service.state.transaction() as db:
        kept = state.forecasts(db, site.site.name, step_of(site), DAILY, limit=2 * MOST_DAYS)
        judged = verdicts.tally(db, site.site.name)
    live = {each["origin"] for each in kept if each["live"]}
    days = [day | {"live": day["origin"] in live} for day in (record["days"] if record else [])]
    if visit.wants_csv and visit.query.get("table") != "leaderboard":
        return visit.csv("forecasts", pl.DataFrame(days, _DAY_COLUMNS))

    # Once a day, and sooner while a short history doubles.
    age = site.length.bit_length(), site.day_start(site.length - 1)
    key = visit.service.store.folder, repr(site.site), site.grid, model, age
    job = _boards.ask(key, leaderboard, network_series(situation), model)
    if visit.wants_csv and job.result:
        return visit.csv("leaderboard", job.result["board"])
    history = timeline.scoped_history(situation, Scope(), *recent(site, max(14 * DAY, 28 * site.grid.step)))["history"]
    logs = visit.logs()
    return visit.page(
        "trust.html",
        record=record,
        judged=judged,
        verdict=track_record_in_words(record),
        days=days,
        figure=history_figure(history, "risk", height=260),
        model=model,
        job=job,
        board=job.result and board_cells(job.result["board"], job.result["levels"], narrow=True),
        data=visit.data(logs),
        notes=logs.notes([site]),
    )
