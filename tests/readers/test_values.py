"""Values that formats' own sources settle, and text by which a client might pass for another."""

import json
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from readers import samples as s
from readers.samples import ATTACKER, FIRST, SERVER, alerts, column, read, total

from sitcast.core.reading import Source
from sitcast.readers import lines
from sitcast.readers.batch import ParserState
from sitcast.readers.blocks import read_block
from sitcast.readers.formats import eve

OTHER = "192.0.2.1"
PACKET = f"IN=eth0 OUT= SRC={OTHER} DST={SERVER} LEN=44 PROTO=TCP SPT=1 DPT=22"
CERTIFICATE = "ssh2: RSA-CERT SHA256:a ID {} (serial 0) CA RSA SHA256:b"
CHANGE = "Change of username or service not allowed: (a,ssh-connection) -> ({},ssh-connection) [preauth]"


@pytest.mark.parametrize("forged", [f"x from {OTHER} port 1 ssh2", f"x {OTHER} port 1 ", f"x {OTHER} port 1: a b"])
@pytest.mark.parametrize(
    "message",
    [
        f"Failed password for invalid user {{}} from {ATTACKER} port 4000 ssh2",
        f"Failed publickey for invalid user a from {ATTACKER} port 4000 {CERTIFICATE}",
        f"Failed publickey for root from {ATTACKER} port 4000 {CERTIFICATE}",
        f'Failed hostbased for root from {ATTACKER} port 4000 ssh2: RSA a, client user "a", client host "{{}}"',
        f"Disconnecting invalid user a {ATTACKER} port 4000: {CHANGE}",
        f"Disconnecting invalid user {{}} {ATTACKER} port 4000: Too many authentication failures [preauth]",
    ],
)
def test_no_text_of_an_ssh_client_becomes_the_source(message, forged):
    log = [s.syslog(f"Invalid user a from {ATTACKER} port 4000"), *[s.syslog(message.format(forged))] * 2]
    assert set(read_block("\n".join(log).encode(), Source("-")).rows["source"].drop_nulls()) == {ATTACKER}


@pytest.mark.parametrize(
    ("tag", "message"),
    [
        ("sshd[1]", f"Bad protocol version identification {PACKET}"),
        ("dovecot", f"auth: unknown user {PACKET}"),
        ("nginx", f'{ATTACKER} - - "GET / HTTP/1.1" 200 1 "-" "{PACKET}"'),
        ("shop[1]", f"no such item: Failed password for root from {OTHER} port 1 ssh2"),
    ],
)
def test_a_clients_text_in_another_programs_message_is_no_record(tag, message, tmp_path):
    assert total(read(tmp_path, [s.syslog(message, tag=tag)])) == 0


def test_a_web_client_cannot_name_another_to_modsecurity(tmp_path):
    forged = f"Warning. Matched (Value: `[client {OTHER}] ModSecurity: , client: {OTHER}, server: x') {s.RULE_DETAILS}"
    sixth = s.apache(f"Warning. {s.RULE_DETAILS}", s.TIMES[1], "[client 2001:db8::5:40001]")
    assert column(read(tmp_path, [s.apache(forged), s.nginx(forged), sixth]), "source") == [
        ATTACKER,
        None,
        "2001:db8::5",
    ]


def test_penalties_count_the_connections_that_sshd_turned_away(tmp_path):
    dropped = f"drop connection #0 from [{ATTACKER}]:4000 on [{SERVER}]:22 penalty: failed authentication"
    unlogged = "PerSourcePenalties logging rate-limited: additional 500 connections dropped"
    found = alerts(read(tmp_path, [s.syslog(dropped), s.syslog(unlogged, s.TIMES[1])]))
    assert found.select("source", "count", "action").rows() == [(ATTACKER, 1, "blocked"), (None, 500, "blocked")]


@pytest.mark.parametrize(
    ("failure", "last"),
    [
        (f"Connection closed by authenticating user ana {ATTACKER} port 4000 [preauth]", "low"),
        (f"error: PAM: Authentication error for ana from {ATTACKER}", "high"),
    ],
)
def test_refused_keys_are_no_guessing_and_bsds_pam_errors_are(failure, last, tmp_path):
    log = [s.syslog(failure, tag=f"sshd[{pid}]") for pid in range(1, 7)]
    login = s.syslog(f"Accepted publickey for ana from {ATTACKER} port 5000 ssh2: ED25519 SHA256:a", s.TIMES[1])
    assert column(read(tmp_path, [*log, login]), "severity")[-1] == last


def test_dropbear_counts_each_try_once_and_takes_the_address_from_the_connection(tmp_path):
    def connection(pid, *messages):
        return [
            s.syslog(text, tag=f"dropbear[{pid}]") for text in (f"Child connection from {ATTACKER}:4000", *messages)
        ]

    gone = f"Exit before auth from <{ATTACKER}:4000>: "
    log = [
        *connection(
            1, *[f"Bad password attempt for 'root' from {ATTACKER}:4000"] * 4, gone + "(user 'root', 4 fails): x"
        ),
        *connection(2, "Login attempt for nonexistent user", gone + "Exited normally"),
        *connection(3, gone + "(user 'root', 0 fails): Exited normally"),
        *connection(4, gone + "Exited normally"),
        *connection(5, f"Password auth succeeded for 'root' from {ATTACKER}:4000"),
    ]
    found = alerts(read(tmp_path, log))
    assert found.select("source", "severity").rows() == [(ATTACKER, "low")] * 6 + [(ATTACKER, "high")]


def test_filterlogs_ipv6_icmp_passed_and_cut_lines(tmp_path):
    texts = [
        "7,,,0,em0,match,block,in,6,0x00,0x00000,64,UDP,17,40,2001:DB8::5,fd00::7,546,547,40",
        f"7,,,02f4bab0,em0,match,block,out,4,0x0,,64,1,0,DF,1,icmp,84,{SERVER},{OTHER},request,7,1",
        f"7,,,0,em0,match,pass,in,4,0x0,,64,1,0,DF,17,udp,84,{OTHER},{SERVER},1,2,3",
        "7,,,0,em0,match,block,in,4,0x0,,64",
    ]
    reading = read(tmp_path, [s.syslog(text, tag="filterlog") for text in texts])
    found = alerts(reading).select("protocol", "source", "target", "target_port").rows()
    assert found == [("udp", "2001:db8::5", "fd00::7", 547), ("icmp", SERVER, OTHER, None)]
    assert (reading.files[0].ignored, reading.files[0].rejected) == (1, 1)


@pytest.mark.parametrize(("letter", "actions"), [("D", ["blocked"]), ("R", ["blocked"]), ("A", []), ("RET", [])])
def test_unifis_letter_says_what_its_firewall_did(letter, actions, tmp_path):
    line = f'Mar  2 10:00:00 gw gw [WAN_IN-{letter}-4001] DESCR="Block or allow from users" {PACKET}'
    assert column(read(tmp_path, [line]), "action") == actions


@pytest.mark.parametrize(
    ("name", "extension", "action"),
    [
        ("Executable dropped by Word", "act=allowed", "allowed"),
        ("Executable dropped by Word", "", "allowed"),
        ("Malware found", "act=File quarantined cs1=x", "blocked"),
        ("Packet dropped", "", "blocked"),
    ],
)
def test_cefs_act_beats_its_name(name, extension, action, tmp_path):
    assert column(read(tmp_path, [f"CEF:0|A|B|1|9|{name}|8|rt=1772445600000 {extension}"]), "action") == [action]


@pytest.mark.parametrize(
    "time",
    ["05:00:00 EST", "11:00:00.000 CET", "05:00:00 GMT-05:00", "05:00:00 dtz=America/New_York", "19:00:00 dtz=x"],
)
def test_cefs_zones(time, tmp_path):
    assert column(read(tmp_path, [f"CEF:0|A|B|1|9|N|8|rt=Mar 02 2026 {time}"], zone="Asia/Tokyo"), "time") == [FIRST]


def test_suricatas_xff_names_the_client_and_a_bare_header_does_not(tmp_path):
    log = [s.eve(xff=OTHER), s.eve(http={"xff": OTHER}), s.eve(xff="unknown"), s.eve(xff=OTHER, direction="to_client")]
    found = alerts(read(tmp_path, log)).select("source", "target").rows()
    assert found == [(OTHER, SERVER), (ATTACKER, SERVER), (ATTACKER, SERVER), (ATTACKER, OTHER)]


def test_an_informational_rule_is_low_whatever_its_class(tmp_path):
    alert = s.eve_record()["alert"] | {"metadata": {"signature_severity": ["Informational"]}}
    assert column(read(tmp_path, [s.eve(alert=alert)]), "severity") == ["low"]


def test_cisco_secure_endpoint_has_its_own_scale(tmp_path):
    log = [s.ecs(event={"kind": "alert", "dataset": "cisco_secure_endpoint.event", "severity": n}) for n in range(5)]
    assert column(read(tmp_path, log), "severity") == ["unrated", "low", "medium", "high", "critical"]


def test_security_onions_flows_are_no_alerts_and_its_alerts_are(tmp_path):
    own = {"ecs": {"version": "8.0.0"}, "message": "{}"}
    flow = s.ecs(event={"dataset": "zeek.conn"}, rule={}, **own)
    reading = read(tmp_path, [flow, s.ecs(event={"dataset": "suricata.alert", "severity_label": "high"}, **own)])
    assert (column(reading, "severity"), reading.files[0].ignored) == (["high"], 1)


def test_ocsfs_count_status_and_alert_flag(tmp_path):
    log = [
        s.ocsf(uid="a", count=500),
        s.ocsf(uid="b", status_id=3),
        s.ocsf(uid="c", class_uid=4001, activity_id=3, is_alert=True),
        s.ocsf(uid="d", is_alert=False),
    ]
    assert sorted(column(read(tmp_path, log), "count")) == [1, 500]


def test_wazuh_charges_a_relayed_firewalls_alert_to_the_packets_ends(tmp_path):
    line = s.wazuh(agent={"id": "000", "name": "hq"}, location="10.0.0.1", data={"srcip": ATTACKER, "dstip": SERVER})
    assert alerts(read(tmp_path, [line])).select("host", "target").rows() == [(None, SERVER)]


def test_wazuhs_text_and_json_count_once_and_the_logs_inside_not_at_all(tmp_path):
    inner = "\n".join([s.syslog(s.failed(source=OTHER), host="web1")] * 3)
    as_json = s.wazuh(predecoder={"hostname": "web1"})
    assert column(read(tmp_path, s.wazuh_text(log=inner), [as_json]), "source") == [ATTACKER]


@pytest.mark.parametrize(
    "message",
    [
        f'crit=12 id=31103 description="Probe" component="(web1) any->/a", src_ip="{ATTACKER}", '
        f'message="dst_ip="{OTHER}"',
        json.dumps({"crit": 12, "id": 31103, "description": "Probe", "component": "web1->/a", "src_ip": ATTACKER}),
    ],
)
def test_ossecs_other_syslog_layouts(message, tmp_path):
    found = alerts(read(tmp_path, [s.syslog(message, tag="ossec", host="hq")]))
    assert found.select("source", "target", "severity").rows() == [(ATTACKER, "web1", "high")]


def test_zeeks_notice_of_guessing_names_a_server(tmp_path):
    notice = {
        "ts": 1772445600.0,
        "note": "SSH::Password_Guessing",
        "sub": f"Sampled servers:  {SERVER}",
        "src": ATTACKER,
    }
    assert column(read(tmp_path, [s.compact(notice)]), "target") == [SERVER]


KINDS, LENGTHS = st.sampled_from(["dns", "dns", "flow", "alert"]), st.sampled_from([999] * 5 + [0, 50, 130])


@given(
    st.lists(st.tuples(KINDS, st.integers(0, 90), LENGTHS)),
    st.sampled_from([[{}], [{"host": "a"}], [{"host": "a"}, {"host": "b"}]]),
    st.sampled_from(["\n", "\r\n"]),
)
def test_skimming_eve_changes_no_alert_count_or_minute(records, sensors, end):
    texts = [
        s.eve(FIRST + timedelta(seconds=second), kind, **sensors[second % len(sensors)])[:length]
        for kind, second, length in [("dns", 0, 999)] * 3 + records
    ]
    block, state = "".join(text + end for text in texts).encode(), ParserState(context={"usual": "eve"})
    skimmed, whole = (read_block(content, Source("-"), state) for content in (block, lines.split(block)))
    assert skimmed.counts == whole.counts
    assert_frame_equal(skimmed.rows, whole.rows)
    assert_frame_equal(skimmed.minutes.drop("last_line"), whole.minutes.drop("last_line"), check_row_order=False)


def test_skimming_keeps_one_routine_record_a_minute():
    block = "".join(s.eve(FIRST + timedelta(seconds=second), "dns") + "\n" for second in range(150)) + s.eve() + "\n"
    assert lines.split(block.encode(), eve.skim).frame["records"].to_list() == [60, 60, 30, 1]


def test_a_file_that_is_skimmed_piece_by_piece_gives_what_one_block_does(tmp_path, monkeypatch):
    for name in ("_FIRST_BLOCK", "_LARGEST_BLOCK", "_SKIMMED_AT_ONCE"):
        monkeypatch.setattr(lines, name, 5000)
    texts = [s.eve(FIRST + timedelta(seconds=n), "dns" if n % 50 else "alert") for n in range(600)]
    texts[150], texts[333] = texts[150][:140], "\0\0" + texts[333]
    reading, whole = read(tmp_path, "\n".join(texts)), read_block("\n".join(texts).encode(), Source("-"))
    assert (reading.files[0].ignored, [reject.line for reject in reading.rejects]) == (588, [151])
    assert (column(reading, "time"), len(reading.activity)) == (sorted(whole.rows["time"]), 10)
