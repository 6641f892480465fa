"""CMA-ES (paper 2, eqs. 14-18), from the `cmaes` library with Hansen's default rates."""

import numpy as np
from cmaes import CMA

from sitcast.core.history import Floats

FIRST_STEP = 1 / 3
MARGIN = 0.1  # the library redraws a sample that is out of bounds, so without this it would never try a bound itself


class CmaEs:
    def __init__(self, dimensions: int, seed: int) -> None:
        bounds = np.tile([-MARGIN, 1 + MARGIN], (dimensions, 1))
        self._strategy = CMA(np.full(dimensions, 0.5), FIRST_STEP, bounds=bounds, seed=seed % 2**32)

    def ask(self) -> Floats:
        self._asked: Floats = np.array([self._strategy.ask() for _ in range(self._strategy.population_size)])
        return np.clip(self._asked, 0, 1)

    def tell(self, losses: Floats) -> None:
        self._strategy.tell(list(zip(self._asked, losses, strict=True)))
