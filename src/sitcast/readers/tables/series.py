"""Series files."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class SeriesFile:
    file: str
    frame: pl.DataFrame
    notes: tuple[str, ...]


def read_series(
    path: str,
    *,
    tz: str | None = None,
    date_format: str | None = None,
    decimal: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> SeriesFile:
    return SeriesFile(
        path,
        pl.read_csv(sys.stdin.buffer.read() if path == "-" else path, try_parse_dates=True, infer_schema_length=None),
        (),
    )


def series_times(text: pl.Series, *, tz: str | None, date_format: str | None) -> tuple[pl.Series, tuple[str, ...]]:
    return text.str.to_datetime(date_format), ()
