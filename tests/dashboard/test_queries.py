import json
import re
import shutil
import subprocess
from datetime import timedelta, timezone

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from made_sites import alert, as_eve, at

from sitcast.core.text import CONTROL
from sitcast.render.queries import Wanted, queries

HOSTILE = 'a\'; touch ran; echo "$(touch ran)`touch ran`\\" \\(1) \\b\n\x1b[201~ é\\'


def written(**wanted):
    return {each["tool"]: each["text"] for each in queries(Wanted(at(1), at(2), **wanted))}


def run(command, folder):
    return subprocess.run(["sh", "-c", command], cwd=folder, capture_output=True, text=True, check=True).stdout


@pytest.mark.skipif(not shutil.which("jq"), reason="no jq")
@pytest.mark.parametrize("offset", [0, 5.5, -3.5])
def test_jq_finds_exactly_the_wanted_alerts(tmp_path, offset):
    wanted = [alert(hours, signature=HOSTILE) for hours in (1, 1.99)]
    near = [{"time": at(0.99)}, {"time": at(2)}, {"signature": "a"}, {"sid": 2}, {"target_port": 81}]
    near += [{"target": "10.0.0.11"}, {"source": "203.0.113.1"}]
    zone = timezone(timedelta(hours=offset))
    alerts = [
        each | {"time": each["time"].astimezone(zone)} for each in (*wanted, *(wanted[0] | miss for miss in near))
    ]
    (tmp_path / "eve.json").write_text(as_eve(alerts))
    command = written(hosts=["10.0.0.1"], service="tcp/80", signature=HOSTILE, rule="1:1", source="203.0.113.9")["jq"]
    assert list(map(json.loads, run(command, tmp_path).splitlines())) == list(
        map(json.loads, as_eve(alerts[:2]).splitlines())
    )
    assert not (tmp_path / "ran").exists()


@pytest.mark.skipif(not shutil.which("zcat"), reason="no zcat")
def test_grep_tells_an_address_from_a_longer_one(tmp_path):
    lines = [
        f"[**] [1:{sid}:3] x [**] 203.0.113.9:5 -> {to}:80\n" for sid in (7, 77) for to in ("10.0.0.1", "10.0.0.11")
    ]
    (tmp_path / "fast.log").write_text("".join(lines))
    assert run(written(hosts=["10.0.0.1", HOSTILE], service="tcp/80", rule="1:7")["grep"], tmp_path) == lines[0]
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


def test_a_name_is_never_held_against_an_address_field():
    kql = written(hosts=["10.0.0.1", "web"])["KQL"]
    assert 'destination.ip:"10.0.0.1"' in kql and 'host.name:"web"' in kql and '.ip:"web"' not in kql
    assert kql.endswith('@timestamp >= "2026-03-02T01:00:00Z" and @timestamp < "2026-03-02T02:00:00Z"')
