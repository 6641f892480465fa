"""Trying a mute on the past, before it goes into the config."""

import re
from typing import Any

import polars as pl
from fastapi import Response
from pydantic import ValidationError

from sitcast.app.background import BackgroundJobs
from sitcast.app.views.mute import preview_from_store
from sitcast.core.grid import HOUR
from sitcast.core.text import CONTROL
from sitcast.render.figures import mute_figure
from sitcast.risk.settings import Mute
from sitcast.warn.review import mute_lines, noisy_rules
from sitcast.web.dashboard.visit import Visited, pages

MATCHED = ("signature", "host", "source", "hours")

router = pages()
_previews = BackgroundJobs()


@router.get("/mute")
def mute(visit: Visited) -> Response:
    situation, query = visit.view.situation, visit.query
    site = situation.site
    # A field of a form cannot hold a control character, so the wildcard stands in for it.
    fields = {key: re.sub(CONTROL, "*", query.get(key, "").strip()) for key in (*MATCHED, "reason")}
    fields["signature"] = query.get("rule") or fields["signature"]
    values: dict[str, Any] = {"fields": fields, "job": None, "fault": None, "noisy": [], "link": visit.linker("/mute")}
    if not any(fields[key] for key in MATCHED):
        noisy = noisy_rules(site, situation.episodes, 10)
        if visit.wants_csv:
            columns = ["signature", "rule", "alerts", "risk", "share_of_alerts", "warnings"]
            return visit.csv("noisy-rules", pl.DataFrame(noisy, columns, infer_schema_length=None))
        return visit.page("mute.html", **values | {"noisy": noisy})

    matched = {key: fields[key] for key in MATCHED if fields[key]}
    written = matched | ({"site": visit.site_name} if len(visit.views) > 1 else {})
    written["reason"] = fields["reason"] or "noisy rule"
    try:
        tried = Mute.model_validate(written)
    except ValidationError as error:
        fault = error.errors()[0]["msg"].removeprefix("Value error, ")
        return visit.page("mute.html", 400, **values | {"fault": fault})
    folder, settings = visit.service.store.folder, situation.settings
    key = folder, visit.site_name, repr((matched, site.site, settings.warnings)), site.length // site.buckets(HOUR)
    job = _previews.ask(key, preview_from_store, folder, settings, site.site, site.now, tried)
    if visit.wants_csv and job.result:
        return visit.csv("mute", pl.DataFrame(job.result["days"]))
    figure = job.result and mute_figure(job.result["days"])
    return visit.page("mute.html", **values | {"job": job}, figure=figure, lines=mute_lines(written))
