"""What a user might write instead: `python -m benchmarks.reading_peers FORMAT FILE` counts alerts by hour.

Text formats get a plain regex loop that takes the same fields and parses the time; the others get a DuckDB query.
"""

import re
import sys
from collections import Counter
from datetime import UTC, datetime

_RULE = r'\[(\d+:\d+):\d+\] "?(.*?)"?(?: \[\*\*\])?\s\[Classification: ([^\]]*)\] \[Priority: (\d+)\]:?'
_PACKET = r" \{(\w+)\} ([\d.]+):(\d+) -> ([\d.]+):(\d+)"
_SYSLOG = r"(\w{3} [ \d]\d \d\d:\d\d:\d\d) (\S+) "


def _yearless(layout):
    return lambda text: datetime.strptime("2025 " + text, "%Y " + layout)


_syslog_time = _yearless("%b %d %H:%M:%S")
_snort_time = _yearless("%m/%d-%H:%M:%S.%f")

# The pattern, the group that holds the time, and the standard library's quickest parser for it.
LOOPS = {
    "suricata-fast": (
        r"(\S+) +\[\*\*\] " + _RULE + _PACKET,
        1,
        lambda at: datetime.strptime(at, "%m/%d/%Y-%H:%M:%S.%f"),
    ),
    "snort-fast": (r"(\S+) +\[\*\*\] " + _RULE + _PACKET, 1, _snort_time),
    "snort-full": (r"\[\*\*\] " + _RULE + r"\n(\S+) ([\d.]+):(\d+) -> ([\d.]+):(\d+)\n(\w+)", 5, _snort_time),
    "snort-syslog": (_SYSLOG + r"snort\S*: " + _RULE + _PACKET, 1, _syslog_time),
    "sshd": (
        _SYSLOG + r"sshd\[(\d+)\]: (Failed \S+ for|Invalid user|Accepted|Connection closed by) .* (\S+) port (\d+)",
        1,
        _syslog_time,
    ),
    "iptables": (
        _SYSLOG + r"kernel: (?:\[[ \d.]+\] )?(.*?)IN=.*? SRC=(\S+) DST=(\S+) .*?PROTO=(\w+)(?: SPT=(\d+) DPT=(\d+))?",
        1,
        _syslog_time,
    ),
    "fail2ban": (r"(\S+ \S+) fail2ban\.\w+ +\[\d+\]: \w+ +\[(\S+)\] (Found|Ban) (\S+)", 1, datetime.fromisoformat),
    "cef": (
        r".*?CEF:0\|([^|]*)\|([^|]*)\|[^|]*\|([^|]*)\|([^|]*)\|([^|]*)\|(?=.*?\brt=(\d+))"
        + "".join(rf"(?=.*?\b{key}=(\S+))" for key in ("src", "spt", "dst", "dpt", "proto", "act", "cat")),
        6,
        lambda at: datetime.fromtimestamp(int(at) / 1000, UTC),
    ),
    "zeek-tsv": (
        r"([\d.]+)\t[^\t]*" + r"\t([^\t]*)" * 6 + r"\t[^\t]*" * 2 + r"\t([^\t]*)" * 4,
        1,
        lambda at: datetime.fromtimestamp(float(at), UTC),
    ),
}

_EVE = (
    "timestamp: 'VARCHAR', event_type: 'VARCHAR', dest_ip: 'VARCHAR', dest_port: 'INT', alert: 'STRUCT(severity INT)'"
)
_EVE_GROUPS = "date_trunc('hour', timestamp::TIMESTAMPTZ), dest_ip, dest_port, alert.severity"

# The columns, what to group by, and which records are alerts.
QUERIES = {
    "json-array": (_EVE, _EVE_GROUPS, "event_type = 'alert'"),
    "search-hits": (
        "_source: 'STRUCT(timestamp VARCHAR, event_type VARCHAR, dest_ip VARCHAR, dest_port INT, "
        "alert STRUCT(severity INT))'",
        "left(_source.timestamp, 13), _source.dest_ip, _source.dest_port, _source.alert.severity",
        "_source.event_type = 'alert'",
    ),
    "snort-json": (
        "timestamp: 'VARCHAR', dst_ap: 'VARCHAR', priority: 'INT'",
        "left(timestamp, 8), dst_ap, priority",
        "1",
    ),
    "journald": (
        "__REALTIME_TIMESTAMP: 'BIGINT', _HOSTNAME: 'VARCHAR', MESSAGE: 'VARCHAR'",
        "__REALTIME_TIMESTAMP // 3600000000, _HOSTNAME",
        "MESSAGE LIKE 'Failed %'",
    ),
    "zeek-json": ("ts: 'DOUBLE', dst: 'VARCHAR', p: 'INT', note: 'VARCHAR'", "ts::BIGINT // 3600, dst, p, note", "1"),
    "cowrie": (
        "timestamp: 'VARCHAR', sensor: 'VARCHAR', eventid: 'VARCHAR'",
        "left(timestamp, 13), sensor, eventid",
        "eventid LIKE 'cowrie.login.%'",
    ),
    "table": ("", "date_trunc('hour', timestamp), dest_ip, dest_port, severity", "1"),
}


def _paragraphs(file):
    lines = []
    for line in file:
        lines.append(line)
        if line == "\n":
            yield "".join(lines)
            lines = []


def loop(format, path):
    pattern, group, parse_time = LOOPS[format]
    match, counts = re.compile(pattern).match, Counter()
    with open(path, errors="replace") as file:  # noqa: PTH123
        for record in _paragraphs(file) if format == "snort-full" else file:
            if found := match(record):
                values = found.groups()
                time = parse_time(values[group - 1])
                counts[time.day, time.hour, values[2]] += 1
    return counts.total()


def query(format, path):
    import duckdb

    columns, groups, wanted = QUERIES[format]
    layout = "array" if format == "json-array" else "newline_delimited"
    rows = f"read_json($path, format = '{layout}', columns = {{{columns}}})" if columns else "read_csv($path)"
    grouped = f"SELECT {groups}, count(*) AS n FROM {rows} WHERE {wanted} GROUP BY ALL"
    return duckdb.execute(f"SELECT sum(n) FROM ({grouped})", {"path": path}).fetchone()[0]


if __name__ == "__main__":
    print((loop if sys.argv[1] in LOOPS else query)(*sys.argv[1:]))
