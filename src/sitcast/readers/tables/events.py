"""Any CSV, JSON Lines or Parquet table of events, read by its column names."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

import polars as pl

from sitcast.core.errors import SitcastError
from sitcast.core.reading import Reject, Source


class NotAnEventTable(SitcastError):
    """The file is something else. The message says why, without the file's name."""


@dataclass(frozen=True)
class EventBatch:
    """Some rows of a table. Each is one row of `alerts`, ignored or rejected."""

    alerts: pl.DataFrame  # ALERT_SCHEMA, with the source's zone, clock offset, site and sensor applied
    activity: pl.DataFrame  # ACTIVITY_SCHEMA, from alerts and ignored rows alike
    ignored: int
    rejected: int
    rejects: tuple[Reject, ...]  # the first few


@dataclass(frozen=True)
class EventTable:
    format: str  # "table", "splunk", "kibana" or "ait-ads"
    batches: Iterator[EventBatch]  # reads the stream, so use it up while that is open
    notes: tuple[str, ...]  # what was assumed; each names the file


def read_event_table(path: str, stream: IO[bytes], source: Source) -> EventTable:
    """`stream` is decompressed and at its start, and need not be seekable; `path` only names it in messages.

    Raises NotAnEventTable before the first batch, and SitcastError for a table that needs a flag to be read rightly.
    """
    raise NotAnEventTable("it has no column of times")
