"""Which hosts, services, signatures and sources drive the risk."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from sitcast.app.views.scope import Scope
from sitcast.risk.assessment import Assessment
from sitcast.risk.charge import UNASSIGNED
from sitcast.risk.contributions import Part, contributions


def parts_of(site: Assessment, by: Part, start: int, end: int, scope: Scope) -> pl.DataFrame:
    """Every part, riskiest first."""
    return contributions((scope.sources if by == "source" else scope.cells)(site, start, end), by)


def drivers(site: Assessment, by: Part, start: int, end: int, most: int = 10, **path: Any) -> dict[str, Any]:
    """The riskiest parts over some buckets, within a `Scope`. `rows` and `rest` add up to `risk`."""
    parts = parts_of(site, by, start, end, Scope(**path))
    # Alerts that belong to no home host count, but never rank as one.
    homeless = pl.col(by).eq_missing(UNASSIGNED) & (by == "host")
    rows = parts.filter(~homeless).head(most)
    (risk, alerts), (shown_risk, shown_alerts) = (each.select("risk", "alerts").sum().row(0) for each in (parts, rows))
    return {
        "by": by,
        "risk": risk,
        "alerts": alerts,
        "rows": rows.to_dicts(),
        "rest": {"parts": parts.height - rows.height, "risk": risk - shown_risk, "alerts": alerts - shown_alerts},
        "unassigned": next(parts.filter(homeless).iter_rows(named=True), None),  # a part of `rest`
    }


def hosts_and_causes(site: Assessment, start: int, end: int, most: int) -> dict[str, Any]:
    """The riskiest hosts, each with the `signature` that gave it the most risk."""
    hosts = drivers(site, "host", start, end, most)
    cells = Scope().cells(site, start, end).lazy().filter(pl.col("host").is_in([row["host"] for row in hosts["rows"]]))
    sums = cells.group_by("host", "signature").agg(pl.col("risk", "count").sum()).cast({"signature": pl.String})
    leading = dict(sums.sort("risk", "count", "signature").select("host", "signature").collect().iter_rows())
    return hosts | {"rows": [row | {"signature": leading[row["host"]]} for row in hosts["rows"]]}


def host_marks(open_warnings: Sequence[dict[str, Any]]) -> dict[str, str]:
    """The victims of open intrusions: "confirmed" once a person has said so, and until then "suspected"."""
    intrusions = [each for each in open_warnings if each["kind"] == "intrusion"]
    intrusions.sort(key=lambda each: each["verdict"] == "confirmed")
    return {
        each["hosts"][0]["host"]: "confirmed" if each["verdict"] == "confirmed" else "suspected" for each in intrusions
    }
