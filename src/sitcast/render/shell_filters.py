"""jq and grep commands that find alerts in log files. Log text in them stays text, whatever it holds."""

import json
import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import PurePath

from sitcast.core.alerts import UNNAMED_HOSTS
from sitcast.core.text import CONTROL
from sitcast.render.wanted import Wanted

EVE = "suricata-eve"
MOST_NAMED = 8  # files; more are given by folder
_UNPACKERS = {".bz2": "bzcat", ".xz": "xzcat", ".zst": "zstdcat"}
_JOIN_PARAGRAPHS = r""" | tr -d '\r' | awk -v RS= '{gsub(/\n/, " "); print}'"""
_IDS_TEXT = ("suricata-fast", "snort-fast", "snort-full", "snort-syslog", "suricata-syslog")
# Formats whose records hold the rule's number and the signature just as sitcast shows them.
_VERBATIM = (EVE, "snort-json", "wazuh", "ecs", "ocsf", "cef", "zeek-json", "zeek-tsv", "snort-csv", "modsecurity")
# A key that every record of a JSON format has.
_JSON_KEYS = {
    EVE: "event_type",
    "snort-json": "timestamp",
    "wazuh": "rule",
    "ecs": "@timestamp",
    "ocsf": "class_uid",
    "cowrie": "eventid",
    "zeek-json": "ts",
}
_SSH_FAILED = "Failed [^ ]+ for|error: PAM: |authenticating user"
_SSH_INVALID = "(invalid|illegal) user|not allowed because"
# What tells a format's alerts from its other lines.
_ALERT_LINES = dict.fromkeys(_IDS_TEXT, "[[][0-9]+:[0-9]+:[0-9]+]") | {
    EVE: "event_type[^a-z]+alert",
    "sshd": f"{_SSH_FAILED}|{_SSH_INVALID}",
    "dropbear": "Bad .*attempt|nonexistent user|Exit before auth.*user",
    "iptables": "IN=.* SRC=",
    "filterlog": ",(block|reject),",
    "modsecurity": "ModSecurity: ",
    "fail2ban": "] (Found|Ban) ",
    "cowrie": "cowrie[.]login[.]",
}
# The log's own words for the signatures that sitcast words itself. {} stands for the rest of the signature.
_OWN_WORDS = {
    "SSH login failed": _SSH_FAILED,
    "SSH login as an invalid user": _SSH_INVALID,
    "SSH login with a password": "Accepted (password|keyboard-interactive|none)",
    "SSH login with a key": "Accepted (publickey|hostbased|gssapi)",
    "Firewall: packet logged": "IN=.* SRC=",
    "Firewall: ": "{}.*IN=",
    "fail2ban: ban in ": "[[]{}] Ban ",
    "fail2ban: failure in ": "[[]{}] Found ",
    "SSH connection dropped": "drop connection.* penalty|PerSourcePenalties logging",
    "Honeypot let a login in": "cowrie[.]login[.]success",
    "Honeypot login failed": "cowrie[.]login[.]failed",
}


@dataclass(frozen=True)
class LogFile:
    path: str
    head: bytes  # its first bytes, unpacked if it is gzipped

    @property
    def is_text(self) -> bool:
        return b"\0" not in self.head[:512] or PurePath(self.path).suffix in _UNPACKERS

    def layout(self, key: str | None) -> str:
        """ "plain": a JSON record a line. "nested": an array, an export, or indented. "paragraphs", or "lines"."""
        head = self.head.removeprefix(b"\xef\xbb\xbf").lstrip()
        if head.startswith(b"** Alert"):
            return "paragraphs"
        if not (key and head.startswith((b"{", b"[")) and f'"{key}"'.encode() in head):
            return "lines"
        first = head.partition(b"\n")[0].rstrip()
        wrapped = re.search(rb'"(_source|result)" *: *\{', first)
        return "plain" if first.startswith(b"{") and first.endswith(b"}") and not wrapped else "nested"


def records(format: str, files: Sequence[LogFile]) -> tuple[str, bool]:
    """A command that prints a record a line, and whether each line is the record's own JSON."""
    key, commands = _JSON_KEYS.get(format), []
    groups: dict[tuple[str, str], list[str]] = {}
    for file in files:
        unpacker = _UNPACKERS.get(PurePath(file.path).suffix, "zcat -f")
        groups.setdefault((unpacker, file.layout(key)), []).append(file.path)
    for (unpacker, layout), paths in groups.items():
        flattened = f""" | jq -c '.. | objects | select(has("{key}"))'""" if layout == "nested" else ""
        commands.append(f"{unpacker} {_named(paths)}{_JOIN_PARAGRAPHS if layout == 'paragraphs' else flattened}")
    command = commands[0] if len(commands) == 1 else f"({'; '.join(commands)})" if commands else "zcat -f YOUR-LOG"
    if format == "snort-full":
        command += _JOIN_PARAGRAPHS
    return command, all(layout != "lines" or unpacker != "zcat -f" for unpacker, layout in groups)


def _named(paths: Sequence[str]) -> str:
    def quoted(path: str) -> str:
        """A wildcard stands in for a character that a terminal would act on."""
        return "*".join(shlex.quote(piece) if piece else "" for piece in re.split(f"{CONTROL}|[\ud800-\udfff]", path))

    if len(paths) <= MOST_NAMED:
        return " ".join(map(quoted, paths))
    stems = {(str(PurePath(path).parent), re.split("[-._0-9]", PurePath(path).name)[0]) for path in paths}
    return " ".join(f"{quoted(f'{folder}/{stem}')}*" for folder, stem in sorted(stems))


def jq(wanted: Wanted) -> str:
    """For Suricata's EVE records. It skips damaged lines."""

    def any_of(fields: str, values: Iterable[str | int]) -> str:
        # With no quote and no doubled backslash in it, the text cannot leave the quotes of any shell.
        listed = ", ".join(map(json.dumps, values))
        spelled = re.sub(r"\\[\\\"]|'", lambda match: f"\\u{ord(match[0][-1]):04x}", listed)
        return f"any({fields}; IN({spelled}))"

    tests = ['.event_type == "alert"']
    tests += [any_of(".src_ip, .dest_ip, .xff, .alert.xff, .http.xff", names) for names in wanted.parties]
    if wanted.ports:
        tests.append(any_of(".src_port, .dest_port", wanted.ports))
    if wanted.signature is not None:
        tests.append(any_of(".alert.signature", [wanted.signature]))
    if wanted.rule_number:
        tests.append(f".alert.signature_id == {wanted.rule_number}")
    # jq's own date functions ignore the offset.
    offset = 'capture("(?<s>[+-])(?<h>..):?(?<m>..)$") | (.s + .h | tonumber) * 60 + (.s + .m | tonumber)'
    epoch = f'(.[:19] + "Z" | fromdate) - 60 * ((.[19:] | {offset}) // 0)'
    span = f". >= {wanted.start.timestamp():.0f} and . < {wanted.end.timestamp():.0f}"
    tests.append(f"(.timestamp | {epoch}\n    | {span})")
    return "jq -cR 'fromjson? | objects | select(" + "\n  and ".join(tests) + ")'"


def grep(wanted: Wanted) -> tuple[str, list[str]]:
    """The pipeline, and what it does not test."""
    untested, patterns = ["the time"], []
    if signature := _signature_pattern(wanted):
        patterns.append(f"-E '{signature}'")
    else:
        untested += ["the signature"] * (wanted.signature is not None)
        if wanted.format in _ALERT_LINES:
            patterns.append(f"-E '{_ALERT_LINES[wanted.format]}{'|Accepted ' * wanted.logins}'")
        else:
            untested.append("whether a record is an alert")
    if wanted.signature == "SSH login failed":
        patterns.append(f"-vE '{_SSH_INVALID}'")
    parties = [names for names in wanted.parties if not set(names) <= set(UNNAMED_HOSTS)]
    words = [*parties, list(map(str, wanted.ports)), [wanted.user] if wanted.user else []]
    patterns += [f"-wE '{'|'.join(map(_pattern, group))}'" for group in words if group]
    return " | ".join(f"grep -ai {pattern}" for pattern in patterns) or "cat", untested


def _signature_pattern(wanted: Wanted) -> str | None:
    if wanted.signature is None or wanted.format in ("dropbear", "filterlog"):  # they have other words for the same
        return None
    if wanted.rule_number and wanted.format in _IDS_TEXT:
        return f"[[]{_pattern(wanted.rule or '')}:"
    if wanted.rule_number and wanted.format in _VERBATIM:
        return f"(^|[^0-9.]){wanted.rule_number}([^0-9.]|$)"
    if wanted.format in _VERBATIM:
        return _pattern(wanted.signature)
    for start, pattern in _OWN_WORDS.items():
        if wanted.signature.startswith(start):
            return pattern.replace("{}", _pattern(wanted.signature.removeprefix(start)))
    return None


def _pattern(text: str) -> str:
    """Any other character may be escaped in the log, or mean something to the shell, so a wildcard stands in."""
    pattern = re.sub(r"[^A-Za-z0-9 :._-]+", "*", text).replace(".", "[.]").replace("*", ".*")
    return re.sub("^-", "[-]", pattern)
