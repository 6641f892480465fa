"""How the service itself is doing."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from sitcast.app.live.service import Service
from sitcast.store import outbox

_NO_MESSAGES = outbox.Backlog(0, None, 0, 0, None, None)


def status(service: Service) -> dict[str, Any]:
    with service.state.transaction() as db:
        backlogs = outbox.backlog(db)
    channels = [_channel(each.name, backlogs.get(each.name, _NO_MESSAGES)) for each in service.config.settings.notify]
    parts = [{"name": name, **asdict(health)} for name, health in sorted(service.health.items())]
    snapshot = service.snapshot
    files = snapshot.reading.files if snapshot else ()
    loading = snapshot is None or any(part["behind"] for part in parts)
    return {
        "status": "degraded" if any(each["error"] for each in (*parts, *channels)) else "loading" if loading else "ok",
        "started": service.started,
        "alerts": snapshot and snapshot.alerts,
        "rejected": snapshot and sum(file.rejected for file in files),
        "skipped": service.skipped,
        "parts": parts,
        "channels": channels,
    }


def _channel(name: str, backlog: outbox.Backlog) -> dict[str, Any]:
    times = {key: getattr(backlog, key) for key in ("oldest", "last_delivered")}
    moments = {key: time and datetime.fromtimestamp(time, UTC) for key, time in times.items()}
    return {"name": name, **backlog._asdict(), **moments}
