"""Gathers crossings into episodes: one cause, one warning."""

from collections import defaultdict
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from sitcast.core.grid import HOUR, MICROSECOND
from sitcast.core.warning import Kind, Level
from sitcast.risk.coverage import Outage
from sitcast.risk.levels import LEVELS
from sitcast.risk.tree import Node
from sitcast.warn.crossings import Crossing
from sitcast.warn.signals import FIRST_SERIOUS
from sitcast.warn.state import Episode

COOLDOWN = 6 * HOUR
FEW_HOSTS = 3  # an episode about so few hosts takes in whatever else happens to them
SILENCE_LEVEL: Level = "high"


class Episodes:
    def __init__(self, site: str, episodes: list[Episode]) -> None:
        self.site, self.all = site, episodes
        self.open = [episode for episode in episodes if episode.resolved is None]
        self.recent = list(episodes)

    def forget_before(self, time: int) -> None:
        """Drops those that had resolved by then from `recent`, so that no day's work grows with the history."""
        self.recent = [each for each in self.recent if each.resolved is None or each.resolved >= time]

    def of_kind(self, kind: Kind) -> list[Episode]:
        return [episode for episode in self.open if episode.kind == kind]

    def resolve(self, episode: Episode, time: int) -> None:
        episode.resolved = max(time, episode.opened)
        self.open = [each for each in self.open if each is not episode]

    def cool_down(self, now: int, quiet_since: int) -> None:
        """Resolves the episodes whose last raised bucket ended by `quiet_since`."""
        for episode in self.open:
            if episode.kind != "silence" and episode.until <= quiet_since and episode.opened < now:
                self.resolve(episode, now)

    def add_surges(self, crossings: Sequence[Crossing], since: int, until: int) -> None:
        """The crossings of the bucket between `since` and `until`, in time order."""
        # A late alert may belong to an episode that has resolved since. That one stands, and no second one opens.
        surges = [each for each in self.recent if each.kind == "surge" and (each.resolved or until) > since]
        members = {each.id: dict.fromkeys(each.nodes) for each in surges}
        for crossing in crossings:
            episode = next((each for each in surges if _same_cause(each, crossing)), None)
            episode = episode or next(
                (each for each in surges if _same_place(each, members[each.id], crossing, since)), None
            )
            level = LEVELS[crossing.level]
            if episode is None:
                episode = self._open("surge", crossing.signal, crossing.time, since, until, level, crossing.node)
                surges.append(episode)
                for outlook in self.of_kind("outlook"):
                    self.resolve(outlook, crossing.time)
            if episode.resolved is None:
                members.setdefault(episode.id, {})[crossing.node] = None
                episode.until = max(episode.until, until)
                # What tips a raised network over the line is often everyday noise.
                if crossing.node[0] or not episode.signatures:
                    _add(episode.signatures, crossing.signature)
                if crossing.signature == episode.signatures[0]:
                    _add(episode.sources, crossing.source)
                if crossing.level > LEVELS.index(episode.level):
                    episode.levels.append((max(crossing.time, episode.levels[-1][0]), level))
        for episode in surges:
            episode.nodes = list(members[episode.id])

    def add_outlook(self, node: Node, level: Level, chance: float, usual: float, since: int, until: int) -> None:
        """An open surge already says that risk is up, and one outlook speaks for the whole tree."""
        if any(each.kind != "silence" and each.opened <= since < (each.resolved or until) for each in self.recent):
            return
        self._open(
            "outlook", "outlook", since, since, until, level, node, nodes=[node], chance=chance, usual_chance=usual
        )

    def add_silences(self, outages: Sequence[Outage], after: int, now: int) -> None:
        """Sensors that fall silent together are one warning."""
        by_sensor = defaultdict(list)
        for outage in outages:
            by_sensor[outage.sensor].append(outage)
        for outage in (outage for outage in outages if outage.noticed > after):
            self._end_silences(by_sensor, outage.noticed)
            together = (
                each for each in self.of_kind("silence") if outage.noticed - each.opened <= COOLDOWN // MICROSECOND
            )
            episode = next(together, None)
            episode = episode or self._open(
                "silence", "silence", outage.noticed, outage.start, now, SILENCE_LEVEL, outage.sensor
            )
            _add(episode.sensors, outage.sensor)
        self._end_silences(by_sensor, now)

    def _end_silences(self, by_sensor: dict[str, list[Outage]], now: int) -> None:
        for episode in self.of_kind("silence"):
            latest = episode.opened + COOLDOWN // MICROSECOND
            ends = [
                gap.end
                for sensor in episode.sensors
                for gap in by_sensor.get(sensor, ())
                if gap.noticed <= min(latest, now) and (gap.end or now) >= episode.opened
            ]
            # With no outage left, late records have filled the gap.
            episode.until = min(now, max((end or now for end in ends), default=now))
            if all(end is not None and end <= now for end in ends):
                self.resolve(episode, episode.until)

    def _open(
        self, kind: Kind, trigger: str, time: int, since: int, until: int, level: Level, subject: object, **more: Any
    ) -> Episode:
        name = sha256(repr((self.site, kind, time, subject)).encode()).hexdigest()[:10]
        episode = Episode(
            id=name, kind=kind, trigger=trigger, opened=time, since=since, until=until, levels=[(time, level)], **more
        )
        for episodes in (self.all, self.recent, self.open):
            episodes.append(episode)
        return episode


def _same_cause(episode: Episode, crossing: Crossing) -> bool:
    return crossing.signature == episode.signatures[0] or crossing.source in episode.sources


def _same_place(episode: Episode, nodes: dict[Node, None], crossing: Crossing, since: int) -> bool:
    """The network rises with any of its parts, and a storm across the site is one event while it lasts."""
    host, raging = crossing.node[0], episode.until >= since
    if host is None:
        return raging or crossing.node in nodes
    hosts = {member for member, _ in nodes if member}
    if 0 < len(hosts) <= FEW_HOSTS:
        return host in hosts
    return crossing.signal != FIRST_SERIOUS and (raging or host in hosts)


def _add(known: list[str], value: str | None) -> None:
    if value is not None and value not in known:
        known.append(value)
