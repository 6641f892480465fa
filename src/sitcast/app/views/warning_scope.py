"""Which alerts a stored warning's figures count, so that its links lead to pages that add up to them."""

from datetime import datetime, timedelta
from typing import Any

from sitcast.app.situation import Situation
from sitcast.app.views.scope import Scope, buckets_asked
from sitcast.intrusion.story import SPREADING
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


def linked_steps(intrusion: dict[str, Any]) -> list[dict[str, Any]]:
    """Each step with the `address` of the list of its alerts, and how many records are `listed` there.

    No address can tell apart two steps with the same signature and user at the same time, so they share one list.
    """
    victim = intrusion["hosts"][0]["host"]
    steps = [step | {"scope": step_scope(victim, step)} for step in intrusion["story"]]
    linked = []
    for step in steps:
        alike = [other for other in steps if (other["scope"], other["user"]) == (step["scope"], step["user"])]
        times = sorted((each[end] for each in alike for end in ("time", "last")), key=datetime.fromisoformat)
        # Failed logins end at the time of the login that they led to, which is not one of them.
        end = times[-1] if step["signature"] == _FAILED_LOGINS and len(set(times)) > 1 else _just_after(times[-1])
        address = step["scope"].given | {"user": step["user"], "start": times[0], "end": end}
        linked.append(step | {"address": address, "listed": sum(each["count"] for each in alike)})
    return linked


def _just_after(time: str) -> str:
    return (datetime.fromisoformat(time).replace(microsecond=0) + timedelta(seconds=1)).isoformat()


def _episode(situation: Situation, warning: dict[str, Any]) -> Episode | None:
    return next((each for each in situation.episodes if each.id == warning["id"]), None)
