"""The kinds of activity that sitcast tells apart."""

from dataclasses import dataclass
from typing import Literal

# The tactics of MITRE ATT&CK for Enterprise, in its order.
Stage = Literal[
    "reconnaissance",
    "resource development",
    "initial access",
    "execution",
    "persistence",
    "privilege escalation",
    "defense evasion",
    "credential access",
    "discovery",
    "lateral movement",
    "collection",
    "command and control",
    "exfiltration",
    "impact",
]
# A success shows a break-in by itself. Weak signs need each other, and a hint only adds to them.
# A finding is a vulnerability or a bad setting, and no attack.
Outcome = Literal["success", "weak sign", "hint", "attempt", "finding", "routine"]
End = Literal["sender", "receiver", "client"]


@dataclass(frozen=True)
class Kind:
    name: str  # as a story tells it
    stage: Stage | None
    outcome: Outcome
    about: End = "receiver"  # the end of the packet that is, or would be, the victim


FINDING = Kind("a vulnerability or a weak setting", None, "finding")
ROUTINE = Kind("routine activity", None, "routine")
UNKNOWN = Kind("an alert", None, "attempt")

SCAN = Kind("a scan", "reconnaissance", "attempt")
FLOOD = Kind("a flood", "impact", "attempt")
DECOY = Kind("a login to a decoy", "credential access", "attempt")
FAILED_LOGIN = Kind("failed logins", "credential access", "attempt")
GUESSING = Kind("password guessing", "credential access", "attempt")
EXPLOIT = Kind("an exploit attempt", "initial access", "attempt")
ODD_REQUEST = Kind("an unusual web request", "initial access", "attempt")
LURE = Kind("a visit to a malicious site", "initial access", "hint", "client")
TELLING_REPLY = Kind("a reply that an exploit draws", "initial access", "hint", "sender")

LOGIN = Kind("a login", "initial access", "routine")  # the log does not say how
KEY_LOGIN = Kind("a login with a key", "initial access", "routine")
PASSWORD_LOGIN = Kind("a password login", "initial access", "routine")
GUESSED_LOGIN = Kind("a login after password guessing", "initial access", "success")
SYSTEM_LOGIN = Kind("a login by a system account", "initial access", "weak sign")
SU = Kind("a change of user", "privilege escalation", "hint")
SUDO = Kind("a use of sudo", "privilege escalation", "hint")
ACCOUNT_CHANGE = Kind("an account change", "persistence", "hint")
ACCOUNT_AFTER_ATTACK = Kind("an account added after attacks", "persistence", "weak sign")
SECOND_ROOT = Kind("a second root account", "persistence", "success")

WORKING_EXPLOIT = Kind("an exploit that worked", "execution", "success")
ROOT_SHELL = Kind("a root shell", "privilege escalation", "success", "sender")
SHELL = Kind("a command shell", "execution", "success", "sender")
REVERSE_SHELL = Kind("a reverse shell", "execution", "success", "client")
COMMAND_OUTPUT = Kind("a command's output", "execution", "weak sign", "sender")
WEB_SHELL = Kind("a web shell", "persistence", "success", "sender")
WEB_SHELL_FILE = Kind("a sign of a web shell", "persistence", "weak sign")
PAYLOAD = Kind("a suspicious download", "execution", "weak sign", "client")
DOWNLOAD = Kind("a program download", "execution", "hint", "client")
TOOL = Kind("a request by a script", "execution", "hint", "client")
MALWARE_FILE = Kind("a malicious file", "execution", "weak sign", "client")
TAMPERING = Kind("tampering with the system", "defense evasion", "weak sign")
CREDENTIAL_THEFT = Kind("theft of credentials", "credential access", "success")
LEAKED_PASSWORDS = Kind("a leaked password file", "credential access", "success", "sender")
ANOMALY = Kind("unusual behaviour", None, "hint")

CONTROL = Kind("a control channel", "command and control", "success", "client")
IRC_CONTROL = Kind("an IRC control channel", "command and control", "success", "client")
MALWARE = Kind("malware traffic", "command and control", "success", "client")
TROJAN = Kind("a trojan's traffic", "command and control", "success", "client")
BACKDOOR_REPLY = Kind("a backdoor's reply", "command and control", "success", "sender")
SUSPECT_TRAFFIC = Kind("suspected control traffic", "command and control", "weak sign", "client")
LISTED_SERVER = Kind("a call to a listed control server", "command and control", "weak sign", "client")
REMOTE_CONTROL = Kind("a remote control tool", "command and control", "weak sign", "client")
MALWARE_LOOKUP = Kind("a look-up of a malware domain", "command and control", "weak sign", "client")
IRC = Kind("an IRC connection", "command and control", "weak sign", "client")
ODD_TRAFFIC = Kind("unusual outbound traffic", "command and control", "hint", "client")
ADDRESS_CHECK = Kind("a check of its public address", "discovery", "hint", "client")
SURVEY = Kind("a survey of the system", "discovery", "weak sign", "sender")
REMOTE_EXECUTION = Kind("remote execution", "lateral movement", "hint")
WORM = Kind("a spreading worm", "lateral movement", "success", "sender")
THEFT = Kind("data theft", "exfiltration", "success", "client")
MINING = Kind("coin mining", "impact", "success", "client")
RANSOMWARE = Kind("ransomware", "impact", "success", "client")
