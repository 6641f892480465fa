"""What makes a one-series point forecaster a model: the logarithm, the held-out span, and calibration."""

import threading
from abc import ABC, abstractmethod
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Protocol

import numpy as np
from annotated_types import Interval

from sitcast.core.errors import SitcastError
from sitcast.core.history import Floats, History
from sitcast.models.arrays import checked
from sitcast.models.baselines import RecentQuantiles
from sitcast.models.calibration import Calibration, Past
from sitcast.models.seasons import recent, season_before
from sitcast.models.threads import in_threads
from sitcast.models.transforms import Logarithm
from sitcast.models.windows import Indexes

HELD_OUT_SHARE = 0.3
FEWEST_VALUES, FEWEST_WINDOWS = 12, 3
MOST_ERROR_ORIGINS = 300


class Predictor(Protocol):
    @property
    def trace(self) -> Floats:
        """The convergence of its search; empty if it had none."""

    def paths(self, values: Floats, origins: Indexes, horizon: int) -> Floats:
        """Shaped (origin, horizon), each row from the values before its origin alone."""

    def relearn(self, values: Floats) -> "Predictor":
        """The same method on a longer series. It may keep what it has tuned."""


@dataclass(frozen=True)
class Learner(ABC):
    """A subclass writes `learn`. The series that it gets start with a known value, and may have gaps."""

    seed: int = 0
    log: bool = True
    blend: bool = True
    max_points: Annotated[int, Interval(ge=FEWEST_VALUES)] = 1000

    @abstractmethod
    def learn(self, values: Floats) -> Predictor: ...

    @property
    def longest_window(self) -> int:
        return 0

    @property
    def fewest_values(self) -> int:
        return max(FEWEST_VALUES, int(np.ceil((self.longest_window + FEWEST_WINDOWS) / (1 - HELD_OUT_SHARE))))

    def fit(self, history: History, horizon: int) -> "Learnt":
        values = checked(history)
        counts = np.minimum((~np.isnan(values)).sum(axis=1), self.max_points)
        fewest = self.fewest_values
        if counts.max() < fewest:
            had = f"max_points is {self.max_points}" if self.max_points < fewest else f"it got {counts.max()}"
            raise SitcastError(f"too little history: this model needs {fewest} known values, and {had}")
        pasts = _pasts(history, horizon)

        def fit_row(row: int) -> Series | None:
            return self._fit_series(pasts[row], history, horizon) if counts[row] >= fewest else None

        nested = threading.current_thread() is not threading.main_thread()  # a backtest already fills the cores
        return Learnt(tuple((map if nested else in_threads)(fit_row, range(len(values)))))

    def _fit_series(self, past: Past, history: History, horizon: int) -> "Series":
        known = past.known[-self.max_points :]
        start, held_out = int(known[0]), known[len(known) - int(HELD_OUT_SHARE * len(known)) :]
        logarithm = Logarithm.of(past.values[start:]) if self.log else Logarithm(None)
        values = logarithm.apply(past.values[start:])
        training = values[: held_out[0] - start]
        early = self.learn(training)
        origins = held_out[:: -(-len(held_out) // MOST_ERROR_ORIGINS)]
        steps = min(horizon, len(held_out))
        forecasts = logarithm.invert(early.paths(values, origins - start, steps))
        calibration = Calibration.of(past, origins, forecasts, logarithm, blend=self.blend)
        flat = np.nanmin(training) == np.nanmax(training)  # then whatever was tuned is arbitrary
        final = self.learn(values) if flat else early.relearn(values)
        return Series(history.grid.at(start), logarithm, final, calibration, early.trace)


@dataclass(frozen=True)
class Series:
    start: datetime
    logarithm: Logarithm
    predictor: Predictor
    calibration: Calibration
    trace: Floats

    def points(self, history: History, row: int, horizon: int) -> Floats:
        values = history.values[row, max(history.grid.index(self.start), 0) :]
        values = self.logarithm.apply(values[np.isnan(values).argmin() :])
        return self.logarithm.invert(self.predictor.paths(values, np.array([len(values)]), horizon)[0])


@dataclass(frozen=True)
class Learnt:
    """A series too short to learn from, among others that are not, gets its recent quantiles."""

    series: tuple[Series | None, ...]

    @property
    def traces(self) -> list[Floats]:
        return [series.trace for series in self.series if series and series.trace.size]

    def points(self, history: History, horizon: int) -> Floats:
        points = RecentQuantiles().quantiles(history, horizon, np.array([0.5]))[..., 0]
        for row, series in enumerate(self.series):
            if series:
                points[row] = series.points(history, row, horizon)
        return points

    def quantiles(self, history: History, horizon: int, levels: Floats) -> Floats:
        quantiles = RecentQuantiles().quantiles(history, horizon, levels)
        for row, (series, past) in enumerate(zip(self.series, _pasts(history, horizon), strict=True)):
            if series:
                quantiles[row] = series.calibration.quantiles(past, series.points(history, row, horizon), levels)
        return quantiles


def _pasts(history: History, horizon: int) -> list[Past]:
    sources = season_before(history.grid, history.length + horizon)
    return [Past(values, recent(history.grid.step), sources) for values in history.values]
