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
    "possibl[ey]|potential(?:ly)?|suspicious|suspected|likely|likelihood|probabl[ey]|may [a-z]{2,}",
    "generic|heuristic|hunting|sometimes|often|commonly",
)
DOUBTFUL_LABEL = "confidence low"
# A web request or a failed login is at most an attempt, though its rule may quote any words that the client sent.
REQUEST_LABEL = _any("accesslog|failed login|authentication failed")

_MALWARE = _family("malware|trojan|mobile malware|worm") + r"|\bmalware-(?:cnc|backdoor)\b|^backdoor |\bsslbl\b"
_MALICIOUS = _any("malware|trojan|rat|botnet|backdoor|stealer|implant|ransomware")
_TROJAN = _any("rat|[a-z]*bot|[a-z]*stealer|implant|keylogger")
_CONTROL = _any("cnc|c2|c&c|command.(?:and|&).control|check.?in|beacon(?:ing)?|call-?back|keep-?alive|heartbeat")
_REPLY = r"\battack.responses?\b|\bindicator-compromise\b"
_ON_SERVER = _family("exploit|web server|web specific apps") + r"|\bserver-webapp\b"
_INFORMATIONAL = _family("info|policy|chat|p2p|games|dns|user agents|hunting|tor|inappropriate|dyn dns|remote access")
_WEB_SHELL = _any("(?:web|php) ?shell|china ?chopper|weevely|c99(?:shell)?|r57(?:shell)?")
_MINING = _any("coin ?miner|(?:crypto(?:currency)?|monero|bitcoin|coin) ?min(?:er|ing)|stratum|xmrig")
_LOOKUP = _any(
    "dns (?:query|lookup|request|reply|response)|in dns|domain.* lookup|proxy domain|querying a domain|nxdomain"
)
_PROGRAM = _any("exe|executable|dll|elf|mz|pe|powershell|ps1|hta|vbs|msi|shell script|java class|payload")
_FETCHED = _any("download(?:ed)?|dl|retrieved|served|request(?:ed)?|response|sent|inbound")
_DECOY = _any("honeypot|cowrie")
_ADWARE = _any("spyware|install(?:er|ation)?|bundled?|optimizer|pop.?ups?|ads|adload|advertising|browser hijacker")
_EXPLOIT_KIT = "exploit.(?:kit|pack)|ek|drive-?by"
_BAD_PAGE = _any(
    _EXPLOIT_KIT,
    "phish(?:ing)?|landing|tds|evil redirect[a-z]*|malvertising|web.?inject",
    "fake ?(?:updates?|captcha)|clickfix|scam|skimmer|magecart|compromised (?:web)?site",
)
_IN_PAGE = _any("javascript|js|html|iframe|flash|silverlight|java|jar|applet|pdf|heap ?spray")

_NO_ATTACK = (
    Row(kinds.DECOY, (_DECOY,), _DECOY),
    Row(kinds.FINDING, (r"\bcve-[0-9-]+ affects\b|^ssl::|^sca summary|^system audit\b|\bcis\b.*\bbenchmark\b",)),
    Row(kinds.FINDING, (_any("vulnerable (?:to|(?:[a-z]+ )?(?:version|system))|outdated|end of life|hardening"),)),
    Row(kinds.FINDING, (_any("misconfigur[a-z]+|weak (?:cipher|key|export|encryption)|cleartext|unencrypted$"),)),
    Row(kinds.FINDING, labels=_any("vulnerability-detector|sca|oscap|ciscat|compliance|configuration checks")),
    Row(kinds.ROUTINE, (_any("adware|pup|toolbars?|spyware-put") + r"|\bpua[ /:.]",), "unwanted program"),
    Row(kinds.ROUTINE, (_any("eicar|coin-?hive|in.browser|browser.based|database update"),)),
    Row(kinds.ROUTINE, (_any("(?:scan|check) (?:started|completed)|protection (?:configuration|is|was|enabled)"),)),
)

_LOGINS_AND_ACCOUNTS = (
    Row(kinds.GUESSED_LOGIN, ("succeeded after failures|failures followed by a success|login by password guesser",)),
    Row(kinds.SYSTEM_LOGIN, (r"\bsystem (?:user|account) successfully logged",)),
    Row(kinds.GUESSING, (_any("brute.?forc[a-z]+|password (?:guess|spray)[a-z]*|multiple .*fail[a-z]+"),), "^ban$"),
    Row(
        kinds.FAILED_LOGIN,
        (r"\b(?:log[io]n|authentication) fail|\bfailed (?:log[io]n|password)|\b(?:invalid|non-existent) user(?: |$)",),
        _any("failed login|authentication failed|invalid login"),
    ),
    Row(kinds.PASSWORD_LOGIN, ("login with a password|accepted password",), _any("password login")),
    Row(kinds.KEY_LOGIN, ("^ssh login with|accepted publickey",), _any("key login")),
    Row(kinds.LOGIN, (r"\bsshd?\b.*authentication success|console login",), r"^login\b"),
    Row(kinds.LOGIN, (r"\b(?:windows|remote) .*logon success|\bsuccessful remote logon",)),
    Row(kinds.SU, (r"^su to |changed uid|\bsuccessful su\b|\bexecuted su\b|switched to root",)),
    Row(kinds.SUDO, (r"^sudo |\b(?:successful|executed) sudo\b",)),
    Row(kinds.SECOND_ROOT, (r"\b(?:account|user)\b.*\b(?:user id|uid) 0\b",)),
    Row(kinds.ACCOUNT_AFTER_ATTACK, (r"\battacks? followed by\b.*\b(?:user|account)\b",)),
    Row(
        kinds.ACCOUNT_CHANGE,
        (r"^account (?:created|made|deleted)|password changed|new (?:user|group) added|account (?:enabled|created)",),
        _any("adduser|account changed|group changed"),
    ),
    Row(kinds.ROUTINE, (_any("session (?:opened|closed)|(?:logon|authentication) success"),), "authentication success"),
)

# These use the words of a success, and are none.
_PROBES = (
    Row(kinds.SCAN, ("^(?:gpl |protocol-)?icmp", _any("ping|echo|unreachable|traceroute"))),
    Row(kinds.SCAN, (_family("scan|cins|drop|compromised|3coresec|dshield") + r"|^scan\b|\bindicator-scan\b",)),
    Row(kinds.SCAN, (_REPLY, _any("40[0-9]|forbidden|invalid url|bad login|index of"))),
    Row(kinds.EXPLOIT, (_MALWARE, _any("(?:inbound|remote) connection attempt|(?:access|login) attempt|probe"))),
    Row(kinds.EXPLOIT, (_ON_SERVER, _any("attempt|inbound|upload|request|uri|header|body|check"))),
    Row(kinds.EXPLOIT, (_WEB_SHELL, _any("request"))),
    Row(kinds.BACKDOOR_REPLY, (_ON_SERVER, _any("(?:beacon|backdoor|implant) (?:response|reply)"))),
    Row(kinds.TELLING_REPLY, (r"\bsql (?:syntax )?errors?\b|\berror in http\b|\bexploit\b.*\bresponse\b",)),
)

_LOOKUPS = (
    Row(kinds.ADDRESS_CHECK, (_any("(?:external|public) ip|ip (?:check|lookup)"),), "retrieving external ip"),
    Row(kinds.PAYLOAD, (_any(_EXPLOIT_KIT), _any("payload|exe|executable|binary|loader"))),
    # Malware may be named after the page that spreads it.
    Row(kinds.CONTROL, (_MALWARE, _BAD_PAGE, _any("check.?in|beacon"))),
    Row(kinds.LURE, (_BAD_PAGE,), "exploit kit|social engineering|credential theft"),
    Row(kinds.LURE, (_family("current events"), _IN_PAGE, _any("exploit|evil|inject[a-z]*"))),
    Row(kinds.LURE, (_REPLY, _any("javascript|js"), _any("obfuscat[a-z]+|inbound"))),
    Row(kinds.MALWARE_LOOKUP, (_LOOKUP, _MALWARE)),
    Row(kinds.ODD_TRAFFIC, (_LOOKUP, _any("tld|tor|onion|hostile|suspicious|unallocated|dyndns|dynamic"))),
    Row(kinds.MALWARE_LOOKUP, (_LOOKUP, f"{_MALICIOUS}|{_CONTROL}|{_MINING}")),
    # A sinkhole also answers browsers that follow an old link.
    Row(kinds.SUSPECT_TRAFFIC, (_any("sinkholed?"),)),
    Row(kinds.ROUTINE, (_LOOKUP, _INFORMATIONAL)),
)

_SHELLS = (
    Row(kinds.ROOT_SHELL, (r"\b(?:returned root|root shell|uid=0|shell (?:from|opened on) local system)\b",)),
    Row(kinds.REVERSE_SHELL, (_any("reverse (?:tcp |https? )?shell|meterpreter"),)),
    Row(kinds.SHELL, (r"\bid check returned|\boutput of [a-z]+ command|\b(?:dos|command|powershell) prompt\b",)),
    Row(kinds.WEB_SHELL, (_WEB_SHELL, f"{_REPLY}|" + _any("response|output|outbound|title|accessed on internal"))),
    Row(kinds.EXPLOIT, (_WEB_SHELL, f"{_ON_SERVER}|{_MALWARE}|" + _any("attempt|web client"))),
    Row(kinds.WEB_SHELL_FILE, (_WEB_SHELL,)),
    Row(kinds.CONTROL, (_REPLY, _CONTROL)),
    Row(kinds.PAYLOAD, (_REPLY, _any("inbound|download(?:ed)?|stager|obfuscated|encoded|payload"))),
    Row(kinds.LEAKED_PASSWORDS, (_REPLY, _any("passwd|shadow|passwords?"))),
    Row(kinds.SHELL, (_REPLY, _any("shell|cmd(?:.exe)?|net user|whoami|ipconfig|netstat|uname|successful"))),
    Row(kinds.SHELL, (_REPLY, _any("(?:banner|prompt|output) outbound"))),
    Row(kinds.COMMAND_OUTPUT, (_REPLY, _any("command|directory listing|file copied|output|banner"))),
    Row(kinds.WORKING_EXPLOIT, (_any("(?:attack|exploit|exec) success(?:ful)?|successful (?:exploit|attack)"),)),
    Row(kinds.SURVEY, (_any("(?:windows commands?|process list) .*(?:post|outbound)|post .*process (?:names|list)"),)),
)

_NAMED_MALWARE = (
    Row(kinds.MALWARE_FILE, (r"\b(?:virus|malware|trojan|infection) (?:detected|found)|malwarehash|malicious file\b",)),
    Row(kinds.MALWARE_FILE, (f"{_MALWARE}|{_MALICIOUS}", _any("attachments?|malspam"))),
    Row(kinds.MALWARE_FILE, (_any("engines detected"),)),
    # A web page can have a browser visit a mining pool.
    Row(kinds.SUSPECT_TRAFFIC, (_MINING, _any("domain|sni|cert[a-z]*"))),
    Row(kinds.MINING, (_MINING,), "currency mining"),
    Row(kinds.ODD_TRAFFIC, (r"\bja3s?\b",)),
    Row(kinds.LISTED_SERVER, (_family("cnc|botcc|threatview") + r"|\bthreatfox\b",)),
    Row(kinds.ODD_TRAFFIC, (_MALWARE, _any("suspicious|fake"), _any("user.agent"))),
    # The rule's author would have filed it under malware, if it were sure.
    Row(kinds.SUSPECT_TRAFFIC, (_INFORMATIONAL, _MALICIOUS, f"{_CONTROL}|ransomware|exfil")),
    Row(kinds.THEFT, (f"{_MALWARE}|{_MALICIOUS}", _any("exfil[a-z]*|(?:sending|uploading) .*(?:data|passwords?)"))),
    Row(kinds.IRC_CONTROL, (rf"{_MALWARE}|{_MALICIOUS}|\bbot\b", r"\birc\b")),
    Row(kinds.PAYLOAD, (_MALWARE, _PROGRAM, _any("download(?:ed)?|sent|inbound|from server|delivery"))),
    Row(kinds.PAYLOAD, (_MALICIOUS, _any("download attempt|file download"))),
    Row(kinds.RANSOMWARE, (_any("ransomware|ransom note"),)),
    Row(kinds.CONTROL, (_MALWARE, _TROJAN, _CONTROL)),
    Row(kinds.SUSPECT_TRAFFIC, (_MALWARE, _ADWARE)),
    Row(kinds.CONTROL, (f"{_MALWARE}|{_MALICIOUS}", _CONTROL)),
    Row(kinds.CONTROL, (_MALWARE, _any("(?:ssl|tls) cert[a-z]*|from controller|receiving .*(?:config|instructions)"))),
    Row(kinds.CONTROL, (_any("cobalt ?strike"),), "malware command and control"),
    Row(kinds.WORM, (_any("worm"), _any("propagat[a-z]+|spreading"))),
    Row(kinds.LURE, (_MALWARE, _any("javascript|js|script|html"), _any("inbound|inject[a-z]*"))),
    Row(kinds.TROJAN, (_MALWARE, _TROJAN)),
    Row(kinds.SUSPECT_TRAFFIC, (_MALWARE, _any("user.agent|ua"))),
    Row(kinds.SUSPECT_TRAFFIC, (_family("user agents"), _MALICIOUS)),
    Row(kinds.MALWARE, (_MALWARE,)),
    Row(kinds.SUSPECT_TRAFFIC, (_any("cnc|c2|c&c|command.(?:and|&).control|botnet|malware-other"),), "used for c2"),
    Row(kinds.SUSPECT_TRAFFIC, (r"^intel::|\bdns tunnel",)),
    Row(kinds.REMOTE_CONTROL, (_any("remote (?:admin|access)"), _CONTROL)),
    Row(kinds.IRC, (r"\birc\b",)),
)

_TOOLS = (
    Row(kinds.CREDENTIAL_THEFT, (_any("mimikatz|dcsync|credential dump[a-z]*|lsass .*dump[a-z]*"),)),
    Row(kinds.TAMPERING, (_any("rootkit|logs? (?:file )?(?:was )?cleared|shadow cop[a-z]+ delet[a-z]+"),)),
    Row(kinds.REMOTE_EXECUTION, (_any("lateral movement|psexec|smb2? .*(?:executable|scheduled job|powershell)"),)),
    Row(kinds.PAYLOAD, (_any("second.stage|2nd.stage|stager"),)),
    Row(kinds.PAYLOAD, (_PROGRAM, _FETCHED, _any("dotted.quad|terse|minimal|suspicious|malicious|claims|disguised"))),
    Row(kinds.DOWNLOAD, (_PROGRAM, _any("download(?:ed)?|served|file request"))),
    Row(kinds.TOOL, (_any("curl|wget|powershell|python-[a-z]+|libwww-perl|certutil|tftp|rmi"), "outbound|agent")),
    Row(kinds.TOOL, (_any("ldap(?:v3)?"), "outbound")),
    Row(kinds.ODD_TRAFFIC, (_INFORMATIONAL, _any("suspicious|fake|hostile|tor"), _any("post|agent|ssl|tls|domain"))),
    Row(kinds.ROUTINE, (_INFORMATIONAL + r"|\bsuricata (?:stream|tls|http|applayer|smb|smtp|dns|quic|tcp|udp|icmp)",)),
    Row(kinds.ROUTINE, labels="not suspicious|protocol command decode"),
)

_ATTEMPTS = (
    Row(kinds.FLOOD, (_any("d?dos|denial.of.service|flood(?:ing)?"),), "denial of service"),
    Row(kinds.EXPLOIT, (_any("exploit|shellcode|overflow|injection|sqli|xss|traversal|shellshock|cve-[0-9-]+|rce"),)),
    Row(kinds.EXPLOIT, (_any("web attack|(?:code|command) execution|file inclusion|web server .*(?:post|headers?)"),)),
    Row(kinds.EXPLOIT, labels="web application attack|attempted (?:administrator|user) privilege|executable code"),
    Row(kinds.COMMAND_OUTPUT, labels="successful (?:administrator|user) privilege"),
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
    Row(kinds.ROUTINE, labels="privacy violation"),
)

TABLE = (*_NO_ATTACK, *_LOGINS_AND_ACCOUNTS, *_PROBES, *_LOOKUPS, *_SHELLS, *_NAMED_MALWARE, *_TOOLS, *_ATTEMPTS)
