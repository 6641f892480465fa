"""The alert at which a running total crossed its threshold, and what had driven it there."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from sitcast.core.grid import WEEK
from sitcast.core.history import Floats
from sitcast.risk.assessment import Assessment
from sitcast.risk.index import arrivals, tally
from sitcast.risk.tree import IS_SERIOUS, Ids, Node, between, engine_for
from sitcast.warn.signals import FIRST_SERIOUS, SURGE_SIGNALS, Signals

LOWEST_LEVEL = 2  # a warning is at least elevated


@dataclass(frozen=True)
class Crossing:
    """A node going over a threshold, or on to a higher level in the same bucket."""

    time: int
    bucket: int
    node: Node
    signal: str
    level: int
    signature: str
    source: str | None  # if one sent most of that signature's alerts


def warning_levels(risk: Floats, level_thresholds: Floats) -> Ids:
    return np.searchsorted(level_thresholds, risk, side="right").clip(LOWEST_LEVEL)


def find_crossings(site: Assessment, origin: int, signals: Signals, points: Ids, thresholds: Floats) -> list[Crossing]:
    """Walks through the alerts of the buckets whose totals are over a threshold."""
    buckets = signals.buckets[points]
    wanted = site.tree.nodes[signals.nodes[points]].with_columns(
        row=signals.nodes[points], point=points, bucket=pl.Series(buckets, dtype=pl.Int32)
    )
    alerts = site.alerts(int(buckets[0]), int(buckets[-1]) + 1).filter(~pl.col("muted"))
    alerts = alerts.filter(pl.col("bucket").is_in(wanted["bucket"].unique().implode()))
    if not wanted["host"].has_nulls():
        alerts = alerts.filter(pl.col("host").is_in(wanted["host"].unique().implode()))
    running = _under_nodes(arrivals(tally(alerts, "time", "peer"), site.site.risk, site.grid.step), wanted).sort("time")
    cell, instant = ("row", "bucket"), ("row", "bucket", "time")
    steps = running.group_by(instant, maintain_order=True).agg(pl.col("risk", "count").sum(), serious=IS_SERIOUS.any())
    steps = steps.with_columns(pl.col("risk", "count", "serious").cum_sum().over(cell))

    totals = steps.select("risk", "count").to_numpy().T
    at = steps.join(wanted, on=cell, maintain_order="left")["point"].to_numpy()
    so_far = signals.part_way(at, totals, steps["serious"].to_numpy() > 0)
    over, surprises = so_far.scores() > thresholds[:, None], so_far.surprises()
    levels = warning_levels(totals[0], site.thresholds(origin))
    by_risk = (surprises[0] >= surprises[1]) | (levels > LOWEST_LEVEL) | over[SURGE_SIGNALS.index(FIRST_SERIOUS)]
    steps = steps.with_columns(signal=over.argmax(axis=0), level=levels, by_risk=by_risk, over=over.max(axis=0))
    # Rounding may leave a running total a hair under the bucket's own.
    steps = steps.filter(pl.col("over") | (pl.col("time") == pl.col("time").max().over(cell)))
    found = steps.unique([*cell, "level"], keep="first", maintain_order=True).select(
        *instant, "signal", "level", "by_risk"
    )

    causes = _causes(site, origin, found, running, wanted)
    named = causes.join(wanted, on=cell).with_columns(pl.col("time").dt.epoch("us"))
    order = "time", pl.col("host").is_null(), pl.col("host", "service").cast(pl.String), "level"
    return [
        Crossing(
            row["time"],
            row["bucket"],
            (row["host"], row["service"]),
            SURGE_SIGNALS[row["signal"]],
            row["level"],
            row["signature"],
            row["peer"],
        )
        for row in named.sort(order).iter_rows(named=True)
    ]


def _under_nodes(table: pl.DataFrame, nodes: pl.DataFrame) -> pl.DataFrame:
    """Each row once for every one of the nodes that it lies under."""
    shared = ["bucket"] if "bucket" in nodes.columns else []
    host, service = pl.col("host").is_not_null(), pl.col("service").is_not_null()
    parts = []
    for depth, keys in ((~host, []), (host & ~service, ["host"]), (service, ["host", "service"])):
        chosen = nodes.filter(depth).select("row", *shared, *keys)
        on = [*shared, *keys]
        parts.append(table.join(chosen, on=on) if on else table.join(chosen, how="cross"))
    return pl.concat(parts)


def _causes(
    site: Assessment, origin: int, found: pl.DataFrame, running: pl.DataFrame, wanted: pl.DataFrame
) -> pl.DataFrame:
    """Adds the signature furthest above its own last week, so that an everyday noisy rule is not blamed."""
    span = min(site.buckets(WEEK), origin)
    cells = between(site.cells, origin - span, origin)
    alike = cells.lazy().filter(pl.col("signature").is_in(running["signature"].unique().implode()))
    sums = alike.group_by("host", "service", "signature").agg(pl.col("risk", "count").sum() / span)
    week = sums.collect(engine=engine_for(cells))
    by_node = _under_nodes(week, wanted.select("row", "host", "service").unique())
    usual = by_node.group_by("row", "signature").agg(usual_risk=pl.col("risk").sum(), usual_count=pl.col("count").sum())

    event = "row", "bucket", "level", "by_risk"
    alerts = running.select("row", "bucket", "signature", "peer", "risk", "count", arrived="time")
    so_far = found.join(alerts, on=["row", "bucket"]).filter(pl.col("arrived") <= pl.col("time"))
    peers = so_far.group_by(*event, "signature", "peer").agg(pl.col("risk", "count").sum())
    dominant = pl.col("peer").filter(pl.col("count") * 2 > pl.col("count").sum()).first()
    signatures = peers.group_by(*event, "signature").agg(pl.col("risk", "count").sum(), dominant)
    signatures = signatures.join(usual, on=["row", "signature"], how="left")
    risk, count = (pl.col(name) - pl.col(f"usual_{name}").fill_null(0) for name in ("risk", "count"))
    excess = pl.when("by_risk").then(risk).otherwise(count)
    ranked = signatures.with_columns(excess=excess).sort(pl.col("excess").round(6), pl.col("signature").cast(pl.String))
    return found.join(ranked.unique(event, keep="last").select(*event, "signature", "peer"), on=event)
