"""Infers the year in which a file begins, from samples of its dates, before the file is read."""

import calendar
import io
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from itertools import groupby
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

from sitcast.core.reading import Source
from sitcast.readers import files, lines, stamps, streams, years
from sitcast.readers.batch import ParserState
from sitcast.readers.rotation import rotation
from sitcast.readers.years import SLACK

# At the start of a line, or of the line that a JSON record holds, where attackers cannot write. A year may follow.
_YEARLESS = re.compile(
    rb'\n(?:<\d{1,3}> ?| |\{(?:[^\n]{0,300}?")?(?:message|log|_raw|timestamp)" ?: ?")?'
    rb"([A-Za-z0-9\x80-\xff.]{3,11} +\d\d? |\d\d/\d\d-)\d\d:\d\d:\d\d(?! 20\d\d )"
)
_DATED = re.compile(rb"\n(?:<\d{1,3}>(?:1 )?)?(20\d\d-[01]\d-[0-3]\d)[T ]\d\d:")
_DATE_IN_NAME = re.compile(r"(20[0-9]{2})-?(0[1-9]|1[0-2])-?[0-3][0-9](?![0-9])")
_SAMPLE, _LEAST_STEP, _MOST_SAMPLES = 2048, 1 << 17, 1000  # bytes, bytes and a number
_FEW, _MANY = 0.01, 20  # a share of the lines, and a number of them
_EARLIEST = date(1990, 1, 1)
_LEAP_YEAR = stamps.STAND_IN_YEAR


class Span(NamedTuple):
    first_year: int
    last: date


@dataclass
class _Stretch:
    """Lines whose dates follow each other without a jump. Years count from the file's first line, which has 0."""

    year: int
    last: date  # in the stand-in year
    lines: int = 0
    days: int = 0
    leap_day_year: int | None = None


class FirstYears:
    """Remembers each file's span, since an older file of a rotated log cannot end after a newer one."""

    def __init__(self, paths: list[str]) -> None:
        self._numbered: dict[str, list[str]] = {}  # each log's files, newest first
        for path in sorted(paths, key=lambda path: rotation(path).order, reverse=True):
            # web.1.log and web.2.log may well be two machines' logs.
            if not rotation(path).date and path.startswith(rotation(path).log):
                self._numbered.setdefault(rotation(path).log, []).append(path)
        self._spans: dict[str, Span | None] = {}

    def start(self, path: str, source: Source, head: bytes | None = None) -> ParserState:
        """The state in which to read the file's first line. Its `head`, where at hand, spares opening it."""
        if source.year is None and is_yearless(_head(path) if head is None else head):
            newer = self._numbered.get(rotation(path).log, [])
            latest = date.max
            for each in newer[: newer.index(path) + 1] if path in newer else [path]:
                if each not in self._spans:
                    self._spans[each] = _span(each, latest)
                latest = span.last if (span := self._spans[each]) else latest
            if span := self._spans[path]:
                return ParserState(clock={"expected_year": span.first_year})
        return ParserState()


def _head(path: str) -> bytes:
    try:
        with files.open_file(path) as opened:
            return opened.head
    except OSError:
        return b""


def is_yearless(head: bytes) -> bool:
    text = streams.as_plain_text(files.Opened(io.BytesIO(head), [])).head
    return bool(_YEARLESS.search(_as_sample(text.lstrip(b"\0")[: 2 * _SAMPLE])))


def _as_sample(head: bytes) -> bytes:
    return b"\n" + lines.as_written(head).lstrip(b"\0 \xef\xbb\xbf")


def _span(path: str, not_after: date) -> Span | None:
    try:
        text, latest = b"".join(_samples(path)), min(_written_by(path), not_after)
    except OSError:
        return None
    if not (stretches := _stretches(text)):
        return None
    if present := _reaching(stretches, latest):
        end, year = present, years.last_year_with(present.last, latest + SLACK)
    else:
        end = _last_of_weight(stretches)
        year = years.last_year_with(end.last, min(latest, _dated_limit(text, stretches)) + SLACK)
    first_year = year - end.year
    # A 29 February shows the year, unless it is itself a stray date.
    while end.leap_day_year is not None and not calendar.isleap(first_year + end.leap_day_year):
        first_year -= 1
    return Span(first_year, years.in_year(end.last, first_year + end.year) or latest)


def _written_by(path: str) -> date:
    """No record is later than today, than the file's last change, or than the month in a rotated file's name."""
    limits = [datetime.now(UTC).date(), datetime.fromtimestamp(max(Path(path).stat().st_mtime, 0), UTC).date()]
    if named := _DATE_IN_NAME.search(Path(path).name):
        limits.append(date(int(named[1]), int(named[2]), 1) + timedelta(days=62))
    return min((limit for limit in limits if limit > _EARLIEST), default=limits[0])


def _samples(path: str) -> Iterator[bytes]:
    """The file's start, its end, and evenly spaced pieces between them."""
    with files.open_file(path) as packed:
        opened = streams.as_plain_text(packed)
        stream = opened.stream
        yield _as_sample(stream.read(files.HEAD_SIZE))
        if stream.seekable():
            size = os.fstat(stream.fileno()).st_size
            end = max(size - files.HEAD_SIZE, files.HEAD_SIZE)
            for start in range(files.HEAD_SIZE, end - _SAMPLE, max(_LEAST_STEP, size // _MOST_SAMPLES)):
                yield os.pread(stream.fileno(), _SAMPLE, start)
            yield os.pread(stream.fileno(), files.HEAD_SIZE, end)
            return
        last = b""
        while piece := stream.read(4 * _LEAST_STEP):
            yield last[:_SAMPLE]
            last = piece
        yield last


def _stretches(text: bytes) -> list[_Stretch]:
    stretches: list[_Stretch] = []
    clock = {"year": 0}
    for written, same in groupby(_YEARLESS.findall(text)):
        if (day := stamps.yearless_day(written.decode(errors="replace"))) is None:
            continue
        count = len(list(same))
        year = years.year_of(day, count, clock)
        if not stretches or (day - stretches[-1].last).days % 366 not in (0, 1, 365):
            stretches.append(_Stretch(year, day))
        stretch = stretches[-1]
        stretch.year, stretch.last, stretch.lines, stretch.days = year, day, stretch.lines + count, stretch.days + 1
        if day == date(_LEAP_YEAR, 2, 29):
            stretch.leap_day_year = year
    return stretches


def _reaching(stretches: list[_Stretch], latest: date) -> _Stretch | None:
    """The stretch that ends just when the file was last written, if what follows it looks like stray dates."""
    after = 0
    for place, stretch in enumerate(reversed(stretches)):
        end = years.in_year(stretch.last, years.last_year_with(stretch.last, latest + SLACK))
        # In a sparse log, some line bears today's date by chance.
        outweighs = stretch.lines >= _MANY and (after < stretch.lines or (place == 1 and stretches[-1].days == 1))
        if end and end >= latest - SLACK and (place == 0 or outweighs):
            return stretch
        after += stretch.lines
    return None


def _last_of_weight(stretches: list[_Stretch]) -> _Stretch:
    """The last stretch, but for a few lines at the very end that may bear stray dates."""
    spare = _FEW * sum(stretch.lines for stretch in stretches)
    for stretch in reversed(stretches[-3:]):
        if (spare := spare - stretch.lines) <= 0:
            return stretch
    return stretches[-1]


def _dated_limit(text: bytes, stretches: list[_Stretch]) -> date:
    """Where the same file also has lines with a year, the others lie within half a year of those."""
    dated = _DATED.findall(text)
    if len(dated) >= _FEW * sum(stretch.lines for stretch in stretches):
        with suppress(ValueError):
            return date.fromisoformat(median_low(dated).decode()) + timedelta(days=183)
    return date.max
