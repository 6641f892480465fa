"""RBF epsilon-SVR on arrays: fitting, validation, and the search for its three parameters."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from sitcast.core.history import Floats
from sitcast.models.svr.solver import Singles, rbf_kernel, solve, squared_distances
from sitcast.optimize import SearchName, get_optimizer
from sitcast.optimize.search import minimize

LOWEST, HIGHEST = np.array([0.01, 0.01, 1e-4]), np.array([100, 100, 0.3])


class Parameters(NamedTuple):
    c: float
    width: float
    epsilon: float

    @classmethod
    def at(cls, point: Floats) -> Self:
        """The unit cube spans each range on a log scale."""
        return cls(*(LOWEST * (HIGHEST / LOWEST) ** point).tolist())


@dataclass(frozen=True)
class Machine:
    vectors: Floats
    beta: Floats
    bias: float
    width: float

    @classmethod
    def fit(cls, inputs: Floats, targets: Floats, parameters: Parameters) -> Self:
        beta, bias = _solved(rbf_kernel(squared_distances(inputs, inputs), parameters.width), targets, parameters)
        return cls(inputs[beta != 0], beta[beta != 0], bias, parameters.width)

    def predict(self, inputs: Floats) -> Floats:
        return _expansion(rbf_kernel(squared_distances(inputs, self.vectors), self.width), self.beta, self.bias)


class Validation:
    """Forward chaining: each fold learns from the rows before its cut, and is judged on those up to the next."""

    def __init__(self, inputs: Floats, targets: Floats, cuts: Sequence[int]) -> None:
        self._distances = squared_distances(inputs, inputs[: cuts[-1]])  # shared by every fold and candidate
        self._targets, self._folds = targets, list(zip(cuts, [*cuts[1:], len(targets)], strict=True))

    def mse(self, parameters: Parameters) -> float:
        """Eq. 13."""
        kernel, total = rbf_kernel(self._distances, parameters.width), 0.0
        for cut, end in self._folds:
            beta, bias = _solved(kernel, self._targets[:cut], parameters)
            total += float(np.square(_expansion(kernel[cut:end, :cut], beta, bias) - self._targets[cut:end]).sum())
        return total / (len(self._targets) - self._folds[0][0])

    def tune(self, search: SearchName, budget: int, seed: int, tolerance: float = 0.0) -> tuple[Parameters, Floats]:
        """The best parameters, and the search's trace."""
        found = minimize(
            get_optimizer(search)(len(LOWEST), seed),
            lambda points: np.array([self.mse(Parameters.at(point)) for point in points]),
            budget,
            tolerance=tolerance,
        )
        return Parameters.at(found.best), found.trace


def _solved(kernel: Singles, targets: Floats, parameters: Parameters) -> tuple[Floats, float]:
    beta = np.zeros(len(targets))
    return beta, solve(kernel, targets, parameters.c, parameters.epsilon, beta)


def _expansion(kernel: Singles, beta: Floats, bias: float) -> Floats:
    """Eq. 12. Not a matrix product, whose threads would compete with those that fit other series."""
    values: Floats = np.einsum("ij,j->i", kernel, beta) + bias
    return values
