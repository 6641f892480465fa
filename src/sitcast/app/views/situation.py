"""A site's risk together with its forecasts and warnings: what every view is drawn from."""

from dataclasses import dataclass

import numpy as np

from sitcast.app.config.settings import Settings
from sitcast.core.history import Floats
from sitcast.models import get_model
from sitcast.risk.assessment import Assessment
from sitcast.warn.baseline import MEASURES, QUANTILES
from sitcast.warn.detector import Detector, Issued
from sitcast.warn.state import Episode, surges_in


@dataclass(frozen=True)
class Situation:
    settings: Settings
    site: Assessment
    episodes: list[Episode]
    issued: dict[int, Issued]  # by origin, in order
    warming_up: bool

    @classmethod
    def replayed(cls, settings: Settings, site: Assessment) -> "Situation":
        detector = Detector(settings.warnings, get_model(settings.warnings.model))
        episodes = detector.advance(site)
        return cls(settings, site.with_surges(surges_in(episodes)), episodes, detector.issued, detector.warming_up)

    def expected(self) -> Floats:
        """The network's day-ahead forecasts end to end, shaped (measure, bucket, quantile); NaN where none was made."""
        expected = np.full((len(MEASURES), self.site.length, len(QUANTILES)), np.nan)
        for origin, issued in self.issued.items():
            buckets = min(issued.end, self.site.length) - origin
            expected[:, origin : origin + buckets] = issued.quantiles[:, :buckets]
        return expected
