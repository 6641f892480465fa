"""The network. Its one forward pass runs on NumPy arrays to forecast and on PyTorch tensors to train."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sitcast.models.auto.scaling import Array

WEIGHTS = Path(__file__).with_name("weights.npz")

KNOTS = np.array([
    0.001, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.975, 0.99, 0.997, 0.999, 0.9999
])  # fmt: skip
MEDIAN = 7
SAMPLES = 4  # sets of empirical quantiles, which lead a series' features


@cache
def shipped_weights() -> dict[str, Array]:
    with np.load(WEIGHTS) as stored:
        return {name: stored[name].astype(np.float32) for name in stored.files}


def forward(
    weights: Mapping[str, Any], series: Any, targets: Any, library: ModuleType = np, at_once: int | None = None
) -> Any:
    """The median and the gaps between neighbouring knots, shaped (knot, target, series). See `readout`.

    `at_once` limits the pairs of series and target in each step, to keep the work in the processor's cache.
    """

    def layer(name: str, inputs: Any) -> Any:
        outputs = weights[name] @ inputs.reshape(len(inputs), -1)
        outputs += weights[f"{name}_bias"]
        return outputs.reshape(-1, *inputs.shape[1:])

    def residual_blocks(prefix: str, state: Any) -> Any:
        for block in range(sum(name.startswith(prefix) and name.endswith("_in") for name in weights)):
            state = state + layer(f"{prefix}{block}_out", _rectified(layer(f"{prefix}{block}_in", state)))
        return state

    # The series is read once, and then sets how each target's inputs are read.
    state = residual_blocks("series_block", layer("series", series))
    gain, shift = layer("gain", state)[:, None], layer("shift", state)[:, None]
    # Past values show lumps and steps that no smooth curve would, so their shape can be borrowed.
    samples = series[: SAMPLES * len(KNOTS)].reshape(SAMPLES, len(KNOTS), 1, -1)

    def read(targets: Any) -> Any:
        hidden = layer("target", targets) * gain[:, : targets.shape[1]]
        hidden += shift[:, : targets.shape[1]]
        hidden = residual_blocks("target_block", _rectified(hidden))
        trust = layer("trust", hidden)
        median = layer("median", hidden) + (trust * targets[: len(trust)]).sum(0)
        own = library.concatenate([median, library.exp(layer("gaps", hidden).clip(-12, 5))])
        borrowed = 0.6 + 0.6 * library.tanh(layer("borrow", hidden))
        return own + (borrowed[:, None] * samples).sum(0)

    if at_once is None:
        return read(targets)
    step = min(max(1, at_once // series.shape[1]), targets.shape[1])
    gain, shift = gain.repeat(step, 1), shift.repeat(step, 1)  # NumPy is slow to broadcast over few series
    return library.concatenate(
        [read(targets[:, first : first + step]) for first in range(0, targets.shape[1], step)], 1
    )


def _rectified(values: Any) -> Any:
    return values.clip(0, np.inf)  # NumPy is three times quicker with both bounds


def readout(levels: NDArray[np.float64]) -> Array:
    """The matrix that turns the network's output into quantiles: linear between knots in the level's log-odds."""
    knots, wanted = (np.log(p / (1 - p)) for p in (KNOTS, levels.clip(1e-9, 1 - 1e-9)))
    passed = (wanted[:, None] - knots[:-1]) / np.diff(knots)
    inner = np.ones(len(KNOTS) - 2)
    passed = passed.clip(np.r_[-np.inf, 0 * inner], np.r_[inner, np.inf])  # the outer gaps carry on outwards
    passed[:, :MEDIAN] -= 1
    return np.column_stack([np.ones(len(levels)), passed]).astype(np.float32)
