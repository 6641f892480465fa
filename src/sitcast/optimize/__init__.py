"""Minimisers over the unit cube, by name. They are imported on demand, since `cmaes` takes a second to load."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Literal

from sitcast.optimize.search import Optimizer

SearchName = Literal["cmaes", "pso", "ga", "sa", "random", "none"]

OPTIMIZERS: dict[SearchName, str] = {
    "cmaes": "sitcast.optimize.cma_es:CmaEs",
    "pso": "sitcast.optimize.swarm:Swarm",
    "ga": "sitcast.optimize.genetic:Genetic",
    "sa": "sitcast.optimize.annealing:Annealing",
    "random": "sitcast.optimize.random_search:RandomSearch",
}


def get_optimizer(name: SearchName) -> Callable[[int, int], Optimizer]:
    """The optimiser's class, which takes a number of dimensions and a seed."""
    kind: Callable[[int, int], Optimizer] = resolve_name(OPTIMIZERS[name])
    return kind
