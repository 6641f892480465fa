import numpy as np
import pytest

from sitcast.optimize.genetic import Breeding, Genetic, from_gray, to_gray


def test_gray_codes_round_trip_and_neighbours_differ_by_one_bit():
    numbers = np.arange(2**16, dtype=np.uint16)
    codes = to_gray(numbers)
    assert codes[:8].tolist() == [0b000, 0b001, 0b011, 0b010, 0b110, 0b111, 0b101, 0b100]
    assert (from_gray(codes) == numbers).all()
    assert (np.bitwise_count(codes[1:] ^ codes[:-1]) == 1).all()


def test_roulette_picks_in_proportion_to_fitness():
    picks = Genetic(1, 0).roulette(np.array([1.0, 3.0, 6.0]), (20_000,))
    np.testing.assert_allclose(np.bincount(picks) / len(picks), [0.1, 0.3, 0.6], atol=0.015)


def test_crossover_swaps_half_the_bits_of_some_pairs():
    zeros = np.zeros((2000, 20), np.uint16)
    daughters, sons = np.split(Genetic(20, 0, Breeding(crossover=0.7, bits=10)).cross(zeros, zeros + 1023), 2)
    crossed = daughters.any(axis=1)
    assert (daughters ^ sons == 1023).all()
    assert crossed.mean() == pytest.approx(0.7, abs=0.03)
    assert np.bitwise_count(daughters[crossed]).mean() == pytest.approx(5, abs=0.05)


def test_mutation_is_per_bit():
    mutated = Genetic(50, 0, Breeding(mutation=0.02, bits=10)).mutate(np.zeros((1000, 50), np.uint16))
    assert [((mutated >> bit) & 1).mean() for bit in range(12)] == pytest.approx([0.02] * 10 + [0, 0], abs=0.003)


def test_an_elite_survives_unchanged_and_is_not_evaluated_again():
    genetic = Genetic(4, 0, Breeding(population=10, elites=1, crossover=0, mutation=0))
    best = genetic.ask()[3]
    genetic.tell(np.where(np.arange(10) == 3, 0.0, 1.0))
    genetic._children ^= 0xFFF  # spoil every child, so that only the elite can pass its genes on
    genetic.tell(np.ones(9))
    np.testing.assert_array_equal(genetic.ask(), np.tile(best, (9, 1)))


def test_adaptive_elites_are_few_while_the_population_is_poor():
    breeding = Breeding(population=40, elites="adaptive")
    assert breeding.elite_count(np.append(np.full(39, 0.01), 1)) == 1
    assert breeding.elite_count(np.append(np.full(39, 0.9), 1)) == 9
