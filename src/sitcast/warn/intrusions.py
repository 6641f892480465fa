"""Intrusions as episodes: their level, their updates, and the surges that they take in."""

from collections.abc import Sequence
from hashlib import sha256
from math import inf
from typing import NamedTuple

from pydantic import InstanceOf

from sitcast.core.grid import MICROSECOND, WEEK, micros
from sitcast.core.warning import Level
from sitcast.intrusion.story import Intrusion
from sitcast.intrusion.words import news
from sitcast.risk.assessment import Assessment
from sitcast.warn.episodes import COOLDOWN
from sitcast.warn.state import Episode

OPEN_FOR = WEEK // MICROSECOND  # after the last evidence, where nobody can close it
_RELATED = COOLDOWN // MICROSECOND  # a victim's surge belongs to its intrusion if it comes so near to evidence


class IntrusionEpisode(Episode):
    intrusion: InstanceOf[Intrusion]
    surges: list[str]  # the ids of those that it took in


class Closing(NamedTuple):
    """A person's closing of an intrusion."""

    time: int
    false_alarm: bool


def with_intrusions(site: Assessment, episodes: Sequence[Episode], intrusions: Sequence[Intrusion]) -> list[Episode]:
    """The episodes and the intrusions. A victim's surge is only listed, unless it paged before the intrusion did."""
    by_victim = {each.host: _episode(site, each) for each in intrusions}
    found: list[Episode] = list(by_victim.values())
    for episode in episodes:
        owners = [by_victim.get(host) for host in episode.hosts] if episode.hosts else list(by_victim.values())
        related = [each for each in owners if each and _is_related(episode, each.intrusion)]
        if related and (len(related) == len(owners) or not episode.hosts):
            related[0].surges.append(episode.id)
            opened = related[0].opened
            updates = [update for update in episode.updates if update[0] < opened]
            paged_first = episode.paged and max(episode.opened, episode.news[0].time) < opened
            changes = {"paged": paged_first, "updates": updates}
            episode = episode.model_copy(update=changes)
        found.append(episode)
    return found


def after_closings(episode: IntrusionEpisode, closings: Sequence[Closing]) -> IntrusionEpisode:
    """With an update for the first success after each closing, which reopens it.

    What a person has called a false alarm stays one, so only other signatures or new stages count then.
    """
    signs, updates, dismissed = episode.intrusion.signs, dict(episode.updates), set[str]()
    for closing, following in zip(closings, [*(each.time for each in closings[1:]), inf], strict=False):
        if closing.false_alarm:
            dismissed |= {sign.signature for sign in signs if sign.time <= closing.time}
        later = (sign for sign in signs if closing.time < sign.time <= following and sign.signature not in dismissed)
        if sign := next((sign for sign in later if sign.outcome == "success"), None):
            updates.setdefault(sign.time, f"New evidence since it was closed. {news(sign)}")
    return episode.model_copy(update={"updates": sorted(updates.items())})


def _episode(site: Assessment, intrusion: Intrusion) -> IntrusionEpisode:
    opened, severe, ends = intrusion.opened, intrusion.severe_since, intrusion.last + OPEN_FOR
    levels: list[tuple[int, Level]] = [(opened, "high")] if severe is None or severe > opened else []
    if severe is not None:
        levels.append((max(severe, opened), "severe"))
    return IntrusionEpisode(
        id=sha256(repr((site.site.name, "intrusion", opened, intrusion.host)).encode()).hexdigest()[:10],
        kind="intrusion",
        trigger="evidence",
        opened=opened,
        since=intrusion.since,
        until=intrusion.last + 1,
        resolved=ends if ends <= micros(site.now) else None,
        levels=levels,
        updates=[(sign.time, news(sign)) for sign in intrusion.new_stages],
        nodes=[(intrusion.host, None)],
        intrusion=intrusion,
        surges=[],
    )


def _is_related(episode: Episode, intrusion: Intrusion) -> bool:
    if episode.kind != "surge":
        return False
    if not episode.hosts and not any(sign.signature in episode.signatures[:1] for sign in intrusion.signs):
        return False
    if episode.opened < intrusion.opened:
        return episode.until + _RELATED >= intrusion.opened
    return any(sign.time <= episode.opened <= sign.last + _RELATED for sign in intrusion.strong)
