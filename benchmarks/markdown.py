"""Benchmarks print Markdown, ready for the docs."""

from collections.abc import Iterable, Sequence

import polars as pl


def print_rows(header: Sequence[str], rows: Iterable[Sequence[object]], rules: Sequence[str] = ()) -> None:
    for row in (header, rules or ["---"] * len(header), *rows):
        print("|", " | ".join("" if cell is None else str(cell) for cell in row), "|")
    print(flush=True)


def print_table(frame: pl.DataFrame) -> None:
    print_rows(frame.columns, frame.rows(), ["--:" if kind.is_numeric() else "---" for kind in frame.dtypes])
