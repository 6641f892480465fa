"""The main job: from logs to findings and a page."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from sitcast.app.inspect import account
from sitcast.app.logs import LogOptions, Paths, open_logs
from sitcast.app.outputs import check_page
from sitcast.app.situation import Situation
from sitcast.app.views import now, timeline, trust
from sitcast.app.views.attackers import leading_attackers
from sitcast.app.views.break_ins import break_ins
from sitcast.app.views.drivers import drivers, hosts_and_causes
from sitcast.app.views.scope import recent
from sitcast.app.views.unusual import unusual_hosts
from sitcast.core.errors import SitcastError
from sitcast.core.grid import DAY, HOUR, MINUTE, format_duration
from sitcast.core.phrases import count
from sitcast.render.report import render_report
from sitcast.risk.assessment import Assessment
from sitcast.risk.levels import LEVELS
from sitcast.simulate.rules import SENSOR
from sitcast.warn.describe import describe
from sitcast.warn.review import noisy_rules

RECENT_ROWS, RECENT_SIGNATURES, HEAT_MAP_ROWS, MOST_WARNINGS = 5, 6, 20, 100
FEW_BUCKETS = 12


def report(
    paths: Paths = (),
    output: str | PathLike[str] | None = None,
    *,
    every: str | timedelta | None = None,
    model: str | None = None,
    pages_per_week: float | None = None,
    until: str | datetime | None = None,
    **options: Unpack[LogOptions],
) -> dict[str, Any]:
    """The findings on one site. With `output`, they are also written there as one self-contained page."""
    if output is not None:
        check_page(Path(output))
    overrides = {"every": every, "warnings": {"model": model, "pages_per_week": pages_per_week}}
    logs = open_logs(paths, overrides, output=output, **options)
    if len(logs.site_names) > 1 and not logs.only_site:
        raise SitcastError(f"a report covers one site; choose with --site from {', '.join(logs.site_names)}")
    (site,) = logs.assessments(until)
    found = findings(
        Situation.replayed(logs.settings, site), account(logs), [*logs.notes([site]), *_bucket_advice(site)]
    )
    if output is not None:
        Path(output).write_text(render_report(found), "utf-8")
    return found


def findings(situation: Situation, reading: dict[str, Any], notes: Sequence[str]) -> dict[str, Any]:
    site, episodes = situation.site, situation.episodes
    lately = recent(site)
    hosts = hosts_and_causes(site, 0, site.length, HEAT_MAP_ROWS)
    shown = [
        each
        for number, each in enumerate(episodes[::-1])
        if number < MOST_WARNINGS or each.resolved is None or each.kind == "intrusion"
    ]
    warnings = [warning.model_dump() for warning in describe(site, shown, situation.settings.warnings)]
    return {
        "site": site.site.name,
        "simulated": SENSOR in site.coverage.spans,
        "zone": site.site.zone,
        "every": format_duration(site.grid.step),
        "formula": site.site.risk.formula,
        "start": site.iso(site.edges[0]),
        "end": site.last_minute,
        "break_ins": break_ins(site, warnings),
        "now": now.now(situation),
        "outlook": now.outlook(situation),
        "recent": {
            "seconds": (max(site.length - 1 - lately[0], 1) * site.grid.step).total_seconds(),
            "hosts": hosts_and_causes(site, *lately, RECENT_ROWS),
            "signatures": drivers(site, "signature", *lately, RECENT_SIGNATURES),
            "unusual_hosts": unusual_hosts(site, *lately, RECENT_ROWS),
        },
        "hosts": hosts,
        "attackers": leading_attackers(site, 0, site.length, HEAT_MAP_ROWS // 2),
        "signatures": drivers(site, "signature", 0, site.length, HEAT_MAP_ROWS // 2),
        "pages": sum(episode.paged for episode in episodes),
        "listed_only": sum(not episode.paged for episode in episodes),
        "budget": situation.settings.warnings.pages_per_week,
        "warming_up": situation.warming_up,
        "warnings": warnings,
        "noisy_rules": noisy_rules(site, episodes),
        "track_record": trust.track_record(situation),
        "data": trust.data_quality(site) | reading,
        "notes": list(notes),
        "history": timeline.history(situation),
        "heat_map": timeline.heat_map(site, [row["host"] for row in hosts["rows"]], 0, site.length),
    }


def _bucket_advice(site: Assessment) -> list[str]:
    if site.length >= FEW_BUCKETS or site.grid.step == MINUTE:
        return []
    span = site.length * site.grid.step
    step = next((step for step in (DAY, HOUR, 15 * MINUTE, 5 * MINUTE) if span / step >= 4 * FEW_BUCKETS), MINUTE)
    buckets = f"{count(site.length, 'bucket')} of {format_duration(site.grid.step)}"
    return [f"The logs fill only {buckets}; `--every {format_duration(step)}` shows their course."]


def reaches(found: dict[str, Any], level: str) -> bool:
    """Whether the network, or an open warning, is at the level or above. Unknown risk is never a pass."""
    levels = [found["now"]["level"], *(each["level"] for each in found["warnings"] if each["resolved"] is None)]
    return any(each not in LEVELS[: LEVELS.index(level)] for each in levels)
