"""What the user can set about the index."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from sitcast.classify.settings import EvidenceRule
from sitcast.core.inventory import Asset
from sitcast.core.settings import AnyCase, Hours, Moment, Section, Texts, localised
from sitcast.risk.machines import Machines

Severity = Annotated[Literal["unrated", "low", "medium", "high", "critical"], AnyCase]


class RiskSettings(Section):
    formula: Annotated[Literal["damped", "linear"], AnyCase] = "damped"
    blocked: float | None = Field(None, ge=0, le=1)  # the weight of a blocked alert
    link_mbps: PositiveFloat | None = None
    hours: dict[Hours, NonNegativeFloat] = Field(default_factory=dict)
    severity: dict[str, Severity] = Field(default_factory=dict)  # by rule id or signature
    levels: tuple[PositiveFloat, PositiveFloat, PositiveFloat, PositiveFloat] | None = None

    @property
    def blocked_weight(self) -> float:
        if self.blocked is not None:
            return self.blocked
        return 0.25 if self.formula == "damped" else 1.0

    @model_validator(mode="after")
    def _levels_rise(self) -> Self:
        if self.levels and any(low >= high for low, high in pairwise(self.levels)):
            raise ValueError("levels must rise: give where normal, elevated, high and severe begin")
        return self


class Mute(Section):
    """Alerts that match every given field stay counted, but carry no risk and raise no warning."""

    reason: str
    signature: Texts = ()
    source: Texts = ()
    host: Texts = ()
    site: str | None = None
    hours: Hours | None = None
    start: Moment | None = None
    expires: Moment | None = None

    @model_validator(mode="after")
    def _is_limited(self) -> Self:
        if not (self.signature or self.source or self.host or self.hours or (self.start and self.expires)):
            raise ValueError("this would mute everything; give a signature, source, host, hours, or start and expires")
        return self


class KnownEvent(Section):
    """Planned activity. Its risk shows, but it raises no surge and nothing learns from it."""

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


@dataclass(frozen=True)
class Site:
    """Everything that the index needs to know about one site."""

    name: str
    zone: str = "UTC"
    home: tuple[str, ...] = ()  # empty: the private ranges
    assets: tuple[Asset, ...] = ()
    mutes: tuple[Mute, ...] = ()
    events: tuple[KnownEvent, ...] = ()
    retired_sensors: tuple[str, ...] = ()
    risk: RiskSettings = field(default_factory=RiskSettings)
    evidence: tuple[EvidenceRule, ...] = ()
    machines: Machines = field(default_factory=Machines, compare=False)  # learnt from the logs, so no setting
