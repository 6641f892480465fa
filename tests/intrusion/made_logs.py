"""Log lines as sensors write them, timed in minutes. ME, PAL, FAR and the like stand for a case's own addresses."""

import json
import re

from made_sites import at

TROJAN, CONTROL = "A Network Trojan was detected", "Malware Command and Control Activity Detected"
ADMIN = "Attempted Administrator Privilege Gain"
WEB, BAD, MISC = "Web Application Attack", "Potentially Bad Traffic", "Misc activity"
POLICY, LISTED = "Potential Corporate Privacy Violation", "Misc Attack"
BAD_DOMAIN, UNWANTED = "Domain Observed Used for C2 Detected", "Possibly Unwanted Program Detected"
PRIORITIES = {BAD: 2, LISTED: 2, UNWANTED: 2, MISC: 3}
OUT, ANSWER = "ME:50000 -> FAR:443", "FAR:443 -> ME:50000"
IN, REPLY, LOOKUP = "FAR:50000 -> ME:80", "ME:80 -> FAR:50000", "ME:50000 -> PAL:53"


def ids(minutes, ends, signature, category=TROJAN, blocked=False):
    return (
        "fast.log",
        minutes,
        f"{at(minutes / 60):%m/%d/%Y-%H:%M:%S.%f}  {'[Drop] ' * blocked}[**] [1:{sum(signature.encode())}:1] "
        f"{signature} [**] [Classification: {category}] [Priority: {PRIORITIES.get(category, 1)}] {{TCP}} {ends}",
    )


def wazuh(minutes, rule, level, description, groups, *tactics, log="", **data):
    words = {"description": description, "groups": groups.split(), "mitre": {"tactic": tactics}}
    record = {
        "timestamp": f"{at(minutes / 60):%Y-%m-%dT%H:%M:%S}.000+0000",
        "rule": {"level": level, "id": str(rule)} | words,
        "agent": {"id": "007", "name": "NAME", "ip": "ME"},
        "manager": {"name": "manager"},
        "decoder": {"name": "sshd" if "sshd" in groups else "other"},
        "full_log": log,
        "data": data,
    }
    return "alerts.json", minutes, json.dumps(record)


def wazuh_failures(count, step=0.1, source="FAR", user="ann"):
    words = "sshd: authentication failed.", "syslog sshd authentication_failed", "Credential Access", "Lateral Movement"
    log = f"Failed password for {user} from {source} port 4000 ssh2"
    return [wazuh(number * step, 5760, 5, *words, log=log, srcip=source, dstuser=user) for number in range(count)]


def wazuh_login(minutes, source="FAR", method="password"):
    words = "sshd: authentication success.", "syslog sshd authentication_success", "Initial Access", "Persistence"
    log = f"Accepted {method} for ann from {source} port 4001 ssh2"
    return wazuh(minutes, 5715, 3, *words, log=log, srcip=source, dstuser="ann")


def windows_logon(minutes, source="FAR", failed=False):
    success = 60106, 3, "Windows Logon Success", "windows windows_security authentication_success"
    failure = 60122, 5, "Logon Failure - Unknown user or bad password", "windows windows_security authentication_failed"
    event = {"eventdata": {"ipAddress": source, "targetUserName": "ann"}}
    return wazuh(minutes, *(failure if failed else success), win=event)


def zeek(minutes, note, source="ME", target="FAR", port=80):
    ends = {"id.orig_h": source, "id.orig_p": 50000, "id.resp_h": target, "id.resp_p": port, "proto": "tcp"}
    record = {"ts": at(minutes / 60).timestamp(), **ends, "note": note, "msg": "-", "src": source, "dst": target}
    return "notice.log", minutes, json.dumps(record)


def syslog(minutes, program, message):
    return "auth.log", minutes, f"{at(minutes / 60).isoformat(timespec='microseconds')} NAME {program}: {message}"


def failures(count, step=0.1, source="FAR", user="ann", start=0):
    return [
        syslog(start + n * step, f"sshd[{1000 + n}]", f"Failed password for {user} from {source} port {4000 + n} ssh2")
        for n in range(count)
    ]


def accepted(minutes, source="FAR", method="password", user="ann"):
    return syslog(minutes, "sshd[900]", f"Accepted {method} for {user} from {source} port 3000 ssh2")


def sudo(minutes, command="/bin/bash", user="ann"):
    return syslog(minutes, "sudo", f"{user} : TTY=pts/0 ; PWD=/home ; USER=root ; COMMAND={command}")


def useradd(minutes, name="eve", uid=1002):
    return syslog(minutes, "useradd[77]", f"new user: name={name}, UID={uid}, GID=100, home=/home/x, shell=/bin/sh")


def cowrie(minutes, event, **fields):
    time = f"{at(minutes / 60):%Y-%m-%dT%H:%M:%S.%f}Z"
    record = {"eventid": f"cowrie.{event}", "timestamp": time, "src_ip": "FAR", "session": "NAME", "sensor": "NAME"}
    return "cowrie.json", minutes, json.dumps(record | fields)


def write_cases(folder, cases):
    """Writes all cases into the same logs, and gives the case that each host belongs to, with its role."""
    lines, hosts = [], {}
    for number, (case, records) in enumerate(cases.items()):
        names = {"ME": f"10.0.{number}.1", "PAL": f"10.0.{number}.2", "NAME": f"host{number}"}
        hosts |= {name: (case, "PAL" if role == "PAL" else "ME") for role, name in names.items()}
        names |= {"FAR": f"20.{number}.0.1", "AWAY": f"30.{number}.0.1", "THIRD": f"40.{number}.0.1"}
        for file, minutes, line in records:
            for role, name in names.items():
                line = re.sub(rf"\b{role}\b", name, line)
            lines.append((minutes, file, line))
    for file in {file for _, file, _ in lines}:
        (folder / file).write_text("".join(f"{line}\n" for _, name, line in sorted(lines) if name == file))
    return hosts
