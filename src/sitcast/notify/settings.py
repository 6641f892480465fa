"""What the user can set about notifications: `[[notify]]`."""

import re
from datetime import datetime, time, timedelta
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    AfterValidator,
    Discriminator,
    Field,
    PlainValidator,
    Tag,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from sitcast.core.endpoints import Endpoint, HttpLogin, Login, Name, Url, checked_url, distinct_names
from sitcast.core.secrets import Secret
from sitcast.core.settings import AnyCase, OneOrMany, Texts
from sitcast.core.warning import Kind

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def _mailbox(address: str) -> str:
    plain = r"[A-Za-z0-9.!#$%&'*+/=?^_`{|}~-]+@[A-Za-z0-9.-]+"
    if not re.fullmatch(rf"{plain}|[^<>@,\x00-\x1f]*<{plain}>", address.strip()):
        raise ValueError(f"{address!r} is not one e-mail address; write it like soc@example.org, and several as a list")
    return address.strip()


def _host(host: str) -> str:
    if not re.fullmatch(r"[\w.-]+|[0-9A-Fa-f.]*:[0-9A-Fa-f.]*:[0-9A-Fa-f:.]*", host):
        raise ValueError("write only a host's name or address here; the port has a setting of its own")
    return host


class WeeklyTime(NamedTuple):
    weekday: int  # Monday is 0
    clock: time

    def latest(self, now: datetime) -> datetime:
        """The last time that it came round, on the clock of `now`."""
        day = now.date() - timedelta(days=(now.weekday() - self.weekday) % 7)
        moment = datetime.combine(day, self.clock, now.tzinfo)
        return moment if moment.timestamp() <= now.timestamp() else moment - timedelta(weeks=1)


def _weekly_time(written: object) -> WeeklyTime | None:
    if isinstance(written, bool):
        return WeeklyTime(0, time(8)) if written else None
    match = re.fullmatch(r"([a-z]{3,})(?:[ ,]+(?:at )?([01]?\d|2[0-3]):([0-5]\d))?", str(written).strip().lower())
    days = [number for number, name in enumerate(_WEEKDAYS) if match and f"{name}s".startswith(match[1])]
    if not (match and days):
        raise ValueError(f'{written!r} is not a day and time; write it like "Monday 08:00"')
    return WeeklyTime(days[0], time(int(match[2] or 8), int(match[3] or 0)))


Mailbox = Annotated[str, AfterValidator(_mailbox)]
Host = Annotated[str, AfterValidator(_host)]
Port = Annotated[int, Field(ge=1, le=65535)]


class Channel(Endpoint):
    type: Annotated[str, AnyCase]
    name: Name = ""  # default: the type
    min_level: Annotated[Literal["calm", "normal", "elevated", "high", "severe"], AnyCase] = "calm"
    sites: Texts = ()  # empty: all
    kinds: Annotated[tuple[Annotated[Kind, AnyCase], ...], OneOrMany] = ()

    @model_validator(mode="before")
    @classmethod
    def _named_by_type(cls, written: Any) -> Any:
        return {"name": _type_of(written)} | written if isinstance(written, dict) else written

    def serves(self, site: str) -> bool:
        return not self.sites or site.casefold() in map(str.casefold, self.sites)


class Webhook(Channel, HttpLogin):
    url: Secret | str

    @field_validator("url", mode="wrap")
    @classmethod
    def _plain_or_secret(cls, url: Any, _: ValidatorFunctionWrapHandler, info: ValidationInfo) -> Secret | str:
        return checked_url(url) if isinstance(url, str) else Secret.model_validate(url, context=info.context)


class Slack(Channel):
    url: Secret


class Email(Channel, Login):
    host: Host
    port: Port | None = None
    security: Annotated[Literal["starttls", "tls", "none"], AnyCase] | None = None  # default: by the port
    sender: Mailbox = Field(alias="from")
    to: Annotated[tuple[Mailbox, ...], OneOrMany] = Field(min_length=1)
    weekly_report: Annotated[WeeklyTime | None, PlainValidator(_weekly_time)] = None  # on each site's clock
    warnings: bool = True

    @model_validator(mode="after")
    def _sends_something(self) -> Self:
        if not (self.warnings or self.weekly_report):
            raise ValueError("with warnings = false this channel would send nothing; give it a weekly_report")
        return self

    @model_validator(mode="after")
    def _guards_the_password(self) -> Self:
        if self.password and self.security == "none":
            raise ValueError('a password is sent only with security = "starttls" or "tls"')
        return self


class Alertmanager(Channel, HttpLogin):
    url: Annotated[tuple[Url, ...], OneOrMany] = Field(min_length=1)  # every member of a cluster
    labels: dict[Annotated[str, Field(pattern=r"^[a-zA-Z_][a-zA-Z0-9_]*$")], str] = Field(default_factory=dict)


class Syslog(Channel):
    host: Host
    port: Port | None = None
    protocol: Annotated[Literal["udp", "tcp", "tls"], AnyCase] = "tcp"
    framing: Annotated[Literal["newline", "length"], AnyCase] | None = None  # default: by the protocol
    facility: int = Field(16, ge=0, le=23)


def _type_of(written: Any) -> str:
    kind = written.get("type") if isinstance(written, dict) else getattr(written, "type", None)
    return str(kind).strip().lower()


_AnyChannel = Annotated[
    Annotated[Webhook, Tag("webhook")]
    | Annotated[Slack, Tag("slack")]
    | Annotated[Email, Tag("email")]
    | Annotated[Alertmanager, Tag("alertmanager")]
    | Annotated[Syslog, Tag("syslog")],
    Discriminator(
        _type_of,
        custom_error_type="channel_type",
        custom_error_message="type must be webhook, slack, email, alertmanager or syslog",
    ),
]
Channels = Annotated[tuple[_AnyChannel, ...], OneOrMany, AfterValidator(distinct_names)]
