"""Who and what a span's risk comes from. The parts add up to the whole exactly."""

from typing import Literal

import polars as pl

from sitcast.risk.tree import engine_for

Part = Literal["host", "service", "signature", "source"]


def contributions(cells: pl.DataFrame, by: Part) -> pl.DataFrame:
    """One row for each part, riskiest first."""
    count = pl.col("count")
    columns = [pl.col("risk").sum(), count.sum().alias("alerts"), (count * pl.col("muted")).sum().alias("muted")]
    keys, labels = (["signature", "rule"], ["category", "severity"]) if by == "signature" else ([by], [])
    if labels:
        columns += [pl.col("category").cast(pl.String).min(), pl.col("severity").max().cast(pl.String)]
    sums = cells.lazy().group_by(*keys, *labels, "muted").agg(pl.col("risk", "count").sum())
    parts = (
        sums.collect(engine=engine_for(cells)).group_by(keys).agg(columns).with_columns(pl.col(keys).cast(pl.String))
    )
    parts = parts.with_columns(share=(pl.col("risk") / pl.col("risk").sum()).fill_nan(0))
    return parts.sort("risk", "alerts", *keys, descending=[True, True, *[False] * len(keys)])


def shared_by_source(cells: pl.DataFrame, alerts: pl.LazyFrame, *also_by: str) -> pl.DataFrame:
    """The cells split further by `source`: those who sent a cell's alerts share its risk by count."""
    keys = ["bucket", "host", "service", "rule", "signature", "muted", "weight"]
    each = cells.lazy().group_by(keys).agg(each=pl.col("risk").sum() / pl.col("count").sum())
    count = pl.col("count").cast(pl.Int64)
    joined = alerts.join(each, on=keys, nulls_equal=True).group_by("muted", *also_by, source="peer")
    return joined.agg(count.sum(), risk=(count * pl.col("each")).sum()).collect(engine="streaming")
