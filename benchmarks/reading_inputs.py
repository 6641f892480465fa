"""Writes a simulated log of any size in each format, quickly, for the reading benchmark."""

from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

START = int(datetime(2025, 3, 1, tzinfo=UTC).timestamp() * 1e6)
DAYS = 28
_ROWS = 200_000
_KINDS = ["SCAN Nmap probe of", "WEB_SERVER SQL injection attempt in", "EXPLOIT Remote code execution in", "POLICY Old"]
_CLASSES = ["Attempted Information Leak", "Web Application Attack", "Misc Attack", "Potentially Bad Traffic"]
_TURN = pl.col("n") % 5


def text(template: str, **values: pl.Expr) -> pl.Expr:
    """`$name$` in the template is that value, or else that column of the events."""
    pieces = template.split("$")
    return pl.concat_str(
        values.get(piece, pl.col(piece)) if place % 2 else pl.lit(piece) for place, piece in enumerate(pieces)
    )


def stamp(layout: str) -> pl.Expr:
    return pl.col("time").dt.strftime(layout)


def in_turn(*lines: pl.Expr) -> pl.Expr:
    return pl.coalesce(pl.when(pl.col("n") % len(lines) == place).then(line) for place, line in enumerate(lines))


def events(first: int, count: int, step: float, rng: np.random.Generator) -> pl.DataFrame:
    """Events from 50,000 sources on 250 hosts, under 2,000 rules of which a few are most of them."""
    n = np.arange(first, first + count)
    source = rng.integers(0, 50_000, count // 5 + 1).repeat(5)[:count] * 7919
    frame = pl.DataFrame(
        {
            "n": n,
            "micros": START + (n * step).astype(np.int64),
            "address": source,
            "asset": rng.integers(1, 251, count),
            "sport": rng.integers(1024, 65536, count // 5 + 1).repeat(5)[:count],
            "dport": rng.choice([22, 25, 53, 80, 443, 445, 3389, 8080], count),
            "sid": 2_000_000 + rng.zipf(1.3, count) % 2000,
            "flow": rng.integers(10**14, 10**15, count),
            "size": rng.integers(60, 90_000, count),
        }
    )
    address, sid = pl.col("address"), pl.col("sid")
    frame = frame.with_columns(
        time=pl.col("micros").cast(pl.Datetime("us")),
        src=pl.format(
            "{}.{}.{}.{}", 40 + address // 2**24, address // 2**16 % 256, address // 256 % 256, address % 256
        ),
        dst=text("10.0.0.$asset$"),
        priority=sid % 3 + 1,
        name=pl.format("ET {} product {}", pl.lit(pl.Series(_KINDS)).gather(sid % 4), sid % 2000),
        category=pl.lit(pl.Series(_CLASSES)).gather(sid % 4),
        pid=1000 + pl.col("n") // 5 % 30_000,
    )
    return frame.with_columns(iso=pl.col("time").cast(pl.String).str.replace(" ", "T", literal=True))


_ENDS = '"src_ip":"$src$","src_port":$sport$,"dest_ip":"$dst$","dest_port":$dport$,"proto":"TCP"'
_EVE = (
    '{"timestamp":"$iso$+0000","flow_id":$flow$,"in_iface":"eth0","event_type":"%s",'
    + _ENDS
    + ',"pkt_src":"wire/pcap",'
)
_FLOW = '"flow":{"pkts_toserver":6,"pkts_toclient":4,"bytes_toserver":$size$,"bytes_toclient":1840,"start":"$iso$+0000"'
_HTTP = (
    '"http":{"hostname":"www.example.org","url":"/shop/item?id=$size$","http_user_agent":"Mozilla/5.0 (X11; Linux '
    'x86_64; rv:128.0) Gecko/20100101 Firefox/128.0","http_method":"GET","protocol":"HTTP/1.1","status":200,'
    '"length":$size$}'
)
_EVE_ALERT = (
    _EVE % "alert" + '"alert":{"action":"allowed","gid":1,"signature_id":$sid$,"rev":3,"signature":"$name$",'
    '"category":"$category$","severity":$priority$,"metadata":{"created_at":["2019_07_26"]}},"app_proto":"http",'
    '"direction":"to_server",' + _FLOW + "}}"
)
_IDS = "[Classification: $category$] [Priority: $priority$]"
_PACKET = "{TCP} $src$:$sport$ -> $dst$:$dport$"
_SSHD = (
    "Invalid user admin$asset$ from $src$ port $sport$",
    "pam_unix(sshd:auth): authentication failure; logname= uid=0 euid=0 tty=ssh ruser= rhost=$src$",
    "Failed password for invalid user admin$asset$ from $src$ port $sport$ ssh2",
    "Failed password for invalid user admin$asset$ from $src$ port $sport$ ssh2",
    "Connection closed by invalid user admin$asset$ $src$ port $sport$ [preauth]",
)
_COWRIE = '{"eventid":"cowrie.%s,"sensor":"decoy","timestamp":"$iso$Z","src_ip":"$src$","session":"$pid$a$sport$"}'
_ZEEK_FIELDS = "ts uid id.orig_h id.orig_p id.resp_h id.resp_p proto note msg sub src dst p actions suppress_for"
_ZEEK_ROW = (
    "$ts$ C$flow$ $src$ $sport$ $dst$ $dport$ tcp SSL::Invalid_Server_Cert $name$ - $src$ $dst$ $dport$ - 3600.0"
)
_SECONDS = (pl.col("micros") / 1e6).cast(pl.String)
_SYSLOG = stamp("%b %e %H:%M:%S")


def _eve(one_alert_in: int) -> pl.Expr:
    flow = text(
        _EVE % "flow" + _FLOW + ',"end":"$iso$+0000","age":0,"state":"closed","reason":"timeout","alerted":false}}'
    )
    dns = text(_EVE % "dns" + '"dns":{"type":"query","id":$sport$,"rrname":"host$size$.example.org","rrtype":"A"}}')
    routine = in_turn(flow, text(_EVE % "http" + '"tx_id":0,' + _HTTP + "}"), dns, flow)
    return pl.when(pl.col("n") % one_alert_in == 0).then(text(_EVE_ALERT)).otherwise(routine)


def _journald() -> pl.Expr:
    entry = (
        '{"__CURSOR":"s=90a351b904294e209b9d0794de354860;i=$n$;t=$micros$","__REALTIME_TIMESTAMP":"$micros$",'
        '"_BOOT_ID":"5f1352760aa4490e946c08e5c1fe1c12","PRIORITY":"6","_HOSTNAME":"web1","_TRANSPORT":"syslog",'
        '"_COMM":"sshd","_EXE":"/usr/sbin/sshd","_CMDLINE":"sshd: unknown [priv]","_SYSTEMD_UNIT":"ssh.service",'
        '"_SYSTEMD_CGROUP":"/system.slice/ssh.service","SYSLOG_IDENTIFIER":"sshd","_PID":"$pid$","MESSAGE":"$message$"}'
    )
    return text(entry, message=in_turn(*map(text, _SSHD)))


def _wazuh() -> pl.Expr:
    start = '{"timestamp":"$iso$+0000","agent":{"id":"007","name":"web$asset$","ip":"$dst$"},"manager":{"name":"hq"},'
    own = text(
        start + '"rule":{"level":$level$,"description":"$name$","id":"$sid$","firedtimes":3,"mail":false,"groups":'
        '["web","attack"],"pci_dss":["6.5","11.4"],"gdpr":["IV_35.7.d"]},"id":"1740787200.$n$","full_log":"$src$ - - '
        'GET /shop/item?id=$size$ HTTP/1.1 404 162","decoder":{"name":"web-accesslog"},"data":{"protocol":"GET",'
        '"srcip":"$src$","id":"404","url":"/shop/item?id=$size$"},"location":"/var/log/nginx/access.log"}',
        level=pl.col("sid") % 12 + 3,
    )
    rule = '"rule":{"level":3,"description":"Suricata: Alert - $name$","id":"86601","groups":["ids","suricata"]},'
    return in_turn(text(start + rule + '"decoder":{"name":"json"},"data":' + _EVE_ALERT + "}"), own, own, own, own)


LINES: dict[str, Callable[[], pl.Expr]] = {
    "suricata-eve-2%": lambda: _eve(49),
    "suricata-eve": lambda: _eve(5),
    "suricata-fast": lambda: text(f"$at$  [**] [1:$sid$:3] $name$ [**] {_IDS} {_PACKET}", at=stamp("%m/%d/%Y-%T%.6f")),
    "snort-fast": lambda: text(f'$at$ [**] [1:$sid$:3] "$name$" [**] {_IDS} {_PACKET}', at=stamp("%m/%d-%T%.6f")),
    "snort-full": lambda: text(
        f"[**] [1:$sid$:3] $name$ [**]\n{_IDS}\n$at$ $src$:$sport$ -> $dst$:$dport$\n"
        "TCP TTL:64 TOS:0x0 ID:$sport$ IpLen:20 DgmLen:159 DF\n"
        "***AP*** Seq: 0x$size$  Ack: 0x1F647225  Win: 0x489  TcpLen: 20\n",
        at=stamp("%m/%d-%T%.6f"),
    ),
    "snort-syslog": lambda: text(f"$at$ ids1 snort[812]: [1:$sid$:3] $name$ {_IDS}: {_PACKET}", at=_SYSLOG),
    "snort-json": lambda: text(
        '{ "timestamp" : "$at$", "pkt_num" : $n$, "proto" : "TCP", "pkt_gen" : "raw", "pkt_len" : $size$, "dir" : '
        '"C2S", "src_ap" : "$src$:$sport$", "dst_ap" : "$dst$:$dport$", "rule" : "1:$sid$:3", "action" : "allow", '
        '"msg" : "$name$", "priority" : $priority$, "class" : "$category$" }',
        at=stamp("%m/%d-%T%.6f"),
    ),
    "sshd": lambda: text("$at$ web1 sshd[$pid$]: $message$", at=_SYSLOG, message=in_turn(*map(text, _SSHD))),
    "journald": _journald,
    "iptables": lambda: text(
        "$at$ fw1 kernel: [$up$] [UFW BLOCK] IN=eth0 OUT= MAC=52:54:00:12:34:56:52:54:00:65:43:21:08:00 SRC=$src$ "
        "DST=$dst$ LEN=44 TOS=0x00 PREC=0x00 TTL=43 ID=$sport$ PROTO=TCP SPT=$sport$ DPT=$dport$ WINDOW=1024 RES=0x00 "
        "SYN URGP=0",
        at=_SYSLOG,
        up=((pl.col("micros") - START) / 1e6).cast(pl.String),
    ),
    "fail2ban": lambda: text(
        "$at$,$ms$ fail2ban.$event$",
        at=stamp("%F %T"),
        ms=pl.col("iso").str.slice(20, 3),
        event=pl.when(_TURN == 4)
        .then(text("actions        [812]: NOTICE  [sshd] Ban $src$"))
        .otherwise(text("filter         [812]: INFO    [sshd] Found $src$ - $at$", at=stamp("%F %T"))),
    ),
    "cef": lambda: text(
        "$at$ fw1 CEF:0|Example|Gateway|4.2|$sid$|$name$|$level$|rt=$ms$ src=$src$ spt=$sport$ dst=$dst$ dpt=$dport$ "
        "proto=TCP act=blocked cat=$category$ cs1Label=Policy cs1=default in=$size$ msg=An attempt was detected",
        at=_SYSLOG,
        level=pl.col("sid") % 11,
        ms=pl.col("micros") // 1000,
    ),
    "zeek-tsv": lambda: text(_ZEEK_ROW.replace(" ", "\t"), ts=_SECONDS),
    "zeek-json": lambda: text(
        '{"ts":$ts$,"uid":"C$flow$","id.orig_h":"$src$","id.orig_p":$sport$,"id.resp_h":"$dst$","id.resp_p":$dport$,'
        '"proto":"tcp","note":"SSL::Invalid_Server_Cert","msg":"$name$","src":"$src$","dst":"$dst$","p":$dport$,'
        '"actions":["Notice::ACTION_LOG"],"suppress_for":3600.0}',
        ts=_SECONDS,
    ),
    "wazuh": _wazuh,
    "cowrie": lambda: in_turn(
        text(_COWRIE % 'session.connect","src_port":$sport$,"dst_ip":"172.17.0.3","dst_port":2222,"protocol":"ssh"'),
        text(_COWRIE % 'client.version","version":"SSH-2.0-Go","message":"Remote SSH version: SSH-2.0-Go"'),
        *[text(_COWRIE % 'login.failed","username":"root","password":"$size$","message":"login attempt failed"')] * 2,
        text(_COWRIE % 'session.closed","duration":4.2,"message":"Connection lost after 4 seconds"'),
    ),
    "ecs": lambda: text(
        '{"@timestamp":"$iso$Z","ecs":{"version":"8.11.0"},"event":{"kind":"alert","module":"suricata","category":'
        '["network","intrusion_detection"],"type":["allowed"],"severity":$priority$},"source":{"ip":"$src$","port":'
        '$sport$,"bytes":$size$},"destination":{"ip":"$dst$","port":$dport$},"network":{"transport":"tcp"},"rule":'
        '{"id":"$sid$","name":"$name$","category":"$category$"},"related":{"ip":["$src$","$dst$"]},"host":{"name":'
        '"ids1"},"agent":{"type":"filebeat","version":"8.15.0"},"log":{"file":{"path":"/var/log/suricata/eve.json"}}}'
    ),
    "ocsf": lambda: text(
        '{"activity_id":1,"category_uid":2,"class_uid":2004,"class_name":"Detection Finding","time":$ms$,'
        '"severity_id":$priority$,"finding_info":{"uid":"finding-$flow$","title":"$name$","types":["$category$"]},'
        '"evidences":[{"src_endpoint":{"ip":"$src$","port":$sport$},"dst_endpoint":{"ip":"$dst$","port":$dport$}}],'
        '"cloud":{"account":{"uid":"111111111111"},"provider":"Example","region":"north-1"},"metadata":{"product":'
        '{"name":"Watcher","vendor_name":"Example"},"version":"1.3.0"},"status":"New","type_uid":200401}',
        ms=pl.col("micros") // 1000,
    ),
    "search-hits": lambda: text('{"_index":"suricata-2025.03","_id":"$flow$","_score":1,"_source":' + _EVE_ALERT + "}"),
    "json-array": lambda: text("  " + _EVE_ALERT.replace("{", "{\n    ").replace(',"', ',\n    "')[:-1] + "\n  },"),
    "table": lambda: text("$iso$Z,$src$,$sport$,$dst$,$dport$,tcp,$name$,$category$,high"),
}
HEADS = {
    "zeek-tsv": "#separator \\x09\n#path\tnotice\n#fields\t" + _ZEEK_FIELDS.replace(" ", "\t") + "\n",
    "json-array": "[\n",
    "table": "timestamp,src_ip,src_port,dest_ip,dest_port,protocol,signature,category,severity\n",
}


def write(path: Path, format: str, size: int, seed: int) -> None:
    """About `size` bytes, over four weeks whatever the size."""
    rng = np.random.default_rng(seed)
    line = LINES[format]().alias("line")
    length = events(10**6, 1000, 1.0, rng).select(line.str.len_bytes().mean()).item() + 1
    total = int(size / length)
    with path.open("wb") as file:
        file.write(HEADS.get(format, "").encode())
        for first in range(0, total, _ROWS):
            lines = events(first, min(_ROWS, total - first), DAYS * 86400e6 / total, rng).select(line)
            file.flush()
            lines.write_csv(file, include_header=False, quote_style="never")
    if format == "json-array":
        with path.open("r+b") as file:
            file.seek(-2, 2)
            file.write(b"\n]\n")
