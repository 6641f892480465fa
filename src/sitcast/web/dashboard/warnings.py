"""The list of warnings, each warning's own page, and what people do about one."""

from datetime import datetime
from typing import Any, cast, get_args

import polars as pl
from fastapi import Response
from fastapi.responses import RedirectResponse

from sitcast.app.views.scope import Scope, buckets_asked
from sitcast.app.views.warning_scope import evidence_address, step_address, step_records
from sitcast.core.errors import SitcastError
from sitcast.core.grid import DAY
from sitcast.render.figures import warnings_figure
from sitcast.store.service.actions import VERDICTS, ActionKind
from sitcast.web.api.schemas import Note, Noted
from sitcast.web.dashboard.visit import Form, Missing, NoData, Visit, Visited, checked, pages
from sitcast.web.dashboard.why import scope_figure

A_PAGE, MOST_CHARTED = 50, 500
LEADING_SHARE = 0.8  # of a warning's risk, for one host to stand for it
_COLUMNS = ("id", "kind", "level", "opened", "resolved", "title", "summary", "verdict")
_ACKNOWLEDGED = ("name", "time", "note")

router = pages()


@router.get("/warnings")
def listing(visit: Visited) -> Response:
    situation, every = visit.view.situation, visit.warnings()
    if verdict := visit.query.get("verdict"):
        if verdict not in (*VERDICTS, "unjudged"):
            raise SitcastError(f"verdict is one of {', '.join(VERDICTS)}, unjudged")
        every = [each for each in every if (each["verdict"] or "unjudged") == verdict]
    groups = {
        "all": every,
        "open": [each for each in every if each["resolved"] is None],
        "intrusions": [each for each in every if each["kind"] == "intrusion"],
        "paged": [each for each in every if each["paged"]],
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
        verdict=verdict,
        number=number,
        last_page=last_page,
        figure=warnings_figure(chosen[:MOST_CHARTED], visit.view.end) if chosen else None,
        warming_up=situation.warming_up,
        budget=situation.settings.warnings.pages_per_week,
    )


@router.get("/warnings/{warning_id}")
def one(visit: Visited, warning_id: str) -> Response:
    warning = _find(visit, warning_id)
    if visit.wants_csv and warning["story"]:
        return visit.csv(f"intrusion-{warning_id}", pl.DataFrame(warning["story"], infer_schema_length=None))
    if visit.wants_csv:
        rows = [
            {"part": part, "name": row[part], "alerts": row["alerts"], "risk": row.get("risk")}
            for part in ("host", "signature", "source")
            for row in warning[f"{part}s"]
        ]
        schema = {"part": pl.String, "name": pl.String, "alerts": pl.Int64, "risk": pl.Float64}
        return visit.csv(f"warning-{warning_id}", pl.DataFrame(rows, schema))
    hosts = warning["hosts"]
    leads = hosts and (warning["story"] or hosts[0]["risk"] >= LEADING_SHARE * sum(each["risk"] for each in hosts))
    scope = Scope(host=hosts[0]["host"] if leads else None)
    return visit.page(
        "warning.html",
        warning=warning,
        scope=scope,
        steps=_steps(warning),
        stages=_stages(visit, warning),
        **_evidence(visit, warning, scope),
    )


def _evidence(visit: Visit, warning: dict[str, Any], scope: Scope) -> dict[str, Any]:
    """Its chart and its links. A warning outlasts its alerts, and then has neither."""
    try:
        situation = visit.view.situation
        site, address = situation.site, evidence_address(situation, warning)
        start, end = buckets_asked(site, start=warning["since"], end=warning["until"])
    except (NoData, SitcastError):
        return {"figure": None, "link": None}
    shown = max(0, start - max(site.buckets(3 * DAY), 12)), min(site.length, end + max(site.buckets(DAY), 4))
    measure = warning["measure"] or "risk"
    known = (scope.host, None) in site.tree
    return {
        "figure": scope_figure(visit, scope, measure, shown, (start, end)) if known else None,
        "measure": measure,
        "link": visit.linker("/why", **address),
        "alerts_link": visit.url("/alerts", **address),
    }


def _stages(visit: Visit, warning: dict[str, Any]) -> list[tuple[str | None, list[dict[str, Any]]]]:
    """An intrusion's steps by stage, in the order in which the stages began.

    Each step has a `link` to its records, and how many are `listed` there: none, once a retention has deleted them.
    """
    stages: dict[str | None, list[dict[str, Any]]] = {}
    if warning["story"] and (view := visit.views.get(warning["site"])):
        listed = [records["count"].clip(1).sum() for records in step_records(view.situation.site, warning)]
    else:
        listed = [0] * len(warning["story"])
    for step, count in zip(warning["story"], listed, strict=True):
        link = visit.url("/alerts", **step_address(warning["hosts"][0]["host"], step))
        stages.setdefault(step["stage"], []).append(step | {"link": link, "listed": count})
    return list(stages.items())


def _steps(warning: dict[str, Any]) -> list[dict[str, Any]]:
    """What the detector and people have done, in order of time."""
    steps = [{"time": warning["opened"], "text": "Opened"}, *warning["escalations"], *warning["updates"]]
    if warning["resolved"] and warning["resolved"] != (warning["closed"] or {}).get("time"):
        why = "a week had passed with no new evidence" if warning["story"] else "its cause had passed"
        steps.append({"time": warning["resolved"], "text": f"Resolved: {why}"})
    return sorted([*steps, *warning["history"]], key=lambda step: datetime.fromisoformat(step["time"]))


@router.post("/warnings/{warning_id}")
def act(visit: Visited, warning_id: str, form: Form) -> Response:
    warning, action = _find(visit, warning_id), form.get("do", "acknowledge")
    if action not in get_args(ActionKind):
        raise SitcastError(f"there is no action {action!r}")
    said = checked(Note if action == "note" else Noted, form)
    visit.service.act(warning_id, cast(ActionKind, action), said.name, said.note, said.revision)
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
