"""The training mean. It is calibrated like the papers' models, so it shows what calibration achieves alone."""

from dataclasses import dataclass, field

import numpy as np

from sitcast.core.history import Floats
from sitcast.models.learner import Learner, Predictor
from sitcast.models.windows import Indexes


@dataclass(frozen=True)
class Mean(Learner):
    def learn(self, values: Floats) -> "Level":
        return Level(float(np.nanmean(values)))


@dataclass(frozen=True)
class Level:
    value: float
    trace: Floats = field(default_factory=lambda: np.empty(0))

    def relearn(self, values: Floats) -> Predictor:
        return Mean().learn(values)

    def paths(self, values: Floats, origins: Indexes, horizon: int) -> Floats:
        return np.full((len(origins), horizon), self.value)
