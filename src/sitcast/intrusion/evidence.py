"""Walks through one host's signs, and finds the one that makes the evidence enough."""

from collections import defaultdict, deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf

from sitcast.classify import kinds
from sitcast.core.grid import HOUR, MICROSECOND, MINUTE, WEEK
from sitcast.intrusion.logins import LoginHistory
from sitcast.intrusion.signs import ENTRIES, LOGINS, Sign

WINDOW = 2 * HOUR // MICROSECOND  # within which weak signs add up
RIGHT_AFTER = 10 * MINUTE // MICROSECOND
_FETCHED_WITHIN = 3 * MINUTE // MICROSECOND  # an exploit fetches at once; a later download may well be an update
_CAMPAIGN = WEEK // MICROSECOND  # how far back the attacker's own attempts are told
ENOUGH = 4  # points: a weak sign has two, and a hint one
_LOGINS, _ENTRIES = ({kind.name for kind in group} for group in (LOGINS, ENTRIES))
_PRIVILEGES = {kind.name for kind in (kinds.SU, kinds.SUDO, kinds.ACCOUNT_CHANGE)}
_FETCHES = {kind.name for kind in (kinds.TOOL, kinds.DOWNLOAD, kinds.PAYLOAD)}
_Exploits = defaultdict[str | None, list[Sign]]  # the attempts on the host, by peer


@dataclass(frozen=True)
class Evidence:
    opened: int
    reason: str
    signs: list[Sign]  # those that belong in the story, in order, with the outcomes that they have for this host
    by_success: bool  # or else by weak signs


def weigh_evidence(signs: Iterable[Sign], usual_peers: Mapping[str, int]) -> Evidence | None:
    """From one host's signs in order of time, and the times from which peers are usual. None if it is too little."""
    logins, exploits = LoginHistory(), defaultdict[str | None, list[Sign]](list)
    recent: deque[Sign] = deque()
    found: Evidence | None = None
    last_strong, told = 0, set[str]()
    for raw in signs:
        # What the story has is not excused by going on.
        raw = raw._replace(usual=False) if raw.signature in told else raw
        while recent and raw.time - recent[0].time > WINDOW:
            recent.popleft()
        if not found and _has_usual_peer(raw, usual_peers):
            judged = [raw._replace(outcome="hint")] if raw.outcome == "weak sign" and not raw.usual else []
        else:
            judged = _judged(raw, logins, exploits, recent)
        if not judged:
            continue
        sign = judged[-1]
        if found:
            if sign.outcome in ("success", "weak sign"):
                last_strong = sign.time
            if raw.outcome == "weak sign":
                told.add(raw.signature)
            # Attempts go on against any host, so only those around the break-in are told.
            near = sign.time - found.opened <= RIGHT_AFTER if _is_entry(sign) else sign.time - last_strong <= WINDOW
            found.signs.extend(judged if near else ())
            continue
        recent.extend(judged)
        if sign.outcome == "success":
            reason = logins.reasons.get(sign) or _why_success(sign)
        elif not _is_entry(sign) and (support := _support(sign, recent)):
            reason = _why_enough(support, usual_peers)
        else:
            continue
        found = Evidence(sign.time, reason, _lead_up(recent, exploits), sign.outcome == "success")
        last_strong = sign.time
    return found and replace(found, signs=sorted(dict.fromkeys(found.signs), key=lambda sign: sign.time))


def depends_on_peer(sign: Sign) -> bool:
    """Whether it counts for less if its peer is usual. The peer of a look-up is only a name server."""
    called = sign.direction == "outbound" and sign.kind != kinds.MALWARE_LOOKUP.name
    return called and sign.outcome in ("weak sign", "hint")


def _has_usual_peer(sign: Sign, usual_peers: Mapping[str, int]) -> bool:
    return depends_on_peer(sign) and usual_peers.get(sign.peer or "", inf) <= sign.time


def _judged(sign: Sign, logins: LoginHistory, exploits: _Exploits, recent: deque[Sign]) -> list[Sign]:
    """The sign as it counts here, after any earlier ones that it sheds light on. Nothing, if it is ordinary."""
    if sign.kind in _LOGINS:
        return logins.login(sign)
    if sign.kind in _PRIVILEGES:
        return logins.privilege(sign)
    if sign.kind == kinds.EXPLOIT.name:
        exploits[sign.peer].append(sign)
    from_peer = exploits.get(sign.peer, [])[-1:] if sign.peer and sign.kind in _FETCHES else []
    if from_peer and sign.time - from_peer[0].time <= RIGHT_AFTER:
        return [*from_peer, sign._replace(kind="a call back to the attacker", outcome="weak sign")]
    if sign.usual and sign.outcome != "success":
        return []
    if sign.kind == kinds.DOWNLOAD.name:
        lately = (each for each in recent if sign.time - each.time <= _FETCHED_WITHIN)
        if any(each.kind == kinds.EXPLOIT.name and each.direction == "inbound" for each in lately):
            return [sign._replace(outcome="weak sign")]
    return [sign]


def _is_entry(sign: Sign) -> bool:
    """Whether it is a way in, rather than something that follows one."""
    return sign.kind in _ENTRIES or (sign.outcome == "hint" and sign.stage == "initial access")


def _support(newest: Sign, recent: Iterable[Sign]) -> list[Sign]:
    """The independent signs that are enough together, if any are.

    A way in counts only if something telling followed it, and as much as a weak sign if that came right after.
    """
    signs = [each for each in recent if each is newest or not _same_packet(each, newest)]
    telling = [each for each in signs if each.outcome == "weak sign" or each.kind in _PRIVILEGES]
    if not telling:
        return []
    best: dict[str, tuple[int, Sign]] = {}
    for sign in signs:
        if _is_entry(sign):
            gap = next((each.time - sign.time for each in telling if each.time >= sign.time), None)
            group, points = "way in", 0 if gap is None else 2 if gap <= RIGHT_AFTER else 1
        elif sign.outcome == "weak sign":
            # A list can be wrong about one server, but hardly about two.
            group, points = f"{sign.kind} {sign.peer if sign.kind == kinds.LISTED_SERVER.name else ''}", 2
        else:  # all hints of one sort count as one
            group, points = _sort_of_hint(sign), 1
        if points and points >= best.get(group, (0,))[0]:
            best[group] = points, sign
    if sum(points for points, _ in best.values()) < ENOUGH:
        return []
    return sorted((sign for _, sign in best.values()), key=lambda sign: sign.time)


def _sort_of_hint(sign: Sign) -> str:
    if sign.kind in _PRIVILEGES:
        return "privilege"
    return "on the host" if sign.direction == "local" else "on the network"


def _same_packet(one: Sign, other: Sign) -> bool:
    return one.peer is not None and (one.time, one.peer) == (other.time, other.peer) and not _is_entry(one)


def _lead_up(recent: Sequence[Sign], exploits: _Exploits) -> list[Sign]:
    """Of the attempts, the last few may have been the way in, and so may any by a peer of the later signs."""
    others = [sign for sign in recent if not _is_entry(sign)]
    peers = dict.fromkeys(sign.peer for sign in others if sign.peer)
    theirs = [sign for peer in peers for sign in exploits.get(peer, ()) if recent[-1].time - sign.time <= _CAMPAIGN]
    return [*theirs, *[sign for sign in recent if _is_entry(sign)][-3:], *others]


def _why_enough(support: Sequence[Sign], usual_peers: Mapping[str, int]) -> str:
    order = ", then ".join(sign.kind for sign in support)
    usual = {sign.peer: _has_usual_peer(sign, usual_peers) for sign in support if sign.peer and depends_on_peer(sign)}
    reason = f"Signs that are rare for this host came in a telling order: {order}"
    if rare := [peer for peer in usual if not usual[peer]]:
        reason += f"; the logs show no regular dealings with {' or '.join(rare)}"
    if known := [peer for peer in usual if usual[peer]]:
        reason += f"; the site often calls {' and '.join(known)}, so that counted for less"
    return f"{reason}."


def _why_success(sign: Sign) -> str:
    peer = f" with {sign.peer}" if sign.peer else ""
    return f'"{sign.signature}"{peer} shows {sign.kind}: a sign that an attack worked, not just an attempt.'
