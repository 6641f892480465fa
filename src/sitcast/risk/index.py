"""The risk formula, after Chen, Zheng, Guan and Lin (2006).

A *cell* holds the alike alerts of one bucket, host, service and signature. Every level of the tree is a sum of cells.
"""

from datetime import timedelta

import polars as pl

from sitcast.risk.settings import RiskSettings
from sitcast.risk.tree import engine_for

_PLACE = ("bucket", "host", "service")
# Alerts of one rule are repeats whatever their text, which may name a file, a package or a user.
_REPEATS = pl.struct(*_PLACE, pl.coalesce("rule", "signature")).hash()
CELL = (*_PLACE, "rule", "signature", "category", "tags", "at_source", "severity", "action", "muted", "weight", "flow")
DENIAL_OF_SERVICE = r"(?i)denial.of.service|\bd?dos\b"
BANDWIDTH_FACTOR = 100
# Risk is kept in binary fractions of this size, so that sums are exact in any order.
GRAIN = 2.0**-20


def with_flood_bytes(alerts: pl.LazyFrame, settings: RiskSettings) -> pl.LazyFrame:
    """Keeps `flow` and `bytes` only where the bandwidth term applies."""
    if settings.link_mbps is None:
        return alerts.with_columns(flow=None, bytes=None)  # of no type, so they take no memory
    labels = pl.col("category", "signature").cast(pl.String)
    flood = pl.any_horizontal(labels.str.contains(DENIAL_OF_SERVICE)) & (pl.col("bytes") > 0)
    flow = pl.coalesce("flow", pl.col("time").dt.epoch("us"))
    return alerts.with_columns(flow=pl.when(flood).then(flow), bytes=pl.when(flood).then("bytes"))


def tally(rows: pl.DataFrame | pl.LazyFrame, *extra_keys: str) -> pl.DataFrame:
    """Sums alerts, or cells, into cells. A flow's byte count is a running total, so its largest stands."""
    totals = pl.col("count").cast(pl.Int64).sum(), pl.col("bytes").max()
    engine = engine_for(rows) if isinstance(rows, pl.DataFrame) else "streaming"
    return rows.lazy().group_by(*CELL, *extra_keys).agg(totals).collect(engine=engine)


def score(cells: pl.DataFrame, settings: RiskSettings, step: timedelta) -> pl.DataFrame:
    """Adds `risk`. The cells must be all those of their buckets, hosts and services."""
    repeats = cells["count"] if settings.formula == "linear" else _damped_repeats(cells)
    risk = pl.col("weight") * repeats
    if settings.link_mbps is not None:
        flow = "bucket", "host", "service", "flow"
        share = pl.col("bytes").max().over(flow) / pl.len().over(flow) / capacity(settings.link_mbps, step)
        cells = cells.with_columns(share=share.fill_null(0))
        share = pl.col("share") / pl.col("share").sum().over("bucket", "host", "service").clip(lower_bound=1)
        risk += pl.col("weight") * BANDWIDTH_FACTOR * share
    return cells.with_columns(risk=(risk / GRAIN).round() * GRAIN).drop("share", strict=False)


def _damped(count: pl.Expr) -> pl.Expr:
    return pl.when(count > 0).then(1 + count.log10()).otherwise(0.0)


def _damped_repeats(cells: pl.DataFrame) -> pl.Series:
    """n repeats count as 1 + log10(n).

    Where repeats differ in weight, the heaviest count first: blocked repeats can then never dilute an allowed one.
    """
    keyed = cells.select("weight", "count", key=_REPEATS).with_row_index()
    mixed = keyed.filter(pl.col("key").is_duplicated()).sort("weight", descending=True)
    mixed = mixed.with_columns(upto=pl.col("count").cum_sum().over("key"))
    upto, alike = pl.col("upto").max().over("key", "weight"), pl.col("count").sum().over("key", "weight")
    shares = mixed.select((_damped(upto) - _damped(upto - alike)) * pl.col("count") / alike).to_series()
    return keyed.select(_damped(pl.col("count"))).to_series().scatter(mixed["index"], shares)


def arrivals(alerts: pl.DataFrame, settings: RiskSettings, step: timedelta) -> pl.DataFrame:
    """Adds `risk`: what each row, in time order, adds to its bucket's running total."""
    count, weight = pl.col("count"), pl.col("weight")
    alerts = alerts.sort("time").with_row_index().with_columns(key=_REPEATS)
    added = (weight * count).alias("risk")
    if settings.formula == "damped":
        # Heaviest first, without looking ahead: a row counts in every layer of weight up to its own.
        layers = alerts.select("key", top="weight").unique().sort("top")
        layers = layers.with_columns(depth=pl.col("top") - pl.col("top").shift(fill_value=0).over("key"))
        layered = alerts.select("index", "key", count, weight).join(layers, on="key", maintain_order="left")
        upto = count.cum_sum().over("key", "top")
        gains = layered.filter(pl.col("top") <= weight).select(
            "index", gain=pl.col("depth") * (_damped(upto) - _damped(upto - count))
        )
        added = pl.lit(gains.group_by("index").sum().sort("index")["gain"])
    if settings.link_mbps is not None:
        flow = "bucket", "host", "service", "flow"
        so_far = pl.col("bytes").fill_null(0).cum_max()
        alerts = alerts.with_columns(
            share=(so_far - so_far.shift(fill_value=0)).over(flow) / capacity(settings.link_mbps, step)
        )
        used = pl.col("share").cum_sum().clip(upper_bound=1)
        added += weight * BANDWIDTH_FACTOR * (used - used.shift(fill_value=0)).over("bucket", "host", "service")
    return alerts.with_columns(risk=added).drop("index", "key", "share", strict=False)


def capacity(link_mbps: float, step: timedelta) -> float:
    """The bytes that the link can carry in one bucket."""
    return link_mbps * 1e6 / 8 * step.total_seconds()
