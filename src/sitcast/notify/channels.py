"""The table of channels. Each is a module with `send(settings, message)`, loaded on first use."""

from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

from sitcast.notify.message import Message
from sitcast.notify.settings import Channel


class ChannelType(NamedTuple):
    module: str
    spacing: float = 0  # seconds between messages
    forgets: bool = False  # it must be told again and again what is open, by the module's `remind(settings, messages)`


TYPES = {
    "webhook": ChannelType("sitcast.notify.webhook"),
    "slack": ChannelType("sitcast.notify.slack", spacing=1),
    "email": ChannelType("sitcast.notify.mail"),
    "alertmanager": ChannelType("sitcast.notify.alertmanager", forgets=True),
    "syslog": ChannelType("sitcast.notify.syslog"),
}


def send(channel: Channel, message: Message) -> None:
    """Raises SitcastError, with no secret in it, unless the other side took the message."""
    import_module(TYPES[channel.type].module).send(channel, message)


def remind(channel: Channel, messages: Sequence[Message]) -> None:
    import_module(TYPES[channel.type].module).remind(channel, messages)
