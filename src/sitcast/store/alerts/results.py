"""What the alert store answers with."""

from dataclasses import dataclass, field
from datetime import datetime

import polars as pl

from sitcast.core.reading import FileAccount


@dataclass
class Ingested:
    """What one call added. Completing a half-written line takes back its count, so a figure can be negative."""

    records: int = 0
    alerts: int = 0  # repeats expanded, and net of those that another output had already
    ignored: int = 0
    rejected: int = 0
    merged: int = 0
    bytes: int = 0  # of log text
    files: set[str] = field(default_factory=set)  # those that had something new
    problems: dict[str, str] = field(default_factory=dict)  # source or file -> why it cannot be reached now
    skipped: dict[str, str] = field(default_factory=dict)  # file -> why its content is of no use
    notes: dict[str, str] = field(default_factory=dict)  # file -> what the user must know, such as a possible loss
    usable: int = 0  # how many files are in neither, new or not
    more: bool = False  # the limit was reached: call again
    repeated: bool = False  # all of the batch was stored before

    def count(self, before: FileAccount, after: FileAccount, size: int) -> None:
        self.records += after.records - before.records
        self.ignored += after.ignored - before.ignored
        self.rejected += after.rejected - before.rejected
        self.bytes += size
        if after.records != before.records or after.alert_records != before.alert_records:
            self.files.add(after.file)


@dataclass(frozen=True)
class Changes:
    """With `revised_from`, read everything from that time on again; what is new before it is still given here."""

    alerts: pl.LazyFrame  # ALERT_SCHEMA
    activity: pl.DataFrame  # ACTIVITY_SCHEMA: the minutes that the earlier snapshot lacked
    revised_from: datetime | None
    context: pl.LazyFrame  # ALERT_SCHEMA
