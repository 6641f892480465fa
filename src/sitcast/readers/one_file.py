"""Reads one file to its end, and takes its account."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, cast

import polars as pl

from sitcast.core.alerts import ACTIVITY_SCHEMA, ALERT_SCHEMA
from sitcast.core.errors import SitcastError
from sitcast.core.reading import EMPTY, FileAccount, Reject, Source
from sitcast.readers import accounts, blocks, files, lines, streams, timeline, years
from sitcast.readers.blocks import EXTRA_SCHEMA, REJECTS_SHOWN, SLACK, Carry
from sitcast.readers.lines import Lines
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
        self.spool.add(alerts.with_columns(origin=pl.lit(self.origin, pl.UInt32)))
        self.note_activity(alerts, activity)
        self.days.append(alerts.group_by(day=_DAY).len())
        self.outputs.update(alerts["output"].unique())
        self.count(alerts.height, ignored, rejected)

    def note_activity(self, alerts: pl.DataFrame, activity: pl.DataFrame) -> None:
        kinds = {False: activity, True: blocks.activity_of(alerts)}
        origin = pl.lit(self.origin, pl.UInt32)
        self.minutes += [minutes.with_columns(alerts=kind, origin=origin) for kind, minutes in kinds.items()]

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


def read_file(path: str, source: Source, origin: int, spool: Spool, not_after: datetime | None = None) -> FileReading:
    """`not_after` is the end of the next file in its rotated set, if there is one."""
    name = "standard input" if path == files.STANDARD_INPUT else path
    reading = FileReading(FileAccount(name, site=source.site), origin, spool)
    try:
        if source.year is None and (path == files.STANDARD_INPUT or not Path(path).is_file()):
            return _read_pipe(path, source, reading)
        return _read_inferring(path, source, reading, min(filter(None, [years.written_by(path), not_after])))
    except OSError as error:
        if error.filename != path:
            raise
        reading.skip(f"it cannot be opened ({error.strerror})")
        return reading


def _read_pipe(path: str, source: Source, reading: FileReading) -> FileReading:
    """A pipe cannot be read twice, so one whose year must be inferred is copied first."""
    with files.open_file(path) as opened:
        if not years.YEARLESS_START.search(lines.as_written(opened.head)):
            _read(opened, source, reading)
            reading.year = reading.carry.clock.get("first_year")
            return reading
        with tempfile.TemporaryDirectory() as folder:
            copy = Path(folder, "copy")
            with copy.open("wb") as file:
                shutil.copyfileobj(opened.stream, file)
            reading = _read_inferring(str(copy), source, reading, datetime.now(UTC))
        _note_damage(opened, reading)
        return reading


def _read_inferring(path: str, source: Source, reading: FileReading, latest: datetime) -> FileReading:
    """The year is guessed from the first line. If the rest of the file shows it to be wrong, the file is read again."""
    with files.open_file(path) as opened:
        _read(opened, source, reading, latest)
    clock = reading.carry.clock
    if source.year is not None or "year" not in clock:
        return reading
    year = clock["first_year"]
    back = years.years_too_late(clock, latest)
    if back:
        reading.spool.forget(reading.origin)
        reading = FileReading(FileAccount(reading.account.file, site=source.site), reading.origin, reading.spool)
        with files.open_file(path) as opened:
            _read(opened, replace(source, year=year - back), reading)
    reading.year = year - back
    return reading


def _read(opened: files.Opened, source: Source, reading: FileReading, latest: datetime | None = None) -> None:
    if reason := streams.unreadable(opened):
        return reading.skip(reason)
    content = streams.log_or_table(streams.as_plain_text(opened))
    if isinstance(content, io.IOBase):
        _read_table(cast(IO[bytes], content), source, reading)
    else:
        _read_log(content, source, reading, latest)
    if not reading.account.skipped:
        _note_damage(opened, reading)
        _drop_wild_times(reading)
    return None


def _read_log(pieces: Iterator[bytes | Lines], source: Source, reading: FileReading, latest: datetime | None) -> None:
    found: set[str] = set()
    start = Carry(clock={"latest": (latest + SLACK).isoformat()} if latest else {})
    for block in streams.read_blocks(pieces, source, start):
        reading.add(block.alerts, block.activity, block.ignored, block.rejected)
        reading.carry = block.carry
        found.update(block.formats)
        for line, reason in block.rejects:
            reading.reject(line, reason)
    if reason_at_end := blocks.finish(reading.carry):
        reading.count(ignored=-1, rejected=1)
        reading.reject(reading.carry.line, reason_at_end)
    reading.account = replace(reading.account, formats=accounts.shown_formats(found))
    if not found:
        reading.skip(reading.rejects[0].reason if reading.rejects else EMPTY)


def _read_table(stream: IO[bytes], source: Source, reading: FileReading) -> None:
    from sitcast.readers.tables.events import NotAnEventTable, read_event_table

    try:
        table = read_event_table(reading.account.file, stream, source)
        for batch in table.batches:
            reading.add(batch.with_extras(), batch.activity, batch.ignored, batch.rejected)
            for reject in batch.rejects:
                reading.reject(reject.line, reject.reason)
    except NotAnEventTable as error:
        reading.skip(f"it is no known log format, and no table of events: {error}")
    except SitcastError as error:
        reading.skip(str(error).removeprefix(reading.account.file).lstrip(":, "))
        reading.error = error
    else:
        reading.account = replace(reading.account, formats=(table.format,))
        reading.notes = table.notes


def _note_damage(opened: files.Opened, reading: FileReading) -> None:
    for reason in opened.damage:
        reading.count(rejected=1)
        reading.rejects.append(Reject(reading.account.file, reading.carry.line, reason))
        reading.notes += (accounts.damage_note(reading.account.file, reason),)


def _drop_wild_times(reading: FileReading) -> None:
    if not reading.account.alert_records:
        return
    counts = pl.concat(reading.days)
    if not (wild := timeline.wild_days(counts, cast(datetime, reading.activity()["time"].min()))):
        return
    is_wild = _DAY.is_in(wild)
    rows = reading.spool.scan().filter(is_wild, origin=reading.origin).select("line", "time").head(REJECTS_SHOWN)
    for line, time in rows.collect(engine="streaming").rows():
        reading.reject(line, accounts.wild_reason(time))
    lost = int(counts.filter(pl.col("day").is_in(wild))["len"].sum())
    reading.count(alerts=-lost, rejected=lost)
    reading.spool.forget(reading.origin, is_wild)
    reading.minutes = [reading.activity().filter(~is_wild)]
