"""The first page: one site's present and outlook, or several sites ranked."""

from typing import Any

import polars as pl
from fastapi import Response

from sitcast.app.live.status import all_faults, status, why_unseen
from sitcast.app.views import timeline
from sitcast.app.views.drivers import hosts_and_causes
from sitcast.app.views.outlook import LEAST_HORIZON
from sitcast.app.views.scope import Scope, recent
from sitcast.app.views.sites import ranked_sites
from sitcast.app.views.track_record import track_record
from sitcast.app.views.unusual import unusual_hosts
from sitcast.core.grid import DAY, WEEK
from sitcast.render.answers import answers
from sitcast.render.figures import history_figure
from sitcast.risk.levels import LEVELS
from sitcast.web.dashboard.break_ins import first_answer
from sitcast.web.dashboard.visit import NoData, Visited, pages

ROWS = 5

router = pages()


@router.get("/")
def home(visit: Visited) -> Response:
    return sites(visit) if len(visit.site_names) > 1 and "site" not in visit.query else present(visit)


@router.get("/sites")
def sites(visit: Visited) -> Response:
    service = visit.service
    if not visit.site_names:
        raise NoData
    open_warnings = service.warnings(is_open=True)
    rows = ranked_sites(
        (view.situation, view.outlook, [each for each in open_warnings if each["site"] == name])
        for name, view in visit.views.items()
    )
    unseen = {name: why_unseen(service, name) for name in visit.site_names if name not in visit.views}
    rows.sort(key=lambda row: not visit.views[row["site"]].live)  # what old logs ended on needs nobody now
    if visit.wants_csv:
        rows += [{"site": name, "level": "unknown"} for name in unseen]
        return visit.csv("sites", pl.DataFrame(rows, infer_schema_length=None).drop("recent_risk", strict=False))
    visit.site_name = rows[0]["site"] if rows else visit.site_names[0]  # where the tabs lead
    return visit.page("sites.html", sites=rows, unseen=unseen, faults=all_faults(status(service)))


@router.get("/now")
def present(visit: Visited) -> Response:
    situation, outlook = visit.view.situation, visit.view.outlook
    site, weekly = situation.site, visit.query.get("ahead") == "7d"
    past = recent(site, max(WEEK if weekly else 4 * DAY, 28 * site.grid.step))
    charted = timeline.scoped_history(situation, Scope(), *past, max(site.buckets(WEEK), LEAST_HORIZON) * weekly)
    history, ahead = charted["history"], charted["outlook"] or outlook
    if visit.wants_csv:
        return visit.csv("now", _table(history, ahead))
    found: dict[str, Any] = {"now": visit.view.now, "outlook": outlook, "data": visit.data(visit.logs())}
    found["track_record"] = track_record(situation)
    warnings, first = visit.warnings(limit=100), first_answer(visit)
    return visit.page(
        "now.html",
        **found,
        first=first,
        answers=answers(found, [each for each in first["intrusions"] if not each["resolved"]]),
        weekly=weekly,
        figure=history_figure(history, "risk", ahead, found["now"]["levels"], warnings, height=290),
        open_warnings=sorted(visit.open_warnings, key=_urgency, reverse=True),
        hosts=visit.marked(hosts_and_causes(site, *recent(site), ROWS)),
        unusual=visit.marked(unusual_hosts(site, *recent(site), ROWS)),
    )


def _urgency(warning: dict[str, Any]) -> tuple[int, ...]:
    return warning["paged"], LEVELS.index(warning["level"])


def _table(history: dict[str, Any], outlook: dict[str, Any] | None) -> pl.DataFrame:
    past = {"risk": history["risk"]["observed"], "alerts": history["alerts"]["observed"]}
    past |= {f"expected_{end}": history["risk"][end] for end in ("low", "high")}
    table = pl.DataFrame({"time": history["times"]} | past)
    if outlook is None:
        return table
    ahead = pl.DataFrame({"time": outlook["times"]} | {f"forecast_{q}": line for q, line in outlook["risk"].items()})
    return table.join(ahead, on="time", how="full", coalesce=True, maintain_order="left_right")
