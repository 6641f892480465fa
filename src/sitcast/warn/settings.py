"""What the user can set about warnings."""

from typing import Annotated, Literal

from pydantic import Field

from sitcast.core.grid import DAY, HOUR, WEEK
from sitcast.core.settings import AnyCase, Duration, Networks, Section, Texts


class WarningSettings(Section):
    pages_per_week: float = Field(3, gt=0, le=1000)
    model: str = "auto"
    refit: Duration = Field(WEEK, ge=HOUR)
    horizon: Duration = Field(DAY, ge=HOUR, le=WEEK)
    outlook_level: Annotated[Literal["elevated", "high", "severe"], AnyCase] = "high"
    allow: Networks = ()  # never on a block list
    measures: dict[str, Texts] = Field(default_factory=dict)  # by a word in the category or signature
