"""The threads of the service, and what the HTTP layer may ask of it."""

import logging
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from traceback import format_tb
from typing import Any, Self

from filelock import FileLock, Timeout

from sitcast.app.deliver import Courier
from sitcast.app.live.config import LiveConfig
from sitcast.app.live.site import LiveSite, SiteView
from sitcast.app.live.tracker import GRACE
from sitcast.app.pull import pull
from sitcast.app.settings import Settings
from sitcast.core.errors import SitcastError
from sitcast.core.reading import Source
from sitcast.core.text import printable
from sitcast.store.alerts import Ingested, Snapshot, Store
from sitcast.store.state import State

log = logging.getLogger(__name__)

POLL, RETRY, MAINTAIN_EVERY = 0.5, 5.0, 60.0  # seconds
FOLLOW_BYTES = 64 << 20  # at a time, so that a backlog does not hold up a warning


@dataclass(frozen=True)
class Health:
    """Of one part of the service, such as a source."""

    error: str | None = None
    last_success: datetime | None = None
    behind: bool = False  # more is waiting to be read


class Service:
    def __init__(
        self,
        folder: str | Path,
        config: LiveConfig,
        sources: Callable[[Settings], list[Source]] = lambda settings: [],
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    ) -> None:
        """`sources` gives the files to follow under some settings."""
        self.config, self.clock, self._sources = config, clock, sources
        self.url: str | None = None  # where the server listens, once it does
        self.store = Store(folder, create=True)
        self._lock = FileLock(Path(folder) / "service.lock", blocking=False, thread_local=False)
        try:
            self._lock.acquire()
        except Timeout:
            raise SitcastError("another `sitcast serve` is using this store", folder) from None
        self.state = State(Path(folder))
        self.views: dict[str, SiteView] = {}
        self.snapshot: Snapshot | None = None  # what the views were made from; None until the first are ready
        self.health: dict[str, Health] = {}
        self._sites: dict[str, LiveSite] = {}
        self._courier = Courier(self.state.connect, lambda: config.settings)
        self._started = clock()
        self._stop, self._arrived = threading.Event(), threading.Event()
        self._threads: dict[str, threading.Thread] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> None:
        self._repeat("files", self.follow)
        self._repeat("assessment", self.assess, self._arrived)
        self._repeat("config", self._reconfigure)
        self._repeat("maintenance", self._maintain)
        self._spawn("courier", lambda: self._courier.run(self._stop))

    def stop(self) -> None:
        self._stop.set()
        self._arrived.set()
        for thread in list(self._threads.values()):
            thread.join(10)
        self.store.close()
        self._lock.release()

    def accept(self, lines: bytes, source: Source, key: str | None = None) -> Ingested:
        """A shipper's batch. It is stored on return."""
        ingested = self.store.append(lines, source, key)
        self._arrived.set()
        return ingested

    def follow(self) -> float:
        """One round of reading the files. Like every task, it returns the seconds until its next."""
        ingested = self.store.ingest(self._sources(self.config.settings), FOLLOW_BYTES, follow=True)
        self._report("files", behind=ingested.more)
        if ingested.records:
            self._arrived.set()
        if ingested.problems:
            raise _PartlyDone("; ".join(map(": ".join, ingested.problems.items())), 0 if ingested.more else POLL)
        return 0 if ingested.more else POLL

    def assess(self) -> float:
        """One round of catching up with the store: reassess, forecast, warn."""
        settings, wall, before = self.config.settings, self.clock(), self.snapshot
        behind = any(part.behind for part in list(self.health.values()))
        snapshot = self.store.snapshot()
        moved = before is None or before.version != snapshot.version
        changes = self.store.changes(before, snapshot) if before and moved else None
        activity = snapshot.reading.activity if changes is None and moved else changes and changes.activity
        names = self._sites.keys() | (set() if activity is None else set(activity["site"].unique()))
        # Shippers get a while to resend after a restart, before their silence is believed.
        idle = not behind and wall - self._started >= GRACE
        try:
            for name in sorted(names):
                site = self._sites.get(name) or LiveSite(name, self.state, settings, self._link)
                self._sites[name] = site
                site.step(settings, self.config.site(settings, name), snapshot, changes, wall, idle=idle, behind=behind)
                self._courier.wake()
        except Exception:
            # The next round starts from what was stored, just as after a crash.
            self._sites, self.snapshot = {}, None
            raise
        self.views = {name: site.view for name, site in self._sites.items() if site.view}
        self.snapshot = snapshot
        return POLL

    def _link(self, warning_id: str) -> str | None:
        base = self.config.settings.server.public_url or self.url
        return base and f"{base}/warnings/{warning_id}"

    def _reconfigure(self) -> float:
        try:
            self.config.reload()
        finally:
            for cluster in self.config.settings.opensearch:
                name = f"opensearch {cluster.name}"
                if name not in self._threads or not self._threads[name].is_alive():
                    self._repeat(name, lambda wanted=cluster.name: self._pull(wanted))  # type: ignore[misc]
        return POLL

    def _pull(self, name: str) -> float | None:
        settings = self.config.settings
        cluster = next((each for each in settings.opensearch if each.name == name), None)
        if cluster is None:
            return None
        more = pull(self.store, cluster, settings)
        self._report(f"opensearch {name}", behind=more)
        self._arrived.set()
        return 0 if more else cluster.interval.total_seconds()

    def _maintain(self) -> float:
        self.store.maintain(self.config.settings.store.retention)
        return MAINTAIN_EVERY

    def _repeat(self, name: str, task: Callable[[], float | None], wake: threading.Event | None = None) -> None:
        """Runs a task until it returns None. A failure is reported and retried while the other tasks go on."""

        def loop() -> None:
            while not self._stop.is_set():
                if wake:
                    wake.clear()
                try:
                    pause = task()
                    self._report(name, error=None, last_success=self.clock())
                except Exception as error:
                    self._failed(name, error)
                    self._stop.wait(error.pause if isinstance(error, _PartlyDone) else RETRY)
                    continue
                if pause is None:
                    del self.health[name]
                    return
                (wake or self._stop).wait(pause)

        self._spawn(name, loop)

    def _failed(self, name: str, error: Exception) -> None:
        expected = isinstance(error, SitcastError | OSError)
        # An unforeseen error's text might quote a secret, so only its kind and place are told.
        reason = printable(error) if expected else f"unexpected {type(error).__name__}"
        if reason != self.health.get(name, Health()).error:
            log.warning("%s: %s%s", name, reason, "" if expected else "\n" + "".join(format_tb(error.__traceback__)))
        self._report(name, error=reason, **{} if isinstance(error, _PartlyDone) else {"behind": False})

    def _report(self, name: str, **changes: Any) -> None:
        self.health[name] = replace(self.health.get(name, Health()), **changes)

    def _spawn(self, name: str, target: Callable[[], None]) -> None:
        self._threads[name] = threading.Thread(target=target, name=name, daemon=True)
        self._threads[name].start()


class _PartlyDone(SitcastError):
    """Some sources failed, but the others are to be read at the usual pace."""

    def __init__(self, message: str, pause: float) -> None:
        super().__init__(message)
        self.pause = pause
