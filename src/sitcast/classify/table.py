"""The built-in table: from the words of a rule to its kind. The first row that matches stands.

Patterns see lower-case text in which underscores are spaces. The words are those of the Emerging Threats, Snort,
Wazuh and Zeek rule sets, and of the signatures that sitcast's own readers give.
"""

from typing import NamedTuple

from sitcast.classify import kinds
from sitcast.classify.kinds import Kind


class Row(NamedTuple):
    kind: Kind
    words: tuple[str, ...] = ()  # the signature has all of these,
    labels: str | None = None  # or else the category or the tags have this


def _any(*alternatives: str) -> str:
    """Whole words."""
    return rf"\b(?:{'|'.join(alternatives)})\b"


def _family(*names: str) -> str:
    """The part of a rule set that a signature's name starts with."""
    return rf"\b(?:et|etpro|gpl|bleeding-edge|community) (?:{'|'.join(names)})\b"


# A rule that doubts itself shows no success alone.
DOUBT = _any(
    "possibl[ey]|potential(?:ly)?|suspicious|suspected|likely|probabl[ey]|may|generic|heuristic|hunting|sometimes|often"
)
DOUBTFUL_LABEL = "confidence low"

_MALWARE = (
    _family("malware|trojan|mobile malware|virus|worm|botnet")
    + r"|\bmalware-(?:cnc|backdoor|other)\b|^(?:backdoor|botnet-cnc|spyware-put|virus|trojan)\b|\bsslbl\b"
)
_CONTROL = _any("cnc|c2|c&c|command.and.control|check-?in|check in|beacon(?:ing)?|call-?back|keep-?alive|heartbeat")
_REPLY = r"\battack.responses?\b|\bindicator-compromise\b"
_INFORMATIONAL = _family("info|policy|chat|p2p|games|dns|user agents|hunting|tor|inappropriate|dyn dns")
_WEB_SHELL = _any("web ?shell|china ?chopper|weevely|c99(?:shell)?|r57(?:shell)?")
_LOOKUP = _any("dns (?:query|lookup|request|reply|response)|in dns|domain lookup")
_PROGRAM = _any("exe|executable|dll|elf|mz|pe|powershell|ps1|hta|vbs|msi|shell script|payload")
_FETCHED = _any("download(?:ed)?|dl|retrieved|served|request(?:ed)?|response|sent|inbound")

TABLE = (
    Row(kinds.DECOY, (_any("honeypot|cowrie"),), _any("honeypot|cowrie")),
    Row(
        kinds.FINDING,
        (
            r"\bcve-[0-9-]+ affects\b|^ssl::|^sca summary|^system audit\b|\bcis\b.*\bbenchmark\b|\bvulnerable to\b|"
            + _any(
                "vulnerable (?:[a-z]+ )?(?:version|system)|outdated|end of life|misconfigur[a-z]+|hardening",
                "weak (?:cipher|key|export|encryption)|(?:in )?cleartext|detected unencrypted",
            ),
        ),
        _any("vulnerability-detector|sca|oscap|ciscat|compliance|software and configuration checks"),
    ),
    Row(kinds.ROUTINE, (_any("eicar|adware|pua|pup|toolbar|coin-?hive|in.browser|database update"),), "unwanted prog"),
    # Logins and accounts.
    Row(
        kinds.GUESSED_LOGIN,
        (r"succeeded after failures|failures followed by a success|login by password guesser|successful brute.?force",),
    ),
    Row(kinds.GUESSING, (_any("brute.?forc[a-z]+|guessing|password spray[a-z]*|multiple .*fail[a-z]+"),), "^ban$"),
    Row(
        kinds.FAILED_LOGIN,
        (r"\b(?:log[io]n|authentication) fail|\bfailed (?:log[io]n|password)|\b(?:invalid|non-existent) user",),
        _any("failed login|authentication failed|invalid login"),
    ),
    Row(kinds.PASSWORD_LOGIN, ("login with a password|accepted password",)),
    Row(kinds.LOGIN, (r"^ssh login with|\bsshd?\b.*authentication success|console login|remote .*logon success",)),
    Row(kinds.LOGIN, labels=r"^login\b"),
    Row(kinds.SU, (r"^su to |changed uid|\bsuccessful su\b|\bexecuted su\b|switched to root",)),
    Row(kinds.SUDO, (r"^sudo |\b(?:successful|executed) sudo\b",)),
    Row(kinds.SECOND_ROOT, (r"\b(?:account|user)\b.*\b(?:user id|uid) 0\b",)),
    Row(
        kinds.ACCOUNT_CHANGE,
        (r"^account (?:created|made|deleted)|password changed|new (?:user|group) added|account (?:enabled|created)",),
        _any("adduser|account changed|group changed"),
    ),
    Row(kinds.ROUTINE, (_any("session (?:opened|closed)|(?:logon|authentication) success"),), "authentication success"),
    # Probes for malware, and lists of hostile addresses.
    Row(kinds.SCAN, ("^(?:gpl |protocol-)?icmp", _any("ping|echo|unreachable|traceroute"))),
    Row(kinds.SCAN, (_family("scan|cins|drop|compromised|3coresec|dshield") + r"|^scan\b|\bindicator-scan\b",)),
    Row(kinds.EXPLOIT, (f"{_MALWARE}|{_WEB_SHELL}", _any("(?:connection|access|upload|login) attempt|scanner|probe"))),
    # What a shell prints.
    Row(kinds.ROOT_SHELL, (r"\b(?:returned root|root shell|uid=0|shell (?:from|opened on) local system)\b",)),
    Row(kinds.EXPLOIT, (_family("exploit|web server|web specific apps"), _any("attempt|inbound|upload|request|uri"))),
    Row(kinds.REVERSE_SHELL, (_any("reverse (?:tcp |https? )?shell|meterpreter"),)),
    Row(kinds.SHELL, (r"\bid check returned|\boutput of [a-z]+ command|\b(?:dos|command|powershell) prompt\b",)),
    Row(kinds.WEB_SHELL, (_WEB_SHELL, f"{_REPLY}|" + _any("response|output|outbound|accessed on internal"))),
    Row(kinds.EXPLOIT, (_WEB_SHELL, _family("web server|web specific apps|web client") + r"|\bserver-webapp\b")),
    Row(kinds.WEB_SHELL_FILE, (_WEB_SHELL,)),
    Row(kinds.SCAN, (_REPLY, _any("40[0-9]|forbidden|invalid url|bad login"))),
    Row(kinds.TELLING_REPLY, (r"\bsql (?:syntax )?errors?\b|\berror in http\b|\bexploit\b.*\bresponse\b",)),
    Row(kinds.CONTROL, (_REPLY, _CONTROL)),
    Row(kinds.PAYLOAD, (_REPLY, _any("inbound|download(?:ed)?|stager|obfuscated|encoded|payload"))),
    Row(kinds.SHELL, (_REPLY, _any("shell|banner|cmd(?:.exe)?|passwd|shadow|net user|whoami|ipconfig|netstat|uname"))),
    Row(kinds.COMMAND_OUTPUT, (_REPLY,), r"successful (?:administrator|user) privilege"),
    Row(kinds.SURVEY, (_any("(?:windows commands?|process list|system ?info(?:rmation)?) .*(?:post|outbound)"),)),
    Row(kinds.SURVEY, (_any("post .*process (?:names|list)"),)),
    # Malware that a rule names.
    Row(
        kinds.LURE,
        (_any("exploit.kit|ek|phish(?:ing)?|landing|tds|evil redirect[a-z]*|malvertising|web.?inject|fake ?updates?"),),
        "exploit kit|social engineering|credential theft",
    ),
    Row(kinds.MALWARE_LOOKUP, (rf"{_MALWARE}|\bblacklist\b|{_family('coinminer')}", _LOOKUP)),
    Row(kinds.ODD_TRAFFIC, (_LOOKUP, _any("tld|tor|onion|hostile|suspicious|dyndns|dynamic"))),
    Row(kinds.MINING, (_any("coin ?miner|(?:crypto(?:currency)?|monero|bitcoin) ?min(?:er|ing)|stratum|xmrig"),)),
    Row(kinds.ADDRESS_CHECK, (_any("(?:external|public) ip|ip (?:check|lookup)"),), "retrieving external ip"),
    Row(kinds.SUSPECT_TRAFFIC, (_family("cnc|botcc|ja3|threatview") + r"|\bja3s? hash\b|^intel::|\bthreatfox\b",)),
    Row(kinds.ODD_TRAFFIC, (_MALWARE, _any("spyware|suspicious user.agent|fake|unallocated"), "agent|spyware|space")),
    Row(kinds.PAYLOAD, (_MALWARE, _PROGRAM, _any("download(?:ed)?|sent|inbound|from server|delivery"))),
    Row(kinds.RANSOMWARE, (_any("ransomware|ransom note"),)),
    Row(
        kinds.THEFT,
        (
            rf"{_MALWARE}|\b(?:malware|stealer)\b",
            _any("exfil[a-z]*|(?:sending|uploading|submitting) .*(?:data|info|passwords?)"),
        ),
    ),
    Row(kinds.IRC_CONTROL, (rf"{_MALWARE}|\b(?:trojan|bot|botnet)\b", r"\birc\b")),
    Row(kinds.CONTROL, (_MALWARE, f"{_CONTROL}|" + _any("(?:ssl|tls) cert[a-z]*"))),
    Row(kinds.CONTROL, (_any("malware|trojan|rat|botnet|backdoor|stealer|implant"), _CONTROL)),
    Row(kinds.CONTROL, (_any("cobalt ?strike"),), "malware command and control"),
    Row(kinds.WORM, (_any("worm"), _any("propagat[a-z]+|spreading"))),
    Row(kinds.SUSPECT_TRAFFIC, (_MALWARE, _any("user.agent|ua"))),
    Row(kinds.MALWARE, (_MALWARE,)),
    Row(kinds.SUSPECT_TRAFFIC, (_any("cnc|c2|c&c|command.and.control|botnet|dns tunnel[a-z]*"),), "used for c2"),
    Row(kinds.IRC, (r"\birc\b",)),
    # What host agents and scanners of files report.
    Row(kinds.CREDENTIAL_THEFT, (_any("mimikatz|dcsync|credential dump[a-z]*|lsass .*dump[a-z]*"),)),
    Row(kinds.TAMPERING, (_any("rootkit|logs? (?:file )?(?:was )?cleared|shadow cop[a-z]+ delet[a-z]+"),)),
    Row(
        kinds.MALWARE_FILE,
        (r"\b(?:virus|malware|trojan|infection) (?:detected|found)|malwarehash|\bmalicious file\b|engines detected",),
    ),
    Row(kinds.REMOTE_EXECUTION, (_any("lateral movement|psexec|smb2? .*(?:executable|scheduled job|powershell)"),)),
    Row(kinds.PAYLOAD, (_any("second.stage|2nd.stage|stager"),)),
    Row(kinds.PAYLOAD, (_PROGRAM, _FETCHED, _any("dotted.quad|terse|minimal|suspicious|malicious|claims|disguised"))),
    Row(kinds.DOWNLOAD, (_PROGRAM, _any("download(?:ed)?|served"))),
    Row(kinds.TOOL, (_any("curl|wget|powershell|python-[a-z]+|libwww-perl|certutil|tftp|ldap|rmi"), "outbound|agent")),
    Row(kinds.ODD_TRAFFIC, (_INFORMATIONAL, _any("suspicious|fake|hostile|tor"), _any("post|agent|ssl|tls|domain"))),
    Row(kinds.ROUTINE, (_INFORMATIONAL + r"|\bsuricata (?:stream|tls|http|applayer|smb|smtp|dns|quic|tcp|udp|icmp)",)),
    # Attempts.
    Row(kinds.FLOOD, (_any("d?dos|denial.of.service|flood(?:ing)?"),), "denial of service"),
    Row(
        kinds.EXPLOIT,
        (
            _any(
                "exploit|shellcode|overflow|injection|sqli|xss|traversal|shellshock|cve-[0-9-]+|rce|web attack",
                "(?:code|command) execution|file inclusion|server-webapp|web server .*(?:uri|post|headers?)",
            ),
        ),
        "web application attack|attempted (?:administrator|user) privilege|executable code",
    ),
    Row(kinds.SUSPECT_TRAFFIC, labels="network trojan"),
    Row(
        kinds.ODD_REQUEST,
        (
            _any("suspicious|unusual|anomal[a-z]+|entropy|new"),
            _any("url|uri|(?:apache|nginx|iis|web|http) .*(?:requests?|access)"),
        ),
    ),
    Row(kinds.ANOMALY, (_any("anomal[a-z]+|unusual|new .*(?:combination|event type)"),)),
    Row(
        kinds.SCAN,
        (_any("scan(?:s|ner|ning)?|portscan|sweep|probe|nmap|ping|traceroute|40[0-9] error|forbidden") + "|^scan::",),
        "network scan|information leak|vulnerable web application|^firewall|" + _any("recon|web scan"),
    ),
    Row(kinds.ROUTINE, labels="not suspicious|privacy violation|protocol command decode"),
)
