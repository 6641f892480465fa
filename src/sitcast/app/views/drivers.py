"""Which hosts, services, signatures and sources drive the risk."""

from typing import Any

import polars as pl

from sitcast.risk.assessment import Assessment
from sitcast.risk.charge import UNASSIGNED
from sitcast.risk.contributions import Part, contributions, shared_by_source
from sitcast.risk.tree import between, within


def drivers(site: Assessment, by: Part, start: int, end: int, most: int = 10, **path: str | None) -> dict[str, Any]:
    """The riskiest parts over some buckets, within a host, service or signature. `rows` and `rest` add up to `risk`."""
    chosen = within(**path)
    cells = between(site.cells, start, end).filter(chosen)
    if by == "source":
        cells = shared_by_source(cells, site.alerts(start, end).filter(chosen))
    parts = contributions(cells, by)
    # Alerts that belong to no home host count, but never rank as one.
    rows = parts.filter(pl.col(by).ne_missing(UNASSIGNED)).head(most)
    (risk, alerts), (shown_risk, shown_alerts) = (each.select("risk", "alerts").sum().row(0) for each in (parts, rows))
    rest = {
        "parts": parts.height - rows.height,
        "risk": risk - shown_risk,
        "alerts": alerts - shown_alerts}
    return {"by": by, "risk": risk, "alerts": alerts, "rows": rows.to_dicts(), "rest": rest}
