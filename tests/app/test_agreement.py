"""Flags, errors and JSON agree across the commands and with Python."""

import inspect
import json
import os
import re
import shutil
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest
from made_sites import as_eve, office
from typer.main import get_command

import sitcast
from sitcast.app.io.logs import LogOptions
from sitcast.cli import app
from sitcast.series.panel import SeriesOptions

COMMANDS = get_command(app).commands
READERS = ("inspect", "assess", "report", "replay", "attackers")
ON_LOGS, ON_SERIES = (*READERS, "ingest", "serve"), ("forecast", "backtest")
USUAL = {
    **dict.fromkeys(READERS, "eve.json"),
    "ingest": "eve.json --store store",
    "serve": "eve.json --store store --port 0",
    "forecast": "risk.csv",
    "backtest": "risk.csv --model naive",
}
OUTPUTS = {
    "assess": "-o",
    "attackers": "-o",
    "report": "-o",
    "replay": "--block-list",
    "forecast": "-o",
    "backtest": "--forecasts",
}
PRINTING_ONLY = {"as_json", "as_csv", "layout", "output", "forecasts", "fail_on", "serve", "port"}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("files")
    (folder / "eve.json").write_text(as_eve(office(3)))
    (folder / "empty").touch()
    sitcast.assess(folder / "eve.json", tz="UTC").write_csv(folder / "risk.csv")
    return folder


@pytest.fixture(autouse=True)
def in_a_copy(files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "files"))


def taking(flag):
    return [name for name in USUAL if any(flag in option.opts for option in COMMANDS[name].params)]


def mistakes():
    for flag, value, message in [
        ("--tz", "Mars/Base", "'Mars/Base' is not a time zone"),
        ("--tz", "localtime", "'localtime' is not a time zone"),
        ("--every", "1x", "'1x' is not a duration"),
        ("--home", "10.0.0.0/40", "--home: '10.0.0.0/40' is not an address or range"),
        ("--year", "5", "--year: it should be greater than or equal to 1970"),
        ("--pages-per-week", "0", "--pages-per-week: it should be greater than 0"),
        ("--until", "soon", "--until: 'soon' is not a time"),
        ("--config", "absent", "absent: there is no such file or folder"),
        ("--config", "eve.json", "eve.json: not valid TOML"),
        ("--model", "oracle", "there is no model 'oracle'"),
        ("--column", "time", "--column takes KEY=VALUE"),
    ]:
        yield from ((f"{name} {USUAL[name]} {flag} {value}", message) for name in taking(flag))
    for name in (*READERS, "ingest --store store", *ON_SERIES):
        yield f"{name} absent", "absent: there is no such file or folder"
    for name in ("assess", "report", "replay", *ON_SERIES):
        yield f"{name} empty", "it is empty"
    for name in READERS:
        yield f"{name} eve.json --store store", "give paths or --store, not both"
    for name, flag in OUTPUTS.items():
        for output in ("absent/out", "-", "."):
            yield f"{name} {USUAL[name]} {flag} {output}", "give a file in a folder that exists"


@pytest.mark.parametrize(("line", "message"), list(mistakes()))
def test_a_mistake_gets_the_same_answer_from_every_command(cli, line, message):
    code, out, error = cli(*line.split())
    assert (code, out) == (2, "")
    assert error.startswith("sitcast: ") and error.count("\n") == 1 and message in error


@pytest.mark.parametrize("name", ["assess", "report", "replay"])
@pytest.mark.parametrize("victim", ["config", "hosts", "logs/alerts"])
def test_no_output_replaces_an_input(cli, name, victim):
    Path("logs").mkdir()
    shutil.copy("eve.json", "logs/alerts")
    Path("hosts").write_text("address,importance\n10.0.0.1,high\n")
    Path("config").write_text('inventory = "hosts"\n[[source]]\npath = "logs"\n')
    before = Path(victim).read_bytes()
    code, _, error = cli(name, "--config", "config", OUTPUTS[name], victim)
    assert (code, Path(victim).read_bytes()) == (2, before) and "overwrite an input" in error


@pytest.mark.parametrize("name", OUTPUTS)
def test_a_written_file_is_announced(cli, name):
    code, _, error = cli(name, *USUAL[name].split(), OUTPUTS[name], "out")
    assert code == 0 and Path("out").exists() and re.search(r"^Wrote (.* to )?out\.$", error, re.MULTILINE)


@pytest.mark.parametrize("line", ["init", "inspect eve.json", "forecast risk.csv"])
def test_a_closed_pipe_ends_a_command_quietly(line):
    reader, writer = os.pipe()
    os.close(reader)
    run = subprocess.run([sys.executable, "-m", "sitcast", *line.split()], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (run.returncode, run.stderr) == (141, b"")


@pytest.mark.parametrize("name", [name for name in COMMANDS if name != "init"])
def test_python_takes_each_flag_by_the_same_name(name):
    parameters = set(inspect.signature(getattr(sitcast, name.replace("-", "_"))).parameters)
    if "options" in parameters:
        parameters |= (LogOptions if name in ON_LOGS else SeriesOptions).__optional_keys__
    assert {option.name for option in COMMANDS[name].params} - PRINTING_ONLY - {"series"} <= parameters


def test_a_flag_is_explained_and_spelled_alike_everywhere():
    spellings = {}
    for command in COMMANDS.values():
        assert "Example: " in command.help and all(option.help for option in command.params)
        for option in command.params:
            assert spellings.setdefault(option.name, option.opts) == option.opts, option.name


def test_json_agrees_on_counts_and_times(cli):
    found = {}
    for name in ("inspect", "report", "replay", "ingest"):
        out = cli(name, *USUAL[name].split(), "--tz", "asia/kolkata", "--json")[1]
        found[name] = json.loads(out, parse_constant=pytest.fail)
    for key in ("records", "alerts", "ignored", "rejected", "merged"):
        assert found["inspect"][key] == found["ingest"][key] == found["report"]["data"][key]
    assert found["replay"]["alerts"] == found["inspect"]["alerts"]
    assert found["replay"]["warnings"] == found["report"]["warnings"][::-1]
    assert found["report"] == sitcast.report("eve.json", tz="Asia/Kolkata")
    times = re.findall(r'"(\d{4}-\d\d-\d\d[^"]*)"', json.dumps(found))
    assert times and all(time == datetime.fromisoformat(time).isoformat() and time.endswith("+05:30") for time in times)
