"""Back-propagation with momentum and an adaptive rate (eqs. 4.2-4.4)."""

import numpy as np

from sitcast.core.history import Floats
from sitcast.models.compiled import compiled
from sitcast.models.elman.network import backward, forward

TOLERATED_RISE, SPEED_UP, SLOW_DOWN = 1.04, 1.05, 0.7
PATIENCE = 150  # epochs without a better held-out error; momentum makes that error swing slowly


@compiled("Tuple((b1, f8, f8))(f8, f8, f8, f8, f8)")
def adapt(error: float, previous: float, rate: float, mc: float, momentum: float) -> tuple[bool, float, float]:
    """Whether to keep a step, and the next rate and momentum factor."""
    if error < previous:
        return True, rate * SPEED_UP, momentum
    if error <= previous * TOLERATED_RISE:
        return True, rate, momentum if error == previous else mc
    return False, rate * SLOW_DOWN, 0.0


@compiled("i8(f8[::1], f8[:, ::1], f8[::1], i8, i8, i8, i8, f8, f8)")
def train(
    weights: Floats,
    inputs: Floats,
    targets: Floats,
    taught: int,
    hidden: int,
    context: int,
    epochs: int,
    rate: float,
    momentum: float,
) -> int:
    """Trains on the first `taught` rows. Leaves in `weights` the epoch that did best on the other rows
    (on the taught ones, if there are no others), and returns its number.
    """
    count = len(weights)
    current, trial, change, gradient = weights.copy(), np.zeros(count), np.zeros(count), np.zeros(count)
    states, errors = np.zeros((len(inputs) + 1, hidden)), np.zeros(len(inputs))
    previous, lowest, best_epoch, mc = np.inf, np.inf, 0, 0.0
    for epoch in range(epochs + 1):  # epoch 0 only measures the starting weights
        for d in range(count):
            change[d] = mc * change[d] - (1 - mc) * rate * gradient[d]  # eq. 4.2
            trial[d] = current[d] + change[d]
        forward(trial, inputs, context, states, states[1:], errors)
        error = held_out = 0.0
        for t in range(len(inputs)):
            errors[t] -= targets[t]
            if t < taught:
                error += errors[t] ** 2
            else:
                held_out += errors[t] ** 2
        if epoch:
            kept, rate, mc = adapt(error, previous, rate, mc, momentum)
            if not kept:
                continue
        previous, current, trial = error, trial, current
        backward(current, inputs, context, states, errors[:taught], gradient)
        judged = held_out if taught < len(inputs) else error
        if judged < lowest:
            lowest, best_epoch = judged, epoch
            for d in range(count):
                weights[d] = current[d]
        elif taught < len(inputs) and epoch - best_epoch > PATIENCE:
            break
    return best_epoch
