"""What opens an intrusion, and what must not. Each case rests on one kind of evidence."""

import pytest
from intrusion.records import CONTROL, EXPLOIT, VICTIM, called, found, logged, login, site_of, tries
from made_sites import alert, at

from sitcast.classify.settings import EvidenceRule
from sitcast.core.grid import micros
from sitcast.intrusion.finder import IntrusionFinder
from sitcast.risk.settings import Mute

ROOT = "GPL ATTACK_RESPONSE id check returned root"
IRC, SUSPECT = "ET CHAT IRC JOIN command", "ET CNC Example Tracker Reported CnC Server"
FETCHED = "ET POLICY Executable and linking format (ELF) file download"
ODD_REQUEST, CHANGED_USER = "Anomalous URL in a web request", "User successfully changed UID."
LOOKUP = "ET MALWARE DNS Query to Example Domain"
STRANGERS = [f"{20 + number}.1.2.3" for number in range(5)]


def replied(minutes, signature, **fields):
    ends = {"source": VICTIM, "source_port": 80, "target": "203.0.113.9", "target_port": 50000}
    return alert(minutes / 60, signature=signature, **ends | fields)


def attacked(minutes, signature=EXPLOIT, **fields):
    return alert(minutes / 60, signature=signature, **fields)


# The records, and the minute at which the evidence is enough.
BREAK_INS = {
    "a control channel": ([called(3, CONTROL)], 3),
    "a control server's answer": ([attacked(3, CONTROL, source_port=443, target_port=50000)], 3),
    "a blocked call home": ([called(3, CONTROL, action="blocked")], 3),
    "a control channel through a proxy": ([called(3, CONTROL, target="10.0.0.8", target_port=3128)], 3),
    "a root shell": ([replied(3, ROOT)], 3),
    "a reverse shell to a neighbour": ([called(3, ROOT, target="10.0.0.8", target_port=9999)], 3),
    "a web shell's reply": ([replied(3, "ET ATTACK_RESPONSE Example WebShell Output")], 3),
    "coin mining": ([called(3, "ET POLICY Cryptocurrency Miner Checkin")], 3),
    "a spreading worm": ([called(3, "Example worm propagation", target="10.0.0.8", target_port=445)], 3),
    "credential theft": ([logged(3, "Mimikatz run on the host")], 3),
    "an exploit, then IRC": ([attacked(1), called(3, IRC)], 3),
    "an exploit, then a download": ([attacked(1), called(3, FETCHED)], 3),
    "a call back to the attacker": ([attacked(1), called(3, "curl User-Agent Outbound", target="203.0.113.9")], 3),
    "two weak signs": ([called(1, "ET INFO Executable Download from dotted-quad Host"), called(50, SUSPECT)], 50),
    "two listed servers": ([called(1, SUSPECT), called(3, SUSPECT, target="198.51.100.8")], 3),
    "a web request, then su with no login": ([logged(1, ODD_REQUEST), logged(3, CHANGED_USER)], 3),
    "a web request, then a first su while someone is logged in": (
        [login(0), login(2000), logged(2020, ODD_REQUEST), logged(2022, CHANGED_USER)],
        2022,
    ),
    "su by the web server": ([logged(3, "su to another user", user="www-data", count=0)], 3),
    "many failures, then a login": ([*tries(12), login(30)], 30),
    "several names, then a login": ([*(tries(2, user=name)[each] for name in "abc" for each in (0, 1)), login(30)], 30),
    "failures quicker than a hand": ([*tries(6, step=0.03125), login(0.25, guessed=True)], 0.25),
    "failures on another host, then a login": ([*tries(12, host="other"), login(30)], 30),
    "a known source's flood of failures": ([login(0), *tries(60, step=0.1, start=5), login(12, guessed=True)], 12),
    "a reported login after failures": ([logged(3, "Multiple authentication failures followed by a success.")], 3),
    "strangers who never return": ([login(600 * n, source) for n, source in enumerate(STRANGERS)], 2400),
    "a stranger, then a second root": (
        [login(0, "20.0.0.1"), login(2000), logged(2002, "Account created with user id 0", count=0)],
        2002,
    ),
    "two serious tactics in tags": (
        [logged(n, f"rule {n}", tags=tag, severity="high") for n, tag in ((1, "Execution"), (3, "Persistence"))],
        3,
    ),
}

ORDINARY = {
    "scans and exploit attempts": [attacked(n, name) for n in range(60) for name in (EXPLOIT, "ET SCAN Example")],
    "a probe for a backdoor": [attacked(3, CONTROL)],
    "a probe with a garbled source": [attacked(3, "Example worm propagation", source=None)],
    "a page that quotes a shell": [attacked(3, ROOT, source_port=80, target_port=50000)],
    "an exploit attempt, and an update some minutes later": [attacked(1), called(8, FETCHED)],
    "a scam page": [called(1, "ET PHISHING Example Landing"), called(2, "ET MALWARE Example Support Scam Page")],
    "an administrator who uses su": [
        *(login(minutes) for minutes in (0, 2000)),
        logged(1, CHANGED_USER),
        logged(2020, ODD_REQUEST),
        logged(2022, CHANGED_USER),
    ],
    "a refusal": [attacked(1), replied(2, "ATTACK-RESPONSES 403 Forbidden")],
    "a blocked exploit, then IRC": [attacked(1, action="blocked"), called(3, IRC)],
    "IRC, then an exploit": [called(1, IRC), attacked(3), called(4, "ET POLICY External IP Lookup")],
    "one weak sign with hints": [called(1, FETCHED), called(2, "ET POLICY External IP Lookup"), called(3, SUSPECT)],
    "a rule that doubts itself": [called(3, "ET MALWARE Possible Example CnC Beacon")],
    "a rule of low confidence": [called(3, CONTROL, tags="confidence_Low")],
    "two rules on one packet": [called(3, SUSPECT), called(3, IRC)],
    "weak signs a day apart": [called(1, IRC), called(1500, SUSPECT)],
    "look-ups alone": [called(n, f"{LOOKUP} {n}") for n in range(9)],
    "a resolver that is attacked": [
        called(1, LOOKUP, source="10.0.0.8", target=VICTIM, target_port=53),
        attacked(2),
        called(3, LOOKUP, target_port=53),
    ],
    "a service that echoes a probe": [replied(3, CONTROL)],
    "adware": [called(3, "ET MALWARE Example Adware Checkin")],
    "a host that always chats": [*(called(60 * n, IRC) for n in range(9)), attacked(600), called(601, IRC)],
    "a site where all chat": [
        *(called(n, IRC, source=f"10.0.1.{n}") for n in range(9)),
        attacked(20),
        called(21, IRC),
    ],
    "a vulnerability scanner": [called(n, name, target="10.0.0.8") for n, name in enumerate([EXPLOIT, CONTROL])],
    "a decoy": [*tries(20), logged(30, "Honeypot let a login in", source="203.0.113.9")],
    "a few typing errors": [*tries(6), login(7, guessed=True)],
    "a known source's typing errors": [login(0), *tries(15, start=5), login(30, guessed=True)],
    "refused keys, then a password": [*tries(6, step=0.01), login(0.1)],
    "a key after others' failures": [*tries(20), login(30, signature="SSH login with a key")],
    "people who come back": [login(600 * n + back, each) for n, each in enumerate(STRANGERS) for back in (0, 90)],
    "an administrator": [
        login(0),
        logged(1, ODD_REQUEST),
        logged(2, CHANGED_USER),
        logged(3, "sudo to root", user="ann", count=0),
        logged(4, "Account created", user="bob", count=0),
        logged(5, "Unusual system call"),
    ],
    "an administrator whose login was before the log": [
        logged(n, name, user="ann", count=0) for n, name in enumerate(["sudo to root", "su to root", "Account created"])
    ],
}


@pytest.mark.parametrize("name", BREAK_INS)
def test_an_intrusion_opens_at_the_record_that_makes_the_evidence_enough(name):
    records, minute = BREAK_INS[name]
    assert [(each.host, each.opened) for each in found(records)] == [(VICTIM, micros(at(minute / 60)))]


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_activity_opens_none(name):
    assert found(ORDINARY[name]) == []


DAY = 24 * 60
EXPLOIT_THEN_IRC = [attacked(1), called(3, IRC)]


def dealings(*days, source="10.0.0.8"):
    """Another host's everyday calls to the peer of `called`."""
    return [called(day * DAY, "ET POLICY Example Chat Client", source=source) for day in days]


def test_a_usual_peer_weakens_a_weak_sign_but_never_a_success():
    assert found(dealings(-4, -3, -2) + EXPLOIT_THEN_IRC) == []
    assert len(found([*dealings(-4, -3, -2), called(3, CONTROL)])) == 1


@pytest.mark.parametrize(
    "history",
    [
        dealings(-3, -2),
        dealings(-3, -2, -0.5),
        dealings(2, 3, 4),
        [attacked(-day * DAY, "SURICATA STREAM Packet with invalid ack", source="198.51.100.7") for day in (2, 3, 4)],
    ],
    ids=["too few days", "too lately", "only later", "started by the peer"],
)
def test_the_reason_names_a_rare_peer(history):
    (intrusion,) = found(history + EXPLOIT_THEN_IRC)
    assert "no regular dealings with 198.51.100.7" in intrusion.reason


def test_a_usual_peer_only_delays_what_other_signs_show():
    (intrusion,) = found([*dealings(-4, -3, -2), *EXPLOIT_THEN_IRC, called(5, SUSPECT, target="198.51.100.8")])
    assert intrusion.opened == micros(at(5 / 60))
    assert "the site often calls 198.51.100.7" in intrusion.reason


def test_history_that_arrives_late_makes_a_peer_usual():
    finder = IntrusionFinder()
    assert len(finder.find(site_of(EXPLOIT_THEN_IRC))) == 1
    assert finder.find(site_of(dealings(-4, -3, -2) + EXPLOIT_THEN_IRC), micros(at(-4 * 24))) == []


def test_a_mute_removes_evidence():
    assert found([called(3, CONTROL)], mutes=(Mute(reason="a test", signature=CONTROL),)) == []


def test_the_users_rows_come_before_the_table():
    rows = (
        EvidenceRule(signature=CONTROL, outcome="routine"),
        EvidenceRule(tag="canary", outcome="Success", stage="Credential_Access", name="a used canary token"),
    )
    (intrusion,) = found([called(3, CONTROL), logged(5, "rule 7", tags="local canary")], evidence=rows)
    assert [(step.first.kind, step.first.stage) for step in intrusion.steps] == [
        ("a used canary token", "credential access")
    ]
