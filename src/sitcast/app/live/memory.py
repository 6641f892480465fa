"""Tells when a restart would free memory.

Polars keeps every address that a categorical column has ever held in one dictionary, for as long as the process runs.
A retention deletes the alerts but not those entries. A new process holds only what the store still has.
"""

import polars as pl

LEAST_GROWTH = 1_000_000  # entries, of about 100 bytes each


def dictionary_size() -> int:
    return len(pl.Categories().to_series())


def is_outgrown(size: int, at_start: int) -> bool:
    """The dictionary must have doubled, so that restarts grow rarer where the store itself is growing."""
    return size > 2 * at_start + LEAST_GROWTH
