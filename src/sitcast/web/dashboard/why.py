"""The drill-down: network, host, service, signature, source."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl
from fastapi import Response
from fastapi.responses import RedirectResponse

from sitcast.app.views import alerts, now, timeline
from sitcast.app.views.drivers import drivers, parts_of
from sitcast.app.views.outlook import LEAST_HORIZON
from sitcast.app.views.raw_logs import raw_filters
from sitcast.app.views.scope import Scope, buckets_asked
from sitcast.app.views.unusual import unusual_hosts
from sitcast.core.errors import SitcastError
from sitcast.core.grid import DAY, WEEK
from sitcast.render.charts import Figure
from sitcast.render.figures import heat_map_figure, history_figure
from sitcast.risk.assessment import Assessment
from sitcast.risk.contributions import Part
from sitcast.web.dashboard.place import Place, place_asked
from sitcast.web.dashboard.source import about_source
from sitcast.web.dashboard.visit import Visit, Visited, pages

ROWS, MOST_ROWS, HEAT_MAP_ROWS, LATEST = 10, 1000, 15, 10

router = pages()


@router.get("/why")
def why(visit: Visited) -> Response:
    site, query = visit.view.situation.site, visit.query
    if "find" in query:
        return RedirectResponse(visit.url("/search", q=query["find"]), 303)
    place, fault = place_asked(visit), None
    try:
        start, end = buckets_asked(site, **place.time)
    except SitcastError as error:
        if visit.wants_csv:
            raise
        place, fault = replace(place, time={}), str(error)
        start, end = buckets_asked(site)
    scope = place.scope
    by = scope.next_part or "source"
    if visit.wants_csv:
        return _export(visit, place, by, start, end)

    most = visit.number("rows", ROWS, MOST_ROWS)
    measure = "alerts" if query.get("measure") == "alerts" else "risk"
    kept = {"measure": query.get("measure")}
    link = visit.linker("/why", **place.parameters, **kept)
    parts = drivers(site, by, start, end, most, **vars(scope))
    first, last = around(site, start, end, zoomed=place.is_zoomed)
    values: dict[str, Any] = dict.fromkeys(["unusual", "heat_map", "beside", "latest", "queries", "about"])
    if scope == Scope():
        values["unusual"] = visit.marked(unusual_hosts(site, start, end, most))
        if hosts := [row["host"] for row in parts["rows"][:HEAT_MAP_ROWS]]:
            values["heat_map"] = heat_map_figure(timeline.heat_map(site, hosts, first, last))
            values["heat_map"]["links"] = [link({"host": host}) for host in hosts]
    if by == "source":
        values |= _last_step(visit, scope, parts, start, end)
    elif scope.signature is None and by != "signature":
        values["beside"] = drivers(site, "signature", start, end, most, **vars(scope))
    if scope.source is not None and len(scope.given) == 1:
        values["about"] = about_source(visit, scope.source)
    return visit.page(
        "why.html",
        400 if fault else 200,
        **values,
        fault=fault,
        place=place,
        scope=scope,
        trail=place.trail(visit, **kept),
        start=site.iso(site.edges[start]),
        end=site.iso(site.edges[end]),
        most=most,
        more=min(10 * most, MOST_ROWS),
        parts=visit.marked(parts),
        measure=measure,
        figure=scope_figure(visit, scope, measure, (first, last), (start, end)),
        link=link,
        intrusions=[each for each in visit.open_warnings if _has_victim(each, scope.host)],
    )


def _has_victim(warning: dict[str, Any], host: str | None) -> bool:
    return bool(warning["kind"] == "intrusion" and warning["hosts"][0]["host"] == host)


def _last_step(visit: Visit, scope: Scope, parts: dict[str, Any], start: int, end: int) -> dict[str, Any]:
    """The newest alerts and the filters that find them. It also adds each peer's `direction` to the rows of `parts`."""
    site = visit.view.situation.site
    selection = alerts.Selection(site, scope, *site.edges[[start, end]].tolist())
    chosen = selection.alerts().collect().lazy()
    ways = alerts.directions(chosen, [row["source"] for row in parts["rows"] if row["source"]])
    for row in parts["rows"]:
        row["direction"] = ways.get(row["source"])
    latest = alerts.newest(chosen, site.site.zone, LATEST).to_dicts()
    return {"latest": latest, "queries": raw_filters(selection, chosen, visit.logs().reading.files)}


def _export(visit: Visit, place: Place, by: Part, start: int, end: int) -> Response:
    site, table = visit.view.situation.site, visit.query.get("table")
    name = place.file_name(site, *site.edges[[start, end]].tolist())
    if table == "unusual":
        return visit.csv(f"unusual-{name}", pl.DataFrame(unusual_hosts(site, start, end, None)["rows"]))
    by = "signature" if table == "signature" else by
    return visit.csv(f"by-{by}-{name}", parts_of(site, by, start, end, place.scope))


def around(site: Assessment, start: int, end: int, *, zoomed: bool) -> tuple[int, int]:
    """What the chart shows: the chosen buckets, with enough around them to judge by."""
    if not zoomed:
        return max(0, min(start, end - 1 - site.buckets(WEEK))), end
    margin = max((end - start) // 2, 3)
    return max(0, start - margin), min(site.length, end + margin)


def scope_figure(visit: Visit, scope: Scope, measure: str, shown: Sequence[int], chosen: Sequence[int]) -> Figure:
    situation = visit.view.situation
    site, (first, last) = situation.site, shown
    horizon = min(max(site.buckets(DAY), LEAST_HORIZON), max((last - first) // 3, LEAST_HORIZON))
    course = timeline.scoped_history(situation, replace(scope, pairs=None), first, last, horizon)
    levels = now.levels_at(site, chosen[1] - 1) if measure == "risk" and not scope.given else None
    own = [
        each
        for each in visit.warnings(limit=200)
        if not scope.given or any(row["host"] == scope.host for row in each["hosts"])
    ]
    marked = [] if tuple(chosen) == tuple(shown) else [site.iso(site.edges[bucket]) for bucket in chosen]
    return history_figure(course["history"], measure, course["outlook"], levels, own, height=280, chosen=marked)
