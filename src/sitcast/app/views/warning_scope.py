"""Which alerts a stored warning's figures count, so that its links lead to pages that add up to them."""

from datetime import datetime, timedelta
from typing import Any

import polars as pl

from sitcast.app.views.alerts import Selection
from sitcast.app.views.scope import Scope, buckets_asked, during, time_asked
from sitcast.app.views.situation import Situation
from sitcast.intrusion.story import SPREADING
from sitcast.risk.assessment import Assessment
from sitcast.risk.tree import within
from sitcast.warn.evidence import cells_behind
from sitcast.warn.state import Episode

_FAILED_LOGINS = "Failed logins"  # a step that stands for all of one source's failures, whatever their signature


def pairs_behind(situation: Situation, warning: dict[str, Any]) -> tuple[tuple[str, str], ...]:
    """Its hosts, each with the signatures that count there."""
    episode = _episode(situation, warning)
    if episode and episode.kind == "surge":
        cells = cells_behind(situation.site, episode)
        # After a mute, or with age, the cells no longer hold all that the record lists.
        if {row["signature"] for row in warning["signatures"]} <= set(cells["signature"].unique()):
            return tuple(cells.select("host", "signature").unique().iter_rows())
    return tuple((host["host"], row["signature"]) for host in warning["hosts"] for row in warning["signatures"])


def evidence_address(situation: Situation, warning: dict[str, Any]) -> dict[str, str]:
    """The drill-down's parameters for the alerts behind a warning. An outlook's alerts came before it."""
    site, episode = situation.site, _episode(situation, warning)
    only_host = {"host": warning["hosts"][0]["host"]} if warning["host_count"] == 1 else {}
    if warning["kind"] == "intrusion":
        return {"host": warning["hosts"][0]["host"], "start": warning["since"], "end": _just_after(warning["until"])}
    if warning["kind"] != "outlook":
        narrowed = {"warning": warning["id"]} if warning["signatures"] else {}
        return only_host | narrowed | {"start": warning["since"], "end": warning["until"]}
    origin, _ = buckets_asked(site, start=warning["since"])
    start = max(0, origin - site.buckets(situation.settings.warnings.horizon))
    place = Scope(*episode.nodes[0]).given if episode else only_host
    return place | {"start": site.iso(site.edges[start]), "end": warning["since"]}


def step_scope(victim: str, step: dict[str, Any]) -> Scope:
    """Where a step's alerts are. An attack on another host is charged to that host."""
    if step["what"] == SPREADING:
        return Scope(source=victim, signature=step["signature"])
    if step["signature"] == _FAILED_LOGINS:
        return Scope(source=step["peer"])
    only_peer = step["peer"] if step["peer_count"] == 1 and step["direction"] != "local" else None
    return Scope(step["host"] or victim, signature=step["signature"], source=only_peer)


def step_address(victim: str, step: dict[str, Any]) -> dict[str, Any]:
    """The parameters of the list of a step's records."""
    # Failed logins end at the time of the login that they led to, which is not one of them.
    ends_at_login = step["signature"] == _FAILED_LOGINS and step["last"] != step["time"]
    span = {"start": step["time"], "end": step["last"] if ends_at_login else _just_after(step["last"])}
    return step_scope(victim, step).given | {"user": step["user"]} | span


def step_records(site: Assessment, intrusion: dict[str, Any]) -> list[pl.DataFrame]:
    """For each step, the `count` and `muted` of the records that its address lists. A story may tell of fewer."""
    victim, story = intrusion["hosts"][0]["host"], intrusion["story"]
    scopes = [step_scope(victim, step) for step in story]
    addresses = [step_address(victim, step) for step in story]
    spans = [(time_asked(site, each["start"]), time_asked(site, each["end"])) for each in addresses]
    # Most steps are on a host, and those are read from the store together.
    on_hosts = Scope(pairs=tuple((each.host, each.signature) for each in scopes if each.host and each.signature))
    start, end = min(start for start, _ in spans), max(end for _, end in spans)
    together = Selection(site, on_hosts, start, end).alerts(with_context=True).collect().lazy()
    queries = []
    for step, scope, span in zip(story, scopes, spans, strict=True):
        records = together if scope.host else Selection(site, scope, *span).alerts(with_context=True)
        own = records.filter(during(*span), scope.chosen, scope.has_peer(site), within(user=step["user"]))
        queries.append(own.select("count", "muted"))
    return pl.collect_all(queries)


def _just_after(time: str) -> str:
    return (datetime.fromisoformat(time).replace(microsecond=0) + timedelta(seconds=1)).isoformat()


def _episode(situation: Situation, warning: dict[str, Any]) -> Episode | None:
    return next((each for each in situation.episodes if each.id == warning["id"]), None)
