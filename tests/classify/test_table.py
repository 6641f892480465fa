"""The table, on signatures worded as the common rule sets word them."""

import polars as pl
import pytest
from made_sites import alert, frames
from pydantic import ValidationError

from sitcast.classify import kinds
from sitcast.classify.rules import classify
from sitcast.classify.settings import EvidenceRule

EXAMPLES = {
    kinds.CONTROL: [
        "ET MALWARE Example Stealer CnC Checkin (POST)",
        "MALWARE-CNC Win.Trojan.Example variant outbound connection attempt",
        "ET MALWARE Observed Malicious SSL Cert (ExampleRAT Server)",
        "Acme: RAT beacon",
        "ET TROJAN Example SSL Cert 2",
        "ET MALWARE Example Fake Update Loader Checkin",
        "ET TROJAN Example Receiving New Config",
    ],
    kinds.MALWARE: ["ET MALWARE Example Related Activity (GET)", "ETPRO TROJAN Observed Example Domain in TLS SNI"],
    kinds.THEFT: ["ET MALWARE Example Exfil via FTP"],
    kinds.RANSOMWARE: ["ET MALWARE Example Ransomware Key Exchange"],
    kinds.MINING: ["PUA-OTHER Cryptocurrency Miner outbound connection attempt"],
    kinds.SHELL: ["INDICATOR-COMPROMISE Microsoft cmd.exe banner", "ET ATTACK_RESPONSE Example Banner Outbound"],
    kinds.WEB_SHELL: ["ET ATTACK_RESPONSE Example phpshell seen"],
    kinds.ACCOUNT_AFTER_ATTACK: ["Attack followed by a new account"],
    kinds.LEAKED_PASSWORDS: ["ET ATTACK_RESPONSE /etc/shadow via HTTP"],
    kinds.WORKING_EXPLOIT: ["FTP::Site_Exec_Success"],
    kinds.GUESSED_LOGIN: ["SSH::Login_By_Password_Guesser"],
    kinds.MALWARE_LOOKUP: [
        "ET MALWARE Example CnC Domain in DNS Lookup",
        "ET INFO DNS Query to Ransomware Payment Site",
        "ET TROJAN Example .onion Proxy Domain",
        "ET COINMINER Observed DNS Query to Example Pool",
    ],
    kinds.LISTED_SERVER: ["ET CNC Ransomware Tracker Reported CnC Server group 3"],
    kinds.REMOTE_CONTROL: ["ET INFO Example Remote Admin Checkin"],
    kinds.SUSPECT_TRAFFIC: [
        "Intel::Notice",
        "ET MALWARE Example Search Installer Activity",
        "ET MALWARE Example Browser Hijacker Checkin",
        "ET MALWARE Example Sinkhole Header",
        "ET USER_AGENTS Example Trojan Agent",
    ],
    kinds.PAYLOAD: ["MALWARE-OTHER Win.Ransomware.Example download attempt", "ET INFO Dotted Quad Host DLL Request"],
    kinds.MALWARE_FILE: ["Virus detected", "TeamCymruMalwareHashRegistry::Match"],
    kinds.ODD_TRAFFIC: ["INDICATOR-COMPROMISE Suspicious .top dns query", "ET JA3 Hash - Possible Example Malware"],
    kinds.LURE: [
        "ET EXPLOIT_KIT Example Domain in TLS SNI",
        "ET PHISHING Example Landing Page",
        "ET MALWARE Example Skimmer Domain in TLS SNI",
        "ET CURRENT_EVENTS Example Flash Exploit Request",
        "ET ATTACK_RESPONSE Example Obfuscated JS Inbound",
    ],
    kinds.EXPLOIT: [
        "ET WEB_SERVER Reverse Shell Command in URI",
        "SERVER-WEBAPP Example web shell access attempt",
        "A web attack returned code 200 (success).",
    ],
    kinds.SCAN: ["ET COMPROMISED Known Compromised Host", "ATTACK-RESPONSES index of /cgi-bin/ response"],
    kinds.GUESSING: ["SSH::Password_Guessing", "sshd: brute force trying to get access to the system."],
    kinds.FINDING: ["CVE-2026-0001 affects example", "Software::Vulnerable_Version", "SSL::Certificate_Expired"],
    kinds.ROUTINE: ["ET ADWARE_PUP Example CnC Checkin", "ET COINMINER In-Browser Miner", "PAM: Login session opened."],
}


def meanings(*alerts):
    return classify(frames(alerts)[0]).cast(pl.String)


def test_each_signature_has_its_kind():
    expected = {signature: kind.name for kind, signatures in EXAMPLES.items() for signature in signatures}
    found = meanings(*(alert(signature=signature) for signature in expected))
    assert dict(found.select("signature", "kind").iter_rows()) == expected


@pytest.mark.parametrize(
    ("fields", "stage", "outcome"),
    [
        ({"category": "Malware Command and Control Activity Detected"}, "command and control", "success"),
        ({"category": "A Network Trojan was detected"}, "command and control", "weak sign"),
        ({"tags": "Defense_Evasion", "severity": "high"}, "defense evasion", "weak sign"),
        ({"tags": "syslog Defense Evasion"}, "defense evasion", "attempt"),
        ({"tags": "vulnerability-detector"}, None, "finding"),
    ],
)
def test_a_nameless_rule_is_told_by_its_labels(fields, stage, outcome):
    assert meanings(alert(signature="rule 7", **fields)).select("stage", "outcome").rows() == [(stage, outcome)]


@pytest.mark.parametrize(
    ("signature", "tags", "outcome"),
    [
        ("ET MALWARE Example Checkin May 3", None, "success"),
        ("ET MALWARE Traffic That May Be Example Checkin", None, "weak sign"),
        ("System account successfully logged in", "invalid_login", "weak sign"),
    ],
)
def test_a_month_is_no_doubt_and_a_forbidden_login_no_failure(signature, tags, outcome):
    assert meanings(alert(signature=signature, tags=tags))["outcome"].to_list() == [outcome]


def test_a_row_that_would_match_nothing_or_lacks_its_stage_is_refused():
    with pytest.raises(ValidationError, match="signature or a tag"):
        EvidenceRule(outcome="routine")
    with pytest.raises(ValidationError, match="give the stage"):
        EvidenceRule(signature="x", outcome="success")
