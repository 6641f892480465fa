import io
import json
import os
import subprocess
import sys
import tomllib
from datetime import UTC, datetime

import polars as pl
import pytest
from made_sites import HOUR, alert, as_eve, at, office

import sitcast
from sitcast.simulate.site import Scenario

MARKUP = '=</script><img src=x onerror="alert(1)">\x1b[2J[red]'


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder, sitcast.demo(folder)


@pytest.fixture
def log(tmp_path):
    def write(alerts, name="eve.json"):
        (tmp_path / name).write_text(as_eve(alerts))
        return tmp_path / name

    return write


def test_the_demo_finds_its_campaign_outage_and_noisy_rule(demo):
    folder, found = demo
    assert found["simulated"] and "Simulated data" in (folder / "report.html").read_text("utf-8")
    assert (found["now"]["level"], found["now"]["unusual"]) == ("severe", "far above")
    assert found["recent"]["hosts"]["rows"][0]["host"] == "10.20.0.10"
    assert found["history"]["gaps"] == [[moment.isoformat() for moment in Scenario().outage]]
    assert {each["where"] for each in found["warnings"] if each["resolved"] is None} == {"10.20.0.10"}
    (intrusion,) = found["break_ins"]["intrusions"]
    assert all(step in intrusion["summary"] for step in ("an exploit attempt", "a control channel", "a root shell"))
    assert tomllib.loads(found["noisy_rules"][0]["mute"])["mute"][0]["signature"] == "1:1000021"
    assert found["data"]["alerts"] == (folder / "eve.json").read_text().count('"event_type":"alert"')


def test_the_demos_outage_is_unknown_from_its_alerts_alone(demo, tmp_path):
    lines = (demo[0] / "eve.json").read_text().splitlines(keepends=True)
    (tmp_path / "alerts.json").write_text("".join(line for line in lines if '"event_type":"alert"' in line))
    unknown = sitcast.assess(tmp_path / "alerts.json", tz="UTC").filter(pl.col("y").is_null())["ds"]
    assert unknown.to_list() == pl.datetime_range(*Scenario().outage, "1h", closed="left", eager=True).to_list()


def test_the_demo_never_replaces_a_real_log(log):
    with pytest.raises(sitcast.SitcastError, match="not simulated"):
        sitcast.demo(log([alert()]).parent)


def test_the_honeynet_report(shared, cli, tmp_path):
    path = shared / "logs/snort2_syslog/sotm34_snortsyslog.gz"
    options = "--year", 2005, "--tz", "UTC", "--home", "11.11.79.0/24"
    found = json.loads(cli("report", path, *options, "--json", "-o", tmp_path / "report.html")[1])
    assert found["data"]["alerts"] + found["data"]["rejected"] == 69_039
    assert found["hosts"]["rows"][0]["host"] == "11.11.79.67"
    assert all(row["host"].startswith("11.11.79.") for row in found["hosts"]["rows"])
    assert any(each["kind"] == "surge" and each["opened"].startswith("2005-03-01") for each in found["warnings"])
    assert sitcast.inspect(path, year=2005)["notes"][-1].count("11.11.79.0/24") == 1


def test_assess_counts_chosen_categories_in_any_bucket(log, cli):
    path = log([alert(1, category="Network Scan", count=2), alert(30), alert(80, category="Network Scan")])
    out = cli("assess", path, "--tz", "UTC", "--every", "3d", "--measure", "alerts", "--category", "scan")[1]
    assert out.splitlines()[0] == "unique_id,ds,y"
    assert pl.read_csv(io.StringIO(out))["y"].to_list() == [2, 1]
    assert "Network Scan" in cli("assess", path, "--category", "nothing")[2]


def test_the_tree_goes_straight_into_forecast(log):
    tree = sitcast.assess(log(office(3)), by="tree", tz="UTC", finished=True)
    assert tree["ds"].max() == at(70)
    assert dict(tree.select("unique_id", "parent").unique().rows())["10.0.0.1/tcp/80"] == "10.0.0.1"
    assert sitcast.forecast(tree, horizon=2)["unique_id"].n_unique() == 7


def test_sites_with_the_same_addresses_never_mix(log, tmp_path):
    log([alert(count=2)], "a.json"), log([alert(count=3)], "b.json")
    config = tmp_path / "sitcast.toml"
    config.write_text('[[source]]\npath = "a.json"\nsite = "a"\n[[source]]\npath = "b.*"\nsite = "b"\n')
    for paths in ((), tmp_path):
        assert sitcast.inspect(paths, config=config)["hosts"] == {"b:10.0.0.1": 3, "a:10.0.0.1": 2}
    assert sitcast.report(config=config, site="b")["data"]["alerts"] == 3
    with pytest.raises(sitcast.SitcastError, match="--site from a, b"):
        sitcast.report(config=config)


def test_log_text_stays_text(log, cli, tmp_path):
    code, out, _ = cli("report", log([alert(signature=MARKUP)]), "-o", tmp_path / "report.html")
    assert code == 0 and "\x1b" not in out and "[red]" in out
    assert "<img src=x" not in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(("hours", "words"), [(1, "too little history"), (6, "A simple forecast")])
def test_a_short_history_says_so(log, cli, hours, words):
    out = cli("report", log([alert(hour / 4) for hour in range(4 * hours)]))[1]
    assert words in " ".join(out.split())


def test_the_terminal_answers_each_question_once(log, cli):
    out = cli("report", log(office(2)))[1]
    questions = [line.partition("?")[0] for line in out.splitlines() if "?" in line]
    assert questions[:4] == ["Has anyone got in", "Can the data be trusted", "How bad is it now", "Is that unusual"]
    assert len(questions) == 5 and "What to expect" not in out


def test_a_freshly_rotated_log_is_no_reason_for_doubt(log, cli, tmp_path):
    (tmp_path / "new.log").touch()
    assert "Can the data be trusted? YES" in cli("report", log(office(2)), tmp_path / "new.log")[1]


def test_the_page_may_go_to_a_temporary_file(log, cli, tmp_path):
    (page := tmp_path / "tmp.k3Xq9").touch()
    assert cli("report", log(office(2)), "-o", page)[0] == 0 and "<html" in page.read_text()


def test_fail_on_gives_cron_an_exit_code(log, cli):
    path = log([*office(2), alert(47.9, severity="high")])
    assert [cli("report", path, "--fail-on", level)[0] for level in ("high", "severe")] == [1, 0]
    code, out, _ = cli("report", path, "--fail-on", "severe", "--until", at(72).isoformat(), "--json")
    assert (code, json.loads(out)["now"]["level"]) == (1, "unknown")


def test_replay_compares_two_configs_and_writes_a_block_list(log, cli, tmp_path):
    path = log([*office(6), alert(100.5, signature="beacon", sid=9, severity="high", source="192.0.2.66")])
    (tmp_path / "mute.toml").write_text('[[mute]]\nsignature = 9\nreason = "test"\n')
    found = json.loads(cli("replay", path, "--compare", tmp_path / "mute.toml", "--json")[1])
    (warning,) = (each for each in found["warnings"] if each["id"] in found["compare"]["removed"])
    assert warning["opened"] == at(100.5).isoformat()
    assert found["risk"] - found["compare"]["risk"] == 1000
    assert found["crossings"][-1]["warning"] == warning["id"]
    assert (
        "Candidates for a mute" in cli("replay", path, "--block-list", tmp_path / "list", "--warning", warning["id"])[1]
    )
    assert (tmp_path / "list").read_text() == "192.0.2.66\n"


@pytest.mark.parametrize(
    ("config", "flags", "message"),
    [
        ("[risk]\nfromula = 'linear'", [], "unknown key risk.fromula (did you mean formula?)"),
        ("[[mute]]\nreason = 'x'", [], "mute[1]: this would mute everything"),
        ("[[mute]]\nsignature = 9", [], "mute[1].reason: it is missing"),
        ("[mute]\nsignature = 9", [], "takes [[double brackets]]"),
        ("[[risk]]", [], "takes [single brackets]"),
        ("home = [", [], "sitcast.toml: "),
        ("", ["--every", "0h"], "whole number of minutes"),
        ("", ["-o", "other.json"], "-o takes a name that ends in .html"),
    ],
)
def test_mistakes_get_a_plain_message(log, cli, tmp_path, monkeypatch, config, flags, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sitcast.toml").write_text(config)
    code, _, error = cli("report", log([alert()]), "--config", "sitcast.toml", *flags)
    assert code == 2 and message in error


def test_help_loads_no_numerical_library():
    script = "import sys, sitcast.cli; print({'numpy', 'polars', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_an_inventory_with_a_site_column_applies_to_logs_without_a_site(log, tmp_path):
    (tmp_path / "hosts.csv").write_text("address,importance,site\n10.0.0.1,critical,HQ\n")
    risks = [
        sitcast.assess(log([alert()]), inventory=tmp_path / "hosts.csv", site=site)["y"][0]
        for site in (None, "hq", "b")
    ]
    assert risks == [400, 400, 100]


def test_a_bucket_that_is_still_running_is_not_forecast_from(log):
    now = (datetime.now(UTC) - at(0)) / HOUR
    days = [alert(now - 24 * back, count=5 if back else 1) for back in range(6)]
    counts = sitcast.assess(log(days), every="1d", measure="alerts", tz="UTC")
    with pytest.warns(sitcast.SitcastWarning, match="not finished"):
        assert sitcast.forecast(counts, horizon=1, model="naive")["q0.5"].to_list() == [5]


@pytest.mark.parametrize("model", ["recent-quantiles", "naive", "ga-elman"])
@pytest.mark.parametrize("hours", [6, 15])
def test_any_model_reports_on_a_short_history(log, model, hours):
    found = sitcast.report(log([alert(hour / 4) for hour in range(4 * hours)]), model=model)
    assert len(found["outlook"]["times"]) == 24


def test_the_mute_that_replay_prints_can_be_saved_as_it_is(log, cli, tmp_path):
    path = log(office(4))
    out = cli("replay", path)[1]
    (tmp_path / "mute.toml").write_text(out[out.index("[[mute]]") :])
    found = sitcast.inspect(path, config=tmp_path / "mute.toml")
    assert found["muted"] == found["alerts"] > 0


@pytest.mark.parametrize(("signature", "noted"), [("pro", True), ("pro*", False)])
def test_a_mute_that_matches_nothing_is_noted(log, tmp_path, signature, noted):
    (tmp_path / "mute.toml").write_text(f'[[mute]]\nsignature = "{signature}"\nreason = "test"')
    notes = sitcast.replay(log([alert()]), config=tmp_path / "mute.toml")["notes"]
    assert any("[[mute]]" in note for note in notes) == noted


def test_each_host_shows_the_signature_behind_its_risk(log):
    serious = alert(1, signature="beacon", sid=9, severity="high")
    rows = sitcast.report(log([alert(count=50), serious, alert(target="10.0.0.2")]))["hosts"]["rows"]
    assert [(row["host"], row["signature"]) for row in rows] == [("10.0.0.1", "beacon"), ("10.0.0.2", "probe")]


@pytest.mark.parametrize("command", ["inspect", "ingest --store store", "report -o report.html"])
def test_more_alerts_than_records_are_accounted_for(cli, tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    failure = "Failed password for root from 192.0.2.1 port 4022 ssh2"
    lines = (failure, f"message repeated 5 times: [ {failure}]")
    (tmp_path / "auth.log").write_text("".join(f"2026-03-02T10:00:00Z web1 sshd[1]: {line}\n" for line in lines))
    said = cli(*command.split(), "auth.log")[1] + "".join(page.read_text("utf-8") for page in tmp_path.glob("*.html"))
    assert "2 records: 6 alerts" in said and "add 4 alerts" in said


def test_a_log_of_minutes_gets_advice_and_no_verdict_on_tomorrow(log, cli):
    path = log([alert(minute / 60) for minute in range(40)])
    assert "--every 1m" in cli("report", path)[2]
    _, out, notes = cli("report", path, "--every", "1m")
    assert "TOO EARLY TO SAY" in out and "--every" not in notes


def test_assess_tells_python_what_it_left_out(log):
    path = log([alert(1), alert(5)])
    path.write_text(path.read_text() + "{cut\n")
    with pytest.warns(sitcast.SitcastWarning, match="Rejected records: 1"):
        assert sitcast.assess(path, until=at(2), tz="UTC")["y"].to_list() == [100]


def test_home_takes_a_pasted_home_net(log):
    path = log([alert(target="198.51.100.7"), alert(target="192.0.2.7")])
    assert list(sitcast.inspect(path, home="[192.0.2.0/24, 198.51.100.0/24]")["hosts"]) == ["192.0.2.7", "198.51.100.7"]


def test_a_machine_whose_zone_has_no_name_keeps_its_clock(tmp_path):
    (tmp_path / "auth.log").write_text("Jul  1 10:00:00 web1 sshd[1]: Invalid user kim from 192.0.2.1 port 4022\n")
    command = [sys.executable, "-m", "sitcast", "inspect", tmp_path, "--year", "2025", "--json"]
    out = subprocess.check_output(command, env=os.environ | {"TZ": "CET-1CEST,M3.5.0,M10.5.0/3"})
    assert json.loads(out)["first"] == "2025-07-01T10:00:00+02:00"


def test_a_file_name_that_is_not_utf8_is_spelled_out(log, tmp_path):
    path = log([alert()], os.fsdecode(b"caf\xe9.json"))
    path.write_text(path.read_text() + "{cut\n")
    sitcast.report(path, tmp_path / "report.html")
    assert "caf\\udce9.json" in (tmp_path / "report.html").read_text("utf-8")
