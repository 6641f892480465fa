"""Particle swarm optimisation with a global best and the usual constriction constants."""

import numpy as np

from sitcast.core.history import Floats

PARTICLES, INERTIA, PULL = 10, 0.7298, 1.49618


class Swarm:
    def __init__(self, dimensions: int, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._places: Floats = self._random.random((PARTICLES, dimensions))
        self._velocities = (self._random.random(self._places.shape) - self._places) / 2
        self._bests, self._best_losses = self._places.copy(), np.full(PARTICLES, np.inf)

    def ask(self) -> Floats:
        return self._places

    def tell(self, losses: Floats) -> None:
        better = losses < self._best_losses
        self._bests[better], self._best_losses[better] = self._places[better], losses[better]
        own, social = PULL * self._random.random((2, *self._places.shape))
        leader = self._bests[self._best_losses.argmin()]
        pull = own * (self._bests - self._places) + social * (leader - self._places)
        moved = np.clip(self._places + INERTIA * self._velocities + pull, 0, 1)
        self._places, self._velocities = moved, moved - self._places
