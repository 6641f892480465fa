"""How the service itself is doing."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from sitcast.app.live.service import Service
from sitcast.store import outbox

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
