"""How the lists of earlier days would have done. Each is made, and its model fitted, from what was known then."""

from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from sitcast.blocklist.model import Trainer
from sitcast.blocklist.safety import why_never_listed
from sitcast.core.grid import HOUR

RECORD_DAYS = 14


@dataclass(frozen=True)
class Record:
    days: int
    alerts: float  # the share of the outside sources' alerts that the lists held
    hours: float  # and of their active hours
    said: float | None  # the mean chance that listed sources were given
    came: float | None  # the share of them that came
    estimated: bool  # from a sample of the sources


class PastLists:
    """A ranking for each earlier day, so that the record of any size is a look-up."""

    def __init__(self, trainer: Trainer, sources: pl.DataFrame, origin: datetime) -> None:
        activity = trainer.activity
        self._estimated = bool((activity.weights > 1).any())
        self._days: list[pl.DataFrame] = []  # running totals down each day's ranking
        self._hours = self._alerts = 0.0
        scored_hours = min(trainer.horizon, 24)  # a longer list is still renewed daily
        for lag in range(24, min(RECORD_DAYS * 24 + 1, activity.hours - 12), 24):
            hours, alerts = (each * activity.weights for each in activity.came(lag, scored_hours))
            features = trainer.features(lag)
            if not hours.any():
                continue
            chance, expected = trainer.model(lag).predict(features)
            allowed = sources.select(why_never_listed(origin - lag * HOUR).is_null()).to_series().to_numpy()
            order = np.argsort(-expected, kind="stable")
            order = order[allowed[features.sources[order]]]
            ranked = features.sources[order]
            weights = activity.weights[ranked]
            judged = weights * (lag >= trainer.horizon)  # a chance can be checked once its horizon has passed
            day = {
                "listed": weights,
                "hours": hours[ranked],
                "alerts": alerts[ranked],
                "judged": judged,
                "said": judged * chance[order],
                "came": judged * (activity.came(lag, trainer.horizon)[0][ranked] > 0),
            }
            self._days.append(pl.DataFrame(day).cast(pl.Float64).select(pl.all().cum_sum()))
            self._hours += float(hours.sum(dtype=float))
            self._alerts += float(alerts.sum(dtype=float))

    def record(self, size: int) -> Record | None:
        """None until the logs hold a day to learn from and another to test on."""
        if not self._days:
            return None
        lists = pl.concat(day.head(day["listed"].search_sorted(size, "right")).tail(1) for day in self._days)
        total = lists.sum().row(0, named=True)
        said, came = (total[key] / total["judged"] if total["judged"] else None for key in ("said", "came"))
        shares = total["alerts"] / self._alerts, total["hours"] / self._hours
        return Record(len(self._days), *shares, said, came, self._estimated)
