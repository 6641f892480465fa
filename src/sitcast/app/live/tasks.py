"""Tasks that repeat, each on a thread of its own. One that fails is reported and retried while the others go on."""

import logging
import sqlite3
import threading
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from time import monotonic
from traceback import format_tb
from typing import Any

from sitcast.core.errors import SitcastError
from sitcast.core.text import printable

log = logging.getLogger(__name__)

RETRY, LAST_CALL = 5.0, 10.0  # seconds
Task = Callable[[], float | None]  # returns the seconds until its next round, or None to end


@dataclass(frozen=True)
class Health:
    """Of one part of the service, such as a source."""

    error: str | None = None
    last_success: datetime | None = None
    behind: bool = False  # more is waiting to be read


class Tasks:
    def __init__(self, clock: Callable[[], datetime]) -> None:
        self.health: dict[str, Health] = {}  # replaced, never changed, so that any thread may read it
        self.stopping = threading.Event()
        self._clock, self._lock = clock, threading.Lock()
        self._threads: dict[str, threading.Thread] = {}

    def succeeded(self, name: str, *, behind: bool = False) -> None:
        if self.health.get(name, Health()).error:
            log.info("%s: working again", name)
        self.report(name, error=None, last_success=self._clock(), behind=behind)

    def failed(self, name: str, error: Exception, *, behind: bool = False) -> None:
        expected = isinstance(error, SitcastError | OSError | sqlite3.OperationalError)
        # An unforeseen error's text might quote a secret, so only its kind and place are told.
        reason = printable(error) if expected else f"unexpected {type(error).__name__}"
        if reason != self.health.get(name, Health()).error:
            log.warning("%s: %s%s", name, reason, "" if expected else "\n" + "".join(format_tb(error.__traceback__)))
        self.report(name, error=reason, behind=behind)

    def report(self, name: str, **changes: Any) -> None:
        with self._lock:
            self.health = self.health | {name: replace(self.health.get(name, Health()), **changes)}

    def forget(self, name: str) -> None:
        with self._lock:
            self.health = {other: health for other, health in self.health.items() if other != name}

    def is_running(self, name: str) -> bool:
        return name in self._threads and self._threads[name].is_alive()

    def repeat(self, name: str, task: Task, wake: threading.Event | None = None) -> None:
        """A task reports its own success, and raises on failure. `wake` cuts a pause short."""

        def loop() -> None:
            while not self.stopping.is_set():
                if wake:
                    wake.clear()
                try:
                    if (pause := task()) is None:
                        return self.forget(name)
                except Exception as error:
                    self.failed(name, error)
                    self.stopping.wait(RETRY)
                else:
                    (wake or self.stopping).wait(pause)
            return None

        self.spawn(name, loop)

    def spawn(self, name: str, target: Callable[[], None]) -> threading.Thread:
        thread = threading.Thread(target=target, name=name, daemon=True)
        thread.start()
        self._threads[name] = thread
        return thread

    def stop(self) -> bool:
        """Whether every task has ended. One that is cut off loses nothing, just as in a crash."""
        self.stopping.set()
        deadline = monotonic() + LAST_CALL
        while running := [thread for thread in list(self._threads.values()) if thread.is_alive()]:
            if monotonic() >= deadline:
                return False
            running[0].join(deadline - monotonic())
        return True
