"""Paper 2's preprocessing: accumulate (eq. 1), normalise (eq. 2) and embed (Table 1); and back (eqs. 19, 20)."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from sitcast.core.history import Floats
from sitcast.models.arrays import carried_forward
from sitcast.models.transforms import MinMax
from sitcast.models.windows import Indexes, target_buckets, windows_before

# One running sum over the whole series, as printed; a sum that restarts in each window; or no sum.
Accumulation = Literal["literal", "window", "none"]


@dataclass(frozen=True)
class Embedding:
    accumulation: Accumulation
    lags: int
    scale: MinMax

    @classmethod
    def of(cls, values: Floats, accumulation: Accumulation, lags: int) -> Self:
        inputs, targets = cls(accumulation, lags, MinMax(0, 1, 0)).pairs(values, target_buckets(values, lags))
        return cls(accumulation, lags, MinMax.of(np.append(inputs, targets), bottom=0))

    def pairs(self, values: Floats, buckets: Indexes) -> tuple[Floats, Floats]:
        """The machine's inputs and targets for these buckets."""
        inputs, last_sums = self.encode(windows_before(values, buckets, self.lags), self.totals(values, buckets))
        return inputs, self.scale.apply(last_sums + values[buckets])

    def totals(self, values: Floats, buckets: Indexes) -> Floats:
        """The sum of everything before each bucket's window."""
        return np.append(0, carried_forward(values).cumsum())[np.maximum(buckets - self.lags, 0)]

    def encode(self, windows: Floats, totals: Floats) -> tuple[Floats, Floats]:
        """The machine's inputs, and the sums that its outputs continue."""
        if self.accumulation == "none":
            return self.scale.apply(windows), np.zeros(len(windows))
        sums = windows.cumsum(axis=1) + (totals[:, None] if self.accumulation == "literal" else 0)
        return self.scale.apply(sums), sums[:, -1]

    def decode(self, outputs: Floats, last_sums: Floats) -> Floats:
        return self.scale.invert(outputs) - last_sums
