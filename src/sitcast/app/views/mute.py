"""What a mute or a known event would have changed."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from sitcast.app.config.settings import Settings
from sitcast.app.views.scope import hosts_named
from sitcast.app.views.situation import Situation
from sitcast.app.views.warning_scope import step_records
from sitcast.core.grid import DAY
from sitcast.core.reading import Reading
from sitcast.risk.assessment import Assessment
from sitcast.risk.settings import Mute, Site
from sitcast.risk.tree import IS_SERIOUS
from sitcast.store.alerts import Store
from sitcast.store.service.tuning import Rule
from sitcast.warn.describe import describe

LOOK_BACK, LISTED = 56 * DAY, 10
Described = dict[str, Any]  # a warning


def preview_from_store(
    folder: Path, settings: Settings, site: Site, now: datetime, rule: Rule, counted: dict[str, int]
) -> dict[str, Any]:
    """`counted` comes back with the result, so that the caller can tell what has arrived since."""
    with Store(folder) as store:
        return preview(store.snapshot().reading, settings, site, now, rule) | {"counted": counted}


def preview(reading: Reading, settings: Settings, site: Site, now: datetime, rule: Rule) -> dict[str, Any]:
    """Replays the last weeks with the rule and without it. It takes seconds."""
    now = now.astimezone(UTC)
    chosen = (pl.col("site") == site.name) & pl.col("time").is_between(now - LOOK_BACK, now)

    def replayed(settings: Settings, site: Site) -> Situation:
        logs = reading.alerts.filter(chosen), reading.activity.filter(chosen)
        context = reading.context.filter(chosen)
        return Situation.replayed(settings, Assessment.of(*logs, site, settings.every, now, context))

    without = replayed(settings, site)
    if isinstance(rule, Mute):
        muted = replayed(settings, replace(site, mutes=(*site.mutes, rule)))
    else:
        muted = replayed(settings, replace(site, events=(*site.events, rule)))
    before, after = _outcome(without), _outcome(muted)
    removed, added = _unpaired(before["warnings"], after["warnings"])
    hidden = _newly_muted(without.site, muted.site)
    return {
        "start": without.site.iso(without.site.edges[0]),
        "end": without.site.iso(without.site.edges[-1]),
        "before": before,
        "after": after,
        "days": _daily(without.site, "risk")
        .join(_daily(muted.site, "risk_with_mute"), on="date")
        .sort("date")
        .to_dicts(),
        "removed": removed[::-1],
        "added": added[::-1],
        "serious": hidden.filter(pl.col("severity") >= "high")["alerts"].sum(),
        "signature_count": hidden.height,
        "signatures": hidden.head(LISTED).to_dicts(),
    }


def _unpaired(before: list[Described], after: list[Described]) -> tuple[list[Described], list[Described]]:
    """The pages that go and those that come. They are paired one to one, so that the two lists add up to the change."""

    def overlap(one: Described, other: Described) -> bool:
        starts, ends = ([datetime.fromisoformat(each[key]) for each in (one, other)] for key in ("since", "until"))
        return one["kind"] == other["kind"] and max(starts) < min(ends)

    gone, come = ([each for each in side if each["paged"]] for side in (before, after))
    for are_the_same in (lambda one, other: one["id"] == other["id"], overlap):
        for one in list(gone):
            if partner := next((other for other in come if are_the_same(one, other)), None):
                gone.remove(one)
                come.remove(partner)
    return gone, come


def alert_counts(site: Assessment) -> dict[str, int]:
    count = pl.col("count").cast(pl.Int64)
    return site.cells.select(alerts=count.sum(), serious=(count * IS_SERIOUS).sum()).row(0, named=True)


def intrusions_hidden(site: Assessment, rule: Rule, warnings: Sequence[Described]) -> list[Described]:
    """The intrusions among `warnings` whose evidence the rule covers. False alarms do not count."""
    intrusions = [each for each in warnings if each["kind"] == "intrusion" and each["verdict"] in (None, "confirmed")]
    return [each for each in intrusions if _covers(site, rule, each)]


def _covers(site: Assessment, rule: Rule, intrusion: Described) -> bool:
    victim = intrusion["hosts"][0]["host"]
    since, until = (datetime.fromisoformat(intrusion[key]) for key in ("since", "until"))
    if not isinstance(rule, Mute):
        return rule.start < until and since < rule.end and (not rule.host or victim in hosts_named(site, rule.host))
    with_rule = replace(site, site=replace(site.site, mutes=(rule,)))
    return any(records["muted"].any() for records in step_records(with_rule, intrusion))


def _outcome(situation: Situation) -> dict[str, Any]:
    site = situation.site
    return {
        "risk": site.cells["risk"].sum(),
        "alerts": site.cells.filter(~pl.col("muted"))["count"].sum(),
        "pages": sum(episode.paged for episode in situation.episodes),
        "warnings": [each.model_dump() for each in describe(site, situation.episodes, situation.settings.warnings)],
    }


def _daily(site: Assessment, name: str) -> pl.DataFrame:
    dates = site.grid.times(site.length).dt.strftime("%F")
    return site.cells.group_by(date=pl.lit(dates).gather("bucket")).agg(pl.col("risk").sum().alias(name))


def _newly_muted(without: Assessment, muted: Assessment) -> pl.DataFrame:
    keys, count = ["signature", "severity"], pl.col("count")
    signed = [each.cells.filter("muted").select(*keys, count * sign) for each, sign in ((muted, 1), (without, -1))]
    hidden = pl.concat(signed).group_by(keys).agg(alerts=count.sum()).filter(pl.col("alerts") > 0)
    return hidden.sort("severity", "alerts", pl.col("signature").cast(pl.String), descending=True)
