"""Simulated annealing: one chain, Gaussian moves, geometric cooling."""

import numpy as np

from sitcast.core.history import Floats

FIRST_TEMPERATURE = 0.1  # relative to the current loss, so that the objective's units do not matter
FIRST_STEP, COOLING = 0.3, 0.97


class Annealing:
    def __init__(self, dimensions: int, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._place = self._proposal = self._random.random((1, dimensions))
        self._loss, self._heat = np.inf, 1.0

    def ask(self) -> Floats:
        return self._proposal

    def tell(self, losses: Floats) -> None:
        # Metropolis's rule: a rise is accepted with probability exp(-rise / temperature).
        if losses[0] <= self._loss * (1 + FIRST_TEMPERATURE * self._heat * self._random.exponential()):
            self._place, self._loss = self._proposal, losses[0]
        self._heat *= COOLING
        step = self._random.normal(0, FIRST_STEP * np.sqrt(self._heat), self._place.shape)
        self._proposal = np.clip(self._place + step, 0, 1)
