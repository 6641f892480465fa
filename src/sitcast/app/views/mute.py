"""What a mute would have changed."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from sitcast.app.replay import only_in
from sitcast.app.settings import Settings
from sitcast.app.situation import Situation
from sitcast.core.grid import DAY
from sitcast.core.reading import Reading
from sitcast.risk.assessment import Assessment
from sitcast.risk.settings import Mute, Site
from sitcast.store.alerts import Store
from sitcast.warn.describe import describe

LOOK_BACK, LISTED = 56 * DAY, 10


def preview_from_store(folder: Path, settings: Settings, site: Site, now: datetime, mute: Mute) -> dict[str, Any]:
    with Store(folder) as store:
        return preview(store.snapshot().reading, settings, site, now, mute)


def preview(reading: Reading, settings: Settings, site: Site, now: datetime, mute: Mute) -> dict[str, Any]:
    """Replays the last weeks with the mute and without it. It takes seconds."""
    now = now.astimezone(UTC)
    chosen = (pl.col("site") == site.name) & pl.col("time").is_between(now - LOOK_BACK, now)
    logs = reading.alerts.filter(chosen), reading.activity.filter(chosen)
    without, muted = (
        Situation.replayed(settings, Assessment.of(*logs, replace(site, mutes=mutes), settings.every, now))
        for mutes in (site.mutes, (*site.mutes, mute))
    )
    before, after = _outcome(without), _outcome(muted)
    removed, added = only_in(before, after), only_in(after, before)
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
        "removed": [each for each in before["warnings"] if each["id"] in removed][::-1],
        "added": [each for each in after["warnings"] if each["id"] in added][::-1],
        "serious": hidden.filter(pl.col("severity") >= "high")["alerts"].sum(),
        "signature_count": hidden.height,
        "signatures": hidden.head(LISTED).to_dicts(),
    }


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
