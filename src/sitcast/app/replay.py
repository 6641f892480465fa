"""The warnings that history would have raised."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

import numpy as np
import polars as pl

from sitcast.app import attackers
from sitcast.app.config.sites import never_blocked
from sitcast.app.io.logs import LogOptions, Logs, Paths, open_logs
from sitcast.app.io.outputs import check_output
from sitcast.app.views.situation import Situation
from sitcast.core.errors import SitcastError
from sitcast.core.grid import WEEK
from sitcast.warn.describe import describe
from sitcast.warn.review import level_crossings, noisy_rules


def replay(
    paths: Paths = (),
    *,
    every: str | timedelta | None = None,
    model: str | None = None,
    refit: str | timedelta | None = None,
    pages_per_week: float | None = None,
    until: str | datetime | None = None,
    compare: str | Path | None = None,
    block_list: str | PathLike[str] | None = None,
    warnings: Sequence[str] = (),
    **options: Unpack[LogOptions],
) -> dict[str, Any]:
    """Walks through the logs seeing only the past. Returns the warnings, and the level crossings that they met.

    compare: a second config, whose result goes under `compare`.
    block_list: a file for the outside sources of every warning, or of those whose ids are in `warnings`.
    """
    if warnings and block_list is None:
        raise SitcastError("--warning chooses what goes on the block list; give --block-list FILE too")
    check_output(block_list, [compare])
    overrides = {"every": every, "warnings": {"model": model, "refit": refit, "pages_per_week": pages_per_week}}
    logs = open_logs(paths, overrides, output=block_list, **options)
    situations, found = _replayed(logs, until)
    if compare is not None:
        other = _replayed(open_logs(paths, overrides, logs, block_list, **options | {"config": compare}), until)[1]
        found["compare"] = other | {"removed": only_in(found, other), "added": only_in(other, found)}
    if block_list is not None:
        found["block_list"] = _outside_sources(situations, [warnings] if isinstance(warnings, str) else warnings)
        Path(block_list).write_text("".join(f"{address}\n" for address in found["block_list"]), "utf-8")
    return found


def _replayed(logs: Logs, until: str | datetime | None) -> tuple[list[Situation], dict[str, Any]]:
    situations = [Situation.replayed(logs.settings, site) for site in logs.assessments(until)]
    settings = logs.settings.warnings
    crossings: list[dict[str, Any]] = []
    warnings, noisy, weeks = [], [], 0.0
    notes = logs.notes([each.site for each in situations])
    for each in situations:
        site, name = each.site, {"site": each.site.site.name}
        start = min(each.issued, default=site.length)
        warnings += describe(site, each.episodes, settings)
        crossings += [name | row for row in level_crossings(site, each.episodes, settings.outlook_level, start)]
        noisy += [name | row for row in noisy_rules(site, each.episodes)]
        weeks = max(weeks, site.length * site.grid.step / WEEK)
        if each.warming_up:
            notes.append("The history is too short to tell a surge from the usual; that takes about 48 buckets.")
    pages = sum(warning.paged for warning in warnings)
    leads = [row["lead_hours"] for row in crossings if row["warning"]]
    cells = pl.concat(each.site.cells.select("risk", "count", "muted") for each in situations)
    return situations, {
        "model": settings.model,
        "pages": pages,
        "pages_per_week": round(pages / weeks, 2),
        "budget": settings.pages_per_week,
        "risk": cells["risk"].sum(),
        "alerts": cells["count"].sum(),
        "muted": cells.filter("muted")["count"].sum(),
        "level": settings.outlook_level,
        "missed": len(crossings) - len(leads),
        "median_lead_hours": float(np.median(leads)) if leads else None,
        "warnings": [each.model_dump() for each in sorted(warnings, key=lambda each: each.opened.timestamp())],
        "crossings": crossings,
        "noisy_rules": noisy,
        "notes": notes,
    }


def _outside_sources(situations: Sequence[Situation], ids: Sequence[str]) -> list[str]:
    if unknown := set(ids) - {episode.id for each in situations for episode in each.episodes}:
        raise SitcastError(f"there is no warning {min(unknown)!r}")
    never = never_blocked(situations[0].settings, [each.site.home for each in situations])
    chosen = ((each.site, [one for one in each.episodes if not ids or one.id in ids]) for each in situations)
    lists = (attackers.block_list(site, episodes, never) for site, episodes in chosen)
    return sorted({entry for entries in lists for entry in entries})


def only_in(these: dict[str, Any], those: dict[str, Any]) -> list[str]:
    """The ids of the warnings that overlap none of the same site and kind in the other replay."""

    def overlap(one: dict[str, Any], other: dict[str, Any]) -> bool:
        starts, ends = ([datetime.fromisoformat(each[key]) for each in (one, other)] for key in ("since", "until"))
        return (one["site"], one["kind"]) == (other["site"], other["kind"]) and max(starts) < min(ends)

    return [one["id"] for one in these["warnings"] if not any(overlap(one, other) for other in those["warnings"])]
