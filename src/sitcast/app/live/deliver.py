"""Empties the outbox: each channel on a thread of its own, each message until it has arrived."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime

from sitcast.app.config.settings import Settings
from sitcast.app.config.sites import on_site_clock
from sitcast.core.connections import RemoteError
from sitcast.core.errors import SitcastError
from sitcast.core.mailed_report import MailedReport
from sitcast.core.warning import SiteWarning
from sitcast.notify import channels, mail
from sitcast.notify.message import Message
from sitcast.notify.settings import Channel, Email
from sitcast.risk.levels import LEVELS
from sitcast.store.service import outbox

log = logging.getLogger(__name__)
Connect = Callable[[], sqlite3.Connection]

# All in seconds.
POLL = 1.0
FIRST_RETRY = 2.0
LONGEST_RETRY = 300.0
REMIND_EVERY = 60.0
REMIND_RESOLVED_FOR = 300.0
TIDY_EVERY = 3600.0
KEEP = 7 * 86400.0
LAST_CALL = 2.0  # for a message that is under way at a stop


def channels_for(settings: Settings, warning: SiteWarning) -> list[str]:
    return [
        channel.name
        for channel in settings.notify
        if LEVELS.index(warning.level) >= LEVELS.index(channel.min_level)
        and channel.serves(warning.site)
        and not (isinstance(channel, Email) and not channel.warnings)
        and (not channel.kinds or warning.kind in channel.kinds)
    ]


class OutboxSender:
    """`connect` opens a new connection to the outbox's database; `settings` gives those now in force."""

    def __init__(self, connect: Connect, settings: Callable[[], Settings]) -> None:
        self._connect, self._settings = connect, settings
        self._routes: dict[str, _Route] = {}

    def wake(self) -> None:
        """Call after committing messages. Without it they are found within a second."""
        for route in list(self._routes.values()):
            route.woken.set()

    def run(self, stop: threading.Event) -> None:
        tidy_at = 0.0
        while not stop.is_set():
            configured = {channel.name: channel for channel in self._settings().notify}
            self._routes = {name: route for name, route in self._routes.items() if route.is_alive()}
            for name, route in self._routes.items():
                route.channel = configured.get(name)
            for name in configured.keys() - self._routes.keys():
                self._routes[name] = _Route(configured[name], self._connect, self._settings, stop)
                self._routes[name].start()
            if time.monotonic() >= tidy_at:
                tidy_at = time.monotonic() + TIDY_EVERY
                self._tidy(list(configured))
            stop.wait(POLL)
        self.wake()
        deadline = time.monotonic() + LAST_CALL
        for route in self._routes.values():
            route.join(max(0, deadline - time.monotonic()))

    def _tidy(self, configured: list[str]) -> None:
        try:
            with closing(self._connect()) as db, db:
                if unsent := outbox.tidy(db, configured, time.time() - KEEP):
                    log.warning("Gave up %d messages for channels that are no longer in the config.", unsent)
        except (sqlite3.Error, SitcastError) as error:
            log.warning("The outbox could not be tidied: %s", error)


class _Route(threading.Thread):
    """Serves one channel until the service stops or `channel` is set to None."""

    def __init__(
        self, channel: Channel, connect: Connect, settings: Callable[[], Settings], stop: threading.Event
    ) -> None:
        super().__init__(name=f"notify {channel.name}", daemon=True)
        self.channel: Channel | None = channel
        self.woken = threading.Event()
        self._connect, self._settings, self._stopping = connect, settings, stop
        self._remind_at = 0.0
        self._logged: str | None = None

    def run(self) -> None:
        while (channel := self.channel) and not self._stopping.is_set():
            try:
                with closing(self._connect()) as db:
                    self._serve(db, channel)
            except (sqlite3.Error, SitcastError) as error:
                log.warning("Channel %s cannot use the outbox: %s", channel.name, error)
                self._stopping.wait(FIRST_RETRY)

    def _serve(self, db: sqlite3.Connection, channel: Channel) -> None:
        # New settings may be the cure for what failed.
        with db:
            outbox.retry_now(db, channel.name)
        self._remind_at = 0.0
        while self.channel == channel and not self._stopping.is_set():
            self.woken.clear()
            if self._step(db, channel):
                self._stopping.wait(channels.TYPES[channel.type].spacing)
            else:
                self.woken.wait(POLL)

    def _step(self, db: sqlite3.Connection, channel: Channel) -> bool:
        if outbox.is_paused(db, channel.name, time.time()):
            return False
        if channels.TYPES[channel.type].forgets and time.monotonic() >= self._remind_at:
            self._remind_at = time.monotonic() + REMIND_EVERY
            self._remind(db, channel)
            return True
        entry = outbox.next_due(db, channel.name, time.time())
        if entry is None:
            return False
        if error := self._attempt(db, channel, lambda: self._send(channel, entry)):
            delay = min(FIRST_RETRY * 2 ** min(entry.attempts, 30), LONGEST_RETRY)
            self._record(db, outbox.postpone, entry.number, error, time.time() + delay)
        else:
            self._record(db, outbox.mark_sent, channel.name, entry.number, time.time())
        return True

    def _remind(self, db: sqlite3.Connection, channel: Channel) -> None:
        standing = outbox.standing(db, channel.name, time.time() - REMIND_RESOLVED_FOR)
        messages = [self._message(each, each.content) for each in standing if isinstance(each.content, SiteWarning)]
        if not (messages and self._attempt(db, channel, lambda: channels.remind(channel, messages))):
            self._record(db, outbox.note_recovery, channel.name)

    def _attempt(self, db: sqlite3.Connection, channel: Channel, action: Callable[[], None]) -> str | None:
        """Why it must be tried again, if it must."""
        try:
            action()
        except Exception as error:
            if isinstance(error, RemoteError) and error.final:
                log.warning("Channel %s: %s", channel.name, error)
                return None
            # A fault of our own must not end the thread either, and its text might quote a secret.
            reason = str(error) if isinstance(error, SitcastError) else f"unexpected {type(error).__name__}"
            pause = error.retry_after if isinstance(error, RemoteError) else 0
        else:
            if self._logged:
                log.info("Channel %s works again.", channel.name)
            self._logged = None
            return None
        if reason != self._logged:
            log.warning("Channel %s failed, and will be tried again: %s", channel.name, reason)
        self._logged = reason
        self._record(db, outbox.note_failure, channel.name, reason, pause and time.time() + pause)
        return reason

    def _record(self, db: sqlite3.Connection, change: Callable[..., None], *values: object) -> None:
        """Waits out a full disk: going on would send the same message over and over."""
        while True:
            try:
                with db:
                    return change(db, *values)
            except sqlite3.OperationalError as error:
                log.warning("The outbox cannot be written: %s", error)
                if self._stopping.wait(FIRST_RETRY):
                    return None

    def _send(self, channel: Channel, entry: outbox.Entry) -> None:
        if not isinstance(entry.content, MailedReport):
            channels.send(channel, self._message(entry, entry.content))
        # The channel may have been given to another site's people while the report waited.
        elif isinstance(channel, Email) and channel.weekly_report and channel.serves(entry.content.site):
            mail.send_report(channel, entry.content)

    def _message(self, entry: outbox.Entry, warning: SiteWarning) -> Message:
        queued = on_site_clock(self._settings(), warning.site, datetime.fromtimestamp(entry.queued, UTC))
        return Message(entry.id, entry.event, queued, warning, entry.earlier_levels)
