"""Sums any number of alerts into scored cells, in little more memory than the cells take."""

from collections.abc import Iterator
from datetime import timedelta

import numpy as np
import polars as pl

from sitcast.risk.index import score, tally
from sitcast.risk.settings import RiskSettings
from sitcast.risk.tree import between

ROWS_AT_ONCE = 500_000
SIGHTING = ("host", "service", "sensor", "format")


def tallies_of(alerts: pl.LazyFrame) -> list[pl.DataFrame]:
    """Each batch of alerts as cells with their sensor and format, sorted by bucket. There is at least one."""
    batches = alerts.collect_batches(chunk_size=ROWS_AT_ONCE, engine="streaming")
    tallies = [tally(batch, "sensor", "format").sort("bucket") for batch in batches]
    return tallies or [tally(alerts.clear().collect(), "sensor", "format")]


def first_sightings(tables: list[pl.DataFrame]) -> pl.DataFrame:
    """The first bucket in which each sensor's log reported each host's service."""
    first = pl.col("bucket").min()
    return (
        pl.concat(table.group_by(SIGHTING).agg(first) for table in tables if table.width).group_by(SIGHTING).agg(first)
    )


def scored(tallies: list[pl.DataFrame], settings: RiskSettings, step: timedelta) -> pl.DataFrame:
    """The tallies merged, with their risk, sorted by bucket. The list is emptied on the way, to free its memory."""
    return pl.concat([score(cells, settings, step) for cells in _merged(tallies)], rechunk=False)


def _merged(tallies: list[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """Some whole buckets at a time."""
    stride = 1000  # a sample of the rows is enough to cut them evenly
    samples = np.sort(np.concatenate([each["bucket"].to_numpy()[::stride] for each in tallies]))
    cuts = np.unique(samples[:: max(ROWS_AT_ONCE // stride, 1)])[1:].tolist()
    for start, end in zip([0, *cuts], [*cuts, None], strict=True):
        rows = pl.concat([between(each, start, end) for each in tallies], how="diagonal")
        tallies[:] = [] if end is None else [each for each in tallies if between(each, end).height]
        yield tally(rows).sort("bucket")
