"""The fields that tell an intrusion's story."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from sitcast.core.warning import HostShare, SignatureShare, SourceShare, Step, TouchedHost
from sitcast.intrusion import story, words
from sitcast.intrusion.touched import touched_hosts
from sitcast.risk.addresses import among
from sitcast.risk.assessment import Assessment
from sitcast.risk.contributions import contributions
from sitcast.risk.tree import between
from sitcast.warn.intrusions import IntrusionEpisode

LISTED, MOST_TOUCHED = 10, 25


def stories(site: Assessment, episodes: Sequence[IntrusionEpisode]) -> dict[str, dict[str, Any]]:
    """By the episode's id."""
    if not episodes:
        return {}
    intrusions = [each.intrusion for each in episodes]
    touched = touched_hosts(site, intrusions).partition_by("compromised", as_dict=True)
    start = max(site.grid.index(site.moment(min(each.since for each in intrusions))), 0)
    victims = pl.Series([each.host for each in intrusions])
    cells = between(site.cells, start).filter(among(pl.col("host"), victims), ~pl.col("muted"))
    by_host, nothing = cells.partition_by("host", as_dict=True), cells.clear()
    return {
        episode.id: _fields(site, episode, by_host.get((each.host,), nothing), touched.get((each.host,), nothing))
        for episode, each in zip(episodes, intrusions, strict=True)
    }


def _fields(site: Assessment, episode: IntrusionEpisode, cells: pl.DataFrame, touched: pl.DataFrame) -> dict[str, Any]:
    intrusion = episode.intrusion
    first, last = (site.grid.index(site.moment(time)) for time in (episode.since, episode.until))
    told = pl.Series([step.first.signature for step in intrusion.steps])
    signatures = contributions(between(cells, first, last + 1).filter(among(pl.col("signature"), told)), "signature")
    return {
        "title": f"{intrusion.host} is probably compromised",
        "where": intrusion.host,
        "summary": words.summary(intrusion, site.moment),
        "reason": intrusion.reason,
        "story": [_step(site, step) for step in intrusion.steps],
        "touched": [
            TouchedHost(host=row["host"], by=row["by"], time=site.moment(row["time"]), alerts=row["alerts"])
            for row in touched.head(MOST_TOUCHED).to_dicts()
        ],
        "surges": episode.surges,
        "host_count": 1,
        "hosts": [HostShare(host=intrusion.host, risk=signatures["risk"].sum(), alerts=signatures["alerts"].sum())],
        "signatures": [SignatureShare(**row) for row in signatures.head(LISTED).to_dicts()],
        "source_count": len(intrusion.attackers),
        "sources": [SourceShare(source=peer, alerts=count) for peer, count in intrusion.attackers.most_common(LISTED)],
        "measures": words.responses(intrusion),
    }


def _step(site: Assessment, step: story.Step) -> Step:
    first = step.first
    return Step(
        time=site.moment(first.time),
        last=site.moment(step.last),
        stage=first.stage,
        outcome=step.outcome,
        what=first.kind,
        signature=first.signature,
        rule=first.rule,
        direction=first.direction,
        peer=first.peer,
        peer_count=step.peers,
        user=first.user,
        count=step.alerts,
    )
