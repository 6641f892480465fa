"""The service's reports: on request, and by mail once a week."""

from datetime import datetime
from hashlib import sha256
from typing import Any
from urllib.parse import urlencode

from sitcast.app.config.sites import on_site_clock
from sitcast.app.io.logs import Logs
from sitcast.app.live.service import Service
from sitcast.app.live.site import SiteView
from sitcast.app.live.status import own_files, why_unseen
from sitcast.app.report import Background, findings
from sitcast.app.views.period import Since
from sitcast.app.views.response import ServiceRecord
from sitcast.core.alerts import DEFAULT_SITE
from sitcast.core.grid import DAY, WEEK
from sitcast.core.mailed_report import MailedReport
from sitcast.notify.message import defang
from sitcast.notify.settings import Email
from sitcast.render.report_mail import report_mail, unseen_mail
from sitcast.store.service import outbox, report_times


def site_report(service: Service, view: SiteView, since: Since | None) -> dict[str, Any]:
    site = view.situation.site.site
    reading = (service.snapshot or service.store.snapshot()).reading
    with service.state.transaction() as db:
        record = ServiceRecord.read(db, site, None)
    logs = Logs(view.situation.settings, [], reading, site.name)
    background = Background(logs, record, _missing_sources(service, site.name), service.clock())
    return findings(view.situation, background, since)


def _missing_sources(service: Service, site: str) -> list[str]:
    clusters = [each.name for each in service.config.settings.opensearch if (each.site or DEFAULT_SITE) == site]
    parts = ((name, service.health.get(f"opensearch {name}")) for name in clusters)
    failing = [f"{name}: {health.error}" for name, health in parts if health and health.error]
    return [*map(": ".join, own_files(service, service.problems, site).items()), *failing]


class WeeklyReports:
    """A mail is queued in the transaction that records it, so neither a restart nor an outage repeats or loses one."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._backlog_version: int | None = None  # of the store, once its sources' backlog had been read

    def queue_due(self) -> None:
        service, settings = self._service, self._service.config.settings
        channels = [each for each in settings.notify if isinstance(each, Email) and each.weekly_report]
        with service.state.transaction() as db:
            last_times = report_times.times(db)
            if {name for name, _ in last_times} - (names := {each.name for each in channels}):
                report_times.keep_only(db, names)
        faults = []
        for channel in channels:
            for site in filter(channel.serves, service.site_names):
                try:
                    self._queue(channel, site, last_times.get((channel.name, site)))
                except Exception as error:  # one site's fault must not cost the others their reports
                    faults.append(error)
        if faults:
            raise faults[0]

    def _queue(self, channel: Email, site: str, last: datetime | None) -> None:
        service = self._service
        now, mail = on_site_clock(service.config.settings, site, service.clock()), None
        # A time far ahead was recorded while the clock was wrong.
        if last is not None and last <= now + DAY:
            due = channel.weekly_report and channel.weekly_report.latest(now)
            if not (due and last < due and self._has_caught_up()):
                return
            identity = f"report-{sha256(repr((channel.name, site)).encode()).hexdigest()[:10]}-{due:%Y%m%d}"
            mail = self._mail(identity, site, min(last.astimezone(now.tzinfo), now - WEEK), now)
        with service.state.transaction() as db:
            if mail:
                outbox.enqueue_report(db, channel.name, mail, now)
            report_times.save(db, channel.name, site, now)

    def _has_caught_up(self) -> bool:
        """After a restart, a report must wait for what the logs gained meanwhile."""
        service = self._service
        if self._backlog_version is None and not any(part.behind for part in service.health.values()):
            self._backlog_version = service.store.snapshot().version
        assessed = service.snapshot
        return assessed is not None and self._backlog_version is not None and assessed.version >= self._backlog_version

    def _mail(self, identity: str, site: str, since: datetime, now: datetime) -> MailedReport:
        service, view = self._service, self._service.views.get(site)
        if view is None or view.situation.site.now <= since:
            parts = unseen_mail(site, since, view.end if view else None, why_unseen(service, site), defang)
        else:
            found = site_report(service, view, since)
            base = service.config.settings.server.public_url or service.url
            parts = report_mail(found, base and f"{base}/now?{urlencode({'site': site})}", defang)
        return MailedReport(id=identity, site=site, time=now, **parts)
