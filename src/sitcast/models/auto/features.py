"""The network's inputs, built the same way for training and for forecasting."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sitcast.models.arrays import trailing_sums
from sitcast.models.auto import summary
from sitcast.models.auto.calendar import DAY, HOUR, WEEK, Calendar, Ints, furthest
from sitcast.models.auto.guesses import guess
from sitcast.models.auto.scaling import Array, Context, Scale


@dataclass(frozen=True)
class Features:
    scale: Scale
    series: Array  # (feature, series)
    targets: Array  # (feature, target, series); the first `guesses` rows are guesses at the value
    guesses: int
    period: Ints


def running_mean(values: NDArray[np.float64], window: int) -> NDArray[np.float64]:
    """The mean of what is known in each bucket and the `window - 1` before it."""
    if window == 1:
        return values
    known = ~np.isnan(values)
    sums, counts = trailing_sums(np.where(known, values, 0), window), trailing_sums(known, window)
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan)


def describe(values: NDArray[np.float64], calendar: Calendar, window: int = 1) -> Features:
    """For forecasting the mean of the `window` buckets that end at each of the calendar's targets.

    `values` is shaped (series, calendar.context), and each series has a value above zero.
    """
    context = Context.of(running_mean(values, window))
    guesses = guess(context, calendar)
    step, count = calendar.step, len(values)
    cadence = [np.clip(np.log(step / HOUR), -3, 6) / 2, step == DAY, step > DAY, step >= WEEK, calendar.weekend[0]]
    series = np.vstack([
        *summary.samples(context),  # first, where the network looks for them
        *summary.latest(context),
        *summary.distributions(context),
        *summary.course(context, calendar.cycle),
        *summary.recency(context),
        *summary.unsummed(context, values, window),
        *guesses.records,
        np.array(cadence, np.float32)[:, None].repeat(count, axis=1),
    ])  # fmt: skip
    ahead = np.minimum(calendar.ahead, furthest(step))
    timing = [np.log(ahead) - 2, 2 / ahead, np.exp(-ahead / 6), ahead > calendar.cycle, calendar.weekend[1:]]
    last = np.broadcast_to(context.standard[-1], (1, len(ahead), count))
    when = np.broadcast_to(np.array(timing, np.float32)[:, :, None], (len(timing), len(ahead), count))
    targets = np.concatenate([last, *guesses.values, *guesses.notes, when])
    return Features(context.scale, series, targets, 1 + sum(map(len, guesses.values)), guesses.period)
