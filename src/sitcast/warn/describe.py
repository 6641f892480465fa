"""Turns episodes into the warnings that users get: what happened, where, why it matters, and what to do."""

from collections.abc import Sequence

import polars as pl

from sitcast.core import phrases
from sitcast.core.grid import MICROSECOND
from sitcast.core.warning import Escalation, HostShare, SignatureShare, SiteWarning, SourceShare, Update
from sitcast.risk.assessment import Assessment
from sitcast.risk.contributions import contributions
from sitcast.risk.tree import between, node_name, within
from sitcast.warn.evidence import cells_behind, sources_behind
from sitcast.warn.intrusions import IntrusionEpisode
from sitcast.warn.responses import own_responses, responses_for
from sitcast.warn.settings import WarningSettings
from sitcast.warn.silences import LAPSE
from sitcast.warn.state import Episode, buckets_of
from sitcast.warn.stories import stories

LISTED = 10
_TITLES = {
    "spike": "Surge",
    "climb": "Sustained climb",
    "level": "High risk",
    "first serious alert": "First serious alert in a week",
}


def describe(site: Assessment, episodes: Sequence[Episode], settings: WarningSettings) -> list[SiteWarning]:
    cells = {episode.id: cells_behind(site, episode) for episode in episodes if episode.kind == "surge"}
    sources = sources_behind(site, list(cells.values())).partition_by("id", as_dict=True) if cells else {}
    told = stories(site, [episode for episode in episodes if isinstance(episode, IntrusionEpisode)])
    described = []
    for episode in episodes:
        match episode.kind:
            case "surge":
                warning = _surge(site, episode, cells[episode.id], sources.get((episode.id,)))
            case "outlook":
                warning = _outlook(site, episode, settings)
            case "silence":
                warning = _silence(site, episode)
            case "intrusion":
                warning = outline(site, episode, title="", where="", summary="").model_copy(update=told[episode.id])
        labels = [f"{row.category} {row.signature}" for row in warning.signatures]
        if episode.kind == "intrusion":
            responses = [*own_responses(labels, settings.measures), *warning.measures]
        else:
            responses = responses_for(labels if episode.kind == "surge" else [episode.trigger], settings.measures)
        described.append(warning.model_copy(update={"measures": responses}))
    return described


def outline(site: Assessment, episode: Episode, *, title: str, where: str, summary: str) -> SiteWarning:
    """The fields that every kind of warning has."""
    return SiteWarning(
        id=episode.id,
        site=site.site.name,
        kind=episode.kind,
        trigger=episode.trigger,
        level=episode.level,
        opened=site.moment(episode.opened),
        resolved=None if episode.resolved is None else site.moment(episode.resolved),
        since=site.moment(episode.since),
        until=site.moment(episode.until),
        escalations=[Escalation(time=site.moment(time), level=level) for time, level in episode.levels[1:]],
        updates=[Update(time=site.moment(time), text=text) for time, text in episode.updates],
        title=title,
        where=where,
        summary=summary,
        chance=episode.chance,
        sensors=episode.sensors,
        paged=episode.paged,
    )


def with_drivers(warning: SiteWarning, cells: pl.DataFrame, sources: pl.DataFrame | None = None) -> SiteWarning:
    """Adds the largest hosts and signatures of the cells, and the first of `sources` (`source`, `alerts`)."""
    hosts, signatures = contributions(cells, "host"), contributions(cells, "signature")
    drivers = {
        "host_count": hosts.height,
        "hosts": [HostShare(**row) for row in hosts.head(LISTED).to_dicts()],
        "signatures": [SignatureShare(**row) for row in signatures.head(LISTED).to_dicts()],
    }
    if sources is not None:
        drivers["source_count"] = sources.height
        drivers["sources"] = [SourceShare(**row) for row in sources.head(LISTED).to_dicts()]
    return warning.model_copy(update=drivers)


def _surge(site: Assessment, episode: Episode, cells: pl.DataFrame, sources: pl.DataFrame | None) -> SiteWarning:
    where = _hosts_in_words(cells)
    summary, figures = "", {}
    if peak := episode.peak:
        values = {key: round(getattr(peak, key), 1) for key in ("observed", "expected", "expected_at_most")}
        observed, expected, at_most = map(phrases.number, values.values())
        what = "Risk" if peak.measure == "risk" else "The alert count"
        summary = f"{what} of {_place(node_name(*peak.node))} reached {observed} in one bucket"
        summary += f"; expected {expected}, and rarely over {at_most}."
        figures = values | {"measure": "risk" if peak.measure == "risk" else "alerts"}
    warning = outline(site, episode, title=f"{_TITLES[episode.trigger]} on {where}", where=where, summary=summary)
    return with_drivers(warning, cells, sources).model_copy(update=figures)


def _hosts_in_words(cells: pl.DataFrame) -> str:
    hosts, services = contributions(cells, "host")["host"], cells["service"].unique()
    if hosts.is_empty():
        return "the network"
    if len(hosts) > 1:
        return f"{hosts[0]} and {phrases.count(len(hosts) - 1, 'other host')}"
    return node_name(hosts[0], services[0] if len(services) == 1 else None)


def _outlook(site: Assessment, episode: Episode, settings: WarningSettings) -> SiteWarning:
    (host, service), (origin, _) = episode.nodes[0], buckets_of(site, episode)
    lately = between(site.cells, origin - site.buckets(settings.horizon), origin).filter(~pl.col("muted"))
    where = _place(node_name(host, service))
    chance, usual = phrases.percent(episode.chance), phrases.percent(episode.usual_chance)
    horizon = phrases.lasting(max(settings.horizon, site.grid.step))
    title = f"Risk of {where} may reach {episode.level}"
    summary = f"The chance within {horizon} is {chance}; it is usually {usual}."
    warning = outline(site, episode, title=title, where=where, summary=summary)
    return with_drivers(warning, lately.filter(within(host=host, service=service)))


def _silence(site: Assessment, episode: Episode) -> SiteWarning:
    first, *others = episode.sensors
    where = f"{first} and {phrases.count(len(others), 'other sensor')}" if others else first
    quiet = phrases.lasting((episode.until - episode.since) * MICROSECOND)
    since = phrases.when(site.moment(episode.since))
    if episode.trigger == LAPSE:
        title = f"No alerts of {episode.signatures[0]} from {where}"
        summary = f"They came steadily, then stopped for {quiet} from {since}, while the sensor went on writing."
        return outline(site, episode, title=title, where=where, summary=summary)
    summary = f"No record for {quiet} from {since}, longer than is usual."
    return outline(site, episode, title=f"Silence from {where}", where=where, summary=summary)


def _place(name: str) -> str:
    return "the network" if name == "network" else name
