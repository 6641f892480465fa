"""Small made-up logs. Each in SAMPLES holds two alerts, at 10:00:00 and 10:07:30 UTC on 2 March 2026."""

import json
from datetime import UTC, datetime, timedelta

from sitcast.core.reading import Source
from sitcast.readers.logs import read_logs

FIRST = datetime(2026, 3, 2, 10, tzinfo=UTC)
TIMES = (FIRST, FIRST + timedelta(seconds=450))
ATTACKER, SERVER = "203.0.113.5", "10.0.0.7"
RATING = "[Classification: Misc Attack] [Priority: 1]"
PACKET = f"{{TCP}} {ATTACKER}:40001 -> {SERVER}:443"


def compact(record):
    return json.dumps(record, separators=(",", ":"))


def eve_record(time=FIRST, kind="alert", **changes):
    alert = {"action": "allowed", "gid": 1, "signature_id": 9001, "rev": 1, "signature": "Example probe"}
    record = {"timestamp": f"{time:%Y-%m-%dT%H:%M:%S.%f%z}", "flow_id": 77, "event_type": kind, "src_ip": ATTACKER}
    record |= {"src_port": 40001, "dest_ip": SERVER, "dest_port": 443, "proto": "TCP"}
    return record | {kind: alert | {"category": "Misc Attack", "severity": 1} if kind == "alert" else {}} | changes


def eve(time=FIRST, kind="alert", **changes):
    return compact(eve_record(time, kind, **changes))


def fast(time=FIRST, packet=PACKET, layout="%m/%d/%Y-%H:%M:%S.%f"):
    return f"{time:{layout}}  [**] [1:9001:1] Example probe [**] {RATING} {packet}"


def syslog(message, time=FIRST, tag="sshd[811]", host="web1"):
    return f"{time:%b} {time.day:2} {time:%H:%M:%S} {host} {tag}: {message}"


def failed(user="root", source=ATTACKER, port=40001):
    return f"Failed password for {user} from {source} port {port} ssh2"


def journal(message, time=FIRST, program="sshd"):
    stamp = str(int(time.timestamp() * 1e6))
    names = {"_HOSTNAME": "web1", "SYSLOG_IDENTIFIER": program, "_PID": "811"}
    return compact({"__REALTIME_TIMESTAMP": stamp, **names, "MESSAGE": message})


def wazuh(time=FIRST, level=12, **changes):
    rule = {"level": level, "description": "Example probe", "id": "31103", "groups": ["web", "attack"]}
    agent = {"id": "007", "name": "web1", "ip": SERVER}
    record = {"timestamp": f"{time:%Y-%m-%dT%H:%M:%S}.000+0000", "rule": rule, "agent": agent}
    return compact(record | {"data": {"srcip": ATTACKER}} | changes)


def ecs(time=FIRST, **changes):
    record = {"@timestamp": time.isoformat(), "event": {"kind": "alert", "module": "suricata", "severity": 1}}
    record |= {"source": {"ip": ATTACKER, "port": 40001}, "destination": {"ip": SERVER, "port": 443}}
    return compact(
        record | {"network": {"transport": "tcp"}, "rule": {"id": "9001", "name": "Example probe"}} | changes
    )


def ocsf(time=FIRST, uid=None, **changes):
    ends = {"src_endpoint": {"ip": ATTACKER, "port": 40001}, "dst_endpoint": {"ip": SERVER, "port": 443}}
    finding = {"uid": uid or time.isoformat(), "title": "Example probe"}
    record = {"class_uid": 2004, "activity_id": 1, "time": int(time.timestamp() * 1000), "severity_id": 4}
    return compact(record | {"finding_info": finding, "evidences": [ends]} | changes)


def cowrie(event, time=FIRST, **more):
    record = {"eventid": f"cowrie.{event}", "timestamp": f"{time:%Y-%m-%dT%H:%M:%S.%fZ}", "src_ip": ATTACKER}
    return compact(record | {"session": "ab12", "sensor": "decoy"} | more)


def firewall(prefix="[UFW BLOCK] ", rest="PROTO=TCP SPT=40001 DPT=443 SYN", time=FIRST):
    return syslog(f"[ 812.5] {prefix}IN=eth0 OUT= SRC={ATTACKER} DST={SERVER} LEN=44 {rest}", time, "kernel")


def zeek(time=FIRST, note="Intel::Notice"):
    ends = {"id.orig_h": ATTACKER, "id.orig_p": 40001, "id.resp_h": SERVER, "id.resp_p": 443}
    return {"ts": time.timestamp(), **ends, "proto": "tcp", "note": note, "src": ATTACKER, "dst": SERVER, "p": 443}


def _snort_json(time):
    ends = {"src_ap": f"{ATTACKER}:40001", "dst_ap": f"{SERVER}:443", "proto": "TCP"}
    return json.dumps({"timestamp": f"{time:%m/%d-%H:%M:%S.%f}", **ends, "rule": "1:9001:1", "priority": 1})


def _snort_full(time):
    packet = f"{time:%m/%d-%H:%M:%S.%f} {ATTACKER}:40001 -> {SERVER}:443\nTCP TTL:40 TOS:0x0\n***AP*** Seq: 0x1\n"
    return f"[**] [1:9001:1] Example probe [**]\n{RATING}\n{packet}"


def _each(line, before=()):
    return "\n".join([*before, *map(line, TIMES)]) + "\n"


_NETWORK = {"source": ATTACKER, "source_port": 40001, "target": SERVER, "target_port": 443, "severity": "high"}
_IDS = _NETWORK | {"rule": "1:9001", "signature": "Example probe", "protocol": "tcp"}
_SSH = {"source": ATTACKER, "host": "web1", "service": "ssh", "target_port": None, "severity": "low"}
_CEF = f"CEF:0|Acme|Gate|1|9001|Example probe|8|src={ATTACKER} spt=40001 dst={SERVER} dpt=443 act=deny"

_FILTERLOG = (
    f"5,,,1000000103,igb0,match,block,in,4,0x0,,240,1,0,none,6,tcp,44,{ATTACKER},{SERVER},40001,443,0,S,1,,1024,,"
)
_WAZUH_TEXT = {"source": ATTACKER, "host": SERVER, "host_name": "web1", "severity": "high", "rule": "wazuh:31103"}
_WEB = {"source": ATTACKER, "rule": "modsecurity:942100", "signature": "Example probe", "severity": "medium"}
RULE_DETAILS = '[file "/rules.conf"] [line "4"] [id "942100"] [msg "Example probe"] [data "x"] [severity "CRITICAL"]'


def wazuh_text(time=FIRST, log=None):
    heading = (
        f"** Alert {time.timestamp():.0f}.51: mail  - web,attack,\n{time:%Y %b %d %H:%M:%S} (web1) {SERVER}->/var/log/a"
    )
    return f"{heading}\nRule: 31103 (level 12) -> 'Example probe'\nSrc IP: {ATTACKER}\n{log or 'GET /?id=1'}\n"


def apache(message, time=FIRST, client=f"[client {ATTACKER}:40001] [client {ATTACKER}]"):
    return f"[{time:%a %b %d %H:%M:%S.%f %Y}] [security2:error] [pid 7:tid 8] {client} ModSecurity: {message}"


def nginx(message, time=FIRST, request="GET / HTTP/1.1"):
    return (
        f"{time:%Y/%m/%d %H:%M:%S} [error] 7#7: *1 ModSecurity: {message}, "
        f'client: {ATTACKER}, server: shop, request: "{request}", host: "shop"'
    )


# By the format that is reported: its module, the log, and what both alerts hold.
SAMPLES = {
    "suricata-eve": ("eve", _each(eve, [eve(kind="dns")]), _IDS),
    "suricata-fast": ("ids_fast", _each(fast), _IDS),
    "snort-fast": ("ids_fast", _each(lambda time: fast(time, layout="%m/%d-%H:%M:%S.%f")), _IDS),
    "snort-full": ("snort_full", _each(_snort_full), _IDS),
    "snort-json": ("snort_json", _each(_snort_json), _IDS | {"signature": "Snort rule 1:9001"}),
    "snort-syslog": (
        "syslog",
        _each(lambda time: syslog(f"[1:9001:1] Example probe {RATING}: {PACKET}", time, "snort[9]")),
        _IDS,
    ),
    "sshd": ("syslog", _each(lambda time: syslog(failed(), time), [syslog("session opened", tag="CRON[5]")]), _SSH),
    "sshd in the journal": ("journal", _each(lambda time: journal(failed(), time)), _SSH),
    "iptables": (
        "syslog",
        _each(lambda time: firewall(time=time)),
        _NETWORK | {"severity": "low", "action": "blocked"},
    ),
    "fail2ban": (
        "fail2ban",
        _each(lambda time: f"{time:%Y-%m-%d %H:%M:%S},000 fail2ban.actions [7]: NOTICE  [sshd] Ban {ATTACKER}"),
        {"source": ATTACKER, "service": "ssh", "severity": "medium", "action": "blocked"},
    ),
    "cef": ("cef", _each(lambda time: f"{_CEF} rt={time.timestamp():.0f}000"), _NETWORK | {"action": "blocked"}),
    "wazuh": ("wazuh", _each(wazuh), {"source": ATTACKER, "host": SERVER, "severity": "high", "category": "web"}),
    "ecs": ("ecs", _each(ecs), _IDS),
    "ocsf": ("ocsf", _each(ocsf), _NETWORK),
    "cowrie": (
        "cowrie",
        _each(lambda time: cowrie("login.failed", time), [cowrie("session.connect", protocol="telnet", src_port=9)]),
        {"source": ATTACKER, "source_port": 9, "host": "decoy", "service": "telnet", "severity": "low"},
    ),
    "zeek-json": ("zeek_json", _each(lambda time: compact(zeek(time))), _NETWORK),
    "zeek-tsv": (
        "zeek_tsv",
        _each(lambda time: "\t".join(map(str, zeek(time).values())), ["\t".join(["#fields", *zeek()])]),
        _NETWORK,
    ),
    "filterlog": (
        "syslog",
        _each(lambda time: syslog(_FILTERLOG, time, "filterlog[3]", "fw1")),
        _NETWORK | {"severity": "low", "action": "blocked", "signature": "Firewall: block in on igb0"},
    ),
    "dropbear": (
        "syslog",
        _each(lambda time: syslog(f"Bad password attempt for 'root' from {ATTACKER}:40001", time, "dropbear[4]")),
        _SSH | {"user": "root", "source_port": 40001},
    ),
    "snort-csv of pfSense": (
        "snort_csv",
        _each(
            lambda time: (
                f'{time:%m/%d/%y-%H:%M:%S.%f} ,1,9001,1,"Example probe",TCP,{ATTACKER},40001,{SERVER},443,'
                "7,Misc Attack,1,alert,Allow"
            )
        ),
        _IDS | {"category": "Misc Attack", "action": "allowed"},
    ),
    "snort-csv of Snort 3": (
        "snort_csv",
        _each(
            lambda t: f"{t:%m/%d-%H:%M:%S.%f}, 8, TCP, raw, 60, C2S, {ATTACKER}:40001, {SERVER}:443, 1:9001:1, block"
        ),
        _IDS | {"signature": "Snort rule 1:9001", "severity": "unrated", "action": "blocked"},
    ),
    "modsecurity in Apache": (
        "modsecurity",
        _each(lambda time: apache(f"Access denied with code 403 (phase 2). Pattern match. {RULE_DETAILS}", time)),
        _WEB | {"action": "blocked", "service": "http"},
    ),
    "modsecurity in nginx": (
        "modsecurity",
        _each(lambda time: nginx(f"Warning. detected SQLi. {RULE_DETAILS}", time)),
        _WEB | {"action": "allowed"},
    ),
    "fail2ban in its container": (
        "fail2ban",
        _each(lambda time: f" {time:%Y-%m-%d %H:%M:%S},000 7F00AA001B38 NOTIC [sshd] Ban {ATTACKER}"),
        {"source": ATTACKER, "service": "ssh", "severity": "medium", "action": "blocked"},
    ),
    "wazuh alerts.log": ("wazuh_alerts_log", _each(wazuh_text), _WAZUH_TEXT | {"tags": "web attack"}),
    "wazuh to syslog": (
        "syslog",
        _each(
            lambda time: syslog(
                f"Alert Level: 12; Rule: 31103 - Example probe; Location: (web1) {SERVER}->/var/log/a; "
                f"srcip: {ATTACKER}; user: ana; GET /?id=1; srcip: 192.0.2.1;",
                time,
                "ossec",
            )
        ),
        _WAZUH_TEXT | {"user": "ana"},
    ),
    "suricata-eve in Docker's log": (
        "container",
        _each(lambda time: compact({"log": eve(time) + "\n", "stream": "stdout", "time": time.isoformat()})),
        _IDS,
    ),
    "sshd from Vector": (
        "shipper",
        _each(lambda time: compact({"message": syslog(failed(), time), "source_type": "file", "host": "relay"})),
        _SSH,
    ),
    "suricata-eve in search hits": (
        "search_hit",
        _each(lambda time: compact({"_index": "ids", "_id": "a", "_source": eve_record(time), "sort": [1]})),
        _IDS,
    ),
}


def read(folder, *logs, **settings):
    """Reads each log, given as text, bytes or a list of lines, as one file of a run."""
    sources = []
    for number, log in enumerate(logs):
        text = "\n".join(log) + "\n" if isinstance(log, list) else log
        path = folder / f"log{number}"
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        sources.append(Source(str(path), **{"year": 2026} | settings))
    return read_logs(sources)


def alerts(reading):
    return reading.alerts.sort("time", maintain_order=True).collect()


def column(reading, name):
    return alerts(reading)[name].to_list()


def total(reading):
    return sum(column(reading, "count"))
