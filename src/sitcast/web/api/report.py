"""The report on a period."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Response

from sitcast.app.live.reports import site_report
from sitcast.render.report import render_report
from sitcast.web.api.asked import TheService, View

router = APIRouter(tags=["report"])


@router.get("/report", response_model=dict[str, Any], responses={200: {"content": {"text/html": {}}}})
def report(
    service: TheService,
    view: View,
    since: Annotated[str | None, Query(description="A length such as 7d, or a time. Default: everything.")] = None,
    form: Annotated[Literal["json", "html"], Query(alias="format")] = "json",
) -> Any:
    """The findings of `sitcast report --json`, or the HTML report as a download."""
    found = site_report(service, view, since)
    if form == "json":
        return found
    headers = {"Content-Disposition": 'attachment; filename="sitcast-report.html"'}
    return Response(render_report(found), headers=headers, media_type="text/html")
