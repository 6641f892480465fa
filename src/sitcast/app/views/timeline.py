"""History, thinned to what a chart can show."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sitcast.app.views.expected import ScopeSeries
from sitcast.app.views.scope import Scope, hosts_named
from sitcast.app.views.situation import Situation
from sitcast.core.grid import micros
from sitcast.core.history import Floats
from sitcast.core.settings import localised
from sitcast.risk.assessment import Assessment
from sitcast.warn.baseline import UPPER

MOST_POINTS, MOST_COLUMNS = 4400, 360


def scoped_history(situation: Situation, scope: Scope, start: int, end: int, horizon: int = 0) -> dict[str, Any]:
    """A scope's `history` of risk and unmuted alerts, and its `outlook` if the buckets reach the present."""
    series = ScopeSeries(situation, scope, start, end)
    expected = series.expected() if scope.given else situation.expected()[:, start:end]
    charted = _charted(situation, scope.host, start, series.observed, expected)
    return {"history": charted, "outlook": series.ahead(horizon) if horizon else None}


def _charted(situation: Situation, host: str | None, start: int, observed: Floats, expected: Floats) -> dict[str, Any]:
    site, end = situation.site, start + observed.shape[1]
    stride = -(-(end - start) // MOST_POINTS)
    found: dict[str, Any] = {"times": _times(site, start, end, stride), "buckets_a_point": stride}
    for measure, values, ranges in zip(("risk", "alerts"), observed, expected, strict=True):
        rows = np.stack([values, ranges[:, 0], ranges[:, UPPER]])
        found[measure] = dict(zip(("observed", "low", "high"), _listed(_peaks(rows, stride)), strict=True))
    found["unfinished"] = end == site.length and site.edges[-1].item() - micros(site.now) > 1  # the last point
    unknown = np.diff(np.isnan(observed[0]), prepend=False, append=False)
    found["gaps"] = [[site.iso(edge) for edge in pair] for pair in site.edges[start : end + 1][unknown].reshape(-1, 2)]
    found["events"] = [
        {"name": event.name}
        | {key: site.iso(micros(localised(getattr(event, key), site.site.zone))) for key in ("start", "end")}
        for event in site.site.events
        # An event for some hosts explains nothing elsewhere, and they may be another site's.
        if not event.host or (host is not None and host in hosts_named(site, event.host))
    ]
    return found


def heat_map(site: Assessment, hosts: Sequence[str], start: int, end: int) -> dict[str, Any]:
    stride = max(1, -(-(end - start) // MOST_COLUMNS))
    risk = site.values(site.tree.numbers((host, None) for host in hosts), "risk", start, end)
    times = _times(site, start, end, stride)
    return {"hosts": list(hosts), "times": times, "buckets_a_point": stride, "risk": _listed(_peaks(risk, stride))}


def _times(site: Assessment, start: int, end: int, stride: int) -> list[str]:
    return [site.iso(edge) for edge in site.edges[start:end:stride]]


def _peaks(values: Floats, stride: int) -> Floats:
    """The highest of each few buckets, so that thinning hides no attack."""
    return np.asarray(np.fmax.reduceat(values, np.arange(0, values.shape[1], stride), axis=1))


def _listed(rows: Floats) -> list[list[float | None]]:
    return [[None if value != value else value for value in row] for row in rows.round(2).tolist()]
