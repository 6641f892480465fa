"""Reads many small logs as one block, since a block's fixed cost outweighs a small file's lines.

A file is read in this way only if the result is sure to be that of reading it alone.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitcast.core.reading import FileAccount, Source
from sitcast.readers import accounts, blocks, files, formats, lines, streams, years
from sitcast.readers.blocks import Carry, Decoded
from sitcast.readers.file_reading import FileReading
from sitcast.readers.records import Context
from sitcast.readers.spool import Spool

MOST_FILES, FEWEST_FILES = 512, 3
LARGEST_FILE, MOST_BYTES = 1 << 19, 1 << 24  # unpacked
LONGEST_SPAN = timedelta(days=30)  # within which no time can be a wild one
# Routine records of one minute are decoded as one. Between two files, this one ends such a run.
_PARTINGS = {"eve": b'{"timestamp":"2004-02-29T03:17:00.000000+0000","event_type":"stats"}\n'}
_ZEEK_HEADER = re.compile(rb"(?:#.*\n)*?(#fields\t.*\n)")
_FILE, _TIME = pl.col("file"), pl.col("time")


@dataclass(frozen=True)
class SmallLog:
    """A whole file, in which no record is rejected."""

    content: bytes
    alerts: pl.DataFrame  # ALERT_SCHEMA and EXTRA_SCHEMA
    minutes: pl.DataFrame  # ACTIVITY_SCHEMA, and whether there were "alerts"
    ignored: int
    formats: list[str]
    outputs: list[str]
    days: dict[date, int]  # alert records
    first: datetime  # minute
    last: datetime
    carry: Carry
    year: int | None  # of the first line, where it was inferred

    def fits(self, not_after: datetime | None) -> bool:
        """Whether its year stands, now that the end of the next file in its rotated set is known."""
        return self.year is None or not_after is None or self.last <= not_after

    def reading(self, path: str, site: str, origin: int, spool: Spool) -> FileReading:
        own = pl.lit(origin, pl.UInt32)
        spool.add(self.alerts.with_columns(origin=own))
        minutes = [self.minutes.with_columns(origin=own)]
        account = FileAccount(path, accounts.shown_formats(self.formats), site=site)
        reading = FileReading(account, origin, spool, minutes, outputs=set(self.outputs), year=self.year)
        reading.count(self.alerts.height, self.ignored)
        return reading


class _Kind(NamedTuple):
    """What files must share to be decoded together."""

    settings: str
    module: str
    header: bytes


class _File(NamedTuple):
    place: int
    path: str
    source: Source
    content: bytes


def read_each(named: Sequence[tuple[str, Source]]) -> Iterator[SmallLog | None]:
    """For each path, in order. None is for a file that must be read alone."""
    start = 0
    while start < len(named):
        kinds: dict[_Kind, list[_File]] = defaultdict(list)
        size, stop = 0, start
        while stop < min(len(named), start + MOST_FILES) and size < MOST_BYTES:
            path, source = named[stop]
            if len(named) >= FEWEST_FILES and (content := _content(path)) and (kind := _kind(content, source)):
                kinds[kind].append(_File(stop, path, source, content))
                size += len(content)
            stop += 1
        read = {place: log for kind, alike in kinds.items() for place, log in _read_alike(alike, kind)}
        yield from map(read.get, range(start, stop))
        start = stop


def _content(path: str) -> bytes | None:
    try:
        if path == files.STANDARD_INPUT or not Path(path).is_file() or Path(path).stat().st_size > LARGEST_FILE:
            return None
        with files.open_file(path) as opened:
            content = opened.stream.read(LARGEST_FILE + 1)
            sound = not (opened.damage or streams.unreadable(opened))
    except OSError:
        return None
    return content if sound and len(content) <= LARGEST_FILE and content.endswith(b"\n") else None


def plain_format(head: bytes) -> formats.Format | None:
    """That of a log which is one record a line, if its first line leaves no doubt."""
    first = head[: max(head.find(b"\n", 0, files.HEAD_SIZE), 0)].removesuffix(b"\r").decode(errors="replace")
    if not (first.replace("\t", "").isprintable() and streams.is_bare_lines(head[: files.HEAD_SIZE])):
        return None
    return next((known for known in formats.FORMATS if known.is_marked(first)), None)


def _kind(content: bytes, source: Source) -> _Kind | None:
    known = plain_format(content)
    header = _ZEEK_HEADER.match(content) if content.count(b"#fields\t") == 1 else None
    if known is None or (known.follows and not header):
        return None
    return _Kind(repr(replace(source, path="")), known.module, header[1] if header else b"")


def _read_alike(alike: list[_File], kind: _Kind) -> Iterator[tuple[int, SmallLog]]:
    if len(alike) < FEWEST_FILES:
        return
    records, context = _decode(alike, kind.module)
    if records.is_empty() or records["context"].any() or set(context) - {"usual", kind.module}:
        return
    settings = alike[0].source
    if not (settled := _settle_together(records, settings) or _settle_each(records, alike)):
        return
    alerts, carries = settled.alerts, settled.carries
    minutes = pl.concat([settled.activity.with_columns(alerts=False), _activity(alerts).with_columns(alerts=True)])
    spans = _by_file(minutes, first=_TIME.min(), last=_TIME.max())
    sizes = _by_file(records, size=pl.col("records").fill_null(1).sum(), found=pl.col("format").unique().drop_nulls())
    outputs = _by_file(alerts, outputs=pl.col("output").unique())
    days: dict[int, dict[date, int]] = defaultdict(dict)
    for number, day, count in alerts.group_by("file", _TIME.dt.date()).len().rows():
        days[number][day] = count
    own_alerts, own_minutes = _apart(alerts, len(alike)), _apart(minutes, len(alike))
    for number, (first, last) in spans.items():
        if last - first < LONGEST_SPAN:
            file, (size, found), carry = alike[number], sizes[number], carries[number]
            log = SmallLog(
                content=file.content,
                alerts=own_alerts[number],
                minutes=own_minutes[number],
                ignored=size - own_alerts[number].height,
                formats=sorted(found),
                outputs=outputs[number][0] if number in outputs else [],
                days=days[number],
                first=first,
                last=last,
                carry=replace(carry, line=file.content.count(b"\n") + 1, context=context),
                year=carry.clock.get("first_year") if settings.year is None else None,
            )
            yield file.place, log


def _decode(alike: list[_File], module: str) -> tuple[pl.DataFrame, Context]:
    """The records of those files whose own are all sound, each with its "file" and its "line" there."""
    pieces = [piece for file in alike for piece in (file.content, _PARTINGS.get(module, b""))]
    context = {"usual": module}
    split = lines.split(b"".join(pieces), formats.skim(context))
    decoded = blocks.decode(split, context)
    starts = np.cumsum([0, *(piece.count(b"\n") for piece in pieces)])

    def piece_of(frame: pl.DataFrame) -> NDArray[np.intp]:
        return np.searchsorted(starts, frame["line"].to_numpy(), side="right") - 1

    records, piece = decoded.records, piece_of(decoded.records)
    # A row can stand for several lines. Where those reach into the next file, the sums up to there differ.
    stood_for = np.bincount(piece, records["records"].fill_null(1).to_numpy(), len(pieces))
    ends_well = np.cumsum(stood_for - np.bincount(piece_of(split.frame), minlength=len(pieces))) == 0
    sound = ends_well & np.r_[True, ends_well[:-1]]
    sound[piece[records["problem"].is_not_null().to_numpy()]] = sound[1::2] = False
    numbered = records.with_columns(
        pl.col("line") - pl.Series(starts[piece], dtype=pl.UInt32), file=pl.Series(piece // 2, dtype=pl.UInt32)
    )
    return numbered.filter(sound[piece]), decoded.context


class _Settled(NamedTuple):
    alerts: pl.DataFrame  # with their "file", as the activity has
    activity: pl.DataFrame
    carries: dict[int, Carry]


def _settle_together(records: pl.DataFrame, settings: Source) -> _Settled | None:
    """None if a record may owe something to an earlier one, or is rejected."""
    if records.select(pl.col("yearless").any() | pl.col("step").is_not_null().any()).item():
        return None
    # Only alerts come back one by one, so here every record with a time passes for one.
    is_alert = pl.col("alert").fill_null(False)
    timed = records.filter(is_alert | _TIME.is_not_null() | pl.col("local").is_not_null())
    block = blocks.settle(Decoded(timed.with_columns(alert=True), 0, {}), settings, Carry())
    if block.rejected or block.carry.sessions or set(block.carry.clock) - {"dated"}:
        return None
    rows = block.alerts.with_columns(timed["file"])
    lasts = _by_file(rows, dated=(_TIME.max() - settings.clock_offset).dt.epoch("us"))
    carries = {number: Carry(clock={"dated": dated}) for number, (dated,) in lasts.items()}
    return _Settled(rows.filter(timed.select(is_alert).to_series()), _activity(rows), carries)


def _settle_each(records: pl.DataFrame, alike: list[_File]) -> _Settled | None:
    """Leaves out the files with a rejected record, and those whose first line misleads about the year."""
    alerts, activity, carries = [], [], {}
    for number, (file, own) in enumerate(zip(alike, _apart(records.sort("row"), len(alike)), strict=True)):
        if own.is_empty():
            continue
        with suppress(OSError):
            latest, mark = years.written_by(file.path), pl.lit(number, pl.UInt32)
            start = Carry(clock=years.clock_until(latest))
            block = blocks.settle(Decoded(own, 0, {}), file.source, start)
            is_guess = file.source.year is None and "year" in block.carry.clock
            if not (block.rejected or (is_guess and years.years_too_late(block.carry.clock, latest))):
                alerts.append(block.alerts.with_columns(file=mark))
                activity.append(block.activity.with_columns(file=mark))
                carries[number] = block.carry
    return _Settled(pl.concat(alerts, rechunk=True), pl.concat(activity), carries) if carries else None


def _activity(rows: pl.DataFrame) -> pl.DataFrame:
    minutes = rows.select("site", "sensor", _TIME.dt.truncate("1m"), "file").unique()
    return minutes.with_columns(pl.col("site", "sensor").cast(pl.String))


def _by_file(rows: pl.DataFrame, **values: pl.Expr) -> dict[int, list[Any]]:
    return {number: found for number, *found in rows.group_by("file").agg(**values).rows()}


def _apart(rows: pl.DataFrame, count: int) -> list[pl.DataFrame]:
    """Each file's rows, in their order."""
    rows = rows.sort("file", maintain_order=True)
    edges, rows = np.searchsorted(rows["file"].to_numpy(), range(count + 1)).tolist(), rows.drop("file")
    return [rows.slice(start, stop - start) for start, stop in pairwise(edges)]
