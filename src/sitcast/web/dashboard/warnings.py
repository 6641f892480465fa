"""The list of warnings, each warning's own page, and acknowledging."""

from typing import Any

import polars as pl
from fastapi import Response
from fastapi.responses import RedirectResponse
from pydantic import ValidationError

from sitcast.app.views.scope import Scope, buckets_asked
from sitcast.core.errors import SitcastError
from sitcast.core.grid import DAY
from sitcast.render.figures import warnings_figure
from sitcast.web.api.schemas import LONGEST_NAME, LONGEST_NOTE, Noted
from sitcast.web.dashboard.visit import Form, Missing, Visit, Visited, pages
from sitcast.web.dashboard.why import filters, scope_figure

A_PAGE, MOST_CHARTED = 50, 500
LEADING_SHARE = 0.8  # of a warning's risk, for one host to stand for it
_COLUMNS = ("id", "kind", "level", "opened", "resolved", "title", "summary")
_ACKNOWLEDGED = ("name", "time", "note")

router = pages()


@router.get("/warnings")
def listing(visit: Visited) -> Response:
    situation, every = visit.view.situation, visit.warnings()
    groups = {
        "all": every,
        "open": [each for each in every if each["resolved"] is None],
        "acknowledged": [each for each in every if each["acknowledged"]],
    }
    show = visit.query.get("show", "all")
    if show not in groups:
        raise SitcastError(f"show is one of {', '.join(groups)}")
    chosen = sorted(groups[show], key=lambda each: each["resolved"] is not None)
    if visit.wants_csv:
        return visit.csv("warnings", _table(chosen))
    last_page = max(1, -(-len(chosen) // A_PAGE))
    number = next((each for each in range(1, last_page + 1) if str(each) == visit.query.get("page")), 1)
    return visit.page(
        "warnings.html",
        warnings=chosen[(number - 1) * A_PAGE : number * A_PAGE],
        counts={name: len(group) for name, group in groups.items()},
        show=show,
        number=number,
        last_page=last_page,
        figure=warnings_figure(every[:MOST_CHARTED], visit.view.end) if every else None,
        warming_up=situation.warming_up,
        budget=situation.settings.warnings.pages_per_week,
    )


@router.get("/warnings/{warning_id}")
def one(visit: Visited, warning_id: str) -> Response:
    warning = _find(visit, warning_id)
    if visit.wants_csv:
        rows = [
            {"part": part, "name": row[part], "alerts": row["alerts"], "risk": row.get("risk")}
            for part in ("host", "signature", "source")
            for row in warning[f"{part}s"]
        ]
        schema = {"part": pl.String, "name": pl.String, "alerts": pl.Int64, "risk": pl.Float64}
        return visit.csv(f"warning-{warning_id}", pl.DataFrame(rows, schema))
    hosts = warning["hosts"]
    leads = hosts and hosts[0]["risk"] >= LEADING_SHARE * sum(each["risk"] for each in hosts)
    scope = Scope(host=hosts[0]["host"] if leads else None)
    time = {"start": warning["since"], "end": warning["until"] if warning["resolved"] else None}
    return visit.page(
        "warning.html",
        warning=warning,
        scope=scope,
        link=visit.linker("/why", **scope.given if len(hosts) == 1 else {}, **time),
        longest={"name": LONGEST_NAME, "note": LONGEST_NOTE},
        **_in_history(visit, warning, scope),
    )


def _in_history(visit: Visit, warning: dict[str, Any], scope: Scope) -> dict[str, Any]:
    """A warning outlasts its alerts, and then has no chart."""
    try:
        site = visit.view.situation.site
        start, end = buckets_asked(site, start=warning["since"], end=warning["until"])
    except SitcastError:
        return {"figure": None, "queries": None}
    shown = max(0, start - max(site.buckets(3 * DAY), 12)), min(site.length, end + max(site.buckets(DAY), 4))
    measure = warning["measure"] or "risk"
    found = {"figure": scope_figure(visit, scope, measure, shown, (start, end)), "measure": measure, "queries": None}
    if warning["kind"] != "surge":
        return found
    if scope.host is None and warning["signatures"]:
        scope = Scope(signature=warning["signatures"][0]["signature"], rule=warning["signatures"][0]["rule"])
    return found | filters(visit, scope, start, end)


@router.post("/warnings/{warning_id}")
def acknowledge(visit: Visited, warning_id: str, form: Form) -> Response:
    warning = _find(visit, warning_id)
    try:
        said = Noted(name=form.get("name", ""), note=form.get("note", "").replace("\r\n", "\n"))
    except ValidationError:
        limits = f"a name of 1 to {LONGEST_NAME} characters, and a note of at most {LONGEST_NOTE:,}"
        raise SitcastError(f"give {limits}") from None
    visit.service.act(warning_id, "acknowledge", said.name, said.note)
    return RedirectResponse(warning["link"], 303)


def _find(visit: Visit, warning_id: str) -> dict[str, Any]:
    """Also makes the warning's site the visit's."""
    for warning in visit.warnings(site=None, warning_id=warning_id):
        visit.site_name = warning["site"]
        return warning
    raise Missing(f"there is no warning {warning_id!r}")


def _table(warnings: list[dict[str, Any]]) -> pl.DataFrame:
    rows = [
        [*(each[key] for key in _COLUMNS), *((each["acknowledged"] or {}).get(key) for key in _ACKNOWLEDGED)]
        for each in warnings
    ]
    names = [*_COLUMNS, *(f"acknowledged_{key}" for key in _ACKNOWLEDGED)]
    return pl.DataFrame(rows, dict.fromkeys(names, pl.String), orient="row")
