"""Sites, their risk and their forecasts."""

from collections import Counter
from typing import Annotated, Any, Literal

import polars as pl
from fastapi import APIRouter, Depends, HTTPException, Query

from sitcast.app.config.sites import site_zone
from sitcast.app.live.forecasts import step_of
from sitcast.app.live.service import Service
from sitcast.app.live.site import SiteView
from sitcast.app.views.drivers import drivers as drivers_of
from sitcast.app.views.drivers import host_marks
from sitcast.app.views.expected import ScopeSeries
from sitcast.app.views.outlook import LEAST_HORIZON
from sitcast.app.views.scope import Scope, buckets_asked, host_called
from sitcast.app.views.trust import sensors
from sitcast.core.grid import format_duration
from sitcast.risk.contributions import Part
from sitcast.store.service import state
from sitcast.warn.baseline import MEASURES
from sitcast.web.api import schemas
from sitcast.web.api.asked import Limit, Offset, TheService, View, Views

router = APIRouter(tags=["risk"])
_TIME = "ISO 8601; on the site's clock unless it has an offset."


async def _buckets(
    view: View,
    last: Annotated[str, Query(description="A duration such as 7d, or all.")] = "24h",
    start: Annotated[str, Query(description=_TIME)] = "",
    end: Annotated[str, Query(description=_TIME)] = "",
) -> tuple[int, int]:
    return buckets_asked(view.situation.site, last, start, end)


def _node(view: View, host: str | None = None, service: str | None = None) -> Scope:
    if service is not None and host is None:
        raise HTTPException(400, "a service needs its host")
    host = host and host_called(view.situation.site, host)
    if host is not None and (host, service) not in view.situation.site.tree:
        raise HTTPException(404, f"no alert is charged to {'/'.join(filter(None, (host, service)))}")
    return Scope(host, service)


Buckets = Annotated[tuple[int, int], Depends(_buckets)]
Node = Annotated[Scope, Depends(_node)]


@router.get("/sites", response_model=list[schemas.Site])
def sites(service: TheService, views: Views) -> Any:
    """Every site and its sensors. One that has a source but no record is there too, with an unknown level."""
    open_warnings = Counter(each["site"] for each in service.warnings(is_open=True))
    return [
        (_site(name, views[name]) if name in views else _unseen(service, name)) | {"open_warnings": open_warnings[name]}
        for name in service.site_names
    ]


def _unseen(service: Service, name: str) -> dict[str, Any]:
    settings = service.config.settings
    known = {"site": name, "zone": site_zone(settings, name), "every": format_duration(settings.every)}
    unknown: dict[str, Any] = {"start": None, "end": None, "level": "unknown", "sensors": []}
    return known | unknown | {"live": False, "warming_up": True, "minutes_ahead": 0}


def _site(name: str, view: SiteView) -> dict[str, Any]:
    situation, site = view.situation, view.situation.site
    return {
        "site": name,
        "zone": site.site.zone,
        "every": format_duration(site.grid.step),
        "start": site.iso(site.edges[0]),
        "end": view.end,
        "live": view.live,
        "warming_up": situation.warming_up,
        "minutes_ahead": view.minutes_ahead,
        "level": view.now["level"],
        "sensors": sensors(site),
    }


@router.get("/now", response_model=schemas.Now)
def now(view: View) -> Any:
    """The network in the last finished bucket, or in the unfinished one once it has passed that."""
    return view.now


@router.get("/outlook", response_model=schemas.Outlook | None)
def outlook(view: View, node: Node) -> Any:
    """For the network, a host or a service, from the unfinished bucket on. Null with too little history."""
    if not node.given:
        return view.outlook
    situation, site = view.situation, view.situation.site
    horizon = max(site.buckets(situation.settings.warnings.horizon), LEAST_HORIZON)
    return ScopeSeries(situation, node, site.length - 1, site.length).ahead(horizon)


@router.get("/series", response_model=schemas.Series)
def series(view: View, node: Node, buckets: Buckets) -> Any:
    """Risk and alerts by bucket, for the network, a host or a service. Null where no sensor was watching."""
    site, (start, end) = view.situation.site, buckets
    nodes = site.tree.numbers([(node.host, node.service)])
    risk, alerts = (pl.Series(site.values(nodes, measure, start, end)[0], nan_to_null=True) for measure in MEASURES)
    times = site.grid.shifted(start).times(end - start).dt.to_string("%Y-%m-%dT%H:%M:%S%:z")
    return {"times": times.to_list(), "risk": risk.to_list(), "alerts": alerts.to_list()}


@router.get("/drivers", response_model=schemas.Drivers, response_model_exclude_unset=True)
def drivers(
    running: TheService,
    view: View,
    node: Node,
    buckets: Buckets,
    by: Part = "host",
    signature: str | None = None,
    source: str | None = None,
    limit: Limit = 10,
) -> Any:
    """What the risk comes from, riskiest first, within a host, service, signature or source if one is given."""
    site = view.situation.site
    found = drivers_of(
        site, by, *buckets, limit, host=node.host, service=node.service, signature=signature, source=source
    )
    start, end = (site.iso(site.edges[edge]) for edge in buckets)
    rows = [row | {"name": row[by]} for row in found["rows"]]
    if by == "host":
        marks = host_marks(running.warnings(site=site.site.name, is_open=True))
        rows = [row | {"intrusion": marks.get(row["host"])} for row in rows]
    return found | {"start": start, "end": end, "rows": rows}


@router.get("/forecasts", response_model=list[schemas.IssuedForecast])
def forecasts(
    service: TheService,
    view: View,
    purpose: Literal["daily", "rolling"] | None = None,
    limit: Limit = 30,
    offset: Offset = 0,
) -> Any:
    """The network's forecasts as they were issued, newest first, each with its score once the truth is in."""
    site = view.situation.site
    with service.state.transaction() as db:
        return state.forecasts(db, site.site.name, step_of(site), purpose, limit=limit, offset=offset)
