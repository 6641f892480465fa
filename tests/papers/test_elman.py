import numpy as np
import pytest

from sitcast.models import get_model
from sitcast.models.elman.network import backward, forward, population_errors, weight_count
from sitcast.models.elman.training import adapt, train
from sitcast.models.transforms import MinMax

LAGS, HIDDEN, ROWS = 3, 4, 25
both_networks = pytest.mark.parametrize("context", [HIDDEN, 0], ids=["elman", "feed-forward"])


def problem(context):
    random = np.random.default_rng(0)
    shapes = weight_count(LAGS, HIDDEN, context), (ROWS, LAGS), ROWS
    return (random.uniform(-1, 1, shape) for shape in shapes)


def by_the_equations(weights, inputs, context):
    units, output = weights[: -HIDDEN - 1].reshape(HIDDEN, -1), weights[-HIDDEN - 1 :]
    x, outputs = np.zeros(HIDDEN), []
    for u in inputs:
        v = units @ np.concatenate([u, x[:context], [1]])
        x = (1 - np.exp(-2 * v)) / (1 + np.exp(-2 * v))
        outputs.append(output @ np.append(x, 1))
    return np.array(outputs)


def error(weights, inputs, targets, context):
    return np.mean((by_the_equations(weights, inputs, context) - targets) ** 2)


def gradient_of(weights, inputs, targets, context):
    states, outputs, gradient = np.zeros((ROWS + 1, HIDDEN)), np.empty(ROWS), np.empty_like(weights)
    forward(weights, inputs, context, states, states[1:], outputs)
    np.testing.assert_allclose(outputs, by_the_equations(weights, inputs, context), atol=1e-9)
    backward(weights, inputs, context, states, outputs - targets, gradient)
    return gradient


@both_networks
def test_the_gradient_matches_finite_differences(context):
    weights, *data = problem(context)
    nudges = np.eye(len(weights)) * 1e-6
    slopes = [(error(weights + h, *data, context) - error(weights - h, *data, context)) / 2e-6 for h in nudges]
    np.testing.assert_allclose(gradient_of(weights, *data, context), slopes, atol=1e-7)


@both_networks
def test_a_population_is_scored_like_its_members(context):
    weights, *data = problem(context)
    population = np.random.default_rng(1).uniform(-1, 1, (37, len(weights)))
    expected = [error(member, *data, context) for member in population]
    np.testing.assert_allclose(population_errors(population, *data, HIDDEN, context), expected, rtol=1e-3)


@pytest.mark.parametrize(
    ("new_error", "mc", "expected"),
    [
        (9.0, 0.0, (True, 0.105, 0.95)),
        (10.0, 0.0, (True, 0.1, 0.95)),
        (10.3, 0.0, (True, 0.1, 0.0)),
        (10.3, 0.95, (True, 0.1, 0.95)),
        (10.5, 0.95, (False, 0.07, 0.0)),
        (np.nan, 0.95, (False, 0.07, 0.0)),
    ],
)
def test_the_rate_and_momentum_rules_after_an_error_of_ten(new_error, mc, expected):
    assert adapt(new_error, 10.0, 0.1, mc, 0.95) == pytest.approx(expected)


def test_two_epochs_worked_by_hand():
    weights, *data = problem(HIDDEN)
    first = -0.01 * gradient_of(weights, *data, HIDDEN)
    second = 0.95 * first - 0.05 * 0.0105 * gradient_of(weights + first, *data, HIDDEN)
    expected = weights + first + second
    assert train(weights, *data, ROWS, HIDDEN, HIDDEN, 2, 0.01, 0.95) == 2
    np.testing.assert_allclose(weights, expected)


def test_steps_that_blow_up_are_discarded_until_the_rate_is_small_enough():
    weights, *data = problem(HIDDEN)
    steps = [weights - 50 * 0.7**cuts * gradient_of(weights, *data, HIDDEN) for cuts in range(30)]
    cuts = next(i for i, step in enumerate(steps) if error(step, *data, HIDDEN) <= 1.04 * error(weights, *data, HIDDEN))
    assert cuts > 3
    train(weights, *data, ROWS, HIDDEN, HIDDEN, cuts + 1, 50.0, 0.95)
    np.testing.assert_allclose(weights, steps[cuts])


def test_the_genetic_start_fits_better_than_the_best_of_as_many_random_ones():
    values = np.sin(np.arange(80) / 2)
    assert (
        get_model("ga-elman").learn(values + 1).trace[-1] < get_model("random-search-elman").learn(values + 1).trace[-1]
    )


def test_scaling_round_trips_and_does_not_clip():
    scale = MinMax.of(np.array([2.0, np.nan, 10.0]), bottom=-1)
    np.testing.assert_allclose(scale.apply(np.array([2.0, 6, 10, 18])), [-1, 0, 1, 3])
    np.testing.assert_allclose(scale.invert(np.array([-1.0, 0, 1, 3])), [2, 6, 10, 18])
