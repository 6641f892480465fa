"""Building blocks for the sections of the config file."""

import re
from datetime import date, datetime, time, timedelta
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo

from sitcast.core.grid import parse_duration
from sitcast.core.zones import check_zone


class Section(BaseModel):
    """A mistyped key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True, allow_inf_nan=False)


def beside_config(path: str | Path, info: ValidationInfo) -> Path:
    """The validation's context is the config's folder."""
    return Path(info.context or "", Path(path).expanduser())


def _network(text: str) -> str:
    try:
        return str(ip_network(text.strip(), strict=False))
    except ValueError:
        raise ValueError(f"{text!r} is not an address or range; write it like 192.0.2.0/24") from None


def _duration(value: object) -> timedelta:
    return value if isinstance(value, timedelta) else parse_duration(str(value))


def _moment(value: object) -> object:
    return datetime.combine(value, time()) if type(value) is date else value


def minutes_of_day(span: str) -> tuple[int, int]:
    """ "08:30-18" as minutes after midnight. The end may lie before the start, across midnight."""
    match = re.fullmatch(r"(\d\d?)(?::([0-5]\d))?\s*-\s*(\d\d?)(?::([0-5]\d))?", span.strip())
    if match:
        start, end = (int(match[hour]) * 60 + int(match[hour + 1] or 0) for hour in (1, 3))
        if start != end and max(start, end) <= 24 * 60:
            return start, end
    raise ValueError(f"{span!r} is not a span of the day; write it like 08:00-18:00")


def _hours(span: str) -> str:
    minutes_of_day(span)
    return span


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _split_at_commas(value: Any) -> list[str]:
    """So that a sensor's HOME_NET, "[10.0.0.0/8,192.168.0.0/16]", can be pasted."""
    return [part for each in _listed(value) for part in str(each).strip("[] ").split(",")]


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def localised(moment: datetime, zone: str) -> datetime:
    """A time in the config is on the site's clock unless it says otherwise."""
    return moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(zone))


OneOrMany = BeforeValidator(_listed)
AnyCase = BeforeValidator(_lower)
ConfigPath = Annotated[Path, AfterValidator(beside_config)]
Zone = Annotated[str, AfterValidator(check_zone)]
Networks = Annotated[tuple[Annotated[str, AfterValidator(_network)], ...], BeforeValidator(_split_at_commas)]
Texts = Annotated[tuple[Annotated[str, BeforeValidator(str)], ...], OneOrMany]
Duration = Annotated[timedelta, BeforeValidator(_duration)]
Moment = Annotated[datetime, BeforeValidator(_moment)]
Hours = Annotated[str, AfterValidator(_hours)]
