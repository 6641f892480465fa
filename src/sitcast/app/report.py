"""The main job: from logs to findings and a report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from sitcast.app.config.sources import unfound_sources
from sitcast.app.inspect import account
from sitcast.app.io.logs import LogOptions, Logs, Paths, open_logs
from sitcast.app.io.outputs import check_page
from sitcast.app.views import now, period, timeline, trust
from sitcast.app.views.attackers import leading_attackers
from sitcast.app.views.break_ins import break_ins
from sitcast.app.views.drivers import drivers, hosts_and_causes
from sitcast.app.views.outlook import outlook
from sitcast.app.views.period import Since, Span
from sitcast.app.views.scope import Scope, recent
from sitcast.app.views.situation import Situation
from sitcast.app.views.track_record import track_record
from sitcast.app.views.unusual import unusual_hosts
from sitcast.core.errors import SitcastError
from sitcast.core.grid import DAY, HOUR, MINUTE, format_duration, micros
from sitcast.core.phrases import count
from sitcast.render.report import render_report
from sitcast.risk.assessment import Assessment
from sitcast.risk.levels import LEVELS
from sitcast.simulate.rules import SENSOR
from sitcast.warn.describe import describe
from sitcast.warn.review import noisy_rules

if TYPE_CHECKING:
    from sitcast.app.views.response import ServiceRecord

RECENT_ROWS, RECENT_SIGNATURES, HEAT_MAP_ROWS, MOST_WARNINGS = 5, 6, 20, 100
FEW_BUCKETS = 12
INTRUDERS = 2  # of each break-in, who lead the attackers however few their alerts


@dataclass(frozen=True)
class Background:
    """What a report needs beside the site's alerts."""

    logs: Logs  # with the account of this site alone
    record: "ServiceRecord | None"  # None where no service has run
    missing_sources: Sequence[str]  # each with the reason
    today: datetime | None  # None if the report's end was asked for


def report(
    paths: Paths = (),
    output: str | PathLike[str] | None = None,
    *,
    every: str | timedelta | None = None,
    model: str | None = None,
    pages_per_week: float | None = None,
    since: Since | None = None,
    until: str | datetime | None = None,
    **options: Unpack[LogOptions],
) -> dict[str, Any]:
    """The findings on one site. With `output`, they are also written there as one self-contained HTML file.

    since: a time, or a length such as "7d", for the period to tell of. Earlier data still teaches what is normal.
    """
    if output is not None:
        check_page(Path(output))
    overrides = {"every": every, "warnings": {"model": model, "pages_per_week": pages_per_week}}
    logs = open_logs(paths, overrides, output=output, one_site=True, **options)
    if len(logs.site_names) > 1 and not logs.only_site:
        raise SitcastError(f"a report covers one site; choose with --site from {', '.join(logs.site_names)}")
    (site,) = logs.assessments(until)
    period.period_of(site, since)  # fails before the replay
    name, store, record, missing = site.site.name, options.get("store"), None, []
    if store is not None:
        from sitcast.app.views.response import record_in

        record = record_in(Path(store), site.site, None if until is None else site.now)
        missing = unfound_sources(logs.settings, name)
    background = Background(replace(logs, only_site=name), record, missing, None if until else datetime.now(UTC))
    found = findings(Situation.replayed(logs.settings, site), background, since)
    if output is not None:
        Path(output).write_text(render_report(found), "utf-8")
    return found


def findings(situation: Situation, background: Background, since: Since | None = None) -> dict[str, Any]:
    site, logs, record = situation.site, background.logs, background.record
    span = period.period_of(site, since)
    start, end = span.buckets(site)
    lately = max(recent(site)[0], start), end
    simulated = SENSOR in site.coverage.spans
    every_warning = _warnings(situation, span, record)
    warnings = [
        each for each in every_warning if span.meets(each["opened"], each["resolved"]) or _was_active(each, span)
    ]
    described = [each for each in warnings if "title" in each]
    opened = [each for each in warnings if span.holds(each["opened"])]
    hosts = hosts_and_causes(site, start, end, HEAT_MAP_ROWS)
    attackers, causes = _attackers_and_causes(site, span, hosts, described)
    data = trust.data_quality(site) | account(logs) | {"missing_sources": list(background.missing_sources)}
    return {
        "site": site.site.name,
        "simulated": simulated,
        "zone": site.site.zone,
        "every": format_duration(site.grid.step),
        "formula": site.site.risk.formula,
        "start": span.start.isoformat(),
        "end": site.last_minute,
        "break_ins": _break_ins(site, span, every_warning),
        "response": record and record.response(span.start, warnings),
        "period": {
            **period.compared(site, span, every_warning, is_whole=since is None),
            **period.completeness(site, span, data, None if simulated else background.today),
            "bars": period.alert_bars(site, span),
            "causes": causes,
        },
        "now": now.now(situation),
        "outlook": outlook(situation),
        "recent": {
            "seconds": (max(site.length - 1 - lately[0], 1) * site.grid.step).total_seconds(),
            "hosts": hosts_and_causes(site, *lately, RECENT_ROWS),
            "signatures": drivers(site, "signature", *lately, RECENT_SIGNATURES),
            "unusual_hosts": unusual_hosts(site, *lately, RECENT_ROWS),
        },
        "hosts": hosts,
        "attackers": attackers,
        "signatures": drivers(site, "signature", start, end, HEAT_MAP_ROWS // 2),
        "pages": sum(each["paged"] for each in opened),
        "listed_only": sum(not each["paged"] for each in opened),
        "budget": situation.settings.warnings.pages_per_week,
        "warming_up": situation.warming_up,
        "warnings": _listed(described),
        "noisy_rules": noisy_rules(site, situation.episodes),
        "track_record": track_record(situation),
        "data": data,
        "notes": [*logs.notes([site]), *_bucket_advice(site)],
        "history": timeline.scoped_history(situation, Scope(), start, end)["history"],
        "heat_map": timeline.heat_map(site, [row["host"] for row in hosts["rows"]], start, end),
    }


def _warnings(situation: Situation, span: Span, record: "ServiceRecord | None") -> list[dict[str, Any]]:
    """Of all time, newest first. Describing is slow, so those that are only counted have no title or evidence."""
    site, episodes = situation.site, situation.episodes[::-1]
    within = set([each.id for each in episodes if not each.ended_before(micros(span.start))][:MOST_WARNINGS])
    told = [each for each in episodes if each.id in within or each.resolved is None or each.kind == "intrusion"]
    described = describe(site, list(map(record.after_closings, told)) if record else told, situation.settings.warnings)
    found = record.joined(described) if record else [warning.model_dump() for warning in described]
    ids = {each["id"] for each in found} | {each.id for each in told}
    return found + [
        {"kind": each.kind, "paged": each.paged, "opened": site.iso(each.opened), "resolved": site.iso(each.resolved)}
        for each in episodes
        if each.id not in ids and each.resolved
    ]


def _listed(warnings: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [
        each
        for number, each in enumerate(warnings)
        if number < MOST_WARNINGS or each["resolved"] is None or each["kind"] == "intrusion"
    ]


def _break_ins(site: Assessment, span: Span, warnings: list[dict[str, Any]]) -> dict[str, Any]:
    """Those of the period, and apart from them the `earlier` ones."""
    intrusions = [each for each in warnings if each["kind"] == "intrusion"]
    current = [each for each in intrusions if _was_active(each, span)]
    earlier = [each for each in intrusions if not (_was_active(each, span) or period.is_dismissed(each))]
    rows = [{key: each.get(key) for key in ("id", "where", "opened", "closed")} for each in earlier]
    return break_ins(site, current, micros(span.start)) | {"earlier": rows}


def _attackers_and_causes(
    site: Assessment, span: Span, hosts: dict[str, Any], warnings: list[dict[str, Any]]
) -> tuple[list[dict[str, Any]], dict[str, str]]:
    """The leading attackers, and plain words for their leading signatures and the hosts'."""
    intrusions = [each for each in warnings if _was_active(each, span) and not period.is_dismissed(each)]
    intruders = [row["source"] for each in intrusions for row in each["sources"][:INTRUDERS]]
    meanings = period.meanings(site, span)
    routine = meanings["signature"].filter(meanings["outcome"].is_in(["routine", "finding", "hint"])).to_list()
    attackers = leading_attackers(site, *span.buckets(site), HEAT_MAP_ROWS // 2, intruders, routine)
    signatures = [row["signature"] for row in (*hosts["rows"], *attackers)]
    proven = [step["signature"] for each in intrusions for step in each["story"]]
    return attackers, period.plain_causes(meanings, signatures, proven)


def _was_active(warning: dict[str, Any], span: Span) -> bool:
    """Of an intrusion, whose evidence may go on after a person has closed it."""
    return warning["kind"] == "intrusion" and (
        not warning["resolved"] or span.meets(warning["since"], warning["until"])
    )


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
