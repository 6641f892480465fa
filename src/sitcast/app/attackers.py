"""Who will be back, and the block lists."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any, Unpack

import polars as pl

from sitcast.app.config.sites import never_blocked
from sitcast.app.io.logs import LogOptions, Logs, Paths, open_logs
from sitcast.blocklist.forecast import DEFAULT_SIZE, AttackerForecast, check_horizon
from sitcast.blocklist.logins import legitimate_logins
from sitcast.blocklist.safety import IS_UNPLACED, Protected, Sources, safe_entries
from sitcast.core.errors import SitcastError, SitcastWarning
from sitcast.core.grid import DAY, parse_duration
from sitcast.core.phrases import count, lasting
from sitcast.readers.fields import canonical_address
from sitcast.risk.assessment import Assessment
from sitcast.risk.charge import UNASSIGNED
from sitcast.warn.evidence import inbound_sources
from sitcast.warn.state import Episode

_ISO_TIMES = pl.col("last_seen", "expires").dt.to_string("%Y-%m-%dT%H:%M:%S%:z")


def attackers(
    paths: Paths = (),
    *,
    size: int = DEFAULT_SIZE,
    horizon: str | timedelta = "24h",
    everyone: bool = False,
    until: str | datetime | None = None,
    **options: Unpack[LogOptions],
) -> pl.DataFrame:
    """The `size` outside sources that are most worth blocking for the next `horizon`, best first.

    Each has its `chance` of attacking within the horizon, the activity to expect, and `why`.
    everyone: all the outside sources instead, with the reason `never_listed` for those that are not safe to block.
    What was assumed or left out is told in a `SitcastWarning`.
    """
    span = checked_horizon(horizon, size)
    forecast, notes = forecast_from(open_logs(paths, **options), span, until)
    for note in notes:
        warnings.warn(note, SitcastWarning, stacklevel=2)
    return forecast.everyone() if everyone else forecast.listed(size)


def checked_horizon(horizon: str | timedelta, size: int) -> timedelta:
    if not isinstance(size, int) or size < 1:
        raise SitcastError("the size is a whole number of sources, 1 or more")
    span = parse_duration(horizon) if isinstance(horizon, str) else horizon
    check_horizon(span)
    return span


def forecast_from(logs: Logs, horizon: timedelta, until: str | datetime | None) -> tuple[AttackerForecast, list[str]]:
    """The forecast of one site, and the notes for its reader."""
    if len(logs.site_names) > 1 and not logs.only_site:
        raise SitcastError(f"a list covers one site; choose with --site from {', '.join(logs.site_names)}")
    (site,) = logs.assessments(until)
    forecast = forecast_attackers(site, never_blocked(logs.settings, [site.home]), horizon)
    return forecast, [*logs.notes([site]), *forecast_notes(site, forecast)]


def forecast_attackers(site: Assessment, protected: Protected, horizon: timedelta = DAY) -> AttackerForecast:
    start = site.activity.select(pl.col("time").min()).item()
    now = site.now.astimezone(site.grid.start.tzinfo)
    return AttackerForecast(site.charged, _sources(site, protected), start, now, horizon)


def block_list(site: Assessment, episodes: Sequence[Episode], protected: Protected) -> list[str]:
    """The sources behind these warnings that are safe to block."""
    wanted = inbound_sources(site, episodes)
    return safe_entries(_sources(site, protected), wanted, site.now) if len(wanted) else []


def _sources(site: Assessment, protected: Protected) -> Sources:
    logins = legitimate_logins(site.source, site.context)
    return Sources.of(site.charged, site.tree.nodes["host"].unique(), logins, protected)


def forecast_notes(site: Assessment, forecast: AttackerForecast) -> list[str]:
    notes = []
    if forecast.learnt_horizon < forecast.horizon:
        needed = lasting(2 * forecast.horizon)
        notes.append(f"The chances are rough: the logs cover less than the {needed} that this horizon needs.")
    silence = site.now - site.activity.select(pl.col("time").max()).item()
    if silence > DAY:
        notes.append(f"The logs end {lasting(silence)} before the forecast begins, so its chances are too low.")
    if (UNASSIGNED, None) in site.tree:
        by_target = site.charged.filter(IS_UNPLACED).group_by(pl.col("target").cast(pl.String))
        unplaced = by_target.agg(pl.col("count").sum()).collect(engine="streaming").sort("count", "target")
        if unplaced.height:
            notes.append(
                f"Left out, since neither end is at home: {count(int(unplaced['count'].sum()), 'alert')}. "
                f"If their leading target, {unplaced['target'][-1]}, is yours, list it in --home with your networks."
            )
    return notes


def findings(forecast: AttackerForecast, size: int) -> dict[str, Any]:
    """The list with its summary, as `--json`, the API and the pages show it."""
    return summary(forecast, size) | {"attackers": forecast.listed(size).with_columns(_ISO_TIMES).to_dicts()}


def summary(forecast: AttackerForecast, size: int) -> dict[str, Any]:
    record = forecast.past_lists.record(size)
    return {
        "origin": forecast.origin.isoformat(),
        "expires": forecast.expires.isoformat(),
        "size": size,
        "sources": forecast.sources,
        "never_listed": forecast.counts,
        "record": record and asdict(record),
    }


def one_source(forecast: AttackerForecast, address: str) -> dict[str, Any] | None:
    """Its forecast, and the reason `never_listed` or None. None if it is no outside source of the last 28 days."""
    canonical = canonical_address(address.removesuffix("/64"))
    return next(forecast.of(canonical).with_columns(_ISO_TIMES).iter_rows(named=True), None) if canonical else None
