"""The config file."""

import tomllib
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar, get_args
from zoneinfo import ZoneInfo

import polars as pl
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails
from tzlocal import get_localzone_name

from sitcast.app.live.settings import ServerSettings
from sitcast.classify.settings import EvidenceRule
from sitcast.core.errors import SitcastError, unopened
from sitcast.core.grid import DAY, HOUR, MINUTE, WEEK
from sitcast.core.inventory import IMPORTANCE_WORDS
from sitcast.core.settings import Duration, Networks, OneOrMany, Section, Texts, Zone, beside_config
from sitcast.notify.settings import Channels
from sitcast.readers.opensearch.settings import Clusters
from sitcast.risk.settings import KnownEvent, Mute, RiskSettings
from sitcast.warn.settings import WarningSettings

AnySection = TypeVar("AnySection", bound=Section)
IN_TOML_TERMS = {
    "missing": "it is missing",
    "tuple_type": "it should be a list; a section that can be repeated takes [[double brackets]]",
    "model_type": "it should be a section; one that cannot be repeated takes [single brackets]",
}


def _file_path(path: object, info: ValidationInfo) -> str:
    return "-" if path == "-" else str(beside_config(str(path), info))


def _machine_zone() -> str:
    """Its name can be missing or wrong, as in a container or under TZ=CET-1CEST; the clock itself is right."""
    name = get_localzone_name() or "UTC"
    weeks = [(datetime.now(UTC) - back * WEEK).astimezone() for back in range(53)]
    if all(moment.utcoffset() == moment.astimezone(ZoneInfo(name)).utcoffset() for moment in weeks):
        return name
    from sitcast.readers.tables.zones import zone_of_offsets

    instants = pl.Series([moment.astimezone(UTC).replace(tzinfo=None) for moment in weeks])
    return zone_of_offsets(instants, pl.Series([moment.utcoffset() for moment in weeks]).dt.total_seconds()) or name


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


FilePath = Annotated[str, BeforeValidator(_file_path)]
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
    retired_sensors: Texts = ()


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
    tz: Zone = Field(default_factory=_machine_zone)
    year: Year | None = None
    every: Annotated[Duration, AfterValidator(_bucket_size)] = HOUR
    inventory: Annotated[tuple[FilePath, ...], OneOrMany] = ()
    retired_sensors: Texts = ()
    source: tuple[SourceSettings, ...] = ()
    site: dict[str, SiteSettings] = Field(default_factory=dict)
    asset: tuple[AssetSettings, ...] = ()
    risk: RiskSettings = Field(default_factory=RiskSettings)
    warnings: WarningSettings = Field(default_factory=WarningSettings)
    mute: tuple[Mute, ...] = ()
    evidence: tuple[EvidenceRule, ...] = ()
    event: tuple[KnownEvent, ...] = ()
    notify: Channels = ()
    opensearch: Clusters = ()
    store: StoreSettings = Field(default_factory=StoreSettings)
    server: ServerSettings = Field(default_factory=ServerSettings)


def load_settings(config: str | Path | None = None, **flags: Any) -> Settings:
    """The file's settings under the flags that are set. A dictionary holds the flags of the section so named."""
    # Without a file, the time that it takes to build the whole config's validator is spared.
    return _overridden(_read(Path(config)) if config else Settings.model_construct(), flags)


def _read(path: Path) -> Settings:
    try:
        return Settings.model_validate(tomllib.loads(path.read_text("utf-8-sig")), context=path.parent)
    except OSError as error:
        raise unopened(error, path) from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise SitcastError(f"not valid TOML: {error}", path) from None
    except ValidationError as error:
        raise SitcastError("; ".join(map(_explain, error.errors())), path) from None


def _overridden(section: AnySection, flags: Mapping[str, Any]) -> AnySection:
    changes = {}
    for key, value in flags.items():
        if isinstance(value, dict):
            changes[key] = _overridden(getattr(section, key), value)
        elif value not in (None, [], ()):
            try:
                changes[key] = TypeAdapter(type(section).model_fields[key].rebuild_annotation()).validate_python(value)
            except ValidationError as error:
                raise SitcastError(f"--{key.replace('_', '-')}: {_reason(error.errors()[0])}") from None
    return section.model_copy(update=changes)


def _explain(fault: ErrorDetails) -> str:
    place = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in fault["loc"]).lstrip(".")
    if fault["type"] != "extra_forbidden":
        return f"{place}: {_reason(fault)}"
    close = get_close_matches(str(fault["loc"][-1]).lower(), _keys(Settings), n=1)
    return f"unknown key {place}" + (f" (did you mean {close[0]}?)" if close else "")


def _reason(fault: ErrorDetails) -> str:
    words = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should", 1)
    return IN_TOML_TERMS.get(fault["type"], words)


def _keys(kind: Any) -> set[str]:
    if isinstance(kind, type) and issubclass(kind, Section):
        return set(kind.model_fields).union(*(_keys(field.annotation) for field in kind.model_fields.values()))
    return set().union(*map(_keys, get_args(kind)))
