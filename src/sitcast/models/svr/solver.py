"""Epsilon-SVR's dual problem (eq. 7), solved by sequential minimal optimisation.

It has one variable a sample, beta = alpha* - alpha, and minimises
beta' K beta / 2 - y' beta + epsilon |beta|, with sum(beta) = 0 and |beta_k| <= c.
The choice of pairs and the stopping rule are LIBSVM's (Fan, Chen and Lin, 2005), so the two agree.
Tuning solves hundreds of these, and here each scan over the samples runs on vector instructions.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sitcast.core.history import Floats
from sitcast.models.compiled import compiled

Singles = NDArray[np.float32]

TOLERANCE = 1e-3
STEPS_PER_SAMPLE = 500  # a guard: a solution cut short is still feasible, and is judged on validation like any other
INDEX_BITS = 13
MAX_SAMPLES = 2**INDEX_BITS
BLOCKED = 1e9


@compiled("i4(f4, i8)")
def _ranked(score: np.float32, index: int) -> Any:
    """Positive floats order like their bits. With the index in the lowest bits, an argmax becomes an integer
    maximum, which the compiler can vectorise.
    """
    return np.int32((np.float32(score).view(np.int32) & -MAX_SAMPLES) | index)


@compiled("f8(f4[:, ::1], f8[::1], f8, f8, f8[::1])")
def solve(kernel: Singles, targets: Floats, c: float, epsilon: float, beta: Floats) -> float:
    """Fills `beta`, which starts at zero, for the first len(targets) rows of `kernel`. Returns the bias (eq. 9)."""
    n, f = len(targets), np.float32
    # A residual plus `rising` is the gain from raising that beta; plus `falling`, the loss from lowering it.
    residuals, rising, falling = np.empty(n, f), np.empty(n, f), np.empty(n, f)
    for k in range(n):
        residuals[k], rising[k], falling[k] = targets[k], -epsilon, epsilon
    i = j = 0
    step = floor = f(0)
    for _ in range(STEPS_PER_SAMPLE * n):
        best, row_i, row_j = np.int32(-(2**31)), kernel[i], kernel[j]
        for k in range(n):
            residuals[k] -= step * (row_i[k] - row_j[k])
            best = max(best, _ranked(residuals[k] + rising[k] - floor, k))
        if best < 0:  # nothing is above the floor, which is there to keep the scores positive and small
            floor, step = floor - f(0.1), f(0)
            continue
        i = best & (MAX_SAMPLES - 1)
        top, row_i = residuals[i] + rising[i], kernel[i]
        best, widest = np.int32(0), np.int32(0)
        for k in range(n):
            gap = top - residuals[k] - falling[k]
            widest = max(widest, _ranked(gap, k))
            best = max(best, _ranked(gap * abs(gap) / (f(1.000001) - row_i[k]), k))
        j, lowest = best & (MAX_SAMPLES - 1), widest & (MAX_SAMPLES - 1)
        bottom = residuals[lowest] + falling[lowest]
        if widest == 0 or top - bottom < TOLERANCE:
            break
        floor = f(2) * bottom - top
        # The best step along the pair, up to a bound or to the kink at zero.
        room_i, room_j = -beta[i] if beta[i] < 0 else c - beta[i], beta[j] if beta[j] > 0 else c + beta[j]
        move = min((top - residuals[j] - falling[j]) / max(2 - 2.0 * row_i[j], 1e-12), room_i, room_j)
        beta[i] += move
        beta[j] -= move
        step = f(move)
        for k in (i, j):
            rising[k] = -BLOCKED if beta[k] >= c * (1 - 1e-12) else epsilon if beta[k] < 0 else -epsilon
            falling[k] = BLOCKED if beta[k] <= -c * (1 - 1e-12) else -epsilon if beta[k] > 0 else epsilon
    highest, least = -BLOCKED, BLOCKED
    for k in range(n):
        highest, least = max(highest, residuals[k] + rising[k]), min(least, residuals[k] + falling[k])
    return (highest + least) / 2


@compiled("void(f8[:, ::1], f8[:, ::1], f4[:, ::1])")
def _distances(rows: Floats, columns: Floats, out: Singles) -> None:
    for i in range(len(rows)):
        for d in range(len(columns)):
            for j in range(columns.shape[1]):
                out[i, j] += (rows[i, d] - columns[d, j]) ** 2


def squared_distances(rows: Floats, columns: Floats) -> Singles:
    out = np.zeros((len(rows), len(columns)), np.float32)
    _distances(np.ascontiguousarray(rows), np.ascontiguousarray(columns.T), out)
    return out


def rbf_kernel(distances: Singles, width: float) -> Singles:
    exponents: Singles = distances * np.float32(-0.5 / width**2)
    np.maximum(exponents, -30, out=exponents)  # subnormal numbers are very slow
    return np.exp(exponents, out=exponents)
