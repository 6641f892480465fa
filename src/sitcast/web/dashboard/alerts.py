"""The list of single alerts, and the search."""

from fastapi import Response
from fastapi.responses import RedirectResponse

from sitcast.app.views.alerts import Selection, newest, totals
from sitcast.app.views.drivers import host_marks
from sitcast.app.views.raw_logs import raw_filters
from sitcast.app.views.scope import span_asked
from sitcast.app.views.search import search as search_site
from sitcast.web.api.alerts import DEEPEST
from sitcast.web.dashboard.place import place_asked
from sitcast.web.dashboard.visit import Visit, Visited, pages

A_PAGE, MOST_MATCHES = 100, 100

router = pages()


@router.get("/alerts")
def alerts(visit: Visited) -> Response:
    site, place = visit.view.situation.site, place_asked(visit, any_host=True)
    zone, (start, end) = site.site.zone, span_asked(site, **place.time)
    selection = Selection(site, place.scope, start, end, visit.query.get("user") or None)
    chosen = selection.alerts(with_context=True)
    if visit.wants_csv:
        return visit.csv(f"alerts-{place.file_name(site, start, end)}", newest(chosen, zone, DEEPEST))
    number, found = visit.number("page", 1, DEEPEST // A_PAGE), totals(chosen, zone)
    return visit.page(
        "alerts.html",
        place=place,
        user=selection.user,
        trail=place.trail(visit),
        start=site.iso(start),
        end=site.iso(end),
        totals=found,
        alerts=newest(chosen, zone, A_PAGE, (number - 1) * A_PAGE).to_dicts(),
        number=number,
        last_page=max(1, -(-min(found["rows"], DEEPEST) // A_PAGE)),
        deepest=DEEPEST,
        queries=raw_filters(selection, chosen, visit.logs().reading.files),
    )


@router.get("/search")
def search(visit: Visited) -> Response:
    site, text = visit.view.situation.site, visit.query.get("q", "").strip()[:500]
    found = search_site(site, text, MOST_MATCHES) if text else {}
    rows = []
    for kind, matches in found.items():
        for row in matches["rows"]:
            row["link"] = _page_of(visit, kind, row["name"], row.get("rule"))
            rows.append(row)
    # An address that is typed in full is also a part of longer ones.
    exact = [row for row in rows if row["exact"]]
    if len(best := exact or rows) == 1:
        return RedirectResponse(best[0]["link"], 303)
    found = {kind: matches for kind, matches in found.items() if matches["count"]}
    return visit.page("search.html", text=text, found=found, marks=host_marks(visit.open_warnings))


def _page_of(visit: Visit, kind: str, name: str, rule: str | None) -> str:
    if kind == "hosts":
        return visit.url("/why", host=name, last="all")
    if kind == "users":
        return visit.url("/alerts", user=name, last="all")
    if kind == "sources":
        return visit.url("/why", source=name, last="all")
    return visit.url("/why", signature=name, rule=rule or "", last="all")
