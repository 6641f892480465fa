"""Whether the data can be trusted."""

from typing import Any

import numpy as np
import polars as pl

from sitcast.risk.assessment import Assessment
from sitcast.risk.charge import UNASSIGNED
from sitcast.risk.tree import NETWORK


def silent_sensors(site: Assessment) -> set[str]:
    return {outage.sensor for outage, end in site.coverage.silences(site.site.retired_sensors) if end is None}


def sensors(site: Assessment) -> list[dict[str, Any]]:
    """The silent ones first."""
    silent = silent_sensors(site)
    stopped = {outage.sensor for outage in site.coverage.outages if outage.end is None}
    return [
        {
            "sensor": name,
            "first": site.iso(first),
            "last": site.iso(last),
            "silent": name in silent,
            "gone": name in stopped and name not in silent,
            "watched": float(site.coverage.watching(name, site.edges).mean()),
        }
        for name, (first, last) in sorted(site.coverage.spans.items(), key=lambda pair: pair[0] not in silent)
    ]


def data_quality(site: Assessment) -> dict[str, Any]:
    count = pl.col("count")
    # A sensor that is retired, renamed or long gone has left no gap.
    silent = silent_sensors(site)
    outages = [outage for outage in site.coverage.outages if outage.end or outage.sensor in silent]
    totals = site.cells.select(
        alerts=count.sum(),
        unrated=count.filter(pl.col("severity") == "unrated").sum(),
        muted=count.filter("muted").sum(),
        blocked=count.filter(pl.col("action") == "blocked").sum(),
        unassigned=count.filter(pl.col("host") == UNASSIGNED).sum(),
    )
    return {
        **totals.row(0, named=True),
        "watched": float(site.watched(np.array([NETWORK]), 0, site.length).mean()),
        "home": list(site.home.inferred or site.site.home),
        "home_inferred": bool(site.home.inferred),
        "sensors": sensors(site),
        "outages": [
            {"sensor": outage.sensor, "start": site.iso(outage.start), "end": outage.end and site.iso(outage.end)}
            for outage in outages
        ],
        "missing_alerts": [
            {
                "sensor": lapse.sensor,
                "class": lapse.alert_class,
                "start": site.iso(lapse.start),
                "end": lapse.end and site.iso(lapse.end),
            }
            for lapse in site.lapses
        ],
    }
