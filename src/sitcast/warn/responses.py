"""Suggested responses, by a word in an attack's category or signature."""

import re
from collections.abc import Iterable, Mapping, Sequence

MOST = 5
# Keys are alternatives, matched at the start of a word. The most urgent kinds come first.
DEFAULT_RESPONSES: dict[str, Sequence[str]] = {
    "trojan|malware|command and control|botnet|backdoor|ransomware|coin": (
        "Isolate the host, and save its memory and disk before cleaning it.",
        "Look for other hosts that talk to the same outside addresses.",
    ),
    "successful|login after|attack-responses|attack_response|compromise": (
        "Treat the host as breached: end its sessions, review what ran, and change its credentials.",
    ),
    "web application|injection|traversal|xss": (
        "Read the web server's log for requests from these sources that succeeded.",
        "Patch the application, or filter the request pattern in front of it.",
    ),
    "brute|guessing|password|login|logon|authentication|ssh": (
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


def responses_for(labels: Iterable[str], custom: Mapping[str, Sequence[str]]) -> list[str]:
    """The user's entries come first, and replace any built-in one that shares a word with them."""
    own = {word for key in custom for word in _words(key)}
    table = [*custom.items(), *(entry for entry in DEFAULT_RESPONSES.items() if own.isdisjoint(_words(entry[0])))]
    text = "\n".join(labels).lower()
    for wanted in (text, "other"):
        matching = [steps for key, steps in table if _mentions(wanted, key)]
        if matching:
            break
    return list(dict.fromkeys(step for steps in matching for step in steps))[:MOST]


def own_responses(labels: Iterable[str], custom: Mapping[str, Sequence[str]]) -> list[str]:
    """The user's entries alone."""
    text = "\n".join(labels).lower()
    return [step for key, steps in custom.items() if _mentions(text, key) for step in steps]


def _words(key: str) -> list[str]:
    return [word.strip().lower() for word in key.split("|")]


def _mentions(text: str, key: str) -> bool:
    if key in ("other", "silence", "missing alerts", "outlook"):
        return text == key
    return any(re.search(rf"(?<![a-z]){re.escape(word)}", text) for word in _words(key))
