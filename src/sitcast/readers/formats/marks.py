"""Patterns by which lines are recognised. Each is valid for both Python's and Rust's regex engines."""

JSON = r"^\{"


def key(name: str, value: str = "") -> str:
    """A JSON key, and how its value starts."""
    return rf'"(?:{name})"\s*:\s*{value}'


_DAY = "[0-9]{4}-[0-9]{2}-[0-9]{2}"
_CLOCK = r"[0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?"
_ZONE = "(?:Z| ?[+-][0-9]{2}:?[0-9]{2}| UTC| GMT)"
_MONTH = r"(?:[^\x00-@\[-`{-\x7f]{3,5}\.?|[0-9]{1,2}[月월])"  # three to five letters of any language
_PRIORITY = "<[0-9]{1,3}>"
ISO_TIME = rf"{_DAY}[T ]{_CLOCK}{_ZONE}?"
IDS_TIME = rf"(?:[0-9]{{2}}/[0-9]{{2}}(?:/[0-9]{{2,4}})?-|{_DAY} ){_CLOCK}"
APACHE_TIME = rf"\[[A-Z][a-z]{{2}} [A-Z][a-z]{{2}} +[0-9]+ {_CLOCK} [0-9]{{4}}\]"
NGINX_TIME = rf"[0-9]{{4}}/[0-9]{{2}}/[0-9]{{2}} {_CLOCK}"
_CLASSIC_TIME = rf"(?:[A-Z][a-z]{{2}} |[0-9]{{4}} )?{_MONTH} +[0-9]{{1,2}} (?:[0-9]{{4}} )?{_CLOCK}{_ZONE}?"
_TIMES = (
    rf"{_CLASSIC_TIME}(?: (?:19|20)[0-9]{{2}})?(?: \[[0-9.]{{14}}\])?",  # OpenWrt adds a year, and an epoch
    rf"{_DAY}T[0-9:]{{8}}(?:[.,][0-9]{{1,6}})?{_ZONE}?",  # containers have nine digits
    rf"{_DAY} [0-9:]{{8}}(?:\.[0-9]{{1,6}})?{_ZONE}?",
    rf"[A-Z][a-z]{{2}} {_DAY} {_CLOCK} (?:[A-Z]{{2,5}}|[+-][0-9]{{2,4}})",  # journalctl -o short-full
    r"1[0-9]{9}\.[0-9]{3,6}",  # journalctl -o short-unix
    rf"[0-9]{{2}}/[A-Z][a-z]{{2}}/[0-9]{{4}} {_CLOCK} [+-][0-9]{{4}}",
)
_TIME = rf"(?:{'|'.join(_TIMES)}):?[ \t]"
SYSLOG_TIME = rf"{_PRIORITY} ?(?:{_TIME}|{ISO_TIME} )?|{_TIME}"

FACILITY = (
    r"<[a-z0-9]+\.[a-z0-9]+>|(?i:(?:kern|user|mail|daemon|auth|authpriv|syslog|lpr|news|uucp|cron|ftp|security|local[0-7])"
    r"\.(?:emerg|panic|alert|crit|critical|err|error|warn|warning|notice|info|debug))"
)
PROXMOX = r"[0-9]+ [0-7] ([^ ]+) ([0-9]{2}/[A-Z][a-z]{2}/[0-9]{4}):([0-9:]{8} [+-][0-9]{4}) "
DROPBEAR_CONSOLE = r"\[([0-9]+)\] ([A-Z][a-z]{2} [0-9]{2} [0-9:]{8}) "
JOURNAL_NOTICE = "-- (?:Boot|Reboot|Logs begin|Journal begins|No entries)"
CEF = r"CEF: ?[0-9]\|"
_PAYLOAD = rf'{CEF}|(?:@cee: ?)?\{{"timestamp"|\[[0-9]+:[0-9]+:[0-9]+\] '
PROGRAM = r"(?:sshd(?:-session|-auth)?|dropbear|kernel|filterlog|snort|suricata|ossec|sudo|su|fail2ban[.a-z-]*)"
_HOST = "[A-Za-z0-9][A-Za-z0-9._-]*"
TAGGED = rf"^(?:{_HOST} )?[A-Za-z0-9._/-]+\[[0-9]+\]: "
# A header that has lost its time to an export or a relay. Many messages start with a word and a colon, so the program
# or what follows must be one that is known.
TAG_ONLY = (
    rf"^(?:{_HOST} )?(?:{PROGRAM}(?:\[[0-9]+\])?: |[A-Za-z0-9._-]+(?:\[[0-9]+\])?: (?:{_PAYLOAD}))"
    rf"|^{_HOST} {CEF}"
)
_RFC_5424 = rf"{_PRIORITY}1 |1 {_DAY}T[^ ]+ [^ ]+ [^ ]+ [^ ]+ [^ ]+ [-\[]"  # a relay may take the priority off
_UNTAGGED = (
    rf"(?:[a-z]+:)?(?:{_PAYLOAD})|(?:Failed|Accepted) [a-z/-]+ for |Invalid user "
    r"|[0-9]+,[0-9]*,[^,]*,[^,]*,[^,]+,match,"
)
_AFTER_TIME = (
    r"(?:[^ \t,;]+[ \t]+)?(?:[^ \t,;]+: |last message repeated |-- MARK)"
    rf"|(?:[^ \t;]*[^ \t,;][ \t]+){{0,7}}(?:[^ \t,;]+\[[0-9]+\][: ]|{PROGRAM}[: ]|{FACILITY}|{_UNTAGGED}|{_RFC_5424})"
    r"|[A-Za-z]+\tfilterlog\t"
    r"|[^,;=]*(?:=\x22[^\x22]*\x22 )?IN=[^ ]* (?:[A-Z]+=[^ ]* +)*SRC="
)
SYSLOG = (
    rf"^(?:(?:{SYSLOG_TIME})[ \t]*(?:{_AFTER_TIME})|(?:[0-9]{{2,5}} )?(?:{_RFC_5424})"
    rf"|{PROXMOX}|{DROPBEAR_CONSOLE}|{JOURNAL_NOTICE}|@cee:)"
)

_CONTAINER_NAME = r"(?:[A-Za-z0-9][A-Za-z0-9_.-]* +\| |\[pod/[^ \]]+\] )"
_CONTAINER_TIME = rf"{ISO_TIME} std(?:out|err) [FP](?: |$)|{_DAY}[T ][0-9:]{{8}}\.[0-9]{{7,9}}{_ZONE}?(?: +|$)"
CONTAINER_PREFIX = rf"^(?:{_CONTAINER_NAME}?(?:{_CONTAINER_TIME})|{_CONTAINER_NAME})"
# A table may start with a name and a bar as well, but it has further bars.
CONTAINER_TEXT = (
    rf"^(?:{ISO_TIME} std(?:out|err) [FP]|{_DAY}T[0-9:]{{8}}\.[0-9]{{7,9}}{_ZONE} "
    rf"|{_DAY} [0-9:]{{8}}\.[0-9]{{9}}  [A-Z]"
    rf"|{_CONTAINER_NAME}(?:\{{\x22|[^|:]*[0-9]:[0-9]{{2}}:[0-9]{{2}})(?:[^|]|[^ ]\|)*$)"
)
