"""The whole warning as JSON, posted to any URL."""

from typing import Any

from sitcast.core import http
from sitcast.core.endpoints import checked_url
from sitcast.core.errors import SitcastError
from sitcast.core.secrets import Secret
from sitcast.notify.message import Message
from sitcast.notify.settings import Webhook

LONGEST_TEXT = 1000  # or one long log line could make a body that the receiver always refuses


def send(channel: Webhook, message: Message) -> None:
    warning = _cut(message.warning.model_dump())
    body = {"id": message.id, "event": message.event, "time": message.time.isoformat(), "warning": warning}
    http.post(revealed(channel.url), body, channel.ca_file, channel, **{"Idempotency-Key": message.id})


def _cut(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _cut(each) for key, each in value.items()}
    if isinstance(value, list):
        return [_cut(each) for each in value]
    return value[:LONGEST_TEXT] if isinstance(value, str) else value


def revealed(url: Secret | str) -> str:
    text = url if isinstance(url, str) else url.reveal()
    try:
        return checked_url(text)
    except ValueError as error:
        raise SitcastError(f"the secret in url is no usable URL: {error}") from None
