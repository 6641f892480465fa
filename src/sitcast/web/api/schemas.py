"""The API's replies. Times are ISO 8601 with the site's offset; null means unknown, never zero."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from sitcast.core.warning import Level
from sitcast.store.service import actions
from sitcast.store.service.state import StoredWarning

LONGEST_NAME, LONGEST_NOTE = 100, 2000

Time = Annotated[str, Field(json_schema_extra={"format": "date-time"})]
Moment = Annotated[Time, BeforeValidator(datetime.isoformat)]  # Pydantic's own spelling of UTC is Z
Verdict = Literal["usual", "above", "far above"] | None
Quantiles = Annotated[dict[str, list[float]], Field(description='By level, such as "q0.5": a value for each time.')]


class Reply(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class Problem(Reply):
    detail: str


class Sensor(Reply):
    sensor: str
    first: Time
    last: Time
    silent: bool
    gone: bool
    """It has stopped writing and is not waited for: retired, renamed, or away for weeks."""
    watched: float
    """The share of the site's buckets."""


class Site(Reply):
    site: str
    zone: str
    every: str
    start: Time | None
    end: Time | None
    """The last minute that is known. Null while no record has been read."""
    live: bool
    """False for old logs, which are shown as they ended."""
    warming_up: bool
    """The history is still too short to tell a surge from the usual."""
    minutes_ahead: int
    """Minutes with records dated in the future. They wait for their time."""
    level: Level | Literal["unknown"]
    open_warnings: int
    sensors: list[Sensor]


class Range(Reply):
    """The forecast's 10%, 50% and 90% lines."""

    verdict: Verdict
    low: float | None
    median: float | None
    high: float | None


class Now(Reply):
    time: Time
    until: Time
    finished: bool
    level: Level | Literal["unknown"]
    risk: float | None
    alerts: float | None
    unusual: Verdict
    expected: dict[Literal["risk", "alerts"], Range]
    levels: dict[Level, float]
    """The risk at which each level begins."""


class Chances(Reply):
    """Of reaching each level within so many seconds. It is 1 only for a level that the running bucket has reached."""

    start: Time
    seconds: float
    normal: float
    elevated: float
    high: float
    severe: float


class DayAhead(Chances):
    likely_level: Level


class Total(Reply):
    """The 5%, 50% and 95% lines."""

    low: float
    median: float
    high: float


class Outlook(Reply):
    """The fields from `simple` on are given for the whole network only."""

    model: str
    times: list[Time]
    risk: Quantiles
    alerts: Quantiles
    simple: bool | None = None
    """The history is too short for the configured model."""
    seconds: float | None = None
    peak: float | None = None
    """The highest median of the risk."""
    level: Level | None = None
    """That of `peak`."""
    likely_level: Level | None = None
    """The highest that is more likely than not to be reached."""
    levels: dict[str, float] | None = None
    """The risk at which each level begins."""
    reached: list[Level] = []
    """By the last finished bucket or the running one."""
    total_alerts: Total | None = None
    chances: list[Chances] = []
    days: list[DayAhead] = []
    """Each 24 hours of the coming week."""


class Series(Reply):
    times: list[Time]
    """When each bucket starts. The last may be unfinished."""
    risk: list[float | None]
    alerts: list[int | None]
    """Without the muted ones."""


class Amount(Reply):
    risk: float
    alerts: int
    muted: int
    share: float


class Share(Amount):
    """It has the field that `by` names, and the same again as `name`. A signature also has the last three."""

    name: str | None
    host: str | None = None
    intrusion: Literal["suspected", "confirmed"] | None = None
    """For a host: whether it is the victim of an open intrusion."""
    service: str | None = None
    source: str | None = None
    signature: str | None = None
    rule: str | None = None
    category: str | None = None
    severity: str | None = None


class Rest(Reply):
    parts: int
    risk: float
    alerts: int


class Drivers(Reply):
    """`rows` and `rest` add up to `risk` and `alerts`."""

    by: str
    start: Time
    end: Time
    risk: float
    alerts: int
    rows: list[Share]
    rest: Rest
    unassigned: Amount | None
    """The part of `rest` that is charged to no host."""


class Score(Reply):
    actual: list[float | None]
    mae: float | None
    quantile_loss: float | None
    share_under: list[float | None]
    """For each quantile, the share of buckets whose risk stayed under it."""


class IssuedForecast(Reply):
    purpose: Literal["daily", "rolling"]
    model: str
    origin: Time
    live: bool
    """False if its origin lies before the service first ran."""
    quantiles: list[float]
    risk: list[list[float]]
    """By bucket from the origin, then by quantile."""
    alerts: list[list[float]]
    score: Score | None
    """Of the risk, once the last bucket has finished."""


class Signed(Reply):
    """A request that says who makes it."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    name: str = Field(min_length=1, max_length=LONGEST_NAME)


class Noted(Signed):
    note: str = Field("", max_length=LONGEST_NOTE)
    revision: int | None = Field(None, ge=0, le=10**6)
    """How many escalations and updates you have seen. Default: all. A later one still asks for attention."""


class Note(Noted):
    note: str = Field(min_length=1, max_length=LONGEST_NOTE)


class Judgement(Noted):
    verdict: actions.Verdict


class HandledWarning(StoredWarning):
    needs_attention: bool
    """It is open, and not `seen`."""


class Stored(Reply):
    records: int
    alerts: int
    ignored: int
    rejected: int
    merged: int
    repeated: bool
    """This batch was stored before, so nothing was added."""


class Part(Reply):
    name: str
    error: str | None
    last_success: Moment | None
    behind: bool


class Channel(Reply):
    name: str
    waiting: int
    oldest: Moment | None
    delivered: int
    failures: int
    last_delivered: Moment | None
    error: str | None


class Alive(Reply):
    status: Literal["ok", "loading", "degraded"]


class Status(Alive):
    started: Moment
    alerts: int | None
    rejected: int | None
    skipped: dict[str, str]
    """Files that are of no use, and why."""
    parts: list[Part]
    channels: list[Channel]
