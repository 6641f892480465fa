"""Reads one file to its end, twice if its year was guessed wrongly."""

import io
import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, cast

from sitcast.core.errors import SitcastError, cannot_open
from sitcast.core.reading import EMPTY, FileAccount, Reject, Source
from sitcast.readers import accounts, blocks, files, lines, streams, years
from sitcast.readers.blocks import Carry
from sitcast.readers.file_reading import FileReading
from sitcast.readers.lines import Lines
from sitcast.readers.spool import Spool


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
        reading.skip(cannot_open(error))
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
        reading.drop_wild_times()
    return None


def _read_log(pieces: Iterator[bytes | Lines], source: Source, reading: FileReading, latest: datetime | None) -> None:
    found: set[str] = set()
    start = Carry(clock=years.clock_until(latest) if latest else {})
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
