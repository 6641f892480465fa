"""Building blocks of simulated series: noise, regimes, calendars and episodes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

from sitcast.models.auto.calendar import DAY, HOUR, WEEK, Ints

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Draw:
    """Random parts for one series. Durations are in buckets."""

    rng: np.random.Generator
    clock: Ints  # seconds since a Monday's midnight
    step: int

    @property
    def length(self) -> int:
        return len(self.clock)

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def between(self, low: float, high: float) -> float:
        return low + (high - low) * self.rng.random()

    def size(self, low: float, high: float) -> float:
        """Uniform in the logarithm."""
        return float(low * (high / low) ** self.rng.random())

    def shocks(self, count: int) -> Floats:
        """About unit variance; normal, heavy-tailed or skewed."""
        kind = self.rng.random()
        if kind < 0.5:
            return self.rng.standard_normal(count)
        if kind < 0.72:
            return 0.75 * self.rng.standard_t(self.between(3, 7), count).clip(-9, 9)
        skew = self.between(0.3, 1) * (1 if kind < 0.92 else -1)
        skewed = skew * (self.rng.standard_exponential(count) - 1)
        return skewed + np.sqrt(1 - skew**2) * self.rng.standard_normal(count)

    def wander(self, memory: float) -> Floats:
        """Mean-reverting noise of unit variance."""
        keep = np.exp(-1 / memory)
        shocks = self.shocks(self.length)
        shocks[1:] *= np.sqrt(1 - keep**2)
        return np.asarray(lfilter([1], [1, -keep], shocks))

    def spells(self, *typical: float) -> Ints:
        """Numbers consecutive spells from 0 or 1; their typical lengths take turns."""
        unevenness = self.between(0.5, 1.5)
        count = 2 * int(3 * self.length / np.mean(typical) / 2 + 3)
        lengths = np.resize(typical, count) * np.exp(unevenness * self.rng.standard_normal(count))
        ends = np.ceil(lengths).cumsum()
        start = self.rng.random() * max(ends[-1] - self.length, 0)
        numbers = np.searchsorted(ends, start + np.arange(self.length))
        return numbers - numbers[0] // 2 * 2

    def on_off(self, on: float, off: float) -> NDArray[np.bool_]:
        return self.spells(off, on) % 2 == 1

    def regimes(self, typical: float) -> Floats:
        """A level of about unit variance that jumps, and may remember where it was."""
        spell = self.spells(typical)
        keep = self.between(0, 0.95)
        levels = lfilter([np.sqrt(1 - keep**2) ** 0.5], [1, -keep], self.shocks(spell[-1] + 1))
        level = np.asarray(levels)[spell]
        if self.chance(0.3):
            keep = np.exp(-1 / self.size(1, 2 + typical / 3))
            level = lfilter([1 - keep], [1, -keep], level - level[0]) + level[0]
        return level - level.mean()

    def bends(self, typical: float) -> Floats:
        """A trend that changes slope, moving by about 1 in a typical spell."""
        spell = self.spells(typical)
        keep = np.exp(-1 / (4 * typical))
        path = lfilter([1 / typical], [1, -keep], self.rng.standard_normal(spell[-1] + 1)[spell])
        return np.asarray(path - path.mean())

    def wave(self, phase: Floats, harmonics: int) -> Floats:
        """A smooth random curve of period 1 and unit variance."""
        order = np.arange(1, harmonics + 1)[:, None]
        sizes = self.rng.standard_normal((harmonics, 1)) / order ** self.between(0.7, 2.5)
        points = np.linspace(0, 1, 288, endpoint=False)
        curve = (sizes * np.cos(2 * np.pi * (order * points + self.rng.random((harmonics, 1))))).sum(axis=0)
        return np.asarray(curve / curve.std())[(phase % 1 * 288).astype(int) % 288]

    def days_off(self, day: Ints) -> NDArray[np.bool_]:
        """Weekends, single holidays and longer breaks, for days counted from a Monday."""
        days = np.arange(day.max() + 1)
        weekend = [5, 6] if self.chance(0.85) else [[6], [4, 5], [0, 6], [4, 5, 6]][self.rng.integers(4)]
        off = np.isin(days % 7, weekend)
        if self.chance(0.7):
            off |= self.rng.random(len(days)) < self.between(0.005, 0.05)
            off |= (days + self.rng.integers(365)) % 365 < self.rng.integers(12)
        return np.asarray(off[day])

    def rhythm(self, strength: float, steady: bool = False) -> Floats:
        """A daily and weekly pattern in the logarithm. Long buckets average over it.

        A `steady` one has weekends, and keeps its strength from day to day.
        """
        parts = 1 if self.step <= HOUR or self.step == DAY else min(self.step // (HOUR if self.step < DAY else DAY), 7)
        moments = self.clock[:, None] + np.arange(parts) * (self.step // parts)
        moments -= moments.min() // WEEK * WEEK
        pattern = np.zeros(moments.shape)
        if self.step < DAY:
            moments += DAY * 7 + (self.rng.integers(-9, 10) * HOUR if self.chance(0.4) else 0)  # another zone's clock
        day, hour = moments // DAY, moments % DAY / HOUR
        off = self.days_off(day)
        weekly = steady or self.chance(0.6 if self.step < DAY else 0.85)
        if self.step < DAY:
            if self.chance(0.5):
                pattern += self.wave(hour / 24, self.rng.integers(1, 9))
            else:
                opens, closes, sharpness = self.between(5, 10), self.between(15, 23), self.size(0.3, 3)
                pattern += 1.2 * (np.tanh((hour - opens) * sharpness) + np.tanh((closes - hour) * sharpness / 2))
                pattern += self.between(0, 0.4) * self.wave(hour / 24, 8)
            if weekly:
                pattern = np.where(off, pattern.min() + (pattern - pattern.min()) * self.between(0, 1), pattern)
            if not steady and self.chance(0.4):
                pattern *= np.exp(self.between(0, 0.25) * self.rng.standard_normal(day.max() + 1))[day]
        if weekly:
            pattern -= off * (self.between(0, 1) if self.step < DAY else self.between(-0.3, 2.5))
        if not weekly or self.chance(0.6):
            unevenness = self.size(0.02, 0.4) if self.step < DAY else self.size(0.1, 0.6) if weekly else 1
            pattern += unevenness * self.rng.standard_normal(7)[day % 7]
        level = np.log(np.exp(strength * (pattern - pattern.mean())).mean(axis=1))
        if not steady and self.chance(0.3):
            level *= np.maximum(1 + self.between(0.1, 0.6) * self.wander(self.size(5, 100) * self.cycle), 0)
        return np.asarray(level)

    @property
    def cycle(self) -> float:
        return DAY / self.step if self.step < DAY else 7

    def episodes(self, rate: Floats, unevenness: float) -> Floats:
        """Bursts of height about 1 that start at `rate`: spikes, plateaus, decays and ramps."""
        starts = np.flatnonzero(self.rng.random(self.length) < rate)
        heights = np.exp(unevenness * self.rng.standard_normal(len(starts)).clip(-3, 3.5))
        if self.chance(0.25):  # one tool, run again and again
            heights = np.where(self.rng.random(len(starts)) < 0.75, heights**0.05, heights)
        kind, total = self.rng.random(), np.zeros(self.length + 1)
        if kind < 0.7:
            total[starts] = heights
            if kind < 0.4:
                spills = self.rng.random(len(starts)) < self.between(0, 0.5)
                total[starts + 1] += heights * spills * self.rng.random(len(starts)) ** 2 * 2
            else:
                fading = [1, -np.exp(-1 / self.size(0.3, 10))]
                total = lfilter([1], fading, total)
                if self.chance(0.2):
                    total = total[::-1] if self.chance(0.5) else lfilter([1 + fading[1]], fading, total)
        else:
            lengths = self.size(0.7, 16) * np.exp(self.between(0.3, 1.3) * self.rng.standard_normal(len(starts)))
            total[starts] = heights
            np.subtract.at(total, np.minimum(starts + np.ceil(lengths).astype(int), self.length), heights)
            total = total.cumsum()
        total = np.where(total[:-1] > 1e-6, total[:-1], 0)
        return total if kind < 0.4 else total * np.exp(self.size(0.05, 1) * self.rng.standard_normal(self.length))
