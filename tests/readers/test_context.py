"""The users, tags, machine names and context records that evidence of a break-in rests on."""

import pytest
from readers.samples import ATTACKER, SERVER, compact, cowrie, eve_record, failed, syslog, wazuh

from sitcast.core.reading import Source
from sitcast.readers.logs import read_logs


def read(folder, *lines):
    (folder / "log").write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return read_logs([Source(str(folder / "log"), year=2026)])


def test_successful_logins_and_uses_of_privilege_are_context(tmp_path):
    end, session = f"from {ATTACKER} port 40001 ssh2", "pam_unix(su:session): session opened for user"
    events = [
        ("sshd[1]", f"Accepted password for ann {end}", "SSH login with a password", "ann"),
        ("sshd[2]", f"Accepted publickey for zoë {end}: RSA SHA256:abc", "SSH login with a key", "zoë"),
        ("sudo", "   ann : TTY=pts/0 ; PWD=/ ; USER=root ; COMMAND=/bin/ls", "sudo to root", "ann"),
        ("sudo", "ann : PWD=/ ; USER=bob ; COMMAND=/bin/echo ; USER=root ; ", "sudo to another user", "ann"),
        ("sudo", "bob : user NOT in sudoers ; TTY=pts/0 ; USER=root ; COMMAND=/bin/sh", "sudo refused", "bob"),
        ("su[3]", "Successful su for ann by www-data", "su to another user", "www-data"),
        ("su", "(to root) ann on pts/0", "su to root", "ann"),
        ("su[4]", f"{session} root(uid=0) by ann(uid=1000)", "su to root", "ann"),
        ("su[5]", f"{session} ann by (uid=33)", "su to another user", "uid=33"),
        ("su(pam_unix)[6]", "session opened for user news by (uid=0)", "su to another user", "root"),
        ("login[7]", "pam_unix(login:session): session opened for user ann by LOGIN(uid=0)", "Console login", "ann"),
        ("useradd[8]", "new user: name=toor, UID=0, GID=0, home=/root", "Account created with user id 0", "toor"),
        ("useradd[9]", "new user: name=bob, UID=1001, GID=1001, home=/home/bob", "Account created", "bob"),
        ("usermod[10]", "add 'bob' to group 'sudo'", "Account made an administrator", "bob"),
        ("passwd[11]", "pam_unix(passwd:chauthtok): password changed for bob", "Password changed", "bob"),
    ]
    reading = read(tmp_path, *(syslog(message, tag=tag) for tag, message, *_ in events))
    context = reading.context.collect()
    assert sorted(context.select("signature", "user").rows()) == sorted(event[2:] for event in events)
    assert set(context["host"]) == {"web1"}
    assert (reading.alerts.collect().height, reading.files[0].ignored) == (0, len(events))


TAGGED = eve_record()
TAGGED["alert"]["metadata"] = {"mitre_tactic_name": ["Command_And_Control"], "confidence": ["Low"]}
RULE = {"level": 5, "id": "1", "description": "x", "groups": ["syslog", "sudo"], "mitre": {"tactic": ["Persistence"]}}


def packet(out, hardware):
    return syslog(f"[UFW BLOCK] IN=eth0 OUT={out} MAC={hardware} SRC={ATTACKER} DST={SERVER} PROTO=2", tag="kernel")


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        (syslog(failed("invalid user a from b")), "user", "a from b"),
        (syslog(f"Invalid user demo from {ATTACKER}"), "user", "demo"),
        (syslog(failed("x" * 500)), "user", "x" * 64),
        (cowrie("login.failed", username="pi"), "user", "pi"),
        (wazuh(data={"srcuser": "ann", "dstuser": "root"}), "user", "ann"),
        (compact(TAGGED), "tags", "Command_And_Control confidence_Low"),
        (compact(eve_record()), "tags", None),
        (wazuh(rule=RULE), "tags", "syslog sudo Persistence"),
        (wazuh(), "host_name", "web1"),
        (packet("", "52:54:00:12:34:56"), "host_name", "web1"),
        (packet("", "ff:ff:ff:ff:ff:ff"), "host_name", None),
        (packet("eth1", "52:54:00:12:34:56"), "host_name", None),
    ],
)
def test_an_alert_keeps_what_the_log_said(tmp_path, line, name, value):
    assert read(tmp_path, line).alerts.collect()[name].to_list() == [value]
