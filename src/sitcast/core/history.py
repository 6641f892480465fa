"""The series that a model sees."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sitcast.core.grid import Grid

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class History:
    """Series on one grid, all ending at the same origin."""

    values: Floats  # (series, bucket); NaN where unknown, as before a series began
    grid: Grid

    @property
    def length(self) -> int:
        return int(self.values.shape[1])

    def until(self, origin: int) -> "History":
        """What was known before bucket `origin`."""
        return History(self.values[:, :origin], self.grid)

    def of_rows(self, rows: slice | NDArray[Any]) -> "History":
        return History(self.values[rows], self.grid)
