"""What the user can set about warnings."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from sitcast.core.grid import DAY, HOUR, WEEK
from sitcast.core.settings import AnyCase, Duration, Moment, Networks, Section, Texts, localised


class WarningSettings(Section):
    pages_per_week: float = Field(3, gt=0, le=1000)
    model: str = "auto"
    refit: Duration = Field(WEEK, ge=HOUR)
    horizon: Duration = Field(DAY, ge=HOUR, le=WEEK)
    outlook_level: Annotated[Literal["elevated", "high", "severe"], AnyCase] = "high"
    allow: Networks = ()  # never on a block list
    measures: dict[str, Texts] = Field(default_factory=dict)  # by a word in the category or signature


class KnownEvent(Section):
    """Planned activity. Its risk shows, but it raises no surge and the baseline does not learn from it."""

    name: str
    start: Moment
    end: Moment
    host: Texts = ()  # empty: the whole site
    site: str | None = None

    @model_validator(mode="after")
    def _has_length(self) -> Self:
        if localised(self.end, "UTC") <= localised(self.start, "UTC"):
            raise ValueError("end must be after start")
        return self
