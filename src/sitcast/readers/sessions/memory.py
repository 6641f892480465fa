"""Carries rows from one block to the next, and writes a rule's results back."""

from typing import Any

import polars as pl

Memory = dict[str, Any]
STEP = pl.col("step")


def recall(memory: Memory, name: str, like: pl.DataFrame) -> pl.DataFrame:
    """`like`, after the rows that were kept under this name."""
    kept = memory.get(name)
    return (
        pl.concat([pl.DataFrame(kept, {key: like.schema[key] for key in kept}), like], how="diagonal") if kept else like
    )


def keep(memory: Memory, name: str, rows: pl.DataFrame) -> None:
    if rows.is_empty():
        memory.pop(name, None)
    else:
        memory[name] = rows.to_dict(as_series=False)


def update(records: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    """Writes `changes` into the records at their "place"."""
    changes = changes.drop_nulls("place")
    places = pl.repeat(None, records.height, dtype=pl.UInt32, eager=True)
    places = places.scatter(changes["place"], pl.int_range(changes.height, dtype=pl.UInt32, eager=True))
    return records.with_columns(
        column.cast(records.schema[column.name]).gather(places).zip_with(places.is_not_null(), records[column.name])
        for column in changes.drop("place")
    )


def same(*names: str) -> pl.Expr:
    return pl.all_horizontal(pl.col(name).eq_missing(pl.col(name).shift()) for name in names)
