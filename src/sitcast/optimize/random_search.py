"""Uniform sampling: the control that an optimiser has to beat."""

import numpy as np

from sitcast.core.history import Floats

BATCH = 32


class RandomSearch:
    def __init__(self, dimensions: int, seed: int) -> None:
        self._random, self._dimensions = np.random.default_rng(seed), dimensions

    def ask(self) -> Floats:
        return self._random.random((BATCH, self._dimensions))

    def tell(self, losses: Floats) -> None:
        pass
