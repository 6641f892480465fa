"""Sends a test message, to show that a channel works before a warning depends on it."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path
from secrets import token_hex

from sitcast.app.config.settings import load_settings
from sitcast.app.config.sites import on_site_clock
from sitcast.core.alerts import DEFAULT_SITE
from sitcast.core.errors import SitcastError
from sitcast.core.warning import HostShare, SignatureShare, SiteWarning, SourceShare
from sitcast.notify import channels
from sitcast.notify.message import Message
from sitcast.notify.settings import Channel


def notify_test(config: str | Path, channel: str | None = None) -> dict[str, str | None]:
    """Sends to every channel of the config, or the one named. Returns each one's error, or None if it was sent."""
    settings = load_settings(config)
    if not settings.notify:
        raise SitcastError("there is no [[notify]] section", config)
    chosen = [each for each in settings.notify if channel in (None, each.name)]
    if not chosen:
        names = ", ".join(each.name for each in settings.notify)
        raise SitcastError(f"no channel is called {channel}; choose from {names}", config)

    def attempt(each: Channel) -> str | None:
        site = each.sites[0] if each.sites else DEFAULT_SITE
        now = on_site_clock(settings, site, datetime.now(UTC))
        warning = _sample(each, site, now)
        try:
            channels.send(each, Message(f"{warning.id}-test", "test", now, warning))
        except SitcastError as error:
            return str(error)
        return None

    with ThreadPoolExecutor(len(chosen)) as pool:
        return dict(zip((each.name for each in chosen), pool.map(attempt, chosen), strict=True))


def _sample(channel: Channel, site: str, now: datetime) -> SiteWarning:
    """Its addresses are reserved for documentation."""
    signature = SignatureShare(
        signature="Test signature", rule="test", category="Test", severity="low", risk=1, alerts=1, muted=0, share=1
    )
    return SiteWarning(
        id=token_hex(5),
        site=site,
        kind=channel.kinds[0] if channel.kinds else "surge",
        trigger="test",
        level=channel.min_level,
        opened=now,
        since=now,
        until=now,
        title="Test message from sitcast",
        where="192.0.2.1",
        summary=f"The channel {channel.name} works. The details below are made up.",
        host_count=1,
        source_count=1,
        hosts=[HostShare(host="192.0.2.1", risk=1, alerts=1)],
        signatures=[signature],
        sources=[SourceShare(source="198.51.100.1", alerts=1)],
        measures=["Nothing: this is only a test."],
    )
