"""Works out which columns of a series file hold its times, values and series names."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl

from sitcast.core.errors import SitcastError
from sitcast.readers.tables.names import chosen_column, key, keys, listed, named, worded
from sitcast.readers.tables.numbers import share_of_numbers
from sitcast.readers.tables.spellings import looks_like_date
from sitcast.readers.tables.table import LINE
from sitcast.readers.tables.time_columns import TimeColumns, are_dates, time_columns

ALIASES = {
    "ds": keys("ds timestamp datetime date time day week bucket period hour ts dt month t step index"),
    "y": keys("y count value counts doc_count count_of_records"),
    "unique_id": keys(
        "unique_id series series_id item_id id name host hostname ip "
        "service category sensor site port dest_port dst_port sid signature_id rule_id"
    ),
    "parent": keys("parent"),
    "counts": keys("count counts doc_count count_of_records alerts events attacks hits attempts incidents total"),
}


@dataclass(frozen=True)
class Layout:
    time: TimeColumns
    values: list[str]
    ids: list[str]
    parent: str | None
    notes: tuple[str, ...]


def counts(name: str) -> bool:
    return key(name) in ALIASES["counts"]


def dates_down(rows: pl.DataFrame) -> pl.DataFrame:
    """Makes a table with a column for each date into one with a row for each."""
    dates = [name for name in rows.columns if looks_like_date(name)]
    if len(dates) < max(3, rows.width - 5):
        return rows
    labels = [name for name in rows.columns if name not in dates and key(name) not in ("total", "grandtotal", "sum")]
    return rows.unpivot(
        dates, index=[name for name in labels if name not in ("ds", "y")], variable_name="ds", value_name="y"
    )


def with_whole_dates(rows: pl.DataFrame) -> pl.DataFrame:
    """Joins columns of years, months and days, unless another column has the date."""
    parts = [named(rows.columns, usual)[:1] for usual in (("year",), ("month",), ("day", "tag"))]
    if not all(parts) or any(looks_like_date(str(cell)) for cell in rows.row(len(rows) // 2)):
        return rows
    names = [name for (name,) in parts]
    date = pl.concat_str((pl.col(name).cast(pl.String).str.strip_chars() for name in names), separator="-")
    return rows.select(date.alias("ds"), pl.exclude(*names, "ds"))


def find_layout(rows: pl.DataFrame, columns: Mapping[str, str], file: str) -> Layout:
    names = [name for name in rows.columns if name != LINE]
    chosen = {field: chosen_column(names, typed, file) for field, typed in columns.items()}
    free = [name for name in names if name not in chosen.values()]
    date = chosen.get("ds") or _time_column(rows, free, file)
    free = [name for name in free if name != date and not _is_bookkeeping(rows[name])]
    time = time_columns(date, free if len(free) > 1 or "y" in chosen else [], rows)
    parent = chosen.get("parent") or next(iter(named(free, ALIASES["parent"])), None)
    free = [name for name in free if name not in (*time, parent)]

    # Beside a column of dates, others such as `week` and `year` describe the date and are no series.
    of_date = named(free, (*ALIASES["ds"], "year", "weekday"))
    numeric = [name for name in free if name not in of_date and share_of_numbers(rows[name]) > 0.5]
    numeric = [name for name in numeric if not _labels_rows(rows[name], rows, time)]
    values = [chosen["y"]] if "y" in chosen else named(free, ALIASES["y"])[:1] or numeric
    if not values:
        problem = f"no column holds numbers, among {listed(names)}; name it with --column y=NAME"
        raise SitcastError(f"{problem}, or count a table of events with `sitcast assess`", file)
    unused = [name for name in numeric if name not in values and not columns and key(values[0]) != "y"]
    notes = (f"the values are {values[0]!r}; --column y=NAME chooses among {listed(unused)}",) if unused else ()

    others = [name for name in free if name not in values and name not in numeric]
    ids = [chosen["unique_id"]] if "unique_id" in chosen else _id_columns(rows, others, time.names)
    return Layout(time, values, ids, parent, notes)


def _time_column(rows: pl.DataFrame, names: list[str], file: str) -> str:
    usual = named(names, ALIASES["ds"])
    for name in usual + names:
        if are_dates(rows[name], numbers=name in usual or name == names[0]):
            return name
    if not usual:
        raise SitcastError(
            f"no column holds dates or times, among {listed(names)}; name it with --column ds=NAME", file
        )
    return usual[0]


def _is_bookkeeping(cells: pl.Series) -> bool:
    """Splunk's `_span`, or the row numbers that pandas and R write by default."""
    if cells.name not in ("column 1", "Unnamed: 0"):
        return cells.name.startswith("_")
    numbers = cells.head(100).cast(pl.String).cast(pl.Int64, strict=False)
    return not numbers.has_nulls() and bool((numbers.diff() == 1).all())


def _labels_rows(numbers: pl.Series, rows: pl.DataFrame, time: TimeColumns) -> bool:
    """A column such as `port` names series, unless each time has one row and it varies: then it is a series itself."""
    if not (key(numbers.name) in ALIASES["unique_id"] or worded([numbers.name], r"\b(?:port|id|code)$")):
        return False
    return (
        key(numbers.name) == "uniqueid" or numbers.n_unique() == 1 or _combinations(rows, time.names) < 0.9 * len(rows)
    )


def _combinations(rows: pl.DataFrame, names: list[str]) -> int:
    """Hashes are counted several times faster than rows."""
    return rows.select(pl.col(names).to_physical()).hash_rows().n_unique()


def _id_columns(rows: pl.DataFrame, others: list[str], when: list[str]) -> list[str]:
    """Columns that tell rows of one time apart. Where there is one series, only a column that names it."""
    if usual := named(others, ("uniqueid",)):
        return usual
    usual = named(others, ALIASES["unique_id"])
    if not others:
        return []
    apart = _combinations(rows, when)
    if apart > 0.9 * len(rows):
        return [name for name in usual if rows[name].n_unique() <= len(rows) / 3 and rows[name].null_count() < 3][:1]
    ids: list[str] = []
    for name in dict.fromkeys(usual + others):
        if apart == len(rows) or rows[name].n_unique() == len(rows):
            continue
        if (further := _combinations(rows, [*when, *ids, name])) > apart:
            ids, apart = [*ids, name], further
    return sorted(ids, key=lambda name: (usual + others).index(name))
