"""The scripts that a researcher would write with the usual libraries, as yardsticks for `papers_speed`."""

from itertools import pairwise

import cma
import numpy as np
import pygad
import torch
from sklearn.svm import SVR

from sitcast.core.history import Floats
from sitcast.models.elman.model import Elman
from sitcast.models.svr.model import Svr


def pygad_torch(values: Floats, settings: Elman) -> float:
    """Returns the lowest training MSE, in the series' units."""
    torch.set_num_threads(1)  # faster than its default on a network this small
    unit = np.ptp(values) / 2
    windows = np.lib.stride_tricks.sliding_window_view((values - values.min()) / unit - 1, settings.lags + 1)
    inputs, targets = torch.tensor(windows, dtype=torch.float32).split([settings.lags, 1], dim=1)
    recurrent, output = torch.nn.RNN(settings.lags, settings.hidden), torch.nn.Linear(settings.hidden, 1)
    parameters = [*recurrent.parameters(), *output.parameters()]

    def error_of(weights: torch.Tensor) -> torch.Tensor:
        torch.nn.utils.vector_to_parameters(weights, parameters)
        return torch.nn.functional.mse_loss(output(recurrent(inputs)[0]), targets)

    def gradient_of(error: torch.Tensor) -> torch.Tensor:
        return torch.cat([part.flatten() for part in torch.autograd.grad(error, parameters)])

    @torch.no_grad()
    def fitness(ga: pygad.GA, genes: Floats, index: int) -> float:
        return 1 / (error_of(torch.tensor(genes, dtype=torch.float32)).item() + 1e-12)

    ga = pygad.GA(
        num_generations=(settings.budget - settings.population) // (settings.population - settings.elites),
        sol_per_pop=settings.population,
        num_parents_mating=settings.population // 2,
        num_genes=sum(part.numel() for part in parameters),
        fitness_func=fitness,
        init_range_low=-settings.weight_range,
        init_range_high=settings.weight_range,
        parent_selection_type="rws",
        keep_elitism=settings.elites,
        crossover_type="uniform",
        crossover_probability=settings.crossover,
        mutation_probability=settings.mutation * settings.bits,
        mutation_by_replacement=True,
        random_mutation_min_val=-settings.weight_range,
        random_mutation_max_val=settings.weight_range,
        random_seed=settings.seed,
        suppress_warnings=True,
    )
    ga.run()
    weights = torch.tensor(ga.best_solution(ga.last_generation_fitness)[0], dtype=torch.float32)

    error = error_of(weights)
    gradient, change, rate, mc = gradient_of(error), torch.zeros_like(weights), settings.rate, 0.0
    previous = lowest = error.item()
    for _ in range(settings.epochs):
        change = mc * change - (1 - mc) * rate * gradient
        error = error_of(weights + change)
        if error.item() > 1.04 * previous:
            rate, mc = rate * 0.7, 0.0
            continue
        if error.item() < previous:
            rate, mc = rate * 1.05, settings.momentum
        weights, gradient, previous = weights + change, gradient_of(error), error.item()
        lowest = min(lowest, previous)
    return lowest * unit**2


def cma_sklearn(values: Floats, settings: Svr) -> float:
    """Returns the lowest validation MSE, in the series' units."""
    sums = np.lib.stride_tricks.sliding_window_view(values, settings.lags + 1).cumsum(axis=1)
    unit = np.ptp(sums)
    scaled = (sums - sums.min()) / unit
    inputs, targets = scaled[:, :-1], scaled[:, -1]
    cuts = np.linspace(len(targets) - round(0.4 * len(values)), len(targets), settings.folds + 1).astype(int)
    lowest, highest = np.array([0.01, 0.01, 1e-4]), np.array([100, 100, 0.3])

    def error_of(point: Floats) -> float:
        c, width, epsilon = lowest * (highest / lowest) ** point
        machine, errors = SVR(C=c, gamma=0.5 / width**2, epsilon=epsilon), []
        for cut, end in pairwise(cuts):
            errors.append(machine.fit(inputs[:cut], targets[:cut]).predict(inputs[cut:end]) - targets[cut:end])
        return float(np.mean(np.concatenate(errors) ** 2))

    strategy = cma.CMAEvolutionStrategy([0.5] * 3, 1 / 3, {"bounds": [0, 1], "seed": settings.seed + 1, "verbose": -9})
    for _ in range(settings.budget // strategy.popsize):
        points = strategy.ask()
        strategy.tell(points, [error_of(point) for point in points])
    return strategy.result.fbest * unit**2
