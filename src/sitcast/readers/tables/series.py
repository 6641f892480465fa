"""Series files: long (`unique_id,ds,y`), wide (a column or a row for each series), or just `date,count`."""

import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import polars as pl

from sitcast.core.errors import SitcastError
from sitcast.core.zones import check_zone
from sitcast.readers.distinct import Distinct, is_text, new_categorical, per_distinct
from sitcast.readers.tables.dates import DateStyle, in_stated_zones, instants
from sitcast.readers.tables.load import file_name, is_total, open_named, read_rows
from sitcast.readers.tables.names import known_keys
from sitcast.readers.tables.numbers import read_numbers
from sitcast.readers.tables.series_layout import ALIASES, Layout, counts, dates_down, find_layout, with_whole_dates
from sitcast.readers.tables.table import LINE
from sitcast.readers.tables.words import shown
from sitcast.readers.tables.zones import zone_of_offsets

MAX_BYTES = 2 << 30
MAX_CELLS = 150_000_000
Notes = tuple[str, ...]


@dataclass(frozen=True)
class SeriesFile:
    file: str
    frame: pl.DataFrame  # unique_id, ds, y, line, and parent if the file has it
    notes: Notes


def read_series(
    path: str,
    *,
    tz: str | None = None,
    date_format: str | None = None,
    decimal: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> SeriesFile:
    file, columns = file_name(path), columns or {}
    with open_named(path, MAX_BYTES) as stream:
        rows, separator = read_rows(stream, file, known_keys(ALIASES, columns), MAX_CELLS)
    if rows.is_empty():
        raise SitcastError("the table has no rows, which is too little history for a forecast", file)
    rows = with_whole_dates(dates_down(rows))
    layout = find_layout(rows, columns, file)
    distinct = layout.time.distinct(rows)
    firsts = rows[distinct.rows]
    times, notes = _times(layout.time.written(firsts), firsts[LINE], layout.time.zones(firsts), file, tz, date_format)
    times = distinct.expand(times)
    whole = all(map(counts, layout.values))
    numbers = partial(read_numbers, file=file, decimal=decimal, separator=separator, counts=whole)
    if times.has_nulls():
        _check_undated(rows, times, layout, file, numbers)
        rows, times = rows.filter(times.is_not_null()), times.drop_nulls()

    # The columns of a wide table share one number format, so they are read as one.
    cells = pl.concat([rows.select(y=name) for name in layout.values], how="vertical_relaxed")["y"]
    frame = pl.concat([pl.DataFrame({"ds": times, "line": rows[LINE]})] * len(layout.values))
    frame = frame.with_columns(unique_id=_ids(rows, times, layout, file), y=numbers(cells, frame["line"]))
    if layout.parent and len(layout.values) == 1:
        frame = frame.with_columns(parent=_labels(rows[layout.parent]))
    return SeriesFile(file, frame, notes + layout.notes)


def series_times(cells: pl.Series, *, tz: str | None, date_format: str | None) -> tuple[pl.Series, Notes]:
    """For a frame whose times are text."""
    distinct = Distinct(cells)
    times, notes = _times(distinct.values, distinct.rows, "", None, tz, date_format)
    for text in distinct.values.filter(times.is_null()).drop_nulls():
        raise SitcastError(_unreadable(text))
    return distinct.expand(times), notes


def _times(
    cells: pl.Series, lines: pl.Series, zones: pl.Series | str, file: str | None, tz: str | None, pattern: str | None
) -> tuple[pl.Series, Notes]:
    """Dates, times with or without a zone, or integers, whichever is written; null for the rest."""
    if cells.dtype.is_temporal():
        return cells, ()
    text, zone = cells.cast(pl.String), tz and check_zone(tz)
    style = DateStyle.of(text, lines, file, pattern=pattern, zone=zone or "UTC")
    read = in_stated_zones(style.read(text), zones)
    notes: Notes = ("the times are read as a spreadsheet's day numbers",) if style.numbers == "serial" else ()
    dated = read.drop_nulls("clock")
    if dated.is_empty():
        numbers = text.str.strip_chars().str.strip_suffix(".0")
        times = numbers.cast(pl.Int64, strict=False)
    elif not dated["timed"].any():
        times = read["clock"].dt.date()
    elif dated["offset"].null_count() == len(dated):
        times = read["clock"]
    else:
        moments = instants(read, "UTC")
        fitting = zone or zone_of_offsets(moments, read["offset"])
        if not zone and not re.match("UTC|Etc/", fitting or ""):
            which = f"fit {fitting}, whose clock is used" if fitting else "fit no one zone, so UTC is used"
            notes += (f"the times' offsets {which}; --tz chooses another",)
        times = instants(read, fitting or "UTC").dt.convert_time_zone(fitting or "UTC")
    return times, notes


def _unreadable(text: object) -> str:
    if not str(text or "").strip():
        return "the row has no date"
    return f"{shown(text)} is not a date or time; correct it, or give its pattern with --date-format"


def _check_undated(
    rows: pl.DataFrame, times: pl.Series, layout: Layout, file: str, numbers: Callable[..., pl.Series]
) -> None:
    """Only totals, units and remarks may lack a date."""
    undated = rows.filter(times.is_null())
    text = layout.time.written(undated).cast(pl.String).fill_null("").str.strip_chars()
    has_digit = [pl.col(name).cast(pl.String).str.contains(r"\d").fill_null(False) for name in layout.values]
    dated_lines = rows[LINE].filter(times.is_not_null())
    if dated_lines.is_empty():
        raise SitcastError(_unreadable(text[0]), file, undated[LINE][0])
    has_value = undated.select(pl.any_horizontal(has_digit)).to_series()
    inside = undated[LINE].is_between(dated_lines[0], dated_lines[-1])
    wrong = (has_value | (inside & text.str.contains(r"\d"))) & ~is_total(undated)
    if wrong[-1] and not text[-1] and not inside[-1]:  # a total needs no label if it is the column's sum
        summed = pl.concat([rows.filter(times.is_not_null()), undated[-1]])
        values = numbers(summed[layout.values[0]], summed[LINE])
        wrong[-1] = not math.isclose(values[:-1].sum(), values[-1] or 0, rel_tol=1e-3)
    if wrong.any():
        raise SitcastError(_unreadable(text.filter(wrong)[0]), file, undated[LINE].filter(wrong)[0])


def _ids(rows: pl.DataFrame, times: pl.Series, layout: Layout, file: str) -> pl.Series:
    labels = [_labels(rows[name]) for name in layout.ids]
    for label in labels:
        if label.has_nulls():
            raise SitcastError(f"the row has no {label.name!r}", file, rows[LINE].filter(label.is_null())[0])
        # Two names that differ only in an accent would become one series.
        if is_text(label) and (garbled := per_distinct(label, lambda ids: ids.str.contains("\ufffd"))).any():
            raise SitcastError(
                f"letters are lost in {shown(label.filter(garbled)[0])}", file, rows[LINE].filter(garbled)[0]
            )
    for name in layout.values if len(layout.values) > 1 else ():
        if "\ufffd" in name:
            raise SitcastError(f"letters are lost in {shown(name)}", file)
    if not labels:
        names = [name.lower() for name in layout.values] if len(layout.values) == 1 else layout.values
        names = ["series" if re.fullmatch(r"column \d+|y", name) and len(names) == 1 else name for name in names]
        return pl.concat([pl.repeat(name, len(rows), eager=True) for name in names])
    ids = labels[0] if len(labels) == 1 else pl.select(pl.concat_str(labels, separator="/")).to_series()
    if is_text(ids):
        ids = _one_spelling(ids, times)
    return ids if len(layout.values) == 1 else pl.concat([ids.cast(pl.String) + f"/{name}" for name in layout.values])


def _labels(cells: pl.Series) -> pl.Series:
    """Without the apostrophe that keeps a spreadsheet from running them."""
    if not is_text(cells):
        return cells
    distinct = Distinct(cells)
    tidy = distinct.values.str.normalize("NFC").str.strip_chars().str.replace(r"^'( *[=+\-@])", "${1}")
    return distinct.expand(tidy.replace("", None).cast(new_categorical()))


def _one_spelling(ids: pl.Series, times: pl.Series) -> pl.Series:
    """Ids that differ only in letter case or a final period are one series, unless both have rows for one time."""
    distinct = Distinct(ids)
    folded = pl.col("id").str.normalize("NFKC").str.to_lowercase().str.strip_suffix(".")
    if distinct.values.to_frame("id").select(folded.n_unique()).item() == len(distinct.values):
        return ids
    rows = pl.DataFrame({"id": ids.cast(pl.String), "ds": times})
    counted = rows["id"].value_counts().sort("count", "id", descending=True)
    counted = counted.with_columns(usual=pl.col("id").first().over(folded)).filter(pl.len().over(folded) > 1)
    apart = rows.join(counted, on="id").unique().filter(pl.struct("usual", "ds").is_duplicated())["usual"]
    merged = counted.filter(~pl.col("usual").is_in(apart.implode()))
    return distinct.expand(distinct.values.replace(merged["id"], merged["usual"]).cast(new_categorical()))
