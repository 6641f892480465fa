"""The scale on which the network works: logarithms, centred on the recent level, free of the series' unit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]  # float32, which NumPy's annotations lose at the first sum

LIMIT = 12  # standard deviations; keeps one freak value from swamping the network's inputs


def pick(ordered: Array, count: NDArray[np.integer], levels: Array, skip: NDArray[np.integer] | int = 0) -> Array:
    """Quantiles, shaped (level, series), of `count` values after the first `skip` in each sorted row."""
    ranks = skip + (levels[:, None] * np.maximum(count - 1, 0) + 0.5).astype(np.intp)
    return ordered.ravel().take(ranks + np.arange(len(ordered)) * ordered.shape[1])


def weighted_mean(weights: Array, filled: Array, known: Array) -> Array:
    """Means over time, for values shaped (bucket, series) with zeros where `known` is 0."""
    return (weights @ filled) / np.maximum(weights @ known, np.float32(1e-20))


@dataclass(frozen=True)
class Scale:
    """Every field has one entry a series, so the methods take arrays whose last axis is the series."""

    peak: NDArray[np.float64]  # the largest value; dividing by it first keeps any magnitude within float32
    unit: Array  # as a share of the peak; values well below it count as about zero
    centre: Array
    spread: Array

    def standardise(self, shares: Array) -> Array:
        """From shares of the peak to the network's scale."""
        return (np.log1p(shares / self.unit) - self.centre) / self.spread

    def bounded(self, shares: Array) -> Array:
        return self.standardise(np.maximum(shares, 0)).clip(-LIMIT, LIMIT)

    @property
    def zero(self) -> Array:
        return -self.centre / self.spread

    def restore(self, standard: Array) -> NDArray[np.float64]:
        """From the network's scale to the series' own."""
        return np.expm1((standard * self.spread + self.centre).clip(0, 30)) * (self.unit * self.peak)


@dataclass(frozen=True)
class Context:
    """The series' recent past. Arrays are shaped (bucket, series), with zeros where nothing is known."""

    scale: Scale
    known: Array  # 1 or 0
    shares: Array  # of the peak
    standard: Array
    gapped: Array  # `standard` with NaN where unknown, and a last row of NaN for position -1
    ordered: Array  # the shares, shaped (series, rank), unknown last
    count: NDArray[np.integer]
    zeros: NDArray[np.integer]

    @classmethod
    def of(cls, values: NDArray[np.float64]) -> "Context":
        """`values` is shaped (series, bucket), and each series has a value above zero."""
        peak = np.fmax.reduce(values, axis=1)
        ordered = (values / peak[:, None]).astype(np.float32)
        shares = ordered.T.copy()
        ordered.sort(axis=1)
        known = (shares == shares).astype(np.float32)
        count = known.sum(axis=0).astype(np.intp)
        zeros = (ordered > 0).argmax(axis=1)
        small, usual = pick(ordered, count - zeros, np.array([0.02, 0.5], np.float32), zeros)
        unit = np.maximum(small.clip(usual / 200, usual / 3), np.float32(1e-12))

        np.fmax(shares, 0, out=shares)
        logs = np.log1p(shares / unit)
        age = np.arange(len(logs), dtype=np.float32)[::-1]
        centre = weighted_mean((age + 12) ** -2, logs, known)
        logs -= centre
        logs *= known
        # A nearly silent series has little variance, yet its next value may be large.
        floor = 0.3 * (zeros / count).astype(np.float32) + 1e-3
        spread = np.sqrt(weighted_mean((age + 32) ** -1.5, logs * logs, known)) + floor
        logs /= spread
        standard = logs.clip(-LIMIT, LIMIT, out=logs)
        gapped = np.full((len(logs) + 1, len(peak)), np.nan, np.float32)
        np.copyto(gapped[:-1], standard, where=known > 0)
        return cls(Scale(peak, unit, centre, spread), known, shares, standard, gapped, ordered, count, zeros)
