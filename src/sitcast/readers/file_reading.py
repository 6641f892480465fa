"""What one file has given so far: its alerts, its minutes of activity and its account."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import cast

import polars as pl

from sitcast.core.alerts import ACTIVITY_SCHEMA, ALERT_SCHEMA, IS_ALERT
from sitcast.core.errors import SitcastError
from sitcast.core.reading import FileAccount, Reject
from sitcast.readers import accounts, blocks, timeline
from sitcast.readers.blocks import EXTRA_SCHEMA, REJECTS_SHOWN, Carry
from sitcast.readers.spool import Spool

SPOOL_SCHEMA = pl.Schema({**ALERT_SCHEMA, **EXTRA_SCHEMA, "origin": pl.UInt32()})
MINUTES_SCHEMA = pl.Schema({**ACTIVITY_SCHEMA, "alerts": pl.Boolean(), "origin": pl.UInt32()})
_DAY = pl.col("time").dt.date()


@dataclass
class FileReading:
    account: FileAccount
    origin: int
    spool: Spool  # shared by the files of a run
    minutes: list[pl.DataFrame] = field(default_factory=list)  # MINUTES_SCHEMA
    days: list[pl.DataFrame] = field(default_factory=list)
    outputs: set[str] = field(default_factory=set)
    rejects: list[Reject] = field(default_factory=list)
    notes: tuple[str, ...] = ()
    carry: Carry = field(default_factory=Carry)
    year: int | None = None  # of the first line, where it was inferred
    error: SitcastError | None = None

    def add(self, alerts: pl.DataFrame, activity: pl.DataFrame, ignored: int, rejected: int) -> None:
        origin = pl.lit(self.origin, pl.UInt32)
        self.spool.add(alerts.with_columns(origin=origin))
        self.minutes.append(blocks.minutes_of(alerts, activity).with_columns(origin=origin))
        self.outputs.update(alerts["output"].unique())
        alerts = alerts.filter(IS_ALERT)
        self.days.append(alerts.group_by(day=_DAY).len())
        self.count(alerts.height, ignored, rejected)

    def count(self, alerts: int = 0, ignored: int = 0, rejected: int = 0) -> None:
        account = self.account
        self.account = replace(
            account,
            records=account.records + alerts + ignored + rejected,
            alert_records=account.alert_records + alerts,
            ignored=account.ignored + ignored,
            rejected=account.rejected + rejected,
        )

    def reject(self, line: int, reason: str) -> None:
        if len(self.rejects) < REJECTS_SHOWN:
            self.rejects.append(Reject(self.account.file, line, reason))

    def skip(self, reason: str) -> None:
        self.spool.forget(self.origin)
        self.account = FileAccount(self.account.file, skipped=reason, site=self.account.site)
        self.minutes, self.days, self.rejects, self.outputs = [], [], [], set()

    def remarks(self) -> accounts.Remarks:
        return accounts.Remarks(self.account.file, self.account.site, self.rejects, self.notes, self.year)

    def activity(self) -> pl.DataFrame:
        return pl.concat([MINUTES_SCHEMA.to_frame(), *self.minutes])

    def drop_wild_times(self) -> None:
        if not self.account.alert_records:
            return
        counts = pl.concat(self.days)
        if not (wild := timeline.wild_days(counts, cast(datetime, self.activity()["time"].min()))):
            return
        is_wild = _DAY.is_in(wild)
        rows = self.spool.scan().filter(is_wild, origin=self.origin).select("line", "time").head(REJECTS_SHOWN)
        for line, time in rows.collect(engine="streaming").rows():
            self.reject(line, accounts.wild_reason(time))
        lost = int(counts.filter(pl.col("day").is_in(wild))["len"].sum())
        self.count(alerts=-lost, rejected=lost)
        self.spool.forget(self.origin, is_wild)
        self.minutes = [self.activity().filter(~is_wild)]
