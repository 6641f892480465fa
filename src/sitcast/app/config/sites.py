"""One site's share of the settings and the inventory."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Any, get_args
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from sitcast.app.config.settings import Settings, SiteSettings
from sitcast.blocklist.safety import Protected
from sitcast.core.alerts import DEFAULT_SITE
from sitcast.core.inventory import Asset
from sitcast.risk.home import Home
from sitcast.risk.settings import KnownEvent, Mute, Site

if TYPE_CHECKING:
    from sitcast.store.service.tuning import Entry


def site_settings(settings: Settings, name: str) -> Site:
    own = settings.site.get(name, SiteSettings())
    return Site(
        name,
        zone=site_zone(settings, name),
        home=own.home or settings.home,
        assets=tuple(asset for asset in _assets(settings) if _belongs(asset, name, settings)),
        mutes=tuple(mute for mute in settings.mute if mute.site in (None, name)),
        events=tuple(event for event in settings.event if event.site in (None, name)),
        retired_sensors=(*settings.retired_sensors, *own.retired_sensors),
        risk=settings.risk.model_copy(update={"link_mbps": own.link_mbps or settings.risk.link_mbps}),
        evidence=settings.evidence,
    )


def site_zone(settings: Settings, name: str) -> str:
    return settings.site.get(name, SiteSettings()).tz or settings.tz


def on_site_clock(settings: Settings, name: str, moment: datetime) -> datetime:
    return moment.astimezone(ZoneInfo(site_zone(settings, name)))


def in_zone(value: Any, zone: str) -> Any:
    """A record with all its times on another clock."""
    if isinstance(value, BaseModel):
        return value.model_copy(update={name: in_zone(getattr(value, name), zone) for name in _timed(type(value))})
    if isinstance(value, list):
        return [in_zone(each, zone) for each in value]
    return value.astimezone(ZoneInfo(zone)) if isinstance(value, datetime) else value


@cache
def _timed(model: type[BaseModel]) -> list[str]:
    """The fields that hold a time, at any depth."""

    def holds_time(kind: Any) -> bool:
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            return bool(_timed(kind))
        return kind is datetime or any(map(holds_time, get_args(kind)))

    return [name for name, field in model.model_fields.items() if holds_time(field.annotation)]


def with_tuning(settings: Settings, entries: Sequence["Entry"]) -> Settings:
    """With the store's mutes and known events after those of the config."""
    rules = [entry.in_force() for entry in entries]
    mutes = (*settings.mute, *(rule for rule in rules if isinstance(rule, Mute)))
    events = (*settings.event, *(rule for rule in rules if isinstance(rule, KnownEvent)))
    return settings.model_copy(update={"mute": mutes, "event": events})


def never_blocked(settings: Settings, homes: Sequence[Home]) -> Protected:
    """One site's address is no other site's attacker to block."""
    ranges = [settings.home, *(site.home for site in settings.site.values()), *(home.ranges for home in homes)]
    return Protected(
        home=[network for networks in ranges for network in networks],
        inventory=[address for asset in _assets(settings) for address in asset.addresses],
        allowed=settings.warnings.allow,
    )


def _assets(settings: Settings) -> list[Asset]:
    """Of every site."""
    assets: list[Asset] = []
    if settings.inventory:
        from sitcast.readers.tables.inventory import read_inventory

        assets += [asset for path in settings.inventory for asset in read_inventory(path)]
    for entry in settings.asset:
        services = {_service_name(service): weight for service, weight in entry.services.items()}
        assets.append(Asset(entry.address, entry.name, entry.importance, services, entry.site))
    return assets


def _belongs(asset: Asset, site: str, settings: Settings) -> bool:
    """Logs that were given no site use every asset, but for those of a site that the config knows."""
    if asset.site is None or asset.site.casefold() == site.casefold():
        return True
    configured = [*settings.site, *(source.site for source in settings.source if source.site)]
    return site == DEFAULT_SITE and asset.site.casefold() not in map(str.casefold, configured)


def _service_name(written: str) -> str:
    """ "443", "443/tcp" and "TCP/443" are all "tcp/443"."""
    parts = sorted(written.strip().lower().split("/"), key=str.isdigit)
    return "/".join(["tcp", *parts] if parts[0].isdigit() else parts)
