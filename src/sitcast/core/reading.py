"""What to read, and the account of what was read."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import NamedTuple

import polars as pl

from sitcast.core.alerts import ALERT_SCHEMA, DEFAULT_SITE

EMPTY = "it is empty"  # the one reason to skip a file that is no fault: a log is so just after its rotation
BINARY = "it is a binary file"
LIKE_EVENTS = "and its lines look like security events"
UNKNOWN_TEXT = "it is text in no known log format"


@dataclass(frozen=True)
class Source:
    """A file, a folder, a glob pattern or "-", with what its records leave unsaid."""

    path: str
    zone: str = "UTC"  # for times written without one
    year: int | None = None  # of each file's first line, for times written without one
    clock_offset: timedelta = timedelta(0)  # added to every time
    site: str = DEFAULT_SITE
    sensor: str | None = None  # replaces the name that the records or their format give
    columns: Mapping[str, str] = field(default_factory=dict)  # alert field -> a table's unusual column name
    date_format: str | None = None  # strftime pattern, for a table whose dates are ambiguous


@dataclass(frozen=True)
class Reject:
    file: str
    line: int
    reason: str


class Unread(NamedTuple):
    """One program's ignored lines that look like security events."""

    program: str
    lines: int
    example: str


@dataclass(frozen=True)
class FileAccount:
    """Where a file's records went: records = alert_records + ignored + rejected."""

    file: str
    formats: tuple[str, ...] = ()
    records: int = 0
    alert_records: int = 0
    ignored: int = 0
    rejected: int = 0
    skipped: str | None = None  # why the file was not read
    site: str = DEFAULT_SITE
    # The programs of which many ignored lines look like security events, and how many.
    unread: Mapping[str, int] = field(default_factory=dict, hash=False)


@dataclass(frozen=True)
class SiteAccount:
    """One site's share of a reading's fields of these names."""

    merged: int = 0
    rejects: tuple[Reject, ...] = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reading:
    alerts: pl.LazyFrame  # ALERT_SCHEMA, repeats across outputs merged, in no particular order
    activity: pl.DataFrame  # ACTIVITY_SCHEMA
    files: tuple[FileAccount, ...] = ()
    merged: int = 0  # alerts dropped because another output had them too
    rejects: tuple[Reject, ...] = ()  # the first few
    notes: tuple[str, ...] = ()  # what was assumed, such as the year
    sites: Mapping[str, SiteAccount] = field(default_factory=dict)
    context: pl.LazyFrame = field(default_factory=lambda: ALERT_SCHEMA.to_frame().lazy(), compare=False)

    def accounting_for(self, site: str | None) -> "Reading":
        """With the account of this site alone, or of all for None. The alerts and the activity stay every site's."""
        if site is None:
            return self
        own, files = self.sites.get(site, SiteAccount()), tuple(file for file in self.files if file.site == site)
        return replace(self, files=files, merged=own.merged, rejects=own.rejects, notes=own.notes, sites={site: own})
