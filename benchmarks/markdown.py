"""Benchmarks print Markdown, ready for the docs."""

from collections.abc import Iterable, Sequence
from itertools import chain

import polars as pl


def print_rows(header: Sequence[str], rows: Iterable[Sequence[object]], rules: Sequence[str] = ()) -> None:
    for row in chain([header, rules or ["---"] * len(header)], rows):
        print("|", " | ".join("" if cell is None else str(cell) for cell in row), "|", flush=True)
    print(flush=True)


def print_table(frame: pl.DataFrame) -> None:
    print_rows(frame.columns, frame.rows(), ["--:" if kind.is_numeric() else "---" for kind in frame.dtypes])
