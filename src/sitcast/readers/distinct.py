"""Columns repeat their values, so text is examined once for each that differs."""

from collections.abc import Callable
from typing import TypeVar, cast

import polars as pl

Results = TypeVar("Results", pl.Series, pl.DataFrame)


def new_categorical() -> pl.Categorical:
    """Its own dictionary keeps the codes small, and is freed with the column."""
    return pl.Categorical(pl.Categories.random())


def is_text(cells: pl.Series) -> bool:
    return isinstance(cells.dtype, pl.String | pl.Categorical | pl.Enum)


class Distinct:
    """A column's different `values`, null among them, and the `rows` in which each first stands."""

    def __init__(self, cells: pl.Series) -> None:
        if is_text(cells):
            codes = (cells.cast(new_categorical()) if cells.dtype == pl.String else cells).to_physical()
        else:
            kinds = cells.unique()
            codes = cells.replace_strict(kinds, _places(len(kinds)))
        self._size = cast(int, codes.max() or 0) + 2
        self._codes = codes.cast(pl.UInt32).fill_null(self._size - 1)
        self.rows = self._codes.arg_unique()
        self.values = cells[self.rows].cast(pl.String if is_text(cells) else cells.dtype)

    def expand(self, results: Results) -> Results:
        """From a result for each of the `values`, one for each row."""
        places = pl.zeros(self._size, pl.UInt32, eager=True).scatter(self._codes[self.rows], _places(len(self.rows)))
        return results[places][self._codes] if len(results) else results


def per_distinct(cells: pl.Series, work: Callable[[pl.Series], Results]) -> Results:
    distinct = Distinct(cells)
    return distinct.expand(work(distinct.values))


def per_value(cells: pl.Series, work: Callable[[pl.DataFrame], Results]) -> Results:
    """For work that is written as expressions: it gets the distinct cells as the column "value"."""
    return per_distinct(cells, lambda values: work(values.to_frame("value")))


def _places(count: int) -> pl.Series:
    return pl.int_range(count, dtype=pl.UInt32, eager=True)
