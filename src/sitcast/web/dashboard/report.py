"""The report, as a download."""

from fastapi import Response

from sitcast.app.live.reports import site_report
from sitcast.render.report import render_report
from sitcast.web.dashboard.visit import Visited, pages

router = pages()


@router.get("/report")
def offline_report(visit: Visited) -> Response:
    since = visit.query.get("since") or None
    found = site_report(visit.service, visit.view, since)
    name = f"report-{found['start'][:10]}-to-{found['end'][:10]}.html" if since else "report.html"
    return visit.download(name, render_report(found), "text/html")
