"""Mutes and known events: the list, a preview, applying and ending."""

import re
from typing import Any

import polars as pl
from fastapi import Response
from fastapi.responses import RedirectResponse

from sitcast.app.config import tuning
from sitcast.app.live.previews import preview_job
from sitcast.app.views.mute import alert_counts, intrusions_hidden
from sitcast.core.errors import SitcastError
from sitcast.core.text import CONTROL
from sitcast.render.figures import mute_figure
from sitcast.warn.review import noisy_rules
from sitcast.web.api.tuning import Application, Ending
from sitcast.web.dashboard.visit import Form, Missing, Visit, Visited, checked, pages

CANDIDATES = 10
_NOISY_COLUMNS = ["signature", "rule", "alerts", "risk", "share_of_alerts", "warnings"]

router = pages()


@router.get("/tuning")
def listing(visit: Visited) -> Response:
    entries = _entries(visit)
    if visit.query.get("format") == "toml":
        lines = tuning.exported(visit.site_name, visit.service.config.tuning)
        return visit.download("tuning.toml", lines, "application/toml")
    if visit.wants_csv:
        rows = [
            {key: ", ".join(cell) if isinstance(cell, list) else cell for key, cell in row.items()} for row in entries
        ]
        return visit.csv("tuning", pl.DataFrame(rows, infer_schema_length=None))
    entries.sort(key=lambda entry: entry["state"] == "ended")
    applying = visit.view.situation.settings is not visit.service.config.settings
    return visit.page("tuning.html", entries=entries, applying=applying)


@router.get("/mute")
def mute(visit: Visited) -> Response:
    return _preview(visit, "mute")


@router.get("/event")
def event(visit: Visited) -> Response:
    return _preview(visit, "event")


def _preview(visit: Visit, kind: tuning.RuleKind) -> Response:
    situation, query = visit.view.situation, visit.query
    site = situation.site
    # A field of a form cannot hold a control character, so the wildcard stands in for it.
    fields = {key: re.sub(CONTROL, "*", query.get(key, "").strip()) for key in tuning.FIELDS[kind]}
    if kind == "mute":
        fields["signature"] = query.get("rule") or fields["signature"]
        fields["expires"] = query.get("expires", "30d")
    values: dict[str, Any] = {"kind": kind, "fields": fields, "job": None, "fault": None, "noisy": []}
    if not any(text for key, text in fields.items() if key not in ("reason", "expires")):
        noisy = noisy_rules(site, situation.episodes, CANDIDATES) if kind == "mute" else []
        if visit.wants_csv:
            return visit.csv("noisy-rules", pl.DataFrame(noisy, _NOISY_COLUMNS, infer_schema_length=None))
        return visit.page("rule.html", **values | {"noisy": noisy})
    try:
        reason = fields["reason"] or ("noisy rule" if kind == "mute" else "planned activity")
        rule = tuning.rule_from(kind, fields | {"reason": reason}, site, visit.service.clock())
    except tuning.FieldError as fault:
        return visit.page("rule.html", 400, **values | {"fault": fault})

    counted = alert_counts(site)
    if "as_of" not in query:  # it keeps a refreshing page on one job, while each new preview starts its own
        return RedirectResponse(visit.here(as_of=counted["alerts"]), 303)
    job = preview_job(visit.service, situation, rule, query["as_of"])
    found = job.result
    if visit.wants_csv and found:
        return visit.csv(kind, pl.DataFrame(found["days"]))
    return visit.page(
        "rule.html",
        **values | {"job": job},
        arrived=found and {key: max(0, counted[key] - found["counted"][key]) for key in counted},
        hidden=intrusions_hidden(site, rule, visit.warnings(kind="intrusion")),
        figure=found and kind == "mute" and mute_figure(found["days"]),
        lines=tuning.as_toml(rule),
    )


@router.post("/tuning")
def apply(visit: Visited, form: Form) -> Response:
    site, asked = visit.view.situation.site, checked(Application, form)
    rule = tuning.rule_from(asked.kind, asked.model_dump(), site, visit.service.clock())
    if not asked.confirm and (hidden := intrusions_hidden(site, rule, visit.warnings(kind="intrusion"))):
        raise SitcastError(f"this covers evidence of an intrusion: {hidden[0]['title']}. Tick the box to go on")
    visit.service.apply(rule, asked.name)
    return RedirectResponse(visit.url("/tuning"), 303)


@router.post("/tuning/{entry_id:int}/end")
def end(visit: Visited, entry_id: int, form: Form) -> Response:
    asked = checked(Ending, dict(visit.query) | form)
    if entry_id not in (entry["id"] for entry in _entries(visit)):
        raise Missing(f"this site has no mute or event {entry_id}")
    visit.service.end(entry_id, asked.name, undo=asked.undo)
    return RedirectResponse(visit.url("/tuning"), 303)


def _entries(visit: Visit) -> list[dict[str, Any]]:
    config = visit.service.config
    return tuning.listed(visit.view.situation.site, config.configured, config.tuning, visit.service.clock())
