"""The weekly report as it waits in the outbox."""

from sitcast.core.warning import Record, Time


class MailedReport(Record):
    id: str
    site: str
    time: Time
    subject: str
    text: str
    html: str
    page: str | None
    """The whole report, to attach. Null for a site that has no data."""
