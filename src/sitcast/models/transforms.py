"""Changes of scale, each with its inverse. They are fitted on training values and never clip later ones."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from sitcast.core.history import Floats


@dataclass(frozen=True)
class MinMax:
    """Maps the training range to [bottom, 1]: paper 1's eq. 4.1, and paper 2's eqs. 2 and 19."""

    low: float
    unit: float
    bottom: float

    @classmethod
    def of(cls, values: Floats, bottom: float) -> Self:
        low, high = float(np.nanmin(values)), float(np.nanmax(values))
        return cls(low, (high - low or 1.0) / (1 - bottom), bottom)

    def apply(self, values: Floats) -> Floats:
        return (values - self.low) / self.unit + self.bottom

    def invert(self, scaled: Floats) -> Floats:
        return (scaled - self.bottom) * self.unit + self.low


@dataclass(frozen=True)
class Logarithm:
    """log(1 + y / knee), so that one burst does not flatten the rest of a series. Without a knee, no change."""

    knee: float | None

    @classmethod
    def of(cls, values: Floats) -> Self:
        """The knee follows the series' own size, so that forecasts do not depend on its units."""
        positive = values[values > 0]
        return cls(float(np.median(positive)) if positive.size else 1.0)

    def apply(self, values: Floats) -> Floats:
        return values if self.knee is None else np.log1p(values / self.knee)

    def invert(self, logs: Floats) -> Floats:
        return logs if self.knee is None else np.expm1(logs) * self.knee
