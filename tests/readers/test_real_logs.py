"""One public file of each format, against alerts taken from it by a few plain lines that share nothing with the reader.

Each function yields an alert's time to the second, the machine it is about, its severity and its count.
"""

import csv
import gzip
import json
import re
from collections import Counter
from datetime import UTC, datetime
from ipaddress import ip_address

import polars as pl
import pytest

from sitcast.core.reading import Source
from sitcast.readers.logs import read_logs

YEAR = 2005
PRIORITY = {"1": "high", "2": "medium", "3": "low", "4": "low"}


def records(text):
    return map(json.loads, text.splitlines())


def iso(text):
    return datetime.fromisoformat(text)


def epoch(seconds):
    return datetime.fromtimestamp(float(seconds), UTC)


def yearless(text, layout="%b %d %H:%M:%S"):
    return datetime.strptime(f"{YEAR} {text}", "%Y " + layout)


def priority(text):
    found = re.search(r"Priority: (\d)", text)
    return PRIORITY.get(found and found[1], "unrated")


def destination(text):
    end = re.search(r"-> (\S+)", text)[1]
    return str(ip_address(end.rpartition(":")[0] or end))


def eve(text):
    for record in records(text):
        if record["event_type"] == "alert":
            informational = record["alert"].get("metadata", {}).get("signature_severity") == ["Informational"]
            severity = "low" if informational else PRIORITY[str(record["alert"]["severity"])]
            yield iso(record["timestamp"]), record["dest_ip"], severity, 1


def suricata_fast(text):
    for line in filter(None, text.splitlines()):
        yield datetime.strptime(line[:19], "%m/%d/%Y-%H:%M:%S"), destination(line), priority(line), 1


def snort_text(text):
    for alert in filter(str.strip, text.split("\n\n") if text.startswith("[") else text.splitlines()):
        stamp = re.search(r"\d\d/\d\d-[\d:]{8}", alert)[0]
        yield yearless(stamp, "%m/%d-%H:%M:%S"), destination(alert), priority(alert), 1


def snort_syslog(text):
    for line in text.splitlines():
        if " -> " in line:
            yield yearless(line[:15]), destination(line), priority(line), 1


def snort_json(text):
    for record in records(text):
        severity = PRIORITY.get(str(record["priority"]), "unrated")
        yield yearless(record["timestamp"][:14], "%m/%d-%H:%M:%S"), record["dst_addr"], severity, 1


def sshd(text):
    """In this file no connection both names an illegal user and logs a try, and no login follows failures."""
    for line in text.splitlines():
        if "Failed password" in line or "Illegal user" in line:
            yield yearless(line[:15]), "combo", "low", 1


def iptables(text):
    for line in text.splitlines():
        if "SRC=" in line and "AUDIT" not in line:
            yield yearless(line[:15]), re.search(r"DST=(\S+)", line)[1], "low", 1


def fail2ban(text):
    for line in text.splitlines():
        if "] Found " in line or "] Ban " in line:
            yield iso(line[:19]), "fail2ban", "medium" if "] Ban " in line else "low", 1


def cowrie(text):
    severity = {"cowrie.login.failed": "low", "cowrie.login.success": "medium"}
    for record in records(text):
        if record["eventid"] in severity:
            yield iso(record["timestamp"]), record["sensor"], severity[record["eventid"]], 1


def wazuh(text):
    ids = {"eve": Counter(), "fast": Counter()}
    for record in records(text):
        time, log = iso(record["timestamp"]), record["full_log"]
        if record["location"].endswith("eve.json"):
            data = record["data"]
            alert = (time, data["dest_ip"], PRIORITY[data["alert"]["severity"]], data["alert"]["signature_id"])
            ids["eve"][alert] += 1
        elif record["location"].endswith("fast.log"):
            ids["fast"][time, destination(log), priority(log), record["data"]["id"].split(":")[1]] += 1
        else:
            yield time, record["predecoder"]["hostname"], "medium" if record["rule"]["level"] >= 7 else "low", 1
    for (*alert, _), count in (ids["eve"] | ids["fast"]).items():
        yield *alert, count


def zeek_tsv(text):
    for row in csv.reader((line for line in text.splitlines() if not line.startswith("#")), delimiter="\t"):
        yield epoch(row[0]), row[4], "low", 1


def zeek_json(text):
    for record in records(text):
        yield iso(record["ts"]), record["dst"], "low", 1


def cef(text):
    for line in text.splitlines():
        if "CEF:" in line:
            target = re.search(r" dst=(\S+)", line)
            severity = {"1": "low", "9": "critical"}[line.split("|")[6]]
            yield iso(re.search(r"utcTime=(\S+)", line)[1]), target and target[1], severity, 1


def ecs(text):
    for record in records(text):
        if record.get("event", {}).get("kind") == "alert":
            yield iso(record["@timestamp"]), record["destination"]["ip"], PRIORITY[str(record["event"]["severity"])], 1


def ocsf(text):
    for record in records(text):
        if record["class_uid"] in (2001, 2004):
            severity = {1: "low", 2: "low", 3: "medium", None: "unrated"}[record.get("severity_id")]
            yield (
                epoch(record["time"] / 1000),
                record.get("resources", [{}])[0].get("uid"),
                severity,
                record.get("count", 1),
            )


FILES = {
    "suricata_eve/pcap_mixed_eve.json": eve,
    "suricata_fast/office_2018_fast.log": suricata_fast,
    "snort2_fast/lab.alert.fast": snort_text,
    "snort2_full/preproc_alert.full": snort_text,
    "snort2_syslog/sotm34_snortsyslog.gz": snort_syslog,
    "snort3_fast/lab_alert_fast.txt": snort_text,
    "snort3_json/home_alert_json.txt": snort_json,
    "sshd_syslog/sotm34/secure.5": sshd,
    "iptables/crowdsec_scan.log": iptables,
    "fail2ban/sshd_1day.log": fail2ban,
    "cowrie/aws_2026_cowrie.json": cowrie,
    "wazuh/ait_spiral_alerts.json": wazuh,
    "zeek_notice/wrccdc_notice.log.gz": zeek_tsv,
    "zeek_notice/wrccdc_notice.json.gz": zeek_json,
    "cef/crowdsec_unifi.log": cef,
    "ecs/sekoia_suricata_expected.ndjson": ecs,
    "ocsf/sekoia_findings.ndjson": ocsf,
}


def text_of(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        return file.read()


@pytest.mark.parametrize("name", FILES)
def test_times_hosts_severities_and_counts(name, shared):
    path, expected = shared / "logs" / name, Counter()
    for time, machine, severity, count in FILES[name](text_of(path)):
        expected[int((time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()), machine, severity] += count
    alerts = read_logs([Source(str(path), year=YEAR)]).alerts
    found = alerts.group_by(pl.col("time").dt.epoch("s"), pl.coalesce("host", "target"), "severity").agg(
        pl.sum("count")
    )
    assert {tuple(key): count for *key, count in found.collect().rows()} == dict(expected)


def test_a_journal_without_failures_is_all_activity(shared):
    path = shared / "logs/journald_json/rhel9_system.json.gz"
    minutes = {int(record["__REALTIME_TIMESTAMP"]) // 60_000_000 * 60 for record in records(text_of(path))}
    reading = read_logs([Source(str(path))])
    assert (reading.files[0].ignored, reading.files[0].records) == (2081, 2081)
    assert set(reading.activity["time"].dt.epoch("s")) == minutes


def test_a_missing_rotated_file_leaves_a_hole_in_the_activity(shared):
    paths = [path for path in (shared / "logs/sshd_syslog/sotm34").iterdir() if path.name != "secure.2"]
    activity = read_logs([Source(str(path), year=YEAR) for path in paths]).activity
    assert activity["sensor"].unique().to_list() == ["combo"]
    assert activity["time"].diff().max().days == 7
