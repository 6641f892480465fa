"""What reading takes and gives: a job, and batches that each end at a checkpoint."""

from dataclasses import dataclass, field
from typing import Any

import polars as pl

from sitcast.core.alerts import ACTIVITY_SCHEMA, ALERT_SCHEMA
from sitcast.core.reading import Source, Unread
from sitcast.readers import unread
from sitcast.readers.fingerprint import Fingerprint, Head
from sitcast.readers.records import Context

REJECTS_SHOWN = 10
# Alerts and context records, with their line in the file and what merging needs.
ROW_SCHEMA = pl.Schema({**ALERT_SCHEMA, "line": pl.UInt32(), "output": pl.Categorical(), "finding": pl.Categorical()})
# Each minute in which a sensor wrote: how many records were alerts, and where in the file its records stand.
MINUTE_SCHEMA = pl.Schema(
    {**ACTIVITY_SCHEMA, "alerts": pl.UInt32(), "first_line": pl.UInt32(), "last_line": pl.UInt32()}
)
_NO_ROWS, _NO_MINUTES = ROW_SCHEMA.to_frame(), MINUTE_SCHEMA.to_frame()  # making one takes a millisecond


@dataclass(frozen=True)
class ParserState:
    """What earlier lines leave for later ones. It holds only JSON values, so that the store can keep it."""

    line: int = 1  # the number of the next line
    context: Context = field(default_factory=dict)  # the file's usual format, Zeek's columns, an unfinished record
    clock: dict[str, Any] = field(default_factory=dict)  # the year, the last day, the side of a clock change
    sessions: dict[str, Any] = field(default_factory=dict)  # open sshd and Cowrie sessions


@dataclass(frozen=True)
class Checkpoint:
    """Where reading goes on."""

    state: ParserState = field(default_factory=ParserState)
    offset: int = 0  # of the next line, in the decompressed content
    fingerprint: Fingerprint | None = None  # of all that was read, an unfinished line included


@dataclass(frozen=True)
class Job:
    """A file to read from a checkpoint on."""

    path: str
    source: Source
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    stamp: tuple[int, int, int] | None = None  # a regular file's inode, size and time of change
    head: Head | None = None  # what the file must still begin with
    stop: int | None = None  # the offset of a line at which to stop, if not the file's end
    first_line: int = 0  # of a table or a JSON document, rows before this line are left out
    log: str = ""  # the same for all the rotated files of one log

    @property
    def key(self) -> tuple[str, str]:
        return self.source.site, self.path

    def follows(self, other: "Job") -> bool:
        """Whether it starts a file of the same log, in which the other's login sessions go on."""
        return (self.source.site, self.log) == (other.source.site, other.log) and not self.checkpoint.offset


@dataclass(frozen=True)
class Counts:
    """Where some records went. Each is an alert, ignored or rejected."""

    alert_records: int = 0
    ignored: int = 0
    rejected: int = 0
    formats: tuple[str, ...] = ()
    rejects: tuple[tuple[int, str], ...] = ()  # the line and the reason, for the first few
    notes: tuple[str, ...] = ()  # what was assumed, without the file's name
    year: int | None = None  # of the first line, where it had to be inferred
    is_cut_short: bool = False  # the file is an archive that ends too early
    unread: tuple[Unread, ...] = ()  # among the ignored

    @property
    def records(self) -> int:
        return self.alert_records + self.ignored + self.rejected

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.alert_records + other.alert_records,
            self.ignored + other.ignored,
            self.rejected + other.rejected,
            tuple(sorted({*self.formats, *other.formats})),
            (*self.rejects, *other.rejects)[:REJECTS_SHOWN],
            tuple(dict.fromkeys([*self.notes, *other.notes])),
            self.year or other.year,
            self.is_cut_short or other.is_cut_short,
            unread.added([*self.unread, *other.unread]),
        )


@dataclass(frozen=True)
class Batch:
    """What some lines of a file gave.

    A provisional batch holds only if the file stays as it is: an unfinished last line, the end of an archive, or any
    part of a table. When such a file changes, it is read again from the last batch that was not provisional.
    """

    rows: pl.DataFrame = field(default_factory=lambda: _NO_ROWS)
    minutes: pl.DataFrame = field(default_factory=lambda: _NO_MINUTES)
    counts: Counts = field(default_factory=Counts)
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    provisional: bool = False


def minutes_of(records: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """MINUTE_SCHEMA and the `keys`, from records with a "site", "sensor", "time", "line" and whether an "alert"."""
    line = pl.col("line")
    minutes = records.group_by("site", "sensor", pl.col("time").dt.truncate("1m"), *keys).agg(
        alerts=pl.col("alert").sum(), first_line=line.min(), last_line=line.max()
    )
    return minutes.drop_nulls("time").cast(MINUTE_SCHEMA).select(*MINUTE_SCHEMA, *keys)
