"""The config file."""

import tomllib
from datetime import timedelta
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Self, get_args

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails
from tzlocal import get_localzone_name

from sitcast.app.live.settings import ServerSettings
from sitcast.core.errors import SitcastError
from sitcast.core.grid import DAY, HOUR, MINUTE, WEEK
from sitcast.core.inventory import IMPORTANCE_WORDS
from sitcast.core.settings import Duration, Networks, OneOrMany, Section, Zone
from sitcast.notify.settings import Channels
from sitcast.readers.opensearch.settings import Clusters
from sitcast.risk.settings import Mute, RiskSettings
from sitcast.warn.settings import KnownEvent, WarningSettings


def _beside_config(path: str, info: ValidationInfo) -> str:
    return path if path == "-" else str((info.context or Path()) / Path(path).expanduser())


def _importance(value: object) -> object:
    return IMPORTANCE_WORDS.get(value.strip().lower(), value) if isinstance(value, str) else value


def _bucket_size(step: timedelta) -> timedelta:
    if not MINUTE <= step <= 53 * WEEK or step % MINUTE:
        raise ValueError("a bucket is a whole number of minutes, from 1m to a year")
    return step


def _retention(span: timedelta) -> timedelta:
    if span < DAY:  # "6m" may well be meant as months
        raise ValueError("keep at least a day; write it like 90d or 52w, or leave it out to keep everything")
    return span


FilePath = Annotated[str, BeforeValidator(str), AfterValidator(_beside_config)]
Importance = Annotated[NonNegativeFloat, BeforeValidator(_importance)]
Year = Annotated[int, Field(ge=1970, le=2200)]


class SourceSettings(Section):
    path: FilePath
    site: str | None = None
    sensor: str | None = None
    tz: Zone | None = None
    year: Year | None = None
    clock_offset: Duration = timedelta(0)
    columns: dict[str, str] = Field(default_factory=dict)
    date_format: str | None = None


class SiteSettings(Section):
    home: Networks = ()
    tz: Zone | None = None
    link_mbps: PositiveFloat | None = None


class AssetSettings(Section):
    address: Networks = ()
    name: str | None = None
    importance: Importance | None = None
    services: dict[str, Importance] = Field(default_factory=dict)
    site: str | None = None

    @model_validator(mode="after")
    def _is_named(self) -> Self:
        if not (self.address or self.name):
            raise ValueError("an asset needs an address or a name")
        return self


class StoreSettings(Section):
    retention: Annotated[Duration, AfterValidator(_retention)] | None = None


class Settings(Section):
    home: Networks = ()
    tz: Zone = Field(default_factory=lambda: get_localzone_name() or "UTC")
    year: Year | None = None
    every: Annotated[Duration, AfterValidator(_bucket_size)] = HOUR
    inventory: Annotated[tuple[FilePath, ...], OneOrMany] = ()
    source: tuple[SourceSettings, ...] = ()
    site: dict[str, SiteSettings] = Field(default_factory=dict)
    asset: tuple[AssetSettings, ...] = ()
    risk: RiskSettings = Field(default_factory=RiskSettings)
    warnings: WarningSettings = Field(default_factory=WarningSettings)
    mute: tuple[Mute, ...] = ()
    event: tuple[KnownEvent, ...] = ()
    notify: Channels = ()
    opensearch: Clusters = ()
    store: StoreSettings = Field(default_factory=StoreSettings)
    server: ServerSettings = Field(default_factory=ServerSettings)


def load_settings(config: str | Path | None = None, **overrides: Any) -> Settings:
    """The file's settings under the overrides that are set. A dictionary overrides keys of the section so named."""
    path = Path(config) if config else None
    try:
        written = tomllib.loads(path.read_text("utf-8-sig")) if path else {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise SitcastError(str(error), path) from None
    settings: Settings = _validated(Settings, written, path)
    changes: dict[str, Any] = {}
    for key, value in overrides.items():
        if isinstance(value, dict):
            section = getattr(settings, key)
            given = {name: setting for name, setting in value.items() if setting is not None}
            changes[key] = _validated(type(section), dict(section) | given)
        elif value not in (None, [], ()):
            changes[key] = getattr(_validated(Settings, {key: value}), key)
    return settings.model_copy(update=changes)


def _validated(section: type[Section], written: dict[str, Any], path: Path | None = None) -> Any:
    try:
        return section.model_validate(written, context=path and path.parent)
    except ValidationError as error:
        raise SitcastError("; ".join(_explain(fault, section) for fault in error.errors()), path) from None


def _explain(fault: ErrorDetails, section: type[Section]) -> str:
    place = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]).lstrip(".")
    if fault["type"] != "extra_forbidden":
        return f"{place}: {fault['msg'].removeprefix('Value error, ')}"
    close = get_close_matches(str(fault["loc"][-1]).lower(), _keys(section), n=1)
    return f"unknown key {place}" + (f" (did you mean {close[0]}?)" if close else "")


def _keys(kind: Any) -> set[str]:
    if isinstance(kind, type) and issubclass(kind, Section):
        return set(kind.model_fields).union(*(_keys(field.annotation) for field in kind.model_fields.values()))
    return set().union(*map(_keys, get_args(kind)))
