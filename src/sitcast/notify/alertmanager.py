"""Prometheus Alertmanager's API v2: https://prometheus.io/docs/alerting/latest/alerts_api/"""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from typing import Any

from sitcast.core import http
from sitcast.core.connections import RemoteError
from sitcast.notify.message import Message, clip, defang
from sitcast.notify.settings import Alertmanager

log = logging.getLogger(__name__)
PATH = "/api/v2/alerts"
# Many reminders long, so that a restart resolves nothing.
LIFETIME = timedelta(minutes=15)
TEST_LIFETIME = timedelta(minutes=2)
SEVERITIES = {"severe": "critical", "high": "warning"}


def send(channel: Alertmanager, message: Message) -> None:
    remind(channel, [message])


def remind(channel: Alertmanager, messages: Sequence[Message]) -> None:
    """Tells every member of the cluster. One is enough to notify, and the next reminder reaches the others."""
    now = datetime.now(UTC)
    alerts = [alert for message in messages for alert in _alerts(channel, message, now)]

    def tell(url: str) -> RemoteError | None:
        try:
            http.post(url.rstrip("/").removesuffix(PATH) + PATH, alerts, channel.ca_file, channel)
        except RemoteError as error:
            return error
        return None

    with ThreadPoolExecutor(len(channel.url)) as pool:
        errors = [error for error in pool.map(tell, channel.url) if error]
    if len(errors) == len(channel.url):
        raise max(errors, key=lambda error: error.retry_after)
    for error in errors:
        log.warning("One member of %s was not reached: %s", channel.name, error)


def _alerts(channel: Alertmanager, message: Message, now: datetime) -> list[dict[str, Any]]:
    warning, test = message.warning, message.event == "test"
    # A sensor's clock may run ahead, and an alert must not end before it starts.
    ended = min(message.time, now)
    start = min(warning.opened, ended)
    end = ended if message.event == "resolved" else now + (TEST_LIFETIME if test else LIFETIME)

    def alert(level: str, end: datetime) -> dict[str, Any]:
        name = "SitcastTest" if test else f"Sitcast{warning.kind.title()}"
        labels = {"alertname": name, "severity": SEVERITIES.get(level, "info")} | channel.labels
        texts = {"summary": warning.title, "where": warning.where}
        return {
            "labels": labels | {"level": level, "site": warning.site, "warning_id": warning.id},
            "annotations": {key: _inert(clip(text, 200)) for key, text in texts.items()}
            | {"description": _inert(message.text), "message_id": message.id},
            "startsAt": start.astimezone(UTC).isoformat(),
            "endsAt": end.astimezone(UTC).isoformat(),
        } | ({"generatorURL": warning.url} if warning.url else {})

    # Labels are an alert's identity, so a new level is a new alert, and the one before it ends.
    lately = now - ended < LIFETIME
    outgrown = [alert(level, ended) for level in message.earlier_levels if level != warning.level and lately]
    return [*outgrown, alert(warning.level, end)]


def _inert(text: str) -> str:
    """Alertmanager's templates pass annotations on to chat programs as markup."""
    return defang(text).replace("<", "\u2039").replace(">", "\u203a").replace("](", "] (").replace("@", "\uff20")
