"""What the drill-down adds for a source: its whole record, its warnings, and its chance of coming back."""

from typing import Any

from sitcast.app.attackers import one_source
from sitcast.app.views import alerts
from sitcast.app.views.scope import Scope
from sitcast.web.dashboard.visit import Visit

MOST_WARNINGS = 5


def about_source(visit: Visit, source: str) -> dict[str, Any]:
    site = visit.view.situation.site
    ever = alerts.Selection(site, Scope(source=source), *site.edges[[0, -1]].tolist())
    record = alerts.totals(ever.alerts(with_context=True), site.site.zone)
    warnings = [each for each in visit.warnings() if any(row["source"] == source for row in each["sources"])]
    chance = one_source(visit.service.attackers(site.site.name).forecast, source)
    return record | {"warnings": warnings[:MOST_WARNINGS], "warning_count": len(warnings), "chance": chance}
