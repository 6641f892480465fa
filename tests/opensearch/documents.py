from datetime import UTC, datetime, timedelta

from sitcast.app.config.settings import Settings
from sitcast.app.live.pull import pull

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MS = timedelta(milliseconds=1)
HOUR, DAY = 3_600_000, 86_400_000
NOON = (datetime(2025, 3, 3, 12, tzinfo=UTC) - EPOCH) // MS


def millis(stamp):
    return (datetime.fromisoformat(stamp) - EPOCH) // MS


def alerts(prefix, times, **more):
    """Wazuh alerts by id, at so many milliseconds after NOON."""
    return {f"{prefix}{number}": _alert(f"{prefix}{number}", time) | more for number, time in enumerate(times)}


def _alert(name, time):
    stamp = (EPOCH + (NOON + time) * MS).isoformat(timespec="milliseconds")
    rule = {"level": 7, "id": "550", "description": "Integrity checksum changed."}
    agent = {"id": "001", "name": "web", "ip": "10.0.0.5"}
    return {"@timestamp": stamp, "timestamp": stamp, "id": name, "rule": rule, "agent": agent, "manager": {"name": "m"}}


def drain(store, cluster, **changes):
    settings = Settings(tz="UTC", opensearch=[{"url": cluster.url, "index": cluster.index} | changes])
    while pull(store, settings.opensearch[0], settings):
        pass
