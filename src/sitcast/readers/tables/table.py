"""What every kind of table file is read into."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from typing import TypeVar

import polars as pl

from sitcast.core.errors import SitcastError
from sitcast.readers.lines import LONGEST_LINE

LINE = "\nline"  # no header can hold these names
PROBLEM = "\nproblem"
MAX_COLUMNS = 20_000
MOST_THREADS = 6
TOO_LONG = f"the row is over the limit of {LONGEST_LINE >> 20} MiB"
CUT_SHORT = "the last row is cut short"
Batch = Callable[[], pl.DataFrame]  # parses some rows, on any thread
Result = TypeVar("Result")


class NotATable(SitcastError):
    """The message says why, without the file's name."""


@dataclass(frozen=True)
class Table:
    """Frames have the columns asked for, each row's LINE, and its PROBLEM if it is damaged. Empty rows are left out.

    Cells are text, except that Parquet's numbers and times keep their types.
    """

    names: list[str]
    first: Callable[[Sequence[str]], pl.DataFrame]  # the first block of rows
    rest: Callable[[Sequence[str]], Iterator[Batch]]  # the others, once; JSON adds known keys that come up late
    separator: str | None = None  # of a CSV

    def map(self, work: Callable[[pl.DataFrame], Result], first: pl.DataFrame) -> Iterator[Result]:
        """Works on `first` and on the same columns of the rest: side by side, in order, and a few blocks at a time."""
        threads = min(pl.thread_pool_size(), MOST_THREADS)
        ahead: deque[Future[Result]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            for batch in chain([first.clone], self.rest(first.drop(LINE, PROBLEM).columns)):
                ahead.append(pool.submit(lambda parse: work(parse()), batch))
                if len(ahead) > threads:
                    yield ahead.popleft().result()
            while ahead:
                yield ahead.popleft().result()


def distinct_names(cells: Sequence[str]) -> list[str]:
    """Column names that are not empty, differ, and cannot be taken by Polars for patterns such as `*` or `^a$`."""
    names: dict[str, None] = {}
    for place, cell in enumerate(cells, 1):
        name = " ".join(cell.split()).lstrip("*^#` ") or f"column {place}"
        while name in names:
            name += f" ({place})"
        names[name] = None
    return list(names)
