"""Gathers crossings into episodes, so that one cause is one warning."""

from collections.abc import Sequence
from hashlib import sha256

from sitcast.core.grid import HOUR
from sitcast.core.warning import Kind, Level
from sitcast.risk.levels import LEVELS
from sitcast.risk.tree import Node
from sitcast.warn.crossings import Crossing
from sitcast.warn.paging import is_worth_an_outlook
from sitcast.warn.signals import FIRST_SERIOUS
from sitcast.warn.state import Episode

COOLDOWN = 6 * HOUR
FEW_HOSTS = 3  # an episode about so few hosts takes in whatever else happens to them


def new_episode(site: str, kind: Kind, subject: object, opened: int, since: int, level: Level) -> Episode:
    """Its id depends on what and when alone, so a replay and the service give the same."""
    name = sha256(repr((site, kind, opened, subject)).encode()).hexdigest()[:10]
    return Episode(id=name, kind=kind, trigger=kind, opened=opened, since=since, until=opened, levels=[(opened, level)])


class Episodes:
    """The surges and outlooks as a day goes on. Those that it is given stay unchanged."""

    def __init__(self, site: str, earlier: Sequence[Episode]) -> None:
        self.site = site
        self.all = [each if each.resolved else each.copied() for each in earlier]
        self.open = [episode for episode in self.all if episode.resolved is None]

    def of_kind(self, kind: Kind) -> list[Episode]:
        return [episode for episode in self.open if episode.kind == kind]

    def cool_down(self, now: int, quiet_since: int) -> None:
        """Resolves the episodes whose last raised bucket ended by `quiet_since`."""
        for episode in self.open:
            if episode.until <= quiet_since:
                self._resolve(episode, now)

    def add_surges(self, crossings: Sequence[Crossing], since: int, until: int) -> None:
        """The crossings of the bucket between `since` and `until`, in time order."""
        surges = self.of_kind("surge")
        members = {each.id: dict.fromkeys(each.nodes) for each in surges}
        for crossing in crossings:
            episode = next((each for each in surges if _same_cause(each, crossing)), None)
            nearest = sorted(surges, key=lambda each: not _explains(each, crossing))
            episode = episode or next(
                (each for each in nearest if _same_place(each, members[each.id], crossing, since)), None
            )
            level = LEVELS[crossing.level]
            if episode is None:
                episode = self._add(new_episode(self.site, "surge", crossing.node, crossing.time, since, level))
                episode.trigger, episode.paged = crossing.signal, False
                surges.append(episode)
                for outlook in self.of_kind("outlook"):
                    self._resolve(outlook, crossing.time)
            members.setdefault(episode.id, {})[crossing.node] = None
            episode.until = until
            # What tips a raised network over the line is often everyday noise.
            if crossing.node[0] or not episode.signatures:
                _include(episode.signatures, crossing.signature)
            if crossing.signature == episode.signatures[0]:
                _include(episode.sources, crossing.source)
            if crossing.level > LEVELS.index(episode.level) and _explains(episode, crossing):
                episode.levels.append((crossing.time, level))
        for episode in surges:
            episode.nodes = list(members[episode.id])

    def add_outlook(self, node: Node, level: Level, chance: float, usual: float, since: int, until: int) -> None:
        """An open surge already says that risk is up, and one outlook speaks for the whole tree."""
        if not self.open:
            episode = self._add(new_episode(self.site, "outlook", node, since, since, level))
            episode.until, episode.nodes, episode.chance, episode.usual_chance = until, [node], chance, usual
            episode.paged = is_worth_an_outlook(episode, self.all)

    def _add(self, episode: Episode) -> Episode:
        self.all.append(episode)
        self.open.append(episode)
        return episode

    def _resolve(self, episode: Episode, time: int) -> None:
        episode.resolved = time
        self.open = [each for each in self.open if each is not episode]


def _same_cause(episode: Episode, crossing: Crossing) -> bool:
    return crossing.signature == episode.signatures[0] or crossing.source in episode.sources


def _explains(episode: Episode, crossing: Crossing) -> bool:
    """A surge on some hosts takes in a rise of the network that has another cause, but not its level."""
    return crossing.node[0] is not None or crossing.signature in episode.signatures or episode.nodes == [crossing.node]


def _same_place(episode: Episode, nodes: dict[Node, None], crossing: Crossing, since: int) -> bool:
    """The network rises with any of its parts, and an attack across the site is one event while it lasts."""
    host, still_raised = crossing.node[0], episode.until >= since
    if host is None:
        return still_raised or crossing.node in nodes
    hosts = {member for member, _ in nodes if member}
    if 0 < len(hosts) <= FEW_HOSTS:
        return host in hosts
    return crossing.signal != FIRST_SERIOUS and (still_raised or host in hosts)


def _include(known: list[str], value: str | None) -> None:
    if value is not None and value not in known:
        known.append(value)
