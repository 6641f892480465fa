"""Models that forecast one value a step."""

from typing import Protocol, runtime_checkable

from sitcast.core.history import Floats, History


@runtime_checkable
class PointFitted(Protocol):
    def points(self, history: History, horizon: int) -> Floats:
        """Shaped (series, horizon): the forecast before calibration."""

    @property
    def traces(self) -> list[Floats]:
        """The convergence of each search that the fit ran."""
