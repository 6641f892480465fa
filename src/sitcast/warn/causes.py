"""The signature, and the source, that drove a running total over its threshold."""

import numpy as np
import polars as pl

from sitcast.core.grid import WEEK
from sitcast.risk.assessment import Assessment
from sitcast.risk.tree import between, engine_for
from sitcast.warn.running import Running

_SUMS = pl.col("risk", "count").sum()


def causes(site: Assessment, origin: int, running: Running, events: pl.DataFrame) -> tuple[list[str], list[str | None]]:
    """For each event, the signature furthest above its own last week, so that an everyday noisy rule is not blamed.

    Then the source that sent most of that signature's alerts, if one did.
    `events` holds `row`, ascending, with its `point`, its `node`, and whether it is judged `by_risk` or by volume.
    """
    # Each alert is listed once, under the first event of its point that it is in time for.
    last, points = events["row"].to_numpy(), events["point"].to_numpy()
    first = np.maximum(running.bounds[points], np.append(0, last[:-1] + 1))
    event = np.repeat(np.arange(len(last), dtype=np.int32), last + 1 - first)
    alert = running.alert[np.arange(len(event)) + (last + 1 - (last + 1 - first).cumsum())[event]]
    alerts = running.alerts.select("signature", "peer", "risk", "count")[alert].with_columns(under=event)
    events = events.with_columns(event=pl.int_range(pl.len(), dtype=pl.Int32))
    pairs = events.join(events.select("point", under="event"), on="point").filter(pl.col("under") <= pl.col("event"))

    sums = alerts.lazy().group_by("under", "signature").agg(_SUMS).collect(engine=engine_for(alerts))
    so_far = pairs.join(sums, on="under").group_by("event", "node", "by_risk", "signature").agg(_SUMS)
    so_far = so_far.join(_usual(site, origin, so_far), on=["node", "signature"], how="left", suffix="_usual")
    risk, count = (pl.col(name) - pl.col(f"{name}_usual").fill_null(0) for name in ("risk", "count"))
    excess = pl.when("by_risk").then(risk).otherwise(count).round(6)
    ranked = so_far.sort("event", excess, pl.col("signature").cast(pl.String))
    blamed = ranked.unique("event", keep="last", maintain_order=True).select("event", "signature", total="count")

    sent = alerts.lazy().join(pairs.join(blamed, on="event").lazy(), on=["under", "signature"])
    peers = sent.group_by("event", "total", "peer").agg(pl.col("count").sum())
    dominant = peers.filter(pl.col("count") * 2 > pl.col("total")).collect(engine=engine_for(alerts))
    sources = dict(dominant.select("event", "peer").iter_rows())
    return blamed["signature"].to_list(), [sources.get(number) for number in range(events.height)]


def _usual(site: Assessment, origin: int, wanted: pl.DataFrame) -> pl.DataFrame:
    """Last week's `risk` and `count` a bucket, by `node` and `signature`."""
    span = min(site.buckets(WEEK), origin)
    cells = between(site.cells, origin - span, origin)
    alike = cells.lazy().filter(pl.col("signature").is_in(wanted["signature"].unique().implode()))
    means = alike.group_by("host", "service", "signature").agg(_SUMS / span).collect(engine=engine_for(cells))
    means = means.join(site.tree.nodes, on=["host", "service"])
    nodes = site.tree.lineage(means["node"].to_numpy()).ravel()
    rows = np.flatnonzero(np.isin(nodes, wanted["node"].to_numpy()))
    under = means[rows % max(means.height, 1)].with_columns(node=nodes[rows].astype(np.int64))
    return under.group_by("node", "signature").agg(_SUMS)
