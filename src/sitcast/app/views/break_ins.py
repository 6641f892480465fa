"""Has anyone got in, and what could these logs not have shown?"""

from collections.abc import Iterable
from typing import Any

import polars as pl

from sitcast.classify import kinds
from sitcast.classify.rules import classify
from sitcast.core.phrases import count
from sitcast.intrusion.signs import LOGINS, is_kind
from sitcast.risk.assessment import Assessment
from sitcast.risk.charge import OUTBOUND, UNASSIGNED
from sitcast.risk.tree import engine_for

LATEST_CELLS = 100_000  # enough to tell what kinds of log a site has, and few enough to read for every page


def break_ins(site: Assessment, warnings: Iterable[dict[str, Any]], since: int = 0) -> dict[str, Any]:
    """From the site's described warnings. `answer` is "yes", "earlier", "no sign" or "cannot tell".

    Gaps before `since`, in microseconds since 1970, are no blind spots.
    """
    real = (each for each in warnings if each["kind"] == "intrusion" and each.get("verdict") in (None, "confirmed"))
    intrusions = sorted(real, key=by_urgency)
    can_see, blind_spots = _sight(site, since)
    answer = "no sign" if can_see else "cannot tell"
    if intrusions:
        answer = "earlier" if intrusions[0]["resolved"] else "yes"
    return {
        "answer": answer,
        "intrusions": [
            {key: each[key] for key in ("id", "where", "level", "opened", "resolved", "summary")} for each in intrusions
        ],
        "blind_spots": blind_spots,
    }


def by_urgency(intrusion: dict[str, Any]) -> tuple[bool, bool, str]:
    """Open ones first, then severe ones, then the earliest."""
    return intrusion["resolved"] is not None, intrusion["level"] != "severe", intrusion["opened"]


def _sight(site: Assessment, since: int) -> tuple[bool, list[str]]:
    """Whether the logs could show a break-in at all, and the kinds that they could not."""
    latest = site.cells.tail(LATEST_CELLS)
    cells = latest.lazy().filter(pl.col("host") != UNASSIGNED, ~pl.col("muted"))
    distinct = cells.select("rule", "signature", "category", "severity", "service").unique()
    seen = distinct.collect(engine=engine_for(latest)).with_columns(tags=pl.lit(None, pl.Categorical))
    on_wire = pl.col("service").cast(pl.String).str.contains(f"/|^{OUTBOUND}$|icmp")
    network = seen.filter(on_wire, pl.col("category").ne_missing("Firewall"))
    meanings = classify(seen.lazy(), site.site.evidence)
    has_context = site.context.select("time").head(1).collect().height > 0
    has_logins = has_context or meanings.filter(is_kind(*LOGINS, kinds.SU, kinds.SUDO)).height > 0

    spots = []
    if network.is_empty():
        spots.append("exploits, shells and malware on the network, since no IDS alert names a connection")
    elif network.filter(service=OUTBOUND).is_empty():
        spots.append("malware calling out, if the sensor sees only inbound traffic, as its alerts suggest")
    if not has_logins:
        spots.append("stolen passwords and what is done on a host, since no log has successful logins")
    if gaps := [gap for gap in site.coverage.outages if gap.end is not None and gap.end > since]:
        spots.append(f"whatever happened during {count(len(gaps), 'gap')} in the record")
    if stopped := [gap.sensor for gap in site.coverage.outages if gap.end is None]:
        sensors = stopped[0] if len(stopped) == 1 else count(len(stopped), "sensor")
        spots.append(f"whatever happened since {sensors} stopped writing")
    if site.site.mutes:
        spots.append("anything in muted alerts")
    return bool(network.height) or has_logins, [*spots, "attacks that no rule detects"]
