"""Benchmarks print Markdown, ready for the docs."""

import polars as pl


def print_table(frame: pl.DataFrame) -> None:
    rules = ["--:" if kind.is_numeric() else "---" for kind in frame.dtypes]
    for row in (frame.columns, rules, *frame.rows()):
        print("|", " | ".join("" if cell is None else str(cell) for cell in row), "|")
    print(flush=True)
