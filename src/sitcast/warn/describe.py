"""Warnings as users get them: what, where, observed against expected, why, and what to do."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from sitcast.core import phrases
from sitcast.core.grid import MICROSECOND
from sitcast.risk.assessment import Assessment
from sitcast.risk.contributions import contributions
from sitcast.risk.tree import between, node_name, within
from sitcast.warn.evidence import cells_behind, sources_behind
from sitcast.warn.responses import responses_for
from sitcast.warn.settings import WarningSettings
from sitcast.warn.state import Episode, buckets_of

LISTED = 10
_TITLES = {
    "spike": "Surge",
    "climb": "Sustained climb",
    "level": "High risk",
    "first serious alert": "First serious alert in a week",
}


def describe(site: Assessment, episodes: Sequence[Episode], settings: WarningSettings) -> list[dict[str, Any]]:
    cells = {episode.id: cells_behind(site, episode) for episode in episodes if episode.kind == "surge"}
    sources = sources_behind(site, list(cells.values())).partition_by("id", as_dict=True) if cells else {}
    described = []
    for episode in episodes:
        warning = _outline(site, episode)
        if episode.kind == "surge":
            warning |= _surge(episode, cells[episode.id], sources.get((episode.id,)))
        elif episode.kind == "outlook":
            warning |= _outlook(site, episode, settings)
        else:
            warning |= _silence(site, episode)
        labels = [f"{row['category']} {row['signature']}" for row in warning["signatures"]]
        warning["measures"] = responses_for(labels if episode.kind == "surge" else [episode.kind], settings.measures)
        described.append(warning)
    return described


def _outline(site: Assessment, episode: Episode) -> dict[str, Any]:
    return {
        "id": episode.id,
        "site": site.site.name,
        "kind": episode.kind,
        "trigger": episode.trigger,
        "level": episode.level,
        "opened": site.iso(episode.opened),
        "resolved": None if episode.resolved is None else site.iso(episode.resolved),
        "since": site.iso(episode.since),
        "until": site.iso(episode.until),
        "escalations": [{"time": site.iso(time), "level": level} for time, level in episode.levels[1:]],
        **dict.fromkeys(["title", "where", "summary", "measure", "observed", "expected", "expected_at_most"]),
        "chance": episode.chance,
        "sensors": episode.sensors,
        "host_count": 0,
        "source_count": 0,
        **{key: [] for key in ("hosts", "signatures", "sources")},
    }


def _drivers(cells: pl.DataFrame) -> dict[str, Any]:
    hosts = contributions(cells, "host")
    return {
        "host_count": hosts.height,
        "hosts": hosts.head(LISTED).select("host", "risk", "alerts").to_dicts(),
        "signatures": contributions(cells, "signature").head(LISTED).to_dicts(),
    }


def _surge(episode: Episode, cells: pl.DataFrame, sources: pl.DataFrame | None) -> dict[str, Any]:
    found = _drivers(cells)
    where = "the network"
    if found["host_count"]:
        first, others = found["hosts"][0]["host"], found["host_count"] - 1
        services = cells["service"].unique()
        alone = node_name(first, services[0] if len(services) == 1 else None)
        where = f"{first} and {phrases.count(others, 'other host')}" if others else alone
    found |= {"where": where, "title": f"{_TITLES[episode.trigger]} on {where}", "summary": ""}
    if peak := episode.peak:
        measure = "risk" if peak.measure == "risk" else "alerts"
        values = {key: round(getattr(peak, key), 1) for key in ("observed", "expected", "expected_at_most")}
        observed, expected, at_most = map(phrases.number, values.values())
        what = "Risk" if measure == "risk" else "The alert count"
        summary = f"{what} of {_place(node_name(*peak.node))} reached {observed} in one bucket"
        found |= values | {"measure": measure, "summary": f"{summary}; expected {expected}, and rarely over {at_most}."}
    if sources is not None:
        found |= {"source_count": sources.height, "sources": sources.head(LISTED).select("source", "alerts").to_dicts()}
    return found


def _outlook(site: Assessment, episode: Episode, settings: WarningSettings) -> dict[str, Any]:
    (host, service), (origin, _) = episode.nodes[0], buckets_of(site, episode)
    lately = between(site.cells, origin - site.buckets(settings.horizon), origin).filter(~pl.col("muted"))
    lately = lately.filter(within(host=host, service=service))
    where = _place(node_name(host, service))
    chance, usual = phrases.percent(episode.chance), phrases.percent(episode.usual_chance)
    horizon = phrases.lasting(max(settings.horizon, site.grid.step))
    return _drivers(lately) | {
        "where": where,
        "title": f"Risk of {where} may reach {episode.level}",
        "summary": f"The chance within {horizon} is {chance}; it is usually {usual}.",
    }


def _silence(site: Assessment, episode: Episode) -> dict[str, Any]:
    first, *others = episode.sensors
    where = f"{first} and {phrases.count(len(others), 'other sensor')}" if others else first
    quiet = phrases.lasting((episode.until - episode.since) * MICROSECOND)
    return {
        "where": where,
        "title": f"Silence from {where}",
        "summary": f"No record for {quiet} from {phrases.when(site.moment(episode.since))}, longer than is usual.",
    }


def _place(name: str) -> str:
    return "the network" if name == "network" else name
