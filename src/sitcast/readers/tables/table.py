"""What every kind of table file is read into."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import polars as pl

from sitcast.core.errors import SitcastError
from sitcast.readers.lines import LONGEST_LINE

LINE = "\nline"  # no header can hold these names
PROBLEM = "\nproblem"
MAX_COLUMNS = 20_000
TOO_LONG = f"the row is over the limit of {LONGEST_LINE >> 20} MiB"
CUT_SHORT = "the last row is cut short"
Batch = Callable[[], pl.DataFrame]  # parses some rows, on any thread


class NotATable(SitcastError):
    """The message says why, without the file's name."""


@dataclass(frozen=True)
class Table:
    """Frames have the columns asked for, each row's LINE, and its PROBLEM if it is damaged. Empty rows are left out.

    Cells are text, except that Parquet's numbers and times keep their types.
    """

    names: list[str]
    sample: Callable[[Sequence[str]], pl.DataFrame]  # the first block of rows
    batches: Callable[[Sequence[str]], Iterator[Batch]]  # all rows; it can be called once
    separator: str | None = None  # of a CSV

    def whole(self, file: str, max_cells: int) -> pl.DataFrame:
        """Every row. A damaged one is an error, but a typed file may well leave out its last cells."""
        parts, cells = [], 0
        for batch in self.batches(self.names):
            part = batch()
            for line, problem in part.filter(pl.col(PROBLEM) != CUT_SHORT).select(LINE, PROBLEM).iter_rows():
                raise SitcastError(problem, file, line)
            if (cells := cells + len(part) * len(self.names)) > max_cells:
                raise SitcastError(f"the table is over the limit of {max_cells:,} cells", file)
            parts.append(part.drop(PROBLEM))
        return pl.concat(parts) if parts else self.sample(self.names).drop(PROBLEM)


def distinct_names(cells: Sequence[str]) -> list[str]:
    """Column names that are not empty, differ, and cannot be taken by Polars for patterns such as `*` or `^a$`."""
    names: dict[str, None] = {}
    for place, cell in enumerate(cells, 1):
        name = " ".join(cell.split()).lstrip("*^#` ") or f"column {place}"
        while name in names:
            name += f" ({place})"
        names[name] = None
    return list(names)
