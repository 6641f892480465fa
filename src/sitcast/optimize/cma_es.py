"""CMA-ES (paper 2, eqs. 14-18), from the `cmaes` library with Hansen's default rates."""

import numpy as np
from cmaes import CMA

from sitcast.core.history import Floats

FIRST_STEP = 0.25  # two deviations reach the cube's faces


class CmaEs:
    def __init__(self, dimensions: int, seed: int) -> None:
        cube = np.tile([0.0, 1.0], (dimensions, 1))
        self._strategy = CMA(np.full(dimensions, 0.5), FIRST_STEP, bounds=cube, seed=seed % 2**32)

    def ask(self) -> Floats:
        self._asked = np.array([self._strategy.ask() for _ in range(self._strategy.population_size)])
        return self._asked

    def tell(self, losses: Floats) -> None:
        self._strategy.tell(list(zip(self._asked, losses, strict=True)))
