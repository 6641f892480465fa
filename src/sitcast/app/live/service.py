"""The parts of the service, and what the HTTP layer may ask of it."""

import logging
import threading
from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any, Self

from filelock import FileLock, Timeout

from sitcast.app.config.settings import Settings
from sitcast.app.config.sites import in_zone, site_zone
from sitcast.app.live.assessor import Assessor
from sitcast.app.live.attackers import Kept, LiveAttackers
from sitcast.app.live.config import LiveConfig
from sitcast.app.live.deliver import OutboxSender
from sitcast.app.live.pull import pull
from sitcast.app.live.retention import clear_old_warnings
from sitcast.app.live.site import LiveSite, SiteView
from sitcast.app.live.tasks import Health, Tasks
from sitcast.app.live.tracker import GRACE, Round
from sitcast.core.alerts import DEFAULT_SITE
from sitcast.core.errors import SitcastError
from sitcast.core.grid import DAY
from sitcast.core.reading import EMPTY, Source
from sitcast.core.text import printable
from sitcast.follow.follower import Follower
from sitcast.store.alerts import Ingested, Snapshot, Store
from sitcast.store.service import state, tuning, verdicts
from sitcast.store.service.actions import ActionKind

log = logging.getLogger(__name__)

POLL, PATIENCE, REPORTS_EVERY, MAINTAIN_EVERY = 0.5, 0.5, 5.0, 60.0  # seconds
FOLLOW_BYTES = 64 << 20  # at a time, so that a backlog does not hold up a warning
LONGEST_REST = 1.0  # seconds between rounds of assessment under load


class Service:
    """`start` runs it. Without that, `follow`, `assess` and `reconfigure` can be called by hand, a round each."""

    def __init__(
        self,
        folder: str | Path,
        config: LiveConfig,
        sources: Callable[[Settings], list[Source]],
        clock: Callable[[], datetime],
        site: str | None,
    ) -> None:
        """`sources` gives the files to follow under some settings. `site` is that of batches that name none."""
        self.config, self.clock, self._sources, self.default_site = config, clock, sources, site or DEFAULT_SITE
        with ExitStack() as opened:
            self.store = Store(folder, create=True, clock=clock)
            opened.callback(self.store.close)
            self._follower = opened.enter_context(Follower(self.store))
            try:
                opened.enter_context(
                    FileLock(Path(folder) / "service.lock", blocking=False, thread_local=False, mode=0o600)
                )
            except Timeout:
                raise SitcastError("another `sitcast serve` is using this store", folder) from None
            config.make_token()
            self.state = state.State(Path(folder))
            opened.callback(self.state.close)
            config.retune()
            self._opened = opened.pop_all()
        self.url: str | None = None  # where the server listens, once it does
        self.skipped: dict[str, str] = {}  # file -> why it is of no use
        self._noted: set[tuple[str, str]] = set()  # each note on a file is logged once
        self.problems: dict[str, str] = {}  # file -> why it cannot be read now
        self.started = clock()
        self._unreadable: set[str] = set()  # sites; each is told of once
        self._tasks, self._arrived = Tasks(clock), threading.Event()
        self._sender = OutboxSender(self.state.connect, lambda: config.settings)
        self._assessor = Assessor(self.store, config, self._tasks, self._open_site)
        self._attackers = LiveAttackers()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def health(self) -> dict[str, Health]:
        return self._tasks.health

    @property
    def views(self) -> dict[str, SiteView]:
        return self._assessor.views

    @property
    def snapshot(self) -> Snapshot | None:
        """What the views have all seen; None until the first are ready."""
        return self._assessor.snapshot

    @property
    def is_following(self) -> bool:
        """Whether it reads any file or cluster. If not, only posted batches and other commands add to the store."""
        settings = self.config.settings
        return bool(settings.opensearch or self._sources(settings))

    @property
    def is_loading(self) -> bool:
        """Whether it has yet to catch up with its sources for the first time."""
        return not self._attackers.is_renewed and any(part.behind for part in self.health.values())

    def attackers(self, site: str, horizon: timedelta = DAY) -> Kept:
        """Who will be back at one of the `views`."""
        return self._attackers.get(self.views, self.snapshot or self.store.snapshot(), site, horizon)

    @property
    def site_names(self) -> list[str]:
        """Also those that have a source but no record yet, since a site that cannot be seen must not be left out."""
        settings = self.config.settings
        expected = [each.site or DEFAULT_SITE for each in settings.opensearch]
        expected += [each.site for each in self._sources(settings)]
        return sorted({*self.views, *expected})

    def warnings(self, **which: Any) -> list[dict[str, Any]]:
        """As `verdicts.warnings` finds them, with the address and the time zone that their page has now."""
        with self.state.transaction() as db:
            found = verdicts.warnings(db, **which)
        settings = self.config.settings
        return [
            in_zone(each, site_zone(settings, each.site)).model_dump()
            | {"url": self._link(each.id), "needs_attention": each.resolved is None and not each.seen}
            for each in found
        ]

    def act(self, warning_id: str, action: ActionKind, name: str, note: str, revision: int | None = None) -> None:
        with self.state.transaction() as db:
            verdicts.act(db, warning_id, action, name, note, self.clock(), revision)
        self._sender.wake()

    def apply(self, rule: tuning.Rule, name: str) -> int:
        """Stores a mute or a known event, puts it in force, and returns its id."""
        with self.state.transaction() as db:
            entry_id = tuning.add(db, rule, name, self.clock().replace(microsecond=0))
        self._retune()
        return entry_id

    def end(self, entry_id: int, name: str, *, undo: bool) -> None:
        with self.state.transaction() as db:
            tuning.end(db, entry_id, name, self.clock().replace(microsecond=0), undo=undo)
        self._retune()

    def _retune(self) -> None:
        self.config.retune()
        self._arrived.set()

    def start(self) -> None:
        from sitcast.app.live.reports import WeeklyReports  # which imports this module

        self._tasks.report("files", behind=True)
        self._start_pulling()
        self._tasks.repeat("files", self.follow)
        self._tasks.repeat("assessment", self._assess_and_rest, self._arrived)
        self._tasks.repeat("config", self._reconfigure_and_pull)
        self._tasks.repeat("attackers", self._renew_attackers)
        self._tasks.repeat("reports", partial(self._mail_reports, WeeklyReports(self).queue_due))
        self._tasks.repeat("maintenance", self._maintain)
        self._tasks.spawn("sender", lambda: self._sender.run(self._tasks.stopping))

    def stop(self) -> None:
        self._tasks.stopping.set()
        self._arrived.set()
        if self._tasks.stop():
            self._opened.close()

    def accept(self, lines: bytes, source: Source, key: str | None = None) -> Ingested:
        """A shipper's batch. It is stored on return."""
        try:
            ingested = self.store.append(lines, source, key)
        except Exception as error:
            self._tasks.failed("batches", error)
            raise
        self._tasks.succeeded("batches")
        if 0 < ingested.rejected == ingested.records and source.site not in self._unreadable:
            self._unreadable.add(source.site)
            log.warning("No record of a batch for site %s could be read. `sitcast inspect` shows why.", source.site)
        self._arrived.set()
        return ingested

    def follow(self) -> float:
        """One round of reading the files. Like every task, it returns the seconds until its next."""
        ingested = self._follower.ingest(self._sources(self.config.settings), FOLLOW_BYTES, follow=True)
        skipped = {file: reason for file, reason in ingested.skipped.items() if reason != EMPTY}
        for file, reason in skipped.items() - self.skipped.items():
            log.info("Skipped %s", printable(f"{file}: {reason}"))
        for file, note in ingested.notes.items() - self._noted:
            log.warning("%s", printable(f"{file}: {note}"))
        self._noted |= ingested.notes.items()
        self.skipped, self.problems = skipped, ingested.problems
        was_behind = self.health.get("files", Health()).behind
        if ingested.problems:
            problems = SitcastError("; ".join(map(": ".join, ingested.problems.items())))
            self._tasks.failed("files", problems, behind=ingested.more)
        else:
            self._tasks.succeeded("files", behind=ingested.more)
        if ingested.records or was_behind:
            self._arrived.set()
        return 0 if ingested.more else POLL

    def assess(self, patience: float | None = None) -> float:
        """One round of catching up with the store: reassess, forecast, warn."""
        wall, behind = self.clock(), any(part.behind for part in self.health.values())
        if behind and self.snapshot is None and abs(wall - self.started) < GRACE:
            return POLL  # judged as a whole, a backlog gives the warnings that an unbroken run would have
        self._assessor.run(Round(self.store.snapshot(), None, wall, self.started, behind), patience)
        self._tasks.succeeded("assessment")
        return POLL

    def reconfigure(self) -> None:
        """Takes up a changed config. A faulty one is reported, and the old one stays in force."""
        try:
            if self.config.reload():
                log.info("The changed config is in force.")
                self._arrived.set()
        except Exception as error:
            self._tasks.failed("config", error)
        else:
            self._tasks.succeeded("config")

    def _open_site(self, name: str, settings: Settings) -> LiveSite:
        return LiveSite(name, self.state, settings, self._link, self._sender.wake)

    def _assess_and_rest(self) -> float:
        """Small rounds cost nearly as much as large ones, so a stream of batches is taken a few at a time."""
        started = monotonic()
        pause = self.assess(PATIENCE)
        self._tasks.stopping.wait(min(2 * (monotonic() - started), LONGEST_REST))
        return pause

    def _link(self, warning_id: str) -> str | None:
        base = self.config.settings.server.public_url or self.url
        return base and f"{base}/warnings/{warning_id}"

    def _reconfigure_and_pull(self) -> float:
        self.reconfigure()
        self._start_pulling()
        return POLL

    def _start_pulling(self) -> None:
        for cluster in self.config.settings.opensearch:
            if not self._tasks.is_running(task := f"opensearch {cluster.name}"):
                self._tasks.report(task, behind=True)
                self._tasks.repeat(task, partial(self._pull, cluster.name))

    def _pull(self, name: str) -> float | None:
        settings = self.config.settings
        cluster = next((each for each in settings.opensearch if each.name == name), None)
        if cluster is None:
            return None
        more = pull(self.store, cluster, settings)
        self._tasks.succeeded(f"opensearch {name}", behind=more)
        self._arrived.set()
        return 0 if more else cluster.interval.total_seconds()

    def _renew_attackers(self) -> float:
        if self.snapshot and not any(part.behind for part in self.health.values()):
            self._attackers.renew(self.views, self.snapshot)
            self._tasks.succeeded("attackers")
        return POLL

    def _mail_reports(self, queue_due: Callable[[], None]) -> float:
        queue_due()
        self._tasks.succeeded("reports")
        return REPORTS_EVERY

    def _maintain(self) -> float:
        retention = self.config.settings.store.retention
        self.store.maintain(retention)
        clear_old_warnings(self.store, retention)
        self._tasks.succeeded("maintenance")
        return MAINTAIN_EVERY
