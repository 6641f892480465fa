"""The whole warning as JSON, posted to any URL."""

from sitcast.core import http
from sitcast.core.endpoints import checked_url
from sitcast.core.errors import SitcastError
from sitcast.core.secrets import Secret
from sitcast.notify.message import Message
from sitcast.notify.settings import Webhook


def send(channel: Webhook, message: Message) -> None:
    body = {"id": message.id, "event": message.event, "time": message.time.isoformat(), "warning": message.warning}
    http.post(revealed(channel.url), body, channel.ca_file, channel, **{"Idempotency-Key": message.id})


def revealed(url: Secret | str) -> str:
    text = url if isinstance(url, str) else url.reveal()
    try:
        return checked_url(text)
    except ValueError as error:
        raise SitcastError(f"the secret in url is no usable URL: {error}") from None
