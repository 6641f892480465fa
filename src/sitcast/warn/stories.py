"""The fields that tell an intrusion's story."""

from collections.abc import Sequence
from typing import Any

import polars as pl

from sitcast.core.warning import HostShare, SignatureShare, SourceShare, Step, TouchedHost
from sitcast.intrusion import story, words
from sitcast.intrusion.touched import touched_hosts
from sitcast.risk.assessment import Assessment
from sitcast.risk.tree import between
from sitcast.warn.intrusions import IntrusionEpisode
from sitcast.warn.state import buckets_of

LISTED = 10
_Rows = Sequence[dict[str, Any]]


def stories(site: Assessment, episodes: Sequence[IntrusionEpisode]) -> dict[str, dict[str, Any]]:
    """By the episode's id."""
    if not episodes:
        return {}
    touched = touched_hosts(site, [each.intrusion for each in episodes]).rows_by_key("compromised", named=True)
    signatures = _signatures(site, episodes).rows_by_key("host", named=True)
    hosts = (episode.intrusion.host for episode in episodes)
    return {
        episode.id: _fields(site, episode, signatures.get(host, []), touched.get(host, []))
        for episode, host in zip(episodes, hosts, strict=True)
    }


def _signatures(site: Assessment, episodes: Sequence[IntrusionEpisode]) -> pl.DataFrame:
    """Each victim's `host` with the fields of a SignatureShare, for the signatures of its story. Riskiest first."""
    rows = {
        (step.first.host, step.first.signature, *buckets_of(site, episode))
        for episode in episodes
        for step in episode.intrusion.steps
        if step.first.host == episode.intrusion.host
    }
    schema = {"host": pl.Categorical, "signature": pl.Categorical, "start": pl.Int32, "end": pl.Int32}
    # An intrusion begins within a bucket, and not at its edge.
    told = pl.DataFrame(list(rows), schema, orient="row").with_columns(pl.col("start") - 1)
    cells = between(site.cells, told.select(pl.col("start").min()).item()).join(told, on=["host", "signature"])
    cells = cells.filter(pl.col("bucket").is_between("start", "end"), ~pl.col("muted"))
    sums = cells.group_by("host", "signature", "rule").agg(
        pl.col("risk").sum(),
        pl.col("category").cast(pl.String).min(),
        pl.col("severity").max(),
        alerts=pl.col("count").sum(),
    )
    share = (pl.col("risk") / pl.col("risk").sum().over("host")).fill_nan(0)
    names = pl.col("signature", "rule").cast(pl.String)
    return sums.with_columns(share=share, muted=0).sort(-pl.col("risk"), names)


def _fields(site: Assessment, episode: IntrusionEpisode, signatures: _Rows, touched: _Rows) -> dict[str, Any]:
    intrusion = episode.intrusion
    risk, alerts = (sum(row[name] for row in signatures) for name in ("risk", "alerts"))
    return {
        "title": f"{intrusion.host} is probably compromised",
        "where": intrusion.host,
        "summary": words.summary(intrusion, site.moment),
        "reason": intrusion.reason,
        "story": [_step(site, step) for step in intrusion.steps],
        "touched": [TouchedHost(**row | {"time": site.moment(row["time"])}) for row in touched],
        "surges": episode.surges,
        "host_count": 1,
        "hosts": [HostShare(host=intrusion.host, risk=risk, alerts=alerts)],
        "signatures": [SignatureShare(**row) for row in signatures[:LISTED]],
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
        host=first.host,
    )
