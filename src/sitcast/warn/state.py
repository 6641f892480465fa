"""What the watch remembers. All of it is plain data, so a service can store it and go on after a restart."""

from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, PlainValidator

from sitcast.core.history import Floats
from sitcast.core.warning import Kind, Level
from sitcast.risk.assessment import Assessment
from sitcast.risk.tree import Node

Table = Annotated[Floats, PlainValidator(lambda rows: np.array(rows, float)), PlainSerializer(np.ndarray.tolist)]


class Plain(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Peak(Plain):
    """The bucket that stood furthest above its forecast."""

    node: Node
    measure: Literal["risk", "volume"]
    time: int
    observed: float
    expected: float
    expected_at_most: float  # 99 times in 100
    surprise: float


class Episode(Plain):
    """One warning, from opening to resolution. Times are microseconds since 1970."""

    id: str
    kind: Kind
    trigger: str  # the signal that opened it
    opened: int
    since: int  # the start of the first bucket concerned
    until: int  # the end of the last
    resolved: int | None = None
    levels: list[tuple[int, Level]]  # when it opened or escalated, and to what
    updates: list[tuple[int, str]] = Field(default_factory=list)  # when something new happened, and what; each is sent
    paged: bool = True  # False: only listed
    nodes: list[Node] = Field(default_factory=list)
    signatures: list[str] = Field(default_factory=list)
    sources: list[str] = Field(default_factory=list)  # only those that dominated a crossing
    sensors: list[str] = Field(default_factory=list)
    peak: Peak | None = None
    chance: float | None = None
    usual_chance: float | None = None

    @property
    def level(self) -> Level:
        return self.levels[-1][1]

    @property
    def hosts(self) -> list[str]:
        return list(dict.fromkeys(host for host, _ in self.nodes if host))


def buckets_of(site: Assessment, episode: Episode) -> tuple[int, int]:
    start, end = np.searchsorted(site.edges, [episode.since, episode.until])
    return int(start), int(end)


class Calibration(Plain):
    """A logistic regression that learns as outcomes arrive."""

    weights: list[float] = Field(default_factory=list)
    information: list[list[float]] = Field(default_factory=list)
    # Chances whose outcome is still open: node, threshold, the first bucket's start, features.
    waiting: list[tuple[Node, float, int, list[float]]] = Field(default_factory=list)


class DetectorState(Plain):
    day: int | None = None  # the start of the day being watched; everything below but `episodes` is as of then
    scores: Table = Field(default_factory=lambda: np.zeros(0))  # the site's highest, by recent bucket and signal
    alarms: list[tuple[int, int]] = Field(default_factory=list)  # by recent day: clusters of crossings, and pages
    climbs: list[tuple[Node, float, float]] = Field(default_factory=list)
    calibrations: list[Calibration] = Field(default_factory=lambda: [Calibration(), Calibration()])
    handled: set[str] = Field(default_factory=set)  # today's crossings
    silences_until: int = 0
    episodes: list[Episode] = Field(default_factory=list)
