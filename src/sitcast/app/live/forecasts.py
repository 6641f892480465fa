"""Keeps the forecasts that the service issues for a network, and scores them when their time has passed."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np

from sitcast.app.views.now import known
from sitcast.app.views.outlook import FAN
from sitcast.core.grid import MICROSECOND, micros
from sitcast.core.history import Floats
from sitcast.evaluate import scores
from sitcast.evaluate.rolling import Rolled
from sitcast.risk.assessment import Assessment
from sitcast.risk.tree import NETWORK
from sitcast.store.service import state
from sitcast.warn.baseline import QUANTILES
from sitcast.warn.detector import Issued

DAILY = "daily"  # made at midnight; warnings are judged against it
ROLLING = "rolling"  # made as each bucket begins; the outlook that users see


class Forecast(NamedTuple):
    site: str
    purpose: str
    span: tuple[int, int]
    step: int
    body: dict[str, Any]


def daily(site: Assessment, issued: Issued, model: str, live_since: int | None) -> Forecast:
    return _forecast(site, DAILY, issued.origin, issued.quantiles, QUANTILES, {"model": model}, live_since)


def rolling(site: Assessment, outlook: dict[str, Any], live_since: int | None) -> Forecast:
    quantiles = np.array([list(outlook[measure].values()) for measure in ("risk", "alerts")]).transpose(0, 2, 1)
    about = {"model": outlook["model"], "chances": outlook["chances"]}
    return _forecast(site, ROLLING, site.length - 1, quantiles, FAN, about, live_since)


def _forecast(
    site: Assessment,
    purpose: str,
    origin: int,
    quantiles: Floats,
    levels: Floats,
    about: dict[str, Any],
    live_since: int | None,
) -> Forecast:
    start, end = site.grid.at(origin), site.grid.at(origin + quantiles.shape[1])
    risk, alerts = quantiles.round(3).tolist()
    live = live_since is not None and micros(start) >= live_since
    body = {"origin": start.isoformat(), "live": live, "quantiles": levels.tolist(), "risk": risk, "alerts": alerts}
    return Forecast(site.site.name, purpose, (micros(start), micros(end)), step_of(site), about | body)


def keep(db: state.Db, made: Iterable[Forecast]) -> None:
    for forecast in made:
        state.save_forecast(db, *forecast)


def step_of(site: Assessment) -> int:
    return site.grid.step // MICROSECOND


def daily_forecasts(db: state.Db, site: Assessment) -> dict[int, Issued]:
    """As they were issued, by origin, oldest first."""
    found = {}
    for kept in reversed(state.forecasts(db, site.site.name, step_of(site), DAILY)):
        origin = site.grid.index(datetime.fromisoformat(kept["origin"]))
        if 0 <= origin < site.length:
            end = min(site.next_day(origin), origin + len(kept["risk"]))
            found[origin] = Issued(origin, end, np.array([kept["risk"], kept["alerts"]]))
    return found


def score_due(db: state.Db, site: Assessment, late: datetime | None) -> None:
    """`late`: alerts from that time on have come in since, so the truth has changed."""
    if late:
        state.forget_scores(db, site.site.name, micros(late))
    for kept in state.forecasts(db, site.site.name, step_of(site), due=int(site.edges[-2])):
        start, said = datetime.fromisoformat(kept["origin"]), np.array(kept["risk"])
        origin = site.grid.index(start)
        actual = np.full(len(said), np.nan)
        if origin >= 0:
            actual = site.history(np.array([NETWORK]), "risk", origin + len(said), len(said)).values[0]
        median = said[:, kept["quantiles"].index(0.5)]
        rolled = Rolled(
            (origin,), np.array(kept["quantiles"]), said[None, None], median[None, None], actual[None, None], 0
        )
        score = {
            "actual": list(map(known, actual)),
            "mae": known(scores.mae(rolled)[0]),
            "quantile_loss": known(scores.quantile_loss(rolled)[0]),
            "share_under": list(map(known, scores.coverage(rolled)[0])),
        }
        state.save_score(db, site.site.name, kept["purpose"], micros(start), step_of(site), score)
