import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.svm import SVR

from sitcast.models import get_model
from sitcast.models.svr.accumulation import Embedding
from sitcast.models.svr.machine import Machine, Parameters, Validation
from sitcast.models.transforms import Logarithm
from sitcast.models.windows import target_buckets, windows_before

series = st.lists(st.floats(0, 1e4), min_size=5, max_size=30).map(np.array)


def libsvm(inputs, targets, parameters):
    return SVR(C=parameters.c, gamma=0.5 / parameters.width**2, epsilon=parameters.epsilon).fit(inputs, targets)


def samples(count):
    random = np.random.default_rng(count)
    inputs = random.random((count, 3))
    return inputs, (np.sin(5 * inputs[:, 0]) * inputs[:, 1] + 1.5 + random.normal(0, 0.1, count)) / 3


@pytest.mark.parametrize("count", [2, 9, 300])
@pytest.mark.parametrize(
    "parameters", [(83, 2.21, 0.0016), (1, 0.3, 0.01), (10, 0.01, 1e-4), (0.01, 100, 0.3), (100, 0.5, 0)], ids=str
)
def test_the_solver_agrees_with_libsvm(count, parameters):
    (inputs, targets), parameters = samples(count), Parameters(*parameters)
    machine = Machine.fit(inputs, targets, parameters)
    np.testing.assert_allclose(machine.predict(inputs), libsvm(inputs, targets, parameters).predict(inputs), atol=5e-3)
    assert abs(machine.beta.sum()) < 1e-8
    assert (np.abs(machine.beta) <= parameters.c * (1 + 1e-12)).all()


def test_validation_learns_only_from_earlier_rows():
    (inputs, targets), parameters = samples(100), Parameters(2, 0.5, 0.01)
    forecasts = [libsvm(inputs[:cut], targets[:cut], parameters).predict(inputs[cut : cut + 20]) for cut in (60, 80)]
    expected = np.mean((np.concatenate(forecasts) - targets[60:]) ** 2)
    assert Validation(inputs, targets, [60, 80]).mse(parameters) == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize(
    ("accumulation", "rows"),
    [
        ("literal", [[1, 3, 6], [3, 6, 10], [6, 10, 15]]),
        ("window", [[1, 3, 6], [2, 5, 9], [3, 7, 12]]),
        ("none", [[1, 2, 3], [2, 3, 4], [3, 4, 5]]),
    ],
)
def test_the_embedding_of_one_to_five(accumulation, rows):
    values = np.arange(1.0, 6)
    pairs = Embedding.of(values, accumulation, 2).pairs(values, target_buckets(values, 2))
    np.testing.assert_allclose(np.column_stack(pairs), (np.array(rows) - 1) / (np.max(rows) - 1))


@given(series, st.sampled_from(["literal", "window", "none"]), st.integers(1, 4))
def test_the_embedding_round_trips(values, accumulation, lags):
    embedding, buckets = Embedding.of(values, accumulation, lags), target_buckets(values, lags)
    _, last_sums = embedding.encode(windows_before(values, buckets, lags), embedding.totals(values, buckets))
    np.testing.assert_allclose(
        embedding.decode(embedding.pairs(values, buckets)[1], last_sums), values[lags:], atol=1e-8
    )


@given(st.lists(st.just(0.0) | st.floats(1e-6, 1e12), min_size=1).map(np.array))
def test_the_logarithm_round_trips(values):
    logarithm = Logarithm.of(values)
    np.testing.assert_allclose(logarithm.invert(logarithm.apply(values)), values)


def test_later_steps_continue_the_predicted_running_sum():
    values = np.random.default_rng(0).uniform(5, 10, 20)
    regression = get_model("cmaes-svr-paper").learn(values)
    path = regression.paths(values, np.array([12]), 3)[0]
    extended = np.append(values[:12], path)
    np.testing.assert_allclose(regression.paths(extended, np.array([12, 13, 14]), 1)[:, 0], path, rtol=1e-4)


def test_validation_finds_the_dimension_that_a_series_needs():
    values = np.tile([1.0, 1, 1, 1, 1, 1, 9], 20)
    assert get_model("cmaes-svr").learn(values).embedding.lags >= 7
