"""How the service itself is doing."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from sitcast.app.config.sources import sources_for
from sitcast.app.live.service import Service
from sitcast.core.alerts import DEFAULT_SITE
from sitcast.core.phrases import count
from sitcast.store.service import outbox

_NO_MESSAGES = outbox.Backlog(0, None, 0, 0, None, None)


def status(service: Service) -> dict[str, Any]:
    """Times are on the config's clock."""
    settings, snapshot = service.config.settings, service.snapshot

    def shown(moment: datetime | float | None) -> datetime | None:
        moment = datetime.fromtimestamp(moment, UTC) if isinstance(moment, float) else moment
        return moment.astimezone(ZoneInfo(settings.tz)) if isinstance(moment, datetime) else None

    with service.state.transaction() as db:
        backlogs = outbox.backlog(db)
    parts = [
        {"name": name, **asdict(health), "last_success": shown(health.last_success)}
        for name, health in sorted(service.health.items())
    ]
    channels = []
    for channel in settings.notify:
        backlog = backlogs.get(channel.name, _NO_MESSAGES)
        times = {"oldest": shown(backlog.oldest), "last_delivered": shown(backlog.last_delivered)}
        channels.append({"name": channel.name, **backlog._asdict(), **times})
    loading = snapshot is None or any(part["behind"] for part in parts)
    return {
        "status": "degraded" if any(each["error"] for each in (*parts, *channels)) else "loading" if loading else "ok",
        "started": shown(service.started),
        "alerts": snapshot and snapshot.alerts,
        "rejected": snapshot and sum(file.rejected for file in snapshot.reading.files),
        "skipped": service.skipped,
        "parts": parts,
        "channels": channels,
    }


def site_faults(service: Service, health: dict[str, Any], site: str) -> list[dict[str, Any]]:
    """The failing and lagging parts and channels in `status`, without another site's names, paths or errors."""
    settings = service.config.settings
    others = {f"site {name}" for name in service.site_names if name != site}
    others |= {f"opensearch {each.name}" for each in settings.opensearch if (each.site or DEFAULT_SITE) != site}
    faults = []
    for fault in all_faults(health):
        name = fault["name"]
        channel = next((each for each in settings.notify if name == f"channel {each.name}"), None)
        if name in others or (channel and channel.sites and site.casefold() not in map(str.casefold, channel.sites)):
            continue
        if name == "files" and service.problems:
            fault["error"] = "; ".join(map(": ".join, own_files(service, service.problems, site).items())) or None
        elif fault["error"] and others and not (channel or name.startswith(("site ", "opensearch "))):
            fault["error"] = "it is failing; the Sites view says why"
        faults.append(fault)
    return faults


def all_faults(health: dict[str, Any]) -> list[dict[str, Any]]:
    """Each has a `name`, and an `error` or is `behind`."""
    faults = [dict(part) for part in health["parts"] if part["error"] or part["behind"]]
    for channel in health["channels"]:
        if channel["error"]:
            waiting = f", with {count(channel['waiting'], 'message')} waiting" if channel["waiting"] else ""
            error = f"{channel['error']}. It is tried again{waiting}."
            faults.append({"name": f"channel {channel['name']}", "error": error, "behind": False})
    return faults


def own_files(service: Service, reasons: dict[str, str], site: str) -> dict[str, str]:
    """The entries about files that the site's sources cover."""
    if len(service.site_names) < 2:
        return reasons
    settings = service.config.settings
    return {
        file: reason
        for file, reason in reasons.items()
        if {source.site for source in sources_for([file], settings, service.default_site)} == {site}
    }


def why_unseen(service: Service, site: str) -> list[str]:
    """What keeps a site's files from being read."""
    return [": ".join(pair) for pair in own_files(service, service.skipped | service.problems, site).items()]
