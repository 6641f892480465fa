"""Simple guesses at each target bucket, with their track records. The network learns how far to trust each."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sitcast.models.auto.calendar import LATEST_PROBES, PROBES, Calendar, Ints
from sitcast.models.auto.scaling import Array, Context, weighted_mean
from sitcast.models.auto.summary import log_size

PERIOD_SEARCH = 384  # buckets searched for a period of the series' own
LONGEST_PERIOD = 128
TREND_WINDOWS = (12, 48, PERIOD_SEARCH)
AUTOCORRELATION_LAGS = [1, 2, 3, 4, 6, 7, 12, 14, 24, 28, 48, 96]


@dataclass(frozen=True)
class Guesses:
    records: list[Array]  # (feature, series)
    values: list[Array]  # (feature, target, series), on the network's scale
    notes: list[Array]  # (feature, target, series), anything else about a target
    period: Ints  # the one that each series follows best


@dataclass(frozen=True)
class Lags:
    """Earlier values at one point of a cycle, shaped (cycles back, position, series)."""

    gapped: Array
    count: Array
    total: Array

    @classmethod
    def of(cls, gapped: Array) -> "Lags":
        known = gapped == gapped
        return cls(gapped, known.sum(axis=0, dtype=np.float32), np.where(known, gapped, 0).sum(axis=0))

    @classmethod
    def at(cls, gapped: Array, positions: Ints) -> "Lags":
        return cls.of(gapped.take(positions, axis=0))

    def mean(self) -> Array:
        return self.total / np.maximum(self.count, 1)

    @cached_property
    def extremes(self) -> tuple[Array, Array]:
        return _or(np.fmin.reduce(self.gapped), 0), _or(np.fmax.reduce(self.gapped), 0)

    def trimmed_mean(self) -> Array:
        """Without the lowest and the highest, so that one burst or holiday leaves no mark."""
        low, high = self.extremes
        return np.where(self.count > 2, (self.total - low - high) / np.maximum(self.count - 2, 1), self.mean())


def _or(values: Array, otherwise: Array | float) -> Array:
    return np.where(values == values, values, otherwise)


def _line(values: Array, known: Array) -> tuple[Array, Array]:
    """The least-squares line's value at the last bucket, and its slope."""
    time = np.arange(1 - len(values), 1, dtype=np.float32)
    ones = np.ones_like(time)
    offsets = (time[:, None] - (middle := weighted_mean(ones, time[:, None] * known, known))) * known
    slope = (offsets * values).sum(axis=0) / np.maximum((offsets * offsets).sum(axis=0), 0.5)
    return weighted_mean(ones, values, known) - slope * middle, slope


def _own_period(context: Context) -> tuple[Ints, list[Array]]:
    """The lag at which a series best repeats itself, for rhythms that ignore the calendar."""
    values, known = context.standard[-PERIOD_SEARCH:], context.known[-PERIOD_SEARCH:]
    end, slope = _line(values, known)
    time = np.arange(1 - PERIOD_SEARCH, 1, dtype=np.float32)[:, None]
    detrended = np.ascontiguousarray(((values - end - slope * time) * known).T)
    spectrum = np.fft.rfft(detrended, PERIOD_SEARCH + LONGEST_PERIOD)
    products = np.fft.irfft(spectrum * spectrum.conj())[:, : LONGEST_PERIOD + 1].T
    lags = np.arange(1, LONGEST_PERIOD + 1, dtype=np.float32)[:, None]
    count = np.maximum(known.sum(axis=0), 1)
    correlation = products[1:] / (products[0] + 0.01) / np.maximum(1 - lags / count, 0.5)
    # A peak must stand above the shorter lags, and a multiple of the period must not tie with it.
    prominence = correlation - np.maximum(correlation.cumsum(axis=0) / lags, 0) - 0.15 * lags / count
    best = prominence[1:].argmax(axis=0) + 1
    at_best = np.take_along_axis(correlation, best[None], axis=0)
    shown = correlation[np.subtract(AUTOCORRELATION_LAGS, 1)]
    return best + 1, [2 * shown, 2 * at_best, 2 * prominence.max(axis=0), np.log(best, dtype=np.float32) / 2]


def _track_records(guesses: Array, context: Context, calendar: Calendar) -> list[Array]:
    """How each guess, shaped (guess, probe, series), did on the probes."""
    known, actual = context.known[calendar.probes], context.standard[calendar.probes]
    weights = known / np.maximum(known.sum(axis=0), 1)
    newest = known[:LATEST_PROBES] / np.maximum(known[:LATEST_PROBES].sum(axis=0), 1)
    error = (actual - guesses) * known
    bias, recent_bias = (error * weights).sum(axis=1), (error[:, :LATEST_PROBES] * newest).sum(axis=1)
    varying = guesses - (guesses * weights).sum(axis=1, keepdims=True)
    actual = actual - (actual * weights).sum(axis=0)
    variance = (varying * varying * weights).sum(axis=1)
    correlation = (varying * (actual * weights)).sum(axis=1) / np.sqrt(
        variance * (actual * actual * weights).sum(axis=0) + 1e-4
    )
    miss = (np.abs(error - bias[:, None]) * weights).sum(axis=1)
    recent_miss = (np.abs(error[:, :LATEST_PROBES] - recent_bias[:, None]) * newest).sum(axis=1)
    sizes = map(log_size, (miss, recent_miss, np.sqrt(variance)))
    return [error[:, 0], error[:, 1], error[:, 2:6].mean(axis=1), recent_bias, bias, 2 * correlation, *sizes]


def _smoothed(context: Context, reach: int) -> Array:
    """`context.gapped` averaged over nearby buckets, which steadies the profile of a noisy series."""
    padded = np.pad(context.standard, ((reach, reach + 1), (0, 0)), mode="edge")
    offsets = np.unique(np.linspace(0, 2 * reach, 7).round().astype(int))
    total = context.gapped * 0
    for offset in offsets:
        total += padded[offset : offset + len(total)]
    return total / len(offsets)


def guess(context: Context, calendar: Calendar) -> Guesses:
    gapped, scale, series = context.gapped, context.scale, np.arange(len(context.count))
    ahead = calendar.ahead.astype(np.float32)[:, None]
    targets = np.s_[..., PROBES:, :]

    period, correlations = _own_period(context)
    positions = np.r_[calendar.probes, calendar.context - 1 + calendar.ahead][:, None]
    distance = period * np.maximum(-((calendar.context - 1 - positions) // period), 1)
    own_positions = np.maximum(positions - distance - period * np.arange(5)[:, None, None], -1)
    if calendar.lead.any():  # a period of whole days keeps to the local clock
        moved = (own_positions + calendar.lead[positions] - calendar.lead[own_positions]).clip(-1, calendar.context - 1)
        own_positions = np.where((period % calendar.cycle == 0) & (own_positions >= 0), moved, own_positions)
    own = Lags.of(gapped.ravel().take(own_positions * len(series) + series))
    short, few = Lags.at(gapped, calendar.short), Lags.at(gapped, calendar.short[:5])
    long, kind = Lags.at(gapped, calendar.long), Lags.at(gapped, calendar.same_kind)
    smooth = _smoothed(context, max(calendar.cycle // 24, 1))

    short_mean, kind_mean = short.mean(), kind.trimmed_mean()
    long_mean = np.where(long.count > 0, long.trimmed_mean(), kind_mean)
    smooth_long = Lags.at(smooth, calendar.long[:4])
    scored = np.stack([
        short_mean,
        few.trimmed_mean(),
        _or(short.gapped[0], short_mean),
        Lags.at(smooth, calendar.short[:14]).mean(),
        kind_mean,
        long_mean,
        _or(long.gapped[0], long_mean),
        np.where(smooth_long.count > 0, smooth_long.mean(), kind_mean),
        own.trimmed_mean(),
        _or(own.gapped[0], own.mean()),
    ])  # fmt: skip
    records = _track_records(scored[:, :PROBES], context, calendar)

    lines = [_line(context.shares[-window:], context.known[-window:]) for window in TREND_WINDOWS]
    trends = np.stack([scale.bounded(end + slope * ahead) for end, slope in lines])
    repeated = np.expm1(scored[-1, PROBES:] * scale.spread + scale.centre) * scale.unit
    for window, (end, slope) in zip(TREND_WINDOWS, lines, strict=True):
        fitted = scale.bounded(end + slope * np.arange(1 - window, 1, dtype=np.float32)[-48:, None])
        known = context.known[-len(fitted) :]
        miss = np.abs(context.standard[-len(fitted) :] - fitted) * known
        records += [log_size(miss.sum(axis=0) / np.maximum(known.sum(axis=0), 1)), fitted[-1]]

    ordered = np.sort(short.gapped[:14][targets], axis=0)
    last_rank = np.maximum((ordered == ordered).sum(axis=0) - 1, 0)
    ranks = (np.array([0, 0.25, 0.5, 0.75, 0.9, 1])[:, None, None] * last_rank + 0.5).astype(np.intp)
    yesterday = calendar.short[0, PROBES:]
    values = [
        scored[targets],
        trends,
        scale.bounded(repeated + lines[-1][1] * distance[PROBES:].astype(np.float32))[None],
        _or(ordered.take(ranks * last_rank.size + np.arange(last_rank.size).reshape(last_rank.shape)), 0),
        _or(short.gapped[1:4][targets], short_mean[targets]),
        _or(long.gapped[1:3][targets], long_mean[targets]),
        _or(kind.gapped[:1][targets], kind_mean[targets]),
    ]
    notes = [
        _or(gapped[np.stack([np.maximum(yesterday - 1, -1), yesterday + (yesterday >= 0)])], short_mean[targets]),
        np.stack([extreme[targets] for lags in (long, kind, own) for extreme in lags.extremes]),
        np.log1p(np.stack([lags.count[targets] for lags in (short, long, kind)])) - 1,
    ]
    return Guesses([*correlations, *records], values, notes, period)
