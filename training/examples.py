"""Training examples: simulated series cut at random origins, as the network's inputs and the values that followed."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sitcast.models.auto.calendar import DAY, HOUR, WEEK, Calendar, Ints, context_length, furthest
from sitcast.models.auto.features import describe, running_mean
from training.shapes import Draw, Floats
from training.simulator import simulate

STEPS = {
    60: 0.5, 300: 2, 600: 0.5, 900: 2, 1800: 1.5, HOUR: 38, 2 * HOUR: 1, 4 * HOUR: 1, 5 * HOUR: 0.5, 6 * HOUR: 1.5,
    8 * HOUR: 1, 12 * HOUR: 1, DAY: 34, 2 * DAY: 1, 3 * DAY: 2, WEEK: 11, 2 * WEEK: 0.5, 30 * DAY: 1,
}  # fmt: skip
SERIES, ORIGINS, TARGETS = 96, 12, 10


class Examples(NamedTuple):
    series: NDArray[np.float16]  # (example, feature)
    targets: NDArray[np.float16]  # (example, target, feature)
    actual: NDArray[np.float16]  # (example, target), on the network's scale
    zero: NDArray[np.float16]  # (example,): where zero lies on that scale
    spread: NDArray[np.float16]  # (example,): one unit of that scale, in the logarithm


def examples(seed: tuple[int, ...]) -> tuple[Examples, int]:
    """About a thousand examples of one bucket size, and how many of a target's features are guesses."""
    rng = np.random.default_rng(seed)
    step = int(rng.choice(list(STEPS), p=np.array(list(STEPS.values())) / sum(STEPS.values())))
    usual, longest = max(DAY // step, 12) if step < DAY else 8, furthest(step)
    context = context_length(step)
    length = context + longest + 800
    clock = (rng.integers(WEEK) // step + np.arange(length)) * step
    values = np.stack([simulate(Draw(rng, clock, step)) for _ in range(SERIES)])

    parts = []
    for origin in rng.integers(context, length - longest, ORIGINS):
        window = round((min(longest, 8 * usual) / 2) ** rng.random() * 2) if rng.random() < 0.12 else 1
        ahead = _steps_ahead(rng, usual, longest) if window == 1 else np.full(TARGETS, window)
        past = _as_known(rng, values[:, origin - context : origin])
        active = (past > 0).any(axis=1)
        features = describe(past[active], Calendar.of(clock[origin - context :], step, ahead), window)
        future = running_mean(values[active, origin : origin + ahead.max()], window)[:, ahead - 1]
        actual = features.scale.standardise(future.T / features.scale.peak).clip(-1000, 1000)
        parts.append((features.series.T, features.targets.T, actual.T, features.scale.zero, features.scale.spread))
    return Examples(*(np.concatenate(part).astype(np.float16) for part in zip(*parts, strict=True))), features.guesses


def _steps_ahead(rng: np.random.Generator, usual: int, longest: int) -> Ints:
    near = np.exp(rng.uniform(0, np.log(usual), 2))
    far = np.exp(rng.uniform(np.log(usual), np.log(longest), 2))
    return np.r_[near, far, rng.uniform(1, usual + 1, TARGETS - 4)].astype(np.int64)


def _as_known(rng: np.random.Generator, values: Floats) -> Floats:
    """Hides the time before each series began, and times when no sensor was watching."""
    values, context = values.copy(), values.shape[1]
    for row in values:
        kind = rng.random()
        known = context if kind < 0.35 else 24 * (context / 24) ** rng.random() if kind < 0.92 else rng.uniform(1, 25)
        row[: context - int(known)] = np.nan
        if rng.random() < 0.12:
            for _ in range(rng.integers(1, 5)):
                end = context if rng.random() < 0.15 else context - int(known ** rng.random())
                row[max(end - int(known ** rng.random()), 0) : end] = np.nan
        if rng.random() < 0.04:
            row[rng.random(context) < 0.7 * rng.random() ** 2] = np.nan
        if rng.random() < 0.02:  # reported on working days only, say
            period = rng.choice([2, 3, 7, 7, 24])
            row[(np.arange(context) + rng.integers(period)) % period < rng.integers(1, period)] = np.nan
    return values
