"""The one search loop: it owns the budget, the best point so far and the convergence trace."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sitcast.core.history import Floats

PATIENCE = 140  # evaluations: twenty generations of CMA-ES in three dimensions


class Optimizer(Protocol):
    def ask(self) -> Floats:
        """The next candidates, shaped (candidate, dimension), inside the unit cube."""

    def tell(self, losses: Floats) -> None:
        """The losses of the candidates last asked for; none is negative."""


@dataclass(frozen=True)
class Found:
    best: Floats
    trace: Floats  # the lowest loss after each evaluation


def minimize(
    optimizer: Optimizer,
    objective: Callable[[Floats], Floats],
    budget: int,
    *,
    goal: float = 0.0,
    tolerance: float = 0.0,
) -> Found:
    """Spends `budget` evaluations, handing `objective` a whole population at a time.

    It stops sooner at a loss under `goal`, or when `PATIENCE` evaluations have gained less than `tolerance`.
    """
    trace, spent, lowest, best = np.empty(budget), 0, np.inf, np.empty(0)
    while True:
        candidates = optimizer.ask()[: budget - spent]
        losses = np.fmin(objective(candidates), np.finfo(np.float32).max)  # also turns NaN into the worst loss
        trace[spent : spent + len(losses)] = np.minimum(np.minimum.accumulate(losses), lowest)
        spent += len(losses)
        if trace[spent - 1] < lowest:
            lowest, best = trace[spent - 1], candidates[losses.argmin()].copy()
        stalled = spent > PATIENCE and trace[spent - 1 - PATIENCE] - lowest < tolerance
        if spent == budget or lowest < goal or stalled:
            return Found(best, trace[:spent])
        optimizer.tell(losses)
