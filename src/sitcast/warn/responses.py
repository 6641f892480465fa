"""Suggested responses, by a word in an attack's category or signature."""

import re
from collections.abc import Iterable, Mapping, Sequence

MOST = 5
# Keys are alternatives, matched at the start of a word. The most urgent kinds come first.
AFTER_A_BREAK_IN: dict[str, Sequence[str]] = {
    "trojan|malware|command and control|control|botnet|backdoor|ransomware|coin": (
        "Isolate the host, and save its memory and disk before cleaning it.",
        "Look for other hosts that talk to the same outside addresses.",
    ),
    "success|successful|login after|attack-responses|attack_response|compromise": (
        "Treat the host as breached: end its sessions, review what ran, and change its credentials.",
    ),
}
DEFAULT_RESPONSES: dict[str, Sequence[str]] = {
    "web application|injection|traversal|xss": (
        "Read the web server's log for requests from these sources that succeeded.",
        "Patch the application, or filter the request pattern in front of it.",
    ),
    "brute|guessing|password|failed login|login fail|logon fail|authentication fail|ssh": (
        "Check whether any login from these sources succeeded.",
        "Require keys or a second factor, and limit the rate of attempts.",
    ),
    "exploit|shellcode|executable code|privilege|overflow": (
        "Check whether the service's version is vulnerable, and patch it or take it offline.",
    ),
    "denial of service|dos|ddos|flood": (
        "Limit the rate at the edge; if the link is full, ask your provider to filter.",
    ),
    "scan|information leak|recon|probe|sweep": (
        "Confirm that the probed services should be reachable, and close the rest.",
    ),
    "vulnerability or a weak setting": ("Pass the findings on to the host's owner. They are no attack.",),
    "policy|privacy": ("Ask the host's owner whether this use is intended.",),
    "other": ("Read the raw alerts. If they are harmless, mute the rule and give the reason.",),
    "silence": (
        "Check that the sensor is running, that its disk has room and that its log still arrives.",
        "Until then, the risk of its hosts is unknown.",
        "If it is gone for good, add it to retired_sensors in the config.",
    ),
    "missing alerts": ("Check that the sensor has loaded its rules, and that each of its logs still arrives.",),
    "outlook": ("Make sure that someone is on call, and put off risky changes to the hosts concerned.",),
}


def responses_for(
    labels: Iterable[str], custom: Mapping[str, Sequence[str]], leading: Iterable[str] = (), signs: Sequence[str] = ()
) -> list[str]:
    """The user's entries come first, and replace any built-in one that shares a word with them.

    Then come those for the `signs` of a break-in, for the `leading` labels, and for the rest.
    """
    own = {word for key in custom for word in _words(key)}
    general, after_signs = (
        {key: steps for key, steps in table.items() if own.isdisjoint(_words(key))}
        for table in (DEFAULT_RESPONSES, AFTER_A_BREAK_IN)
    )
    labels = list(labels)
    steps = [*own_responses(labels, custom), *own_responses(signs, after_signs)]
    steps += [*own_responses(leading, general), *own_responses(labels, general)]
    return list(dict.fromkeys(steps or own_responses(["other"], {**general, **custom})))[:MOST]


def own_responses(labels: Iterable[str], custom: Mapping[str, Sequence[str]]) -> list[str]:
    """The entries of one table, such as the user's, that match."""
    text = "\n".join(labels).lower()
    return [step for key, steps in custom.items() if _mentions(text, key) for step in steps]


def _words(key: str) -> list[str]:
    return [word.strip().lower() for word in key.split("|")]


def _mentions(text: str, key: str) -> bool:
    if key in ("other", "silence", "missing alerts", "outlook"):
        return text == key
    return any(re.search(rf"(?<![a-z]){re.escape(word)}", text) for word in _words(key))
