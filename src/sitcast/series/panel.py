"""Frames and files of `unique_id, ds, y` become histories, and results go back in the types that came in."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any, TypedDict, Unpack

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitcast.core.errors import SitcastError
from sitcast.core.grid import parse_duration
from sitcast.readers.tables.series import read_series
from sitcast.series.grouping import Group, group_series
from sitcast.series.pandas_frames import from_pandas, to_pandas
from sitcast.series.rows import SeriesRows, sort_rows

COLUMNS = ("unique_id", "ds", "y", "parent")


class SeriesOptions(TypedDict, total=False):
    """How a frame or file of series is read; `sitcast.forecast` describes them."""

    tz: str | None
    every: str | timedelta | None
    date_format: str | None
    decimal: str | None
    columns: Mapping[str, str] | None


@dataclass(frozen=True)
class Panel:
    """All the series of one frame or file."""

    ids: pl.Series  # sorted, of the input's type
    groups: tuple[Group, ...]  # one for each grid and origin; a whole tree is in one group
    parents: NDArray[np.intp]  # each series' parent among `ids`, or -1
    notes: tuple[str, ...]  # what was assumed
    pandas_types: dict[str, Any] | None = None

    def like_input(self, result: pl.DataFrame) -> Any:
        """The result as the kind of frame that came in; Polars for a file."""
        return result if self.pandas_types is None else to_pandas(result, self.pandas_types)


def load_panel(series: Any, **options: Unpack[SeriesOptions]) -> Panel:
    """`series` is a Polars or pandas frame, a file's path, or "-"."""
    if unknown := options.keys() - SeriesOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    tz, every, date_format = options.get("tz"), options.get("every"), options.get("date_format")
    decimal, columns = options.get("decimal"), options.get("columns") or {}
    if unknown := set(columns) - set(COLUMNS):
        raise SitcastError(f"a series has no field {min(unknown)!r}; its fields are {', '.join(COLUMNS)}")
    pandas_types = None
    if isinstance(series, str | os.PathLike):
        read = read_series(os.fspath(series), tz=tz, date_format=date_format, decimal=decimal, columns=columns)
        rows = sort_rows(read.frame, tz=tz, file=read.file, notes=read.notes)
    else:
        frame, pandas_types = _select(series, columns)
        rows = sort_rows(frame, tz=tz, date_format=date_format)
    parents = _parents(rows)
    groups = group_series(rows, parents, parse_duration(every) if isinstance(every, str) else every)
    notes = rows.notes
    if rows.file and (absent := sum(group.absent for group in groups)):  # an export may have left out its zeros
        notes += (f"{absent:,} of the buckets have no row and count as unknown; write 0 where nothing happened",)
    if unfinished := [group for group in groups if _ends_now(group)]:
        for group in unfinished:
            group.history.values[:, -1] = np.nan
        notes += ("the last bucket has not finished yet, so it counts as unknown",)
    ids = rows.ids.cast(pl.String) if rows.file and isinstance(rows.ids.dtype, pl.Categorical) else rows.ids
    return Panel(ids, groups, parents, notes, pandas_types)


def _ends_now(group: Group) -> bool:
    history = group.history
    return not group.numbering and history.grid.index(datetime.now(UTC)) == history.length - 1


def _select(series: Any, columns: Mapping[str, str]) -> tuple[pl.DataFrame, dict[str, Any] | None]:
    if isinstance(series, pl.LazyFrame):
        series = series.collect()
    if not isinstance(series, pl.DataFrame):
        if not any(
            kind.__module__.startswith("pandas") and kind.__name__ == "DataFrame" for kind in type(series).mro()
        ):
            raise SitcastError(f"expected a Polars or pandas frame or a file's path, not {type(series).__name__}")
        series = series.reset_index([name for name in series.index.names if name and name not in series.columns])
    names = {field: columns.get(field, field) for field in COLUMNS}
    for field in ("ds", "y", *columns):
        if names[field] not in series.columns:
            found = ", ".join(map(str, series.columns))
            raise SitcastError(
                f"the frame has no column {names[field]!r}; it needs unique_id, ds and y, and has {found}"
            )
    names = {field: name for field, name in names.items() if name in series.columns}
    if isinstance(series, pl.DataFrame):
        return series.select(**{field: series[name] for field, name in names.items()}), None
    return from_pandas(series, names), {field: series[name].dtype for field, name in names.items()}


def _parents(rows: SeriesRows) -> NDArray[np.intp]:
    """A parent that the frame lacks makes a root, so that a filtered tree still works."""
    if "parent" not in rows.frame.columns:
        return np.full(len(rows.ids), -1)
    names = rows.frame["parent"].gather(rows.ends - 1)
    names = names.cast(rows.ids.dtype if rows.ids.dtype.is_numeric() else pl.String, strict=False)
    index = {name: number for number, name in enumerate(rows.ids)}
    return np.array([index.get(name, -1) for name in names], dtype=np.intp)
