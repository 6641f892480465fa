"""What one alert weighs: its severity, action, hour, host and service, unless it is muted."""

from collections.abc import Sequence

import polars as pl

from sitcast.classify.rules import is_signature
from sitcast.core.alerts import SEVERITY, TIME
from sitcast.core.settings import localised, minutes_of_day
from sitcast.risk.addresses import Addresses, among
from sitcast.risk.assets import host_names, importances
from sitcast.risk.settings import Mute, Site

SEVERITY_WEIGHTS = {"unrated": 10.0, "low": 10.0, "medium": 100.0, "high": 1000.0, "critical": 10_000.0}


def weigh(charged: pl.LazyFrame, addresses: Addresses, site: Site) -> pl.LazyFrame:
    """Applies the severity overrides, and adds `muted` and `weight`."""
    # A finding's severity is that of a weakness, and tells of no attack.
    severity = pl.when("finding").then(pl.lit("low", dtype=SEVERITY)).otherwise("severity")
    for pattern, override in site.risk.severity.items():
        severity = pl.when(is_signature([pattern])).then(pl.lit(override, dtype=SEVERITY)).otherwise(severity)
    muted = pl.any_horizontal(False, *(_matches(mute, addresses, site) for mute in site.mutes))
    charged = charged.with_columns(severity=severity, muted=muted)

    weight = pl.col("severity").replace_strict(SEVERITY_WEIGHTS, return_dtype=pl.Float64)
    weight *= pl.when(pl.col("action") == "blocked").then(site.risk.blocked_weight).otherwise(1.0)
    hour_weight = pl.lit(1.0)
    for span, factor in site.risk.hours.items():
        hour_weight = pl.when(_during(span, site.zone)).then(factor).otherwise(hour_weight)
    for table in importances(addresses, site):
        if table.height:
            *keys, importance = table.columns
            charged = charged.join(table.lazy(), on=keys, how="left")
            weight *= pl.col(importance).fill_null(1.0)
    return charged.with_columns(weight=pl.when("muted").then(0.0).otherwise(weight * hour_weight))


def matching_hosts(patterns: Sequence[str], addresses: Addresses, site: Site) -> pl.Series:
    """The hosts that some addresses, ranges or names stand for, under the names that alerts are charged to."""
    listed = pl.Series([alias for asset in site.assets for alias in (*asset.addresses, asset.name)], dtype=pl.String)
    listed = pl.concat([listed.str.replace(r"/(32|128)$", ""), site.machines.aliases["alias"]])
    known = Addresses(pl.concat([addresses.values, listed])) if listed.len() else addresses
    found = known.within(patterns)
    return pl.concat([found, host_names(known, site).filter(pl.col("alias").is_in(found.implode()))["name"]])


def _during(span: str, zone: str) -> pl.Expr:
    start, end = minutes_of_day(span)
    local = pl.col("time").dt.convert_time_zone(zone)
    minute = local.dt.hour().cast(pl.Int16) * 60 + local.dt.minute()
    return (minute >= start) & (minute < end) if start < end else (minute >= start) | (minute < end)


def _matches(mute: Mute, addresses: Addresses, site: Site) -> pl.Expr:
    tests = []
    if mute.signature:
        tests.append(is_signature(mute.signature))
    if mute.source:
        sources = addresses.within(mute.source)
        tests.append(among(pl.col("peer"), sources) | among(pl.col("source"), sources))
    if mute.host:
        tests.append(among(pl.col("host"), matching_hosts(mute.host, addresses, site)))
    if mute.hours:
        tests.append(_during(mute.hours, site.zone))
    # Judged by the alert's time, so that a mute running out changes no past score.
    if mute.start:
        tests.append(pl.col("time") >= pl.lit(localised(mute.start, site.zone)).cast(TIME))
    if mute.expires:
        tests.append(pl.col("time") < pl.lit(localised(mute.expires, site.zone)).cast(TIME))
    return pl.all_horizontal(tests)
