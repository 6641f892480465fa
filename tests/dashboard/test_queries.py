"""The filters for raw logs, run by the real jq and grep."""

import gzip
import json
import re
import shutil
import subprocess
from datetime import timedelta, timezone

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from made_sites import alert, as_eve, at
from readers.samples import ATTACKER, SAMPLES, SERVER, eve, eve_record, failed, syslog

from sitcast.app.io.logs import open_logs
from sitcast.app.views.alerts import Selection
from sitcast.app.views.raw_logs import raw_filters
from sitcast.app.views.scope import Scope
from sitcast.core.text import CONTROL
from sitcast.render.queries import queries
from sitcast.render.wanted import Wanted

HOSTILE = 'a\'; touch ran; echo "$(touch ran)`touch ran`\\" \\(1) \\b\n\x1b[201~ é\\'
needs_tools = pytest.mark.skipif(not (shutil.which("jq") and shutil.which("zcat")), reason="no jq or zcat")


def written(format="suricata-eve", **wanted):
    return {each.tool: each.text for each in queries(Wanted(format, at(1), at(2), **wanted), [])}


def run(command, folder):
    done = subprocess.run(["sh", "-c", command], cwd=folder, capture_output=True, text=True)
    assert done.stderr == ""
    return done.stdout.splitlines()


def lines_found(path, home=("10.0.0.0/8", "2001:db8:1::/48"), **scope):
    """By tool, how many lines its filter finds. `...` stands for the value that the first alert has."""
    logs = open_logs(path, tz="UTC", year=2026, home=home)
    (site,) = logs.assessments()
    first = site.charged.sort("time").collect().row(0, named=True)
    scope = {key: first["peer" if key == "source" else key] if value is ... else value for key, value in scope.items()}
    selection = Selection(site, Scope(**scope), *site.edges[[0, -1]].tolist())
    filters = raw_filters(selection, selection.alerts(with_context=True), logs.reading.files)
    return {each.tool: len(run(each.text, "/")) for each in filters if each.tool in ("jq", "grep")}


@needs_tools
@pytest.mark.parametrize("name", SAMPLES)
def test_every_formats_alerts_are_found_and_another_sources_are_not(tmp_path, name):
    log = SAMPLES[name][1]
    (path := tmp_path / "it's a log").write_text(log + log.replace(ATTACKER, f"{ATTACKER}5").replace("ab12", "cd34"))
    found = lines_found(path, host=..., service=..., signature=..., source=ATTACKER)
    assert set(found.values()) == {2}
    assert ("jq" in found) <= ("eve" in name)


@needs_tools
def test_an_ipv6_host_is_found_as_the_sensor_spelled_it(tmp_path):
    (path := tmp_path / "eve.json.gz").write_bytes(
        gzip.compress(f"{eve(dest_ip='2001:0db8:0001:0000:0000:0000:0000:0007')}\n{{damaged\n{eve()}\n".encode())
    )
    assert lines_found(path, host="2001:db8:1::7") == {"jq": 1, "grep": 1}


@needs_tools
@pytest.mark.parametrize("indent", [None, 2])
def test_an_array_under_a_relative_path(tmp_path, monkeypatch, indent):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "eve.json").write_text(json.dumps([eve_record(), eve_record(dest_ip="10.0.0.77")], indent=indent))
    assert lines_found("eve.json", host=SERVER) == {"jq": 1, "grep": 1}


@needs_tools
def test_outbound_alerts_are_told_from_inbound_ones(tmp_path):
    (path := tmp_path / "eve.json").write_text(f"{eve()}\n{eve(src_ip=SERVER, dest_ip=ATTACKER, dest_port=6667)}\n")
    assert lines_found(path, host=SERVER, service="outbound") == {"jq": 1, "grep": 1}


@needs_tools
def test_sshds_signatures_are_found_by_its_own_words(tmp_path):
    messages = failed(), failed("invalid user bob", port=2), f"Accepted password for kim from {ATTACKER} port 3 ssh2"
    (path := tmp_path / "auth.log").write_text("".join(f"{syslog(each)}\n" for each in messages))
    for signature in ("SSH login failed", "SSH login as an invalid user"):
        assert lines_found(path, signature=signature, source=ATTACKER) == {"grep": 1}
    assert lines_found(path, source=ATTACKER) == {"grep": 3}


@needs_tools
@pytest.mark.parametrize("offset", [0, 5.5, -3.5])
def test_jq_finds_exactly_the_wanted_alerts(tmp_path, offset):
    wanted = [alert(hours, signature=HOSTILE) for hours in (1, 1.99)]
    near = [{"time": at(0.99)}, {"time": at(2)}, {"signature": "a"}, {"sid": 2}, {"target_port": 81}]
    near += [{"target": "10.0.0.11"}, {"source": "203.0.113.1"}]
    zone = timezone(timedelta(hours=offset))
    alerts = [
        each | {"time": each["time"].astimezone(zone)} for each in (*wanted, *(wanted[0] | miss for miss in near))
    ]
    (tmp_path / "YOUR-LOG").write_text(as_eve(alerts))
    commands = written(hosts=["10.0.0.1", HOSTILE], ports=[80], signature=HOSTILE, rule="1:1", source="203.0.113.9")
    assert list(map(json.loads, run(commands["jq"], tmp_path))) == list(
        map(json.loads, as_eve(alerts[:2]).splitlines())
    )
    assert run(commands["grep"], tmp_path)
    assert not (tmp_path / "ran").exists()


@given(st.text(min_size=1))
@example(HOSTILE)
def test_log_text_never_leaves_its_quotes(text):
    plain, hostile = (written(hosts=[f"h{each}".replace(":", "")], signature=each) for each in ("x", text))
    for tool in plain:
        quoted = "'[^']*'" if tool in ("jq", "grep") else r'"(?:[^"\\]|\\.)*"'
        assert re.sub(quoted, "", hostile[tool]) == re.sub(quoted, "", plain[tool])
        assert not re.search(CONTROL, hostile[tool].replace("\n  ", "") if tool == "jq" else hostile[tool])
    assert json.loads(re.search(r'rule\.name:("(?:[^"\\]|\\.)*")', hostile["KQL"])[1]) == text


def test_a_search_tool_is_offered_only_for_its_own_formats():
    assert list(written("sshd")) == ["grep"]
    assert 'data.win.eventdata.ipAddress:"203.0.113.9"' in written("wazuh", source="203.0.113.9")["Wazuh"]
    kql = written("ecs", hosts=["10.0.0.1", "web"])["KQL"]
    assert 'destination.ip:"10.0.0.1"' in kql and 'host.name:"web"' in kql and '.ip:"web"' not in kql
    assert kql.endswith('@timestamp >= "2026-03-02T01:00:00Z" and @timestamp < "2026-03-02T02:00:00Z"')
