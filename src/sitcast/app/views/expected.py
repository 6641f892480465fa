"""The expected range and the forecast of any scope, made when they are asked for, from earlier buckets alone."""

from hashlib import blake2b
from itertools import pairwise
from typing import Any

import numpy as np

from sitcast.app.views.outlook import FAN, as_columns, quick_model
from sitcast.app.views.scope import Scope
from sitcast.app.views.situation import Situation
from sitcast.core.history import Floats, History
from sitcast.models import get_model
from sitcast.warn.baseline import LEAST_HISTORY, MODEL_MEMORY, QUANTILES

MOST_DAYS, MOST_REMEMBERED = 92, 4000
_remembered: dict[object, Floats] = {}


class ScopeSeries:
    """A scope's risk and alerts over some buckets, and what was to be expected of them."""

    def __init__(self, situation: Situation, scope: Scope, start: int, end: int) -> None:
        site = self._site = situation.site
        self._start, self._end = start, end
        self._memory = max(site.buckets(MODEL_MEMORY), 120)
        # A source is only known from the raw alerts, which are too many to read that far back.
        self._first = start if scope.source else max(0, site.day_start(start) - self._memory)
        self._values, self._node = scope.series(site, self._first, end), scope.node(site)
        self._has_history = scope.source is None
        self.observed = np.where(site.watched(self._node, start, end), self._values[:, start - self._first :], np.nan)
        self.model = quick_model(situation.settings.warnings.model)

    def expected(self) -> Floats:
        """Each day as forecast at its midnight, shaped (measure, bucket, QUANTILES); NaN with too little history."""
        site, end = self._site, self._end
        origins = [site.day_start(self._start)]
        while origins[-1] < end:
            origins.append(max(site.next_day(origins[-1]), origins[-1] + 1))
        found = np.full((2, origins[-1] - origins[0], len(QUANTILES)), np.nan)
        for origin, stop in list(pairwise(origins))[-MOST_DAYS:]:
            history = self._before(origin, normal=True)
            found[:, origin - origins[0] : stop - origins[0]] = self._forecast(history, stop - origin, QUANTILES)
        return found[:, self._start - origins[0] : end - origins[0]]

    def ahead(self, horizon: int) -> dict[str, Any] | None:
        """From the unfinished bucket on, in the shape of `outlook.outlook`. None for the past or too little history."""
        site = self._site
        if self._end < site.length:
            return None
        risk, alerts = self._forecast(self._before(site.length - 1, normal=False), horizon, FAN)
        if np.isnan(risk).any():
            return None
        times = [time.isoformat() for time in site.grid.shifted(site.length - 1).times(horizon)]
        return {"model": self.model, "times": times, "risk": as_columns(risk), "alerts": as_columns(alerts)}

    def _before(self, origin: int, *, normal: bool) -> History:
        first = max(self._first, origin - self._memory)
        end = max(origin, first)
        learnable = self._site.learnable(self._node, first, end, origin if normal else None) & self._has_history
        values = self._values[:, first - self._first : end - self._first]
        return History(np.where(learnable, values, np.nan), self._site.grid.shifted(first))

    def _forecast(self, history: History, horizon: int, levels: Floats) -> Floats:
        """Remembered by its input, so that late alerts and new settings are never answered from memory."""
        if np.isfinite(history.values[0]).sum() < LEAST_HISTORY:
            return np.full((2, horizon, len(levels)), np.nan)
        digest = blake2b(history.values.tobytes() + levels.tobytes()).digest()
        key = self.model, history.grid, history.grid.zone, horizon, digest
        found = _remembered.get(key)
        if found is None:
            if len(_remembered) > MOST_REMEMBERED:
                _remembered.clear()
            found = _remembered[key] = get_model(self.model).fit(history, horizon).quantiles(history, horizon, levels)
        return found
