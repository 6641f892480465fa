"""What the detector remembers. It is plain data, so the service can store it and go on after a restart."""

from collections.abc import Iterable
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, PlainValidator

from sitcast.core.history import Floats
from sitcast.core.warning import Kind, Level
from sitcast.risk.assessment import Assessment
from sitcast.risk.exclusions import Surge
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


class News(Plain):
    """What made a surge worth a page, or an update: one signature on one host in one bucket."""

    reason: Literal["serious", "new", "flood"]
    bucket: int  # its start
    time: int = 0  # of its first alert
    host: str
    signature: str
    risk: float
    rank: int  # by severity, with any sign of a break-in above all attempts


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
    signatures: list[str] = Field(default_factory=list)  # of a silence: the class of alerts that is missing
    sources: list[str] = Field(default_factory=list)  # only those that dominated a crossing
    sensors: list[str] = Field(default_factory=list)
    news: list[News] = Field(default_factory=list)
    peak: Peak | None = None
    chance: float | None = None
    usual_chance: float | None = None

    @property
    def level(self) -> Level:
        return self.levels[-1][1]

    @property
    def hosts(self) -> list[str]:
        return list(dict.fromkeys(host for host, _ in self.nodes if host))

    def copied(self) -> "Episode":
        return self.model_copy(update={name: list(value) for name, value in self if isinstance(value, list)})

    def ended_before(self, time: int) -> bool:
        return self.resolved is not None and self.resolved < time


def surges_in(episodes: Iterable[Episode]) -> list[Surge]:
    return [Surge(each.opened, each.since, each.until, each.nodes) for each in episodes if each.kind == "surge"]


def buckets_of(site: Assessment, episode: Episode) -> tuple[int, int]:
    start, end = np.searchsorted(site.edges, [episode.since, episode.until])
    return int(start), int(end)


class Calibration(Plain):
    """A logistic regression that learns as outcomes arrive."""

    weights: list[float] = Field(default_factory=list)
    information: list[list[float]] = Field(default_factory=list)
    # Chances whose outcome is still open: node, threshold, the first bucket's start, features.
    waiting: list[tuple[Node, float, int, list[float]]] = Field(default_factory=list)


class Checkpoint(Plain):
    """What the detector knows at the start of a day. Its fields are replaced, never changed in place."""

    day: int = 0  # its start; 0 for the site's first
    scores: Table = Field(default_factory=lambda: np.zeros(0))  # the site's highest, by recent bucket and signal
    alarms: list[tuple[int, int]] = Field(default_factory=list)  # by recent day: clusters of crossings, and pages
    climbs: list[tuple[Node, float, float]] = Field(default_factory=list)
    calibrations: list[Calibration] = Field(default_factory=lambda: [Calibration(), Calibration()])
    episodes: list[Episode] = Field(default_factory=list)  # the surges and outlooks of the last weeks
