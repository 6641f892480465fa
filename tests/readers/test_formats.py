"""Each format's own traps."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from readers import samples as s
from readers.samples import ATTACKER, FIRST, RATING, SERVER, alerts, column, compact, read

ALERT = s.eve_record()["alert"]
CEF = "CEF:0|Acme|Gate|1|7|Probe|"
NOW = f"rt={FIRST.timestamp():.0f}000"


def snort(rest):
    return f"03/02-10:00:00.000000  [**] [1:9:1] Ping [**] {rest}"


def case(name, line, **expected):
    return pytest.param(line, expected, id=name)


CASES = [
    case("eve offset", s.eve(timestamp="2026-03-02T05:30:00.25-0430"), time=FIRST + timedelta(seconds=0.25)),
    case("eve expanded IPv6", s.eve(src_ip="2001:0db8:0000:0000:0000:0000:0000:0005"), source="2001:db8::5"),
    case("eve blocked", s.eve(alert=ALERT | {"action": "blocked"}), action="blocked"),
    case("eve verdict", s.eve(verdict={"action": "drop"}), action="blocked"),
    case("eve to client", s.eve(direction="to_client"), server="source"),
    case("eve target keyword", s.eve(alert=ALERT | {"target": {"ip": ATTACKER}}), victim="source"),
    case("eve flow", s.eve(flow={"bytes_toserver": 5, "bytes_toclient": 6}), bytes=11, flow=77),
    case("ecs icmp", s.ecs(network={"transport": "icmp"}), source_port=None, target_port=None),
    case("ecs kind in capitals", s.ecs(event={"kind": "Alert"}), rule="9001"),
    case("ecs no number", s.ecs(event={"kind": "alert", "module": "snort", "severity": "NaN"}), severity="unrated"),
    case("a line of an array", s.eve() + ",", rule="1:9001"),
    case("fail2ban bans a name", "2026-03-02 10:00:00,000 fail2ban.actions [7]: NOTICE [app] Ban bob", source="bob"),
    case("eve sensor", s.eve(host="ids1"), sensor="ids1"),
    case("eve ICMP", s.eve(proto="ICMP"), protocol="icmp", target_port=None),
    case(
        "eve numbers as text", s.eve(dest_port="443", alert=ALERT | {"severity": "3"}), target_port=443, severity="low"
    ),
    case("eve escapes", s.eve(alert=ALERT | {"signature": 'a "b" \\ /é'}), signature='a "b" \\ /é'),
    case("eve with spaces and sorted keys", json.dumps(s.eve_record(), sort_keys=True), rule="1:9001"),
    case("eve with what JSON forbids", s.eve(score=float("nan"), big=10**50, user="\udc80"), rule="1:9001"),
    case("eve flattened", s.eve(alert=None, **{"alert.signature": "Odd", "alert.severity": "2"}), severity="medium"),
    case("eve with an empty signature", s.eve(alert=ALERT | {"signature": ""}), signature="unnamed alert"),
    case("ECS label", s.ecs(event={"kind": "alert", "severity": 3, "severity_label": "high"}), severity="high"),
    case("eve in syslog", s.syslog(s.eve(), tag="suricata[4]", host="fw"), sensor="fw", rule="1:9001"),
    case("ICMP type and code", s.fast(packet=f"{{ICMP}} {ATTACKER}:8 -> {SERVER}:0"), target=SERVER, source_port=None),
    case("Suricata ICMPv6", s.fast(packet="{IPv6-ICMP} fe80::1:135 -> ff02::2:0"), source="fe80::1", target="ff02::2"),
    case(
        "Snort ICMPv6",
        snort("[Priority: 0] {IPV6-ICMP} fe80::1 -> fd00::7:80"),
        target="fd00::7:80",
        severity="unrated",
    ),
    case("IPv6 port", snort("{TCP} fe80::1:5 -> fd00::7:80"), target="fd00::7", target_port=80),
    case("dropped", s.fast().replace("  [**]", "  [Drop] [**]", 1), action="blocked"),
    case("would drop", s.fast().replace("  [**]", "  [wDrop] [**]", 1), action="allowed"),
    case("unknown protocol", s.fast(packet=f"{{PROTO:047}} {ATTACKER}:0 -> {SERVER}:0"), protocol="gre", target=SERVER),
    case("undecoded packet", s.fast(packet="[Raw pkt: 00 1B 2C ]"), signature="Example probe", severity="high"),
    case("braces in a message", s.fast().replace("probe", "{x} a -> b"), signature="Example {x} a -> b", target=SERVER),
    case("one garbled address", s.fast().replace(":40001", ".40."), source=None, target=SERVER),
    case(
        "Snort full with hardware addresses and no rating",
        "[**] [1:9:1] Ping [**]\n03/02-10:00:00.000000 0:A:B:C:D:E -> 0:A:B:C:D:F type:0x800 len:0x4A\n"
        f"{ATTACKER}:5 -> {SERVER}:53 UDP TTL:64\nLen: 4",
        protocol="udp",
        target_port=53,
        severity="unrated",
    ),
    case("Snort 2 short year", s.fast(layout="%m/%d/%y-%H:%M:%S.%f"), time=FIRST),
    case(
        "Snort 3 short year",
        f'12/03/02-10:00:00.000000 [drop] [**] [1:9:1] <eth0> "Ping" [**] {RATING} [AppID: DNS] {s.PACKET}',
        time=FIRST.replace(year=2012),
        signature="Ping",
        action="blocked",
        severity="high",
    ),
    case(
        "Snort 3 seconds",
        compact({"seconds": 1772445600, "timestamp": "03/02-03:00:00.500000", "rule": "1:9:1", "dir": "S2C"}),
        time=FIRST + timedelta(seconds=0.5),
        server="source",
    ),
    case(
        "Spade's score",
        s.syslog(f"[104:1:1] Spade: Odd port: 0.91 {s.PACKET}", tag="snort"),
        signature="Spade: Odd port",
    ),
    case("RFC 5424", f'<38>1 2026-03-02T11:00:00+01:00 web1 sshd 8 - [a b="c"] {s.failed()}', time=FIRST, host="web1"),
    case("priority prefix", "<38>" + s.syslog(s.failed()), time=FIRST),
    case("no host in the header", f"Mar  2 10:00:00 sshd[8]: {s.failed()}", host="localhost"),
    case("user name as an address", s.syslog(s.failed("x from 10.9.9.9 port 1 ssh2")), source=ATTACKER),
    case("user name as CEF", s.syslog(s.failed(CEF + "10|" + NOW)), format="sshd", severity="low"),
    case("journal bytes", s.journal(list(s.failed("\x01").encode())), source=ATTACKER),
    case("glued prefix", s.firewall("Drop udp"), signature="Firewall: Drop udp", action="blocked"),
    case("quoted packet", s.firewall(rest="PROTO=ICMP [SRC=1.1.1.1 PROTO=UDP SPT=1 DPT=2 ]"), target_port=None),
    case("CEF escapes", rf"CEF:0|A|B|1|7|a\|b|Very-High|msg=x src\=1.1.1.1 {NOW}", signature="a|b", source=None),
    case("CEF severity word", f"{CEF}Very-High|{NOW}", severity="critical"),
    case(
        "CEF count and category", f"{CEF}5|cat=Port scan cnt=4 {NOW}", count=4, category="Port scan", severity="medium"
    ),
    case("CEF date", f"{CEF}3|rt=Mar 02 2026 11:00:00 GMT+01:00 c6a3=FD00::7", time=FIRST, target="fd00::7"),
    case("CEF header time", f"Mar  2 10:00:00 fw {CEF}0|dhost=web1", time=FIRST, target="web1", severity="low"),
    case("Wazuh level 15", s.wazuh(level=15), severity="critical"),
    case("Wazuh manager", s.wazuh(agent={"id": "000", "name": "hq"}, predecoder={"hostname": "mail"}), host="mail"),
    case(
        "Wazuh around eve",
        s.wazuh(level=3, data=s.eve_record(flow_id="77.000000")),
        severity="high",
        host=None,
        flow=77,
    ),
    case(
        "Wazuh around fast.log",
        s.wazuh(FIRST + timedelta(seconds=2), level=6, full_log=s.fast(FIRST + timedelta(hours=5.5))),
        time=FIRST,
        severity="high",
        target_port=443,
    ),
    case(
        "OSSEC",
        compact({"rule": {"level": 7, "sidid": 5, "comment": "Odd"}, "TimeStamp": 1772445600000, "agent_name": "db"}),
        time=FIRST,
        signature="Odd",
        host="db",
        severity="medium",
    ),
    case("ECS of unknown scale", s.ecs(event={"kind": "alert", "severity": 1}), severity="unrated"),
    case("ECS lists", s.ecs(event={"kind": "alert", "type": ["info", "denied"]}), action="blocked"),
    case("ECS words for lists", s.ecs(event={"kind": "alert", "type": "denied"}), action="blocked"),
    case("ECS from Cisco", s.ecs(event={"kind": "alert", "severity": 6, "module": "cisco"}), severity="low"),
    case("ECS signal", s.ecs(event={"kind": "signal"}, **{"kibana.alert.severity": "critical"}), severity="critical"),
    case(
        "ECS dotted",
        compact({"@timestamp": "2026-03-02T10:00:00Z", "event.kind": "alert", "destination.ip": [SERVER]}),
        target=SERVER,
    ),
    case("OCSF other", s.ocsf(severity_id=99), severity="unrated"),
    case("OCSF seconds", s.ocsf(time=FIRST).replace("1772445600000", "1772445600"), time=FIRST),
    case(
        "Zeek's older victim",
        compact({"ts": 1772445600, "note": "HTTP::SQL_Injection_Victim", "src": SERVER}),
        source=None,
        target=SERVER,
    ),
    case(
        "Splunk's time for a raw line",
        compact({"preview": False, "result": {"_raw": s.syslog(s.failed()), "_time": "2021-03-02T10:00:00.000+05:30"}}),
        time=datetime(2021, 3, 2, 4, 30, tzinfo=UTC),
    ),
    case("hit with fields", compact({"_id": "a", "_source": s.eve_record(), "fields": {"a": [1]}}), rule="1:9001"),
]


@pytest.mark.parametrize(("line", "expected"), CASES)
def test_fields(line, expected, tmp_path):
    assert alerts(read(tmp_path, [line])).select(*expected).to_dicts() == [expected]


@pytest.mark.parametrize(
    "line",
    [
        s.eve(kind="flow", flow={"state": "alert"}),
        s.eve(kind="http", http={"url": '"event_type":"alert"'}),
        s.firewall("[UFW ALLOW] "),
        s.syslog(s.failed(), tag="sudo"),
        s.cowrie("direct-tcpip.request", dst_ip="198.51.100.1"),
        s.ecs(event={"kind": "event"}),
        s.ocsf(class_uid=2002),
        s.ocsf(activity_id=3),
        compact(s.zeek(note="CaptureLoss::Too_Much_Loss")),
        f"2026-03-02 10:00:00,000 fail2ban.actions [7]: NOTICE  [sshd] Restore Ban {ATTACKER}",
        f"2026-03-02 10:00:00,000 fail2ban.observer [7]: INFO  [sshd] Found {ATTACKER}, bad - 2026-03-02 10:00:00",
    ],
)
def test_no_alert_but_a_sign_of_life(line, tmp_path):
    reading = read(tmp_path, [line])
    assert (reading.files[0].ignored, reading.files[0].records) == (1, 1)
    assert reading.activity["time"].to_list() == [FIRST]


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (s.eve(timestamp="2026-02-30T10:00:00.000000+0000"), "time is missing or impossible"),
        (s.eve(timestamp="2026-03-02T10:61:00.000000+0000"), "time is missing or impossible"),
        (s.eve(timestamp="1970-01-01T00:00:00.000000+0000"), "time is missing or impossible"),
        (s.eve()[:-1], "JSON is cut short"),
        (s.eve()[:120] + s.eve(), "JSON is cut short"),
        (s.eve(deep="x").replace('"x"', "[" * 5000 + "]" * 5000), "nested too deeply"),
        (s.eve(payload="x" * 20_000_000), "longer than 4 MiB"),
        (s.fast()[:-9], "addresses are cut short"),
        (s.fast()[:60], "addresses are cut short"),
        (s.syslog("Failed password for ro"), "cut short before its address"),
        (CEF[:-3], "CEF header is cut short"),
        ("[**] [1:9:1] Ping [**]", "last alert is cut short"),
    ],
    ids=range(12),
)
def test_rejected_with_line_and_reason(line, reason, tmp_path):
    reading = read(tmp_path, [s.eve(), s.eve(), "", line])
    assert (reading.files[0].alert_records, reading.files[0].rejected, reading.files[0].records) == (2, 1, 3)
    assert reason in reading.rejects[0].reason
    assert reading.rejects[0].line in (4, 5)


def test_eve_sensors_in_one_file_each_have_their_activity(tmp_path):
    reading = read(tmp_path, [s.eve(kind="dns", host=host) for host in ("a", "b", "a")])
    assert (reading.activity["sensor"].to_list(), reading.files[0].ignored) == (["a", "b"], 3)


def test_eve_names_its_sensor_wherever_the_key_stands(tmp_path):
    lines = [s.eve(kind="smb", smb={"host": "PC"}), s.eve(s.TIMES[1], "dns", host="a", tx_id=1), s.eve(host={"id": 1})]
    assert read(tmp_path, lines).activity["sensor"].to_list() == ["a", "suricata"]


def test_every_unread_line_is_counted_and_the_first_are_shown(tmp_path):
    reading = read(tmp_path, [s.eve(), *["?"] * 30])
    assert (reading.files[0].rejected, [reject.line for reject in reading.rejects]) == (30, list(range(2, 12)))


def test_zeek_columns_may_change_within_a_file(tmp_path):
    rows = ["#fields\tts\tnote\tsrc", "1772445600\tScan::Port_Scan\t1.1.1.1", "#fields\tsrc\tts\tnote"]
    reading = read(tmp_path, [*rows, "2.2.2.2\t1772445601\tMy::Own", "3.3.3.3\t1772445602"])
    assert (column(reading, "source"), column(reading, "severity")) == (["1.1.1.1", "2.2.2.2"], ["medium", "unrated"])
    assert reading.files[0].rejected == 1
