"""Writes the simulated site as Suricata's eve.json."""

from datetime import timedelta
from typing import IO

import numpy as np
import polars as pl

from sitcast.core.grid import DAY
from sitcast.simulate.rules import RULES, SENSOR
from sitcast.simulate.site import Scenario

_DOCUMENTATION_RANGES = ("192.0.2", "198.51.100", "203.0.113")
_HEARTBEAT = timedelta(minutes=5)


def write_eve(scenario: Scenario, file: IO[bytes], flows_per_alert: float = 0.2) -> None:
    """A day at a time, so that memory does not grow with the length of the log."""
    for day in range(scenario.days):
        eve_lines(scenario, day, flows_per_alert).select("line").write_csv(
            file, include_header=False, quote_style="never"
        )


def eve_lines(scenario: Scenario, day: int, flows_per_alert: float = 0.2) -> pl.DataFrame:
    """One day's records as `time` and `line`, in order: alerts, flow records and the sensor's statistics."""
    rng = np.random.default_rng([scenario.seed, day, 1])
    alerts = scenario.day(day)
    outbound, host = pl.col("outbound"), pl.col("host")
    inside = pl.format("10.{}.{}.{}", 20 + host // 60_000, host % 60_000 // 240, host % 240 + 10)
    subnet = pl.lit(pl.Series(_DOCUMENTATION_RANGES)).gather(pl.col("peer") // 254)
    outside = pl.format("{}.{}", subnet, pl.col("peer") % 254 + 1)
    packets = alerts.hstack(pl.DataFrame(RULES)[alerts["rule"]]).with_columns(
        flow_id=rng.integers(10**14, 10**15, alerts.height),
        src_ip=pl.when(outbound).then(inside).otherwise(outside),
        src_port=rng.integers(32768, 61000, alerts.height),
        dest_ip=pl.when(outbound).then(outside).otherwise(inside),
        dest_port="port",
        proto="protocol",
        size=rng.integers(60, 9000, alerts.height),
    )
    size, ends = pl.col("size"), ("flow_id", "src_ip", "src_port", "dest_ip", "dest_port", "proto")
    flow = pl.struct(
        pkts_toserver=size // 500 + 1, pkts_toclient=size // 900, bytes_toserver=size, bytes_toclient=size // 2
    ).alias("flow")
    alert = pl.struct(
        action=pl.when("blocked").then(pl.lit("blocked")).otherwise(pl.lit("allowed")),
        gid=1,
        signature_id="sid",
        rev=1,
        signature="signature",
        category="category",
        severity="priority",
    ).alias("alert")
    flows = packets[rng.integers(0, packets.height, round(flows_per_alert * packets.height))]
    first = scenario.start + day * DAY
    beats = pl.datetime_range(first, first + DAY, _HEARTBEAT, closed="left", eager=True).to_frame("time")
    uptime = pl.struct(uptime=(pl.col("time") - scenario.start).dt.total_seconds()).alias("stats")
    records = [
        _lines(packets, "alert", *ends, alert, pl.lit("to_server").alias("direction"), flow),
        _lines(flows, "flow", *ends, flow),
        _lines(beats, "stats", uptime),
    ]
    watched = ~pl.col("time").is_between(*scenario.outage, closed="left")
    return pl.concat(records).filter(watched).sort("time", maintain_order=True)


def _lines(rows: pl.DataFrame, event_type: str, *fields: str | pl.Expr) -> pl.DataFrame:
    timestamp = pl.col("time").dt.strftime("%Y-%m-%dT%H:%M:%S%.6f%z").alias("timestamp")
    record = pl.struct(timestamp, pl.lit(event_type).alias("event_type"), *fields, host=pl.lit(SENSOR))
    return rows.select("time", line=record.struct.json_encode())
