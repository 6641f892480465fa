"""An intrusion: one victim's evidence, as steps in order."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from sitcast.classify import kinds
from sitcast.intrusion.evidence import Evidence
from sitcast.intrusion.signs import Sign

MOST_STEPS, MOST_ALIKE_HINTS = 30, 2
_RANKS = {"success": 0, "weak sign": 1, "attempt": 2}
_GRAVE = {kind.name for kind in (kinds.ROOT_SHELL, kinds.THEFT, kinds.RANSOMWARE, kinds.CREDENTIAL_THEFT)}
SPREADING = "an attack on another host"


@dataclass(frozen=True)
class Step:
    """All the signs of one signature."""

    first: Sign
    last: int
    outcome: str  # the strongest
    alerts: int
    peers: int


@dataclass(frozen=True)
class Intrusion:
    """Times are microseconds since 1970."""

    host: str
    opened: int
    reason: str
    signs: Sequence[Sign]  # in order

    @classmethod
    def of(cls, host: str, evidence: Evidence, attacks: Sequence[Sign], just_before: Sequence[Sign]) -> "Intrusion":
        """`attacks` are this host's on others. `just_before` are the site's exploit attempts before the opening."""
        spread = [
            each._replace(kind=SPREADING, stage="lateral movement", outcome="weak sign", host=host, peer=each.host)
            for each in attacks
            if each.time >= evidence.signs[0].time
        ]
        signs = [*_through_another_address(evidence, just_before), *evidence.signs, *spread]
        return cls(host, evidence.opened, evidence.reason, sorted(signs, key=lambda sign: sign.time))

    @property
    def since(self) -> int:
        return self.signs[0].time

    @cached_property
    def strong(self) -> list[Sign]:
        """The signs that show the intruder at work: successes, weak signs, and uses of privilege."""
        return [
            sign
            for sign in self.signs
            if sign.outcome in ("success", "weak sign") or sign.stage in ("privilege escalation", "persistence")
        ]

    @cached_property
    def last(self) -> int:
        """The time of the last evidence."""
        return max([self.opened, *(sign.last for sign in self.strong)])

    @cached_property
    def new_stages(self) -> list[Sign]:
        """The first sign of each stage that came after the opening."""
        firsts = {sign.stage: sign for sign in reversed(self.strong)}
        return sorted((sign for sign in firsts.values() if sign.time > self.opened), key=lambda sign: sign.time)

    @cached_property
    def severe_since(self) -> int | None:
        grave = (sign for sign in self.signs if sign.outcome == "success" and sign.kind in _GRAVE)
        return next((sign.time for sign in grave), None)

    @cached_property
    def attackers(self) -> Counter[str]:
        """Who came in, and whom the host called, with their numbers of alerts."""
        found: Counter[str] = Counter()
        for sign in self.signs:
            # The peer of a look-up is only a name server.
            involved = sign.outcome != "hint" and sign.kind not in (SPREADING, kinds.MALWARE_LOOKUP.name)
            if sign.peer and involved:
                found[sign.peer] += sign.alerts
        return found

    @cached_property
    def steps(self) -> list[Step]:
        """Where there are too many, the first of each kind stays, and then the strongest."""
        alike: dict[tuple[str, str | None, str], list[Sign]] = {}
        for sign in self.signs:
            alike.setdefault((sign.signature, sign.user, sign.kind), []).append(sign)
        steps = [_step(signs) for signs in alike.values()]
        seen: Counter[str] = Counter()
        ranks = {}
        for step in steps:
            seen[step.first.kind] += 1
            if step.outcome != "hint" or seen[step.first.kind] <= MOST_ALIKE_HINTS:
                ranks[step] = seen[step.first.kind] > 1, _rank(step.outcome)
        kept = sorted(ranks, key=ranks.__getitem__)[:MOST_STEPS]
        return [step for step in steps if step in kept]


def _through_another_address(evidence: Evidence, just_before: Sequence[Sign]) -> list[Sign]:
    """A server with several addresses is attacked at one and calls out from another.

    So a story with no way in gets the attempt of a moment before, if the victim is sent the same one.
    """
    attempts = [sign for sign in evidence.signs if sign.outcome == "attempt"]
    if not attempts or attempts[0].time <= evidence.opened:
        return []
    alike = [sign for sign in just_before if any(sign.signature == own.signature for own in attempts)]
    return [sign._replace(kind=f"{sign.kind} on {sign.host}") for sign in alike[:1]]


def _step(signs: Sequence[Sign]) -> Step:
    return Step(
        first=signs[0],
        last=max(sign.last for sign in signs),
        outcome=min((sign.outcome for sign in signs), key=_rank),
        alerts=sum(sign.alerts for sign in signs),
        peers=len({sign.peer for sign in signs} - {None}),
    )


def _rank(outcome: str) -> int:
    return _RANKS.get(outcome, len(_RANKS))
