"""The simulated sensor's rules. Their ids are in the range kept for local rules."""

from typing import NamedTuple

SENSOR = "simulated-sensor"


class Rule(NamedTuple):
    sid: int
    signature: str
    category: str
    priority: int
    protocol: str
    port: int
    outbound: bool = False
    blocked: bool = False


_LEAK, _POLICY = "Attempted Information Leak", "Potential Corporate Privacy Violation"
_WEB, _TROJAN = "Web Application Attack", "A Network Trojan was detected"

SCANS = (
    Rule(1000001, "SIM SCAN SSH banner sweep", _LEAK, 2, "TCP", 22),
    Rule(1000002, "SIM SCAN Remote desktop probe", "Detection of a Network Scan", 3, "TCP", 3389, blocked=True),
    Rule(1000003, "SIM SCAN Web crawler seeks admin pages", _LEAK, 2, "TCP", 443),
    Rule(1000004, "SIM SCAN Database port probe", "Potentially Bad Traffic", 2, "TCP", 5432, blocked=True),
    Rule(1000005, "SIM SCAN SIP options sweep", "Detection of a Network Scan", 3, "UDP", 5060),
)
OFFICE = (
    Rule(1000011, "SIM POLICY File-sharing site visited", _POLICY, 3, "TCP", 443, outbound=True),
    Rule(1000012, "SIM POLICY Outdated browser", _POLICY, 3, "TCP", 80, outbound=True),
    Rule(1000013, "SIM DNS Lookup of a newly seen domain", "Potentially Bad Traffic", 2, "UDP", 53, outbound=True),
)
NOISY = Rule(1000021, "SIM STREAM Retransmission out of window", "Generic Protocol Command Decode", 3, "TCP", 443)
PROBE = Rule(1000031, "SIM WEB Path traversal probe", _LEAK, 2, "TCP", 443)
INJECTION = Rule(1000032, "SIM WEB SQL injection in a search field", _WEB, 1, "TCP", 443)
WEB_SHELL = Rule(1000033, "SIM WEB Script uploaded to the web root", _WEB, 1, "TCP", 443)
BEACON = Rule(1000034, "SIM MALWARE Periodic check-in", _TROJAN, 1, "TCP", 8443, outbound=True)
GUESSING = Rule(1000035, "SIM SSH Password guessing", "Attempted Administrator Privilege Gain", 1, "TCP", 22)
ROOT_SHELL = Rule(1000036, "SIM RESPONSE Root shell prompt", "Potentially Bad Traffic", 2, "TCP", 4444, outbound=True)
THEFT = Rule(1000037, "SIM MALWARE Exfiltration of an archive", _TROJAN, 1, "TCP", 8443, outbound=True)

RULES = (*SCANS, *OFFICE, NOISY, PROBE, INJECTION, WEB_SHELL, BEACON, GUESSING, ROOT_SHELL, THEFT)
