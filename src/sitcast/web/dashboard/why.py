"""The drill-down: network, host, service, signature, source."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from fastapi import Response
from fastapi.responses import RedirectResponse

from sitcast.app.views import now, timeline
from sitcast.app.views.drivers import drivers, parts_of
from sitcast.app.views.scope import PARTS, Scope, buckets_asked, host_called, hosts_matching
from sitcast.app.views.unusual import unusual_hosts
from sitcast.core.errors import SitcastError
from sitcast.core.grid import DAY, WEEK
from sitcast.render.charts import Figure
from sitcast.render.figures import heat_map_figure, history_figure
from sitcast.render.queries import Wanted, likeliest_tool, queries
from sitcast.risk.assessment import Assessment
from sitcast.web.dashboard.visit import Missing, Visit, Visited, pages

ROWS, MOST_ROWS, HEAT_MAP_ROWS, LATEST = 10, 1000, 15, 10

router = pages()


@router.get("/why")
def why(visit: Visited) -> Response:
    situation, query = visit.view.situation, visit.query
    site = situation.site
    scope = Scope(**{field.name: query.get(field.name) for field in fields(Scope)})
    scope = replace(scope, host=scope.host and host_called(site, scope.host))
    time = {key: query[key] for key in ("last", "start", "end") if query.get(key)}
    start, end = buckets_asked(site, **time)
    if "find" in query:
        hosts, link = hosts_matching(site, query["find"]), visit.linker("/why", **time)
        if len(hosts) == 1:
            return RedirectResponse(link({"host": hosts[0]}), 303)
        return visit.page("found.html", hosts=hosts, link=link)
    if (scope.host, None) not in site.tree:
        raise Missing(f"no alert has been charged to a host {scope.host!r}")
    by = scope.next_part or "source"
    if visit.wants_csv:
        return visit.csv(f"by-{by}", parts_of(site, by, start, end, scope))

    most = _rows(query.get("rows", str(ROWS)))
    parts = drivers(site, by, start, end, most, **scope.given)
    first, last = around(site, start, end, zoomed="start" in time or "end" in time)
    measure = "alerts" if query.get("measure") == "alerts" else "risk"
    values: dict[str, Any] = dict.fromkeys(["unusual", "heat_map", "beside", "latest"])
    if not scope.given:
        values["unusual"] = unusual_hosts(site, start, end, most)
        if hosts := [row["host"] for row in parts["rows"][:HEAT_MAP_ROWS]]:
            values["heat_map"] = heat_map_figure(timeline.heat_map(site, hosts, first, last))
            values["heat_map"]["links"] = [visit.url("/why", **time, host=host) for host in hosts]
    if by == "source":
        values["latest"] = scope.latest(site, start, end, LATEST).to_dicts()
    elif scope.signature is None and by != "signature":
        values["beside"] = drivers(site, "signature", start, end, most, **scope.given)
    return visit.page(
        "why.html",
        **values,
        scope=scope,
        trail=_trail(visit, scope, time),
        time=time,
        start=site.iso(site.edges[start]),
        end=site.iso(site.edges[end]),
        most=most,
        more=min(10 * most, MOST_ROWS),
        parts=parts,
        measure=measure,
        figure=scope_figure(visit, scope, measure, (first, last), (start, end)),
        link=visit.linker("/why", **scope.given, **time),
        **filters(visit, scope, start, end),
    )


def around(site: Assessment, start: int, end: int, *, zoomed: bool) -> tuple[int, int]:
    """What the chart shows: the chosen buckets, with enough around them to judge by."""
    if not zoomed:
        return max(0, min(start, end - 1 - site.buckets(WEEK))), end
    margin = max((end - start) // 2, 3)
    return max(0, start - margin), min(site.length, end + margin)


def scope_figure(visit: Visit, scope: Scope, measure: str, shown: Sequence[int], chosen: Sequence[int]) -> Figure:
    situation = visit.view.situation
    site, (first, last) = situation.site, shown
    horizon = min(max(site.buckets(DAY), now.LEAST_HORIZON), max((last - first) // 3, now.LEAST_HORIZON))
    course = timeline.scoped_history(situation, scope, first, last, horizon)
    levels = now.levels_at(site, chosen[1] - 1) if measure == "risk" and not scope.given else None
    own = [
        each
        for each in visit.warnings(limit=200)
        if not scope.given or any(row["host"] == scope.host for row in each["hosts"])
    ]
    marked = [] if tuple(chosen) == tuple(shown) else [site.iso(site.edges[bucket]) for bucket in chosen]
    return history_figure(course["history"], measure, course["outlook"], levels, own, height=280, chosen=marked)


def filters(visit: Visit, scope: Scope, start: int, end: int) -> dict[str, Any]:
    site = visit.view.situation.site
    during = site.moment(site.edges[start]), site.moment(site.edges[end])
    wanted = Wanted(*during, scope.aliases(site), scope.service, scope.signature, scope.rule, scope.source)
    files = visit.logs().reading.files
    return {"queries": queries(wanted, files), "tool": likeliest_tool(files)}


def _trail(visit: Visit, scope: Scope, time: dict[str, str]) -> list[dict[str, str]]:
    trail, path = [{"name": "Network", "link": visit.url("/why", **time)}], dict[str, str | None]()
    for part in PARTS:
        if part in scope.given:
            path |= {part: scope.given[part]} | ({"rule": scope.rule} if part == "signature" else {})
            trail.append({"name": scope.given[part], "link": visit.url("/why", **path, **time)})
    return trail


def _rows(written: str) -> int:
    if not (written.isdecimal() and len(written) < 9 and 1 <= int(written) <= MOST_ROWS):
        raise SitcastError(f"rows is a number from 1 to {MOST_ROWS}; the CSV export has them all")
    return int(written)
