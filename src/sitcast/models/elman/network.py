"""The network's compiled loops. With `context` 0 instead of `hidden`, it is a plain feed-forward network.

The weights are one vector (eq. 3.1): for each hidden unit its input weights, context weights and bias;
then the output's weights and bias.
"""

import numpy as np
from numpy.typing import NDArray

from sitcast.core.history import Floats
from sitcast.models.compiled import compiled

Singles = NDArray[np.float32]


def weight_count(lags: int, hidden: int, context: int) -> int:
    return hidden * (lags + context + 1) + hidden + 1


@compiled("void(f8[::1], f8[:, ::1], i8, f8[:, ::1], f8[:, ::1], f8[::1])")
def forward(weights: Floats, inputs: Floats, context: int, before: Floats, after: Floats, outputs: Floats) -> None:
    """Eqs. 2.1-2.3, row by row: the context comes from `before`, and the hidden outputs go to `after`.

    To run through time, pass one array of states twice, with `after` one row further on.
    """
    lags, hidden = inputs.shape[1], after.shape[1]
    width = lags + context + 1
    for t in range(len(inputs)):
        output = weights[hidden * width + hidden]
        for k in range(hidden):
            unit = weights[k * width : (k + 1) * width]
            v = unit[lags + context]
            for i in range(lags):
                v += unit[i] * inputs[t, i]
            for j in range(context):
                v += unit[np.uint64(lags + j)] * before[t, j]
            after[t, k] = 1 - 2 / (1 + np.exp(2 * v))
            output += weights[hidden * width + k] * after[t, k]
        outputs[t] = output


@compiled("void(f8[::1], f8[:, ::1], i8, f8[:, ::1], f8[::1], f8[::1])")
def backward(weights: Floats, inputs: Floats, context: int, states: Floats, errors: Floats, gradient: Floats) -> None:
    """The gradient of the mean of `errors` squared, back through all of time. `states[t]` is the context at t."""
    lags, hidden = inputs.shape[1], states.shape[1]
    width = lags + context + 1
    from_later, deltas = np.zeros(hidden), np.zeros(hidden)
    gradient[:] = 0
    for t in range(len(errors) - 1, -1, -1):
        slope = 2 * errors[t] / len(errors)
        gradient[hidden * width + hidden] += slope
        for k in range(hidden):
            gradient[hidden * width + k] += slope * states[t + 1, k]
            deltas[k] = (slope * weights[hidden * width + k] + from_later[k]) * (1 - states[t + 1, k] ** 2)
            from_later[k] = 0
        for k in range(hidden):
            delta, row = deltas[k], k * width
            gradient[row + lags + context] += delta
            for i in range(lags):
                gradient[np.uint64(row + i)] += delta * inputs[t, i]  # unsigned: no check for a negative index
            for j in range(context):
                gradient[np.uint64(row + lags + j)] += delta * states[t, j]
                from_later[j] += delta * weights[np.uint64(row + lags + j)]


@compiled("f4(f4)")
def _tansig(v: np.float32) -> np.float32:
    """Within 1e-4 of tanh, by Lambert's continued fraction; unlike tanh it runs on vector instructions."""
    f = np.float32
    v = min(max(v, f(-4.97)), f(4.97))
    s = v * v
    return (
        v * (f(135135) + s * (f(17325) + s * (f(378) + s))) / (f(135135) + s * (f(62370) + s * (f(3150) + s * f(28))))
    )


@compiled("void(f4[:, ::1], f4[:, ::1], f4[::1], i8, i8, f8[::1])")
def _population_errors(
    weights: Singles, inputs: Singles, targets: Singles, hidden: int, context: int, errors: Floats
) -> None:
    lags, size = inputs.shape[1], weights.shape[1]
    width = lags + context + 1
    before, after = np.zeros((hidden, size), np.float32), np.zeros((hidden, size), np.float32)
    miss = np.zeros(size, np.float32)
    for t in range(len(inputs)):
        for p in range(size):
            miss[p] = weights[hidden * width + hidden, p] - targets[t]
        for k in range(hidden):
            for p in range(size):
                after[k, p] = weights[k * width + lags + context, p]
            for i in range(lags):
                value = inputs[t, i]
                for p in range(size):
                    after[k, p] += weights[k * width + i, p] * value
            for j in range(context):
                for p in range(size):
                    after[k, p] += weights[k * width + lags + j, p] * before[j, p]
            for p in range(size):
                after[k, p] = _tansig(after[k, p])
                miss[p] += weights[hidden * width + k, p] * after[k, p]
        for p in range(size):
            errors[p] += miss[p] * miss[p]
        before, after = after, before


def population_errors(population: Floats, inputs: Floats, targets: Floats, hidden: int, context: int) -> Floats:
    """Eq. 3.2, as a mean, for every row of `population` at once: the networks lie side by side in vector lanes."""
    lanes = np.zeros((population.shape[1], -(-len(population) // 32) * 32), np.float32)
    lanes[:, : len(population)] = population.T
    errors = np.zeros(lanes.shape[1])
    _population_errors(lanes, inputs.astype(np.float32), targets.astype(np.float32), hidden, context, errors)
    return errors[: len(population)] / len(targets)
