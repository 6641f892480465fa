"""Any payload is read the same in any envelope."""

import csv
import io
from datetime import timedelta

import polars as pl
import pytest
from readers.samples import ATTACKER, FIRST, SAMPLES, SERVER, TIMES, alerts, column, compact, eve, failed, fast, read
from readers.samples import syslog as bsd

from sitcast.core.reading import Source
from sitcast.readers.blocks import read_block

MESSAGES = {"sshd", "dropbear", "iptables", "filterlog", "snort-syslog", "wazuh to syslog"}  # have no time of their own


def payload(name):
    """Each of a sample's lines with its time. A message is tried without its syslog header as well."""
    sample = name.removesuffix(", bare")
    lines = [line.strip() for line in SAMPLES[sample][1].splitlines() if line]
    lines = lines if sample == name else [line.partition(": ")[2] for line in lines]
    return [(line, TIMES[place >= (len(lines) + 1) // 2]) for place, line in enumerate(lines)], SAMPLES[sample][2]


PAYLOADS = [name for name in SAMPLES if SAMPLES[name][0] not in ("search_hit", "shipper")]
PAYLOADS += [f"{name}, bare" for name in sorted(MESSAGES)]


def micros(time):
    return f"{time.timestamp() * 1e6:.0f}"


# Each is given the text and its time, and names the host web1 unless it is in HOSTLESS.
ENVELOPES = {
    "classic": lambda text, at: f"{at:%b %e %T} web1 app[7]: {text}",
    "with a priority": lambda text, at: f"<38>{at:%b %e %T} web1 app: {text}",
    "no tag": lambda text, at: f"{at:%b %e %T} web1 {text}",
    "RFC 3339": lambda text, at: f"{at.isoformat()} web1 app[7]: {text}",
    "RFC 5424": lambda text, at: f'<38>1 {at.isoformat()} web1 app 7 - [meta sequenceId="1"] {text}',
    "RFC 5424 over TCP": lambda text, at: f"211 <38>1 {at.isoformat()} web1 - - - - {text}",
    "BusyBox": lambda text, at: f"{at:%b %e %T} web1 auth.info app[7]: {text}",
    "FreeBSD -v": lambda text, at: f"{at:%b %e %T} <auth.info> web1 app[7]: {text}",
    "Solaris": lambda text, at: f"{at:%b %e %T} web1 app[7]: [ID 800047 auth.info] {text}",
    "OpenWrt": lambda text, at: f"{at:%a %b %e %T %Y} authpriv.warn app[7]: {text}",
    "OpenWrt -t": lambda text, at: f"{at:%a %b %e %T %Y} [{at.timestamp():.3f}] authpriv.warn app[7]: {text}",
    "doubled host": lambda text, at: f"{at:%b %e %T} web1 web1 app[7]: {text}",
    "relay's address": lambda text, at: f"{at:%b %e %T} 10.0.0.7 web1 app[7]: {text}",
    "doubled time": lambda text, at: f"Jan  5 00:00:00 {at:%FT%T.000Z} web1 app[7]: {text}",
    "doubled header": lambda text, at: f"Jan  5 00:00:00 relay LOGSTASH[-]: <38>{at:%b %e %T} web1 app[7]: {text}",
    "@cee": lambda text, at: f"{at:%b %e %T} web1 app[7]: @cee: {text}",
    "journalctl in German": lambda text, at: f"Mär {at:%d %T} web1 app[7]: {text}",
    "journalctl in French": lambda text, at: f"mars {at:%d %T.%f} web1 app[7]: {text}",
    "journalctl in Japanese": lambda text, at: f" 3月 {at:%d %T} web1 app[7]: {text}",
    "journalctl with-unit": lambda text, at: f"{at + timedelta(hours=1):%a %F %T} CET web1 app.service[7]: {text}",
    "journalctl short-unix": lambda text, at: f"{at.timestamp():.6f} web1 app[7]: {text}",
    "journalctl json": lambda text, at: compact(
        {"__REALTIME_TIMESTAMP": micros(at), "_HOSTNAME": "web1", "_COMM": "app", "MESSAGE": text}
    ),
    "journal by Vector": lambda text, at: compact(
        {"__REALTIME_TIMESTAMP": micros(at), "host": "web1", "_COMM": "app", "message": text}
    ),
    "journal by Fluent Bit": lambda text, at: compact({"date": at.timestamp(), "_HOSTNAME": "web1", "MESSAGE": text}),
    "syslog by Vector": lambda text, at: compact(
        {"appname": "app", "hostname": "web1", "message": text, "timestamp": at.isoformat()}
    ),
    "Docker": lambda text, at: compact({"log": text + "\n", "stream": "stderr", "time": f"{at:%FT%T.%f}000Z"}),
    "docker logs -t": lambda text, at: f"{at:%FT%T.%f}000Z {text}",
    "docker compose logs -t": lambda text, at: f"app-1  | {at:%FT%T.%f}000Z {text}",
    "Kubernetes": lambda text, at: f"{at:%FT%T.%f}000Z stdout F {text}",
    "Splunk": lambda text, at: compact({"result": {"_time": at.isoformat(), "host": "web1", "_raw": text}}),
    "Kubernetes in syslog": lambda text, at: f"{at:%b %e %T} web1 pods: {at:%FT%T.%f}000Z stdout F {text}",
}
HOSTLESS = {"OpenWrt", "OpenWrt -t", "Docker", "docker logs -t", "docker compose logs -t", "Kubernetes"}


def check(found, name, envelope):
    expected = payload(name)[1]
    if envelope in HOSTLESS and name.endswith(", bare") and expected.get("host") == "web1":
        expected = expected | {"host": "localhost"}
    assert found["time"].to_list() == list(TIMES), name
    assert found.select(*expected).to_dicts() == [expected] * 2, name


@pytest.mark.parametrize("envelope", ENVELOPES)
def test_each_payload_in_each_envelope(envelope):
    """Records of several lines take the lines after them, so they get logs of their own. The others share one."""
    check_together([name for name in PAYLOADS if name not in ("snort-full", "wazuh alerts.log")], envelope)
    check_together(["snort-full"], envelope)
    if envelope != "no tag":  # where its "Rule:" is the tag
        check_together(["wazuh alerts.log"], envelope)


def check_together(names, envelope):
    owners = [name for name in names for _ in payload(name)[0]]
    log = "".join(ENVELOPES[envelope](*line) + "\n" for name in names for line in payload(name)[0])
    batch = read_block(log.encode(), Source("-", year=2026))
    found = batch.rows.sort("line")
    for name in names:
        check(found.filter(pl.Series([owners[line - 1] == name for line in found["line"]])), name, envelope)
    assert batch.counts.rejected == 0


@pytest.mark.parametrize("envelope", ENVELOPES)
def test_a_file_in_each_envelope_is_recognised(envelope, tmp_path):
    lines = [ENVELOPES[envelope](*line) for line in payload("suricata-eve")[0]]
    check(alerts(read(tmp_path, lines)), "suricata-eve", envelope)


@pytest.mark.parametrize("name", ["sshd", "sshd, bare", "iptables, bare", "suricata-eve", "cef", "snort-fast"])
@pytest.mark.parametrize("header", [("timestamp", "source", "message"), ("_time", "host", "_raw")])
def test_a_tables_column_is_an_envelope(name, header, tmp_path):
    rows = [(at.isoformat(), "web1", text) for text, at in payload(name)[0]]
    csv.writer(table := io.StringIO()).writerows([header, *rows[::-1]])
    check(alerts(read(tmp_path, table.getvalue())), name, "table")


def test_a_program_and_its_message_in_columns(tmp_path):
    table = f"Time,Computer,Process Name,Message\n2026-03-02 10:00:00,web1,sshd,{failed()}\n"
    assert alerts(read(tmp_path, table)).select("time", "host", "source").rows() == [(FIRST, "web1", ATTACKER)]


def test_a_table_of_lines_needs_no_column_of_times(tmp_path):
    assert column(read(tmp_path, ["id,raw", f'1,"{bsd(failed())}"']), "time") == [FIRST]


@pytest.mark.parametrize(
    "header",
    [
        *("web1 sshd[7] <Info>: ", "web1 sshd ", "web1 sshd[7] ", "web1 sshd[7]:", "web1 sshd:", "web1 : ", "web1 "),
        *("web1  sshd[7]:  ", "relay Forwarded from web1: sshd[7]: ", "web1 74acb9,UAP-6.5+1: sshd[7]: "),
        *("relay 1 2026-03-02T10:00:00Z web1 sshd 7 - - ", "relay <38>1 2026-03-02T10:00:00Z web1 sshd 7 - - "),
    ],
)
def test_loose_headers(header, tmp_path):
    found = alerts(read(tmp_path, [f"Mar  2 10:00:00 {header}{failed()}"]))
    assert found.select("time", "host", "source").rows() == [(FIRST, "web1", ATTACKER)]


def test_a_time_with_a_zone_beats_one_without(tmp_path):
    line = f"2026-03-02T10:00:03Z relay app: {bsd(failed(), FIRST + timedelta(hours=9))}"
    assert column(read(tmp_path, [line], zone="America/Chicago"), "time") == [FIRST]


@pytest.mark.parametrize(
    "record",
    [
        {"message": fast(), "source_type": "file", "timestamp": "2026-03-09T00:00:00Z", "host": "relay"},
        {"date": 1773014400.5, "log": fast()},
        {"@timestamp": "2026-03-09T00:00:00Z", "ecs": {"version": "8.0.0"}, "message": fast(), "log": {"offset": 1}},
    ],
)
def test_when_a_shipper_read_a_file_is_not_when_it_happened(record, tmp_path):
    assert alerts(read(tmp_path, [compact(record)])).select("time", "sensor").rows() == [(FIRST, "suricata")]


def test_the_innermost_host_is_the_sensor(tmp_path):
    lines = [bsd(eve(host="ids2"), host="relay"), bsd(eve(TIMES[1]), host="ids1")]
    assert column(read(tmp_path, lines), "sensor") == ["ids2", "ids1"]


def test_a_long_line_that_a_container_cut_is_joined():
    text = eve(payload="A" * 40_000) + "\n"
    parts = [text[start : start + 16384] for start in range(0, len(text), 16384)]
    docker = [compact({"log": part, "stream": "stdout", "time": FIRST.isoformat()}) for part in parts]
    cri = [f"{FIRST:%FT%T}Z stdout {'F' if part is parts[-1] else 'P'} {part.strip()}" for part in parts]
    for lines in (docker, cri):
        batch = read_block("\n".join(lines).encode(), Source("-"))
        assert (batch.rows["target"].to_list(), batch.counts.ignored, batch.counts.rejected) == ([SERVER], 2, 0)


def test_the_journals_own_notices_and_a_message_that_it_left_out(tmp_path):
    entry = compact({"__REALTIME_TIMESTAMP": micros(FIRST), "_HOSTNAME": "web1", "MESSAGE": None})
    reading = read(tmp_path, ["-- Boot 5f1352760aa4490e946c08e5c1fe1c12 --", bsd(failed()), entry])
    assert [(reject.line, "--all" in reject.reason) for reject in reading.rejects] == [(3, True)]


def test_proxmoxs_firewall_log(tmp_path):
    packet = f"IN=fwbr1 PHYSIN=eth0 SRC={ATTACKER} DST={SERVER} LEN=44 PROTO=TCP SPT=40001 DPT=443 SEQ=1 SYN"
    found = alerts(read(tmp_path, [f"100 6 tap100i0-IN 02/Mar/2026:11:00:00 +0100 policy DROP: {packet}"]))
    assert found.select("time", "signature", "action").rows() == [
        (FIRST, "Firewall: tap100i0-IN policy DROP", "blocked")
    ]


def test_a_format_that_an_old_store_remembers_under_another_name_is_found_again():
    from sitcast.readers import formats

    context = {"usual": "journald"}
    lines = pl.DataFrame({"text": [eve()]}).with_row_index("row")
    assert (formats.skim(context), formats.parse(lines, context).rest.height, context) == (None, 0, {"usual": "eve"})
