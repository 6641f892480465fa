"""What a model is."""

from typing import Protocol

from sitcast.core.history import Floats, History


class Fitted(Protocol):
    def quantiles(self, history: History, horizon: int, levels: Floats) -> Floats:
        """Shaped (series, horizon, level), for ascending `levels`; never negative and never crossing.

        `history` holds the series that were fitted, in the same order, and may have grown since.
        """


class Model(Protocol):
    """Settings only, as a frozen dataclass. What is learnt lives in the fitted object."""

    def fit(self, history: History, horizon: int) -> Fitted: ...
