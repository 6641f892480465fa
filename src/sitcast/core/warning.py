"""The warning as users get it: in `--json`, the API and notifications."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, PlainSerializer, WithJsonSchema

Kind = Literal["surge", "outlook", "silence", "intrusion"]
Level = Literal["calm", "normal", "elevated", "high", "severe"]
Event = Literal["opened", "escalated", "updated", "resolved"]  # what a notification tells
# Always written as ISO 8601 with the site's offset. Pydantic's own spelling of UTC is Z.
Time = Annotated[
    datetime, PlainSerializer(datetime.isoformat), WithJsonSchema({"type": "string", "format": "date-time"})
]


class Record(BaseModel):
    """`model_dump()` gives the JSON that users see."""

    model_config = ConfigDict(
        frozen=True, defer_build=True, use_attribute_docstrings=True, json_schema_serialization_defaults_required=True
    )


class Escalation(Record):
    time: Time
    level: Level


class Update(Record):
    """Something new that happened while a warning was open."""

    time: Time
    text: str


class HostShare(Record):
    host: str
    risk: float
    alerts: int


class SignatureShare(Record):
    signature: str
    rule: str | None
    risk: float
    alerts: int
    muted: int
    category: str | None
    severity: str
    share: float


class SourceShare(Record):
    source: str
    alerts: int


class Step(Record):
    """One signature's part in the story of an intrusion."""

    time: Time
    last: Time
    stage: str | None
    """An ATT&CK tactic, in lower case."""
    outcome: str
    """Success, weak sign, hint, attempt or routine."""
    what: str
    """In plain words, such as "a root shell"."""
    signature: str
    rule: str | None
    direction: Literal["inbound", "outbound", "internal", "local"]
    peer: str | None
    """The first other end."""
    peer_count: int
    user: str | None
    count: int
    host: str | None = None
    """The victim, or the neighbour on which an attempt was seen."""


class TouchedHost(Record):
    """Another host that an intrusion's attacker, or its victim, has touched since."""

    host: str
    by: str
    time: Time
    alerts: int


class SiteWarning(Record):
    id: str
    site: str
    kind: Kind
    trigger: str
    level: Level
    opened: Time
    resolved: Time | None = None
    since: Time
    until: Time
    escalations: list[Escalation] = []
    updates: list[Update] = []
    title: str
    where: str
    summary: str
    measure: Literal["risk", "alerts"] | None = None
    observed: float | None = None
    expected: float | None = None
    expected_at_most: float | None = None
    chance: float | None = None
    sensors: list[str] = []
    host_count: int = 0
    source_count: int = 0
    hosts: list[HostShare] = []
    signatures: list[SignatureShare] = []
    sources: list[SourceShare] = []
    story: list[Step] = []
    """An intrusion's steps, in order."""
    reason: str | None = None
    """Why sitcast believes in an intrusion."""
    touched: list[TouchedHost] = []
    surges: list[str] = []
    """The ids of the surges that an intrusion took in."""
    measures: list[str] = []
    """Suggested responses."""
    paged: bool = True
    """Whether it was sent, or in a replay would have been. False means that it is only listed."""
    late: bool = False
    """It was sent over an hour after its cause, since the records came late or the service was down."""
    url: str | None = None
    """Its page in the service."""
