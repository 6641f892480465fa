"""Paper 1's genetic algorithm (section 3.1). A chromosome is a row of Gray-coded genes, one integer a gene."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sitcast.core.history import Floats

Genes = NDArray[np.uint16]
TINY = 1e-12  # a perfect fit must not divide by zero
MOST_ELITES = 0.25  # of the population, when their number adapts


def to_gray(numbers: Genes) -> Genes:
    return numbers ^ (numbers >> np.uint16(1))


def from_gray(codes: Genes) -> Genes:
    for shift in (1, 2, 4, 8):
        codes = codes ^ (codes >> np.uint16(shift))
    return codes


@dataclass(frozen=True)
class Breeding:
    population: int = 12
    elites: int | Literal["adaptive"] = 2
    crossover: float = 0.7  # per pair
    mutation: float = 0.03  # per bit
    bits: int = 12  # per gene, 16 at most

    def elite_count(self, fitness: Floats) -> int:
        """Adaptive: few elites while most of the population is far behind its best, more as it catches up."""
        if self.elites == "adaptive":
            return max(1, round(MOST_ELITES * self.population * float(fitness.mean() / fitness.max())))
        return self.elites


class Genetic:
    def __init__(self, dimensions: int, seed: int, breeding: Breeding | None = None) -> None:
        self._random, self._breeding = np.random.default_rng(seed), breeding or Breeding()
        self._top = 2**self._breeding.bits - 1
        self._children = to_gray(self._random_genes(self._breeding.population, dimensions))
        self._elites, self._elite_fitness = self._children[:0], np.empty(0)

    def ask(self) -> Floats:
        return from_gray(self._children) / float(self._top)

    def tell(self, losses: Floats) -> None:
        population = np.concatenate([self._elites, self._children])
        fitness = np.concatenate([self._elite_fitness, 1 / (losses + TINY)])  # eq. 3.3
        kept = np.argsort(-fitness, kind="stable")[: self._breeding.elite_count(fitness)]
        self._elites, self._elite_fitness = population[kept], fitness[kept]
        wanted = len(population) - len(kept)
        mothers, fathers = population[self.roulette(fitness, (2, (wanted + 1) // 2))]
        self._children = self.mutate(self.cross(mothers, fathers)[:wanted])

    def roulette(self, fitness: Floats, shape: tuple[int, ...]) -> NDArray[np.intp]:
        wheel = fitness.cumsum()
        return np.asarray(wheel.searchsorted(self._random.random(shape) * wheel[-1]))

    def cross(self, mothers: Genes, fathers: Genes) -> Genes:
        """Uniform crossover: a crossing pair swaps the bits where a random string has ones."""
        swapped = (mothers ^ fathers) & self._random_genes(*mothers.shape)
        swapped[self._random.random(len(mothers)) >= self._breeding.crossover] = 0
        return np.concatenate([mothers ^ swapped, fathers ^ swapped])

    def mutate(self, genes: Genes) -> Genes:
        # Drawing how many bits flip, then which, is the same as a draw for each bit, and far cheaper.
        bits = genes.size * self._breeding.bits
        flipped = self._random.choice(bits, self._random.binomial(bits, self._breeding.mutation), replace=False)
        gene, bit = np.divmod(flipped, self._breeding.bits)
        mutated = genes.flatten()
        np.bitwise_xor.at(mutated, gene, (1 << bit).astype(np.uint16))
        return mutated.reshape(genes.shape)

    def _random_genes(self, *shape: int) -> Genes:
        return self._random.integers(0, self._top, shape, np.uint16, endpoint=True)
