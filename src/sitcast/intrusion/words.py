"""An intrusion in a sentence, and the responses that fit its evidence."""

import re
from collections.abc import Callable
from datetime import datetime

from sitcast.classify import kinds
from sitcast.core import phrases
from sitcast.core.grid import HOUR, MICROSECOND
from sitcast.intrusion.signs import Sign
from sitcast.intrusion.story import Intrusion

MOST_MILESTONES, LONGEST_NAME = 5, 60
_RULE_SET = re.compile(r"^(?:.*\| ?|\w+: (?:Alert - )?)?(?:[A-Z_-]{2,} ){0,2}(?:\[\w+\] )?")
_ISOLATE = "Cut the host off from the network, but leave it running; save its memory and disk before cleaning it."
_END_SESSIONS = "Lock the account, end its sessions, and check its keys, scheduled jobs and shell history."
_BY_STAGE = {
    "command and control": "Block the servers that it called, and look for other hosts that call them.",
    "exfiltration": "Find out what data left, and change every password that was stored or typed on the host.",
    "privilege escalation": "Assume that the intruder has root: rebuild the host, and replace its passwords and keys.",
    "lateral movement": "Examine the other hosts in the story, starting with those that this one attacked.",
    "persistence": "Look for new accounts, keys, services and files in the web root.",
    "impact": "Stop the process, and check that the backups are whole and out of the intruder's reach.",
    "execution": "Find the process behind these connections, and what started it.",
}


def summary(intrusion: Intrusion, moment: Callable[[int], datetime]) -> str:
    """The first way in, and the first and strongest sign of each later stage."""
    by_stage: dict[str | None, Sign] = {}
    for sign in intrusion.strong:
        if sign.stage not in by_stage or (sign.outcome == "success" != by_stage[sign.stage].outcome):
            by_stage[sign.stage] = sign
    ways_in = [sign for sign in intrusion.signs if sign.outcome == "attempt" and sign.time <= intrusion.opened]
    ranked = sorted(by_stage.values(), key=lambda sign: sign.outcome != "success")
    successes = sum(sign.outcome == "success" for sign in ranked)
    strongest = ranked[: min(max(successes, 2), MOST_MILESTONES - 1)]
    # A root shell says all that a lesser shell does.
    if any(sign.kind == kinds.ROOT_SHELL.name for sign in strongest):
        strongest = [sign for sign in strongest if sign.kind != kinds.SHELL.name]
    earliest = [next(each for each in intrusion.signs if each.kind == sign.kind) for sign in strongest]
    first, *others = sorted([*ways_in[:1], *earliest], key=lambda sign: sign.time)
    parts, before = [f"{first.kind}{_detail(first)} on {phrases.when(moment(first.time))}"], first
    for sign in others:
        link = "and later" if sign.time - before.time > HOUR // MICROSECOND else "then"
        is_first_success = sign.outcome == "success" and first.outcome != "success" and len(parts) == 1
        parts.append(f"{link} {sign.kind}{_detail(sign) * is_first_success}")
        before = sign
    return f"{intrusion.host} is probably compromised: {', '.join(parts)}."


def news(sign: Sign) -> str:
    """For an update."""
    stage, peer = (sign.stage or "more evidence").capitalize(), f" with {sign.peer}" if sign.peer else ""
    return f'{stage}: {sign.kind}, from "{sign.signature}"{peer}.'


def responses(intrusion: Intrusion) -> list[str]:
    """The most urgent first."""
    stages = {sign.stage for sign in intrusion.strong}
    by_login = any(sign.stage == "initial access" for sign in intrusion.strong)
    exploited = any(sign.outcome == "attempt" and sign.stage == "initial access" for sign in intrusion.signs)
    steps = [_END_SESSIONS] * by_login + [_ISOLATE] * (stages != {"initial access"})
    steps += [step for stage, step in _BY_STAGE.items() if stage in stages][:3]
    if by_login:
        steps.append("Give the account a new password, and allow only keys or a second factor.")
    elif exploited:
        steps.append("Read the attacked service's own log for the first step, and patch it before it goes back.")
    return steps


def _detail(sign: Sign) -> str:
    if sign.user:
        return f" as {sign.user}" if sign.stage == "initial access" else f" by {sign.user}"
    if sign.kind == kinds.GUESSING.name:
        return f" from {sign.peer}"
    name = _RULE_SET.sub("", sign.signature).rstrip(".") or sign.signature
    return f" ({name if len(name) <= LONGEST_NAME else name[: LONGEST_NAME - 1] + '…'})"
