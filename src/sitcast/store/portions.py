"""Reads a log from where the store left off, in portions that can each be committed."""

import io
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import cast

import polars as pl

from sitcast.core.alerts import IS_ALERT
from sitcast.core.reading import Source
from sitcast.readers import blocks, documents, small_files, streams, years
from sitcast.readers.blocks import REJECTS_SHOWN, Block, Carry
from sitcast.readers.file_reading import SPOOL_SCHEMA
from sitcast.readers.files import Opened
from sitcast.readers.one_file import read_file
from sitcast.readers.small_files import SmallLog
from sitcast.readers.spool import Spool
from sitcast.store.cutting import Job, cutter_for
from sitcast.store.fingerprint import Fingerprint, Tape
from sitcast.store.segments import SCHEMAS, Segment

_NO_ALERTS, _NO_ACTIVITY = SPOOL_SCHEMA.to_frame(), SCHEMAS["activity"].to_frame()
_YEAR = 365 * 86400
_MOST_HELD = 16  # portions, to spare a file that ends within them a separate pass for its year


@dataclass(frozen=True)
class Tally:
    """The account of some lines, in JSON values."""

    alert_records: int = 0
    ignored: int = 0
    rejected: int = 0
    formats: list[str] = field(default_factory=list)
    rejects: list[tuple[int, str]] = field(default_factory=list)
    days: dict[str, int] = field(default_factory=dict)  # alert records
    span: list[int] = field(default_factory=list)  # the first and last minute with a record, in seconds

    def __add__(self, other: "Tally") -> "Tally":
        if other == _NOTHING or self == _NOTHING:
            return self if other == _NOTHING else other
        span = self.span + other.span
        return Tally(
            self.alert_records + other.alert_records,
            self.ignored + other.ignored,
            self.rejected + other.rejected,
            sorted({*self.formats, *other.formats}),
            [*self.rejects, *other.rejects][:REJECTS_SHOWN],
            dict(Counter(self.days) + Counter(other.days)),
            span and [min(span), max(span)],
        )


_NOTHING = Tally()


@dataclass(frozen=True)
class Portion:
    alerts: pl.DataFrame | Segment
    activity: pl.DataFrame  # ACTIVITY_SCHEMA, and whether there were "alerts"
    tally: Tally
    carry: Carry
    offset: int = 0  # where the next line starts
    fingerprint: Fingerprint | None = None
    year: int | None = None  # of the first line, where it was inferred
    last_minute: int = 0  # of the whole file with that year, in seconds
    # The last portion holds what is true only if the file ends here: an unfinished line, record or archive.
    ending: bool = False
    damage: tuple[str, ...] = ()


def is_line_log(opened: Opened) -> bool:
    """Whether it can be resumed at any line. Tables and documents cannot. This uses up the stream."""
    if streams.unreadable(opened) or streams.as_plain_text(opened) is not opened:
        return False
    if small_files.plain_format(opened.head):
        return True
    if documents.is_document(opened.head):
        return False
    return not isinstance(streams.log_or_table(opened), io.IOBase)


def span_of(activity: pl.DataFrame) -> list[int]:
    seconds = activity["time"].dt.epoch("s")
    return cast(list[int], [seconds.min(), seconds.max()]) if seconds.len() else []


def portion_of(block: Block) -> Portion:
    alerts = block.alerts
    activity = blocks.minutes_of(alerts, block.activity)
    times = alerts.filter(IS_ALERT)["time"]
    days = {day.isoformat(): count for day, count in times.dt.date().value_counts().rows()}
    counts = times.len(), block.ignored, block.rejected
    tally = Tally(*counts, list(block.formats), list(block.rejects), days, span_of(activity))
    return Portion(alerts, activity, tally, block.carry)


def of_small(job: Job, log: SmallLog) -> list[Portion] | None:
    """What `read_portions` gives for that file, unless its year must be inferred again."""
    if not log.fits(job.not_after):
        return None
    job.check(log.content)
    tape = Tape(Opened(io.BytesIO(log.content), []))
    tape.wind_to()
    span, days = [int(log.first.timestamp()), int(log.last.timestamp())], {str(day): n for day, n in log.days.items()}
    tally = Tally(log.alerts.height, log.ignored, formats=log.formats, days=days, span=span)
    read = Portion(log.alerts, log.minutes, tally, log.carry, tape.position, tape.fingerprint())
    read = replace(read, year=log.year, last_minute=span[1]) if log.year else read
    return [read, replace(read, alerts=_NO_ALERTS, activity=_NO_ACTIVITY, tally=Tally(), ending=True)]


def ending(rest: bytes, source: Source, carry: Carry) -> Portion:
    """`rest` is the last line, if it lacks its newline."""
    if rest:
        portion = portion_of(blocks.read_block(rest, source, carry))
    else:
        portion = Portion(_NO_ALERTS, _NO_ACTIVITY, Tally(), carry)
    if reason := blocks.finish(portion.carry):
        unfinished = Tally(ignored=-1, rejected=1, rejects=[(portion.carry.line, reason)])
        portion = replace(portion, tally=portion.tally + unfinished)
    return replace(portion, ending=True)


def read_portions(job: Job, limit: int | None = None) -> Generator[Portion, None, None]:
    """Up to the end that the file has now, or for about `limit` bytes."""
    return with_year(job, lambda job: _portions(job, limit))


def with_year(job: Job, read: Callable[[Job], Iterator[Portion]]) -> Generator[Portion, None, None]:
    """A missing year is guessed from the first line. If the whole file shows another, the lines are read again."""
    if job.source.year is not None or "year" in job.carry.clock:
        yield from read(job)
        return
    latest = min(filter(None, [years.written_by(job.path), job.not_after]))
    job = replace(job, carry=replace(job.carry, clock=job.carry.clock | years.clock_until(latest)))
    rest, before = read(job), job
    for first in rest:
        if "year" in first.carry.clock:
            break
        yield first
        before = replace(job, offset=first.offset, carry=first.carry)
    else:
        return
    held = [first, *islice(rest, _MOST_HELD)]
    guess = first.carry.clock["first_year"]
    if held[-1].ending and not before.offset:
        back = years.years_too_late(held[-1].carry.clock, latest)
        year, last = (
            guess - back,
            max((end for portion in held for end in portion.tally.span), default=0) - back * _YEAR,
        )
    else:
        year, last = _infer_year(job)
    placed = chain(held, rest) if year == guess else read(replace(before, source=replace(job.source, year=year)))
    yield from (replace(portion, year=year, last_minute=last) for portion in placed)


class _NoSpool(Spool):
    def add(self, frame: pl.DataFrame) -> None: ...


def _infer_year(job: Job) -> tuple[int | None, int]:
    reading = read_file(job.path, job.source, 0, _NoSpool(SPOOL_SCHEMA), job.not_after)
    return reading.year, max(span_of(reading.activity()), default=0)


def _portions(job: Job, limit: int | None) -> Iterator[Portion]:
    with cutter_for(job, limit) as cutter:
        carry = job.carry
        for block in streams.read_blocks(iter(cutter), job.source, carry):
            offset, fingerprint = cutter.marks.popleft()
            carry = block.carry
            yield replace(portion_of(block), offset=offset, fingerprint=fingerprint)
        if cutter.rest is not None:
            last = ending(cutter.rest, job.source, carry)
            yield replace(last, offset=cutter.offset, fingerprint=cutter.fingerprint, damage=tuple(cutter.damage))
