"""Turns episodes into the warnings that users get: what happened, where, why it matters, and what to do."""

from collections.abc import Sequence

import polars as pl

from sitcast.core import phrases
from sitcast.core.grid import MICROSECOND
from sitcast.core.warning import Escalation, HostShare, SignatureShare, SiteWarning, SourceShare, Update
from sitcast.risk.assessment import Assessment
from sitcast.risk.contributions import contributions
from sitcast.risk.tree import between, node_name, within
from sitcast.warn import surge_words
from sitcast.warn.evidence import cells_behind, sources_behind
from sitcast.warn.intrusions import IntrusionEpisode
from sitcast.warn.meanings import IS_SIGN, with_meanings
from sitcast.warn.responses import own_responses, responses_for
from sitcast.warn.settings import WarningSettings
from sitcast.warn.silences import LAPSE
from sitcast.warn.state import Episode, buckets_of
from sitcast.warn.stories import stories

LISTED = 10


def describe(site: Assessment, episodes: Sequence[Episode], settings: WarningSettings) -> list[SiteWarning]:
    cells = {episode.id: cells_behind(site, episode) for episode in episodes if episode.kind == "surge"}
    sources = sources_behind(site, list(cells.values())).partition_by("id", as_dict=True) if cells else {}
    if cells:
        meant = with_meanings(site, pl.concat(cells.values())).with_columns(sign=IS_SIGN)
        cells = {key: meant.filter(id=key) for key in cells}
    told = stories(site, [episode for episode in episodes if isinstance(episode, IntrusionEpisode)])
    described = []
    for episode in episodes:
        match episode.kind:
            case "surge":
                warning = _surge(site, episode, cells[episode.id], sources.get((episode.id,)), settings)
            case "outlook":
                warning = _outlook(site, episode, settings)
            case "silence":
                warning = _silence(site, episode)
            case "intrusion":
                warning = outline(site, episode, title="", where="", summary="").model_copy(update=told[episode.id])
                labels = [f"{row.category} {row.signature}" for row in warning.signatures]
                responses = [*own_responses(labels, settings.measures), *warning.measures]
                warning = warning.model_copy(update={"measures": responses})
        responses = warning.measures or responses_for([episode.trigger], settings.measures)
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


def _surge(
    site: Assessment, episode: Episode, cells: pl.DataFrame, sources: pl.DataFrame | None, settings: WarningSettings
) -> SiteWarning:
    warning = with_drivers(outline(site, episode, title="", where="", summary=""), cells, sources)
    where = surge_words.place_of(episode, warning, cells)
    leading = surge_words.leading_cells(episode, warning, cells)
    listed = [f"{row.category} {row.signature}" for row in warning.signatures]
    found: dict[str, object] = {
        "title": f"{surge_words.subject_of(episode, leading)} on {where}",
        "where": where,
        "summary": surge_words.summary_of(site, episode, warning, leading),
        "measures": responses_for(listed, settings.measures, _labels(leading), _labels(cells.filter("sign"))),
    }
    if peak := episode.peak:
        found |= {key: round(getattr(peak, key), 1) for key in ("observed", "expected", "expected_at_most")}
        found["measure"] = "risk" if peak.measure == "risk" else "alerts"
    return warning.model_copy(update=found)


def _labels(cells: pl.DataFrame) -> list[str]:
    return [
        " ".join(filter(None, row)) for row in cells.select("kind", "outcome", "category", "signature").unique().rows()
    ]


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
