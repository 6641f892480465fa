"""`sitcast ingest`, and `--store` on the log commands."""

import gzip
import io
import json
import os
import sqlite3
import stat
from contextlib import closing

import pytest
from store.checks import add, numbered

import sitcast
from benchmarks.reading_inputs import write


def test_log_commands_give_the_same_from_a_store(cli, tmp_path, logs):
    write(logs / "eve.json", "suricata-eve", 100_000, 0)
    add(logs / "notes.txt", "hello\n")
    code, out, err = cli("ingest", logs, "--store", tmp_path / "store")
    assert (code, out[:6], "notes.txt" in err) == (0, "Added ", True)
    assert cli("ingest", logs, "--store", tmp_path / "store")[:2] == (0, "Nothing new\n")
    quick = "--model", "naive", "--every", "1d", "--json"
    for command in (("inspect", "--json"), ("assess", "--by", "host"), ("replay", *quick), ("report", *quick)):
        from_files = cli(*command, logs)
        assert from_files[0] == 0
        assert cli(*command, "--store", tmp_path / "store") == from_files


def test_standard_input_is_known_by_its_content(cli, tmp_path, monkeypatch):
    added = []
    for data in (numbered(0, 2), numbered(0, 2), gzip.compress(numbered(0, 5)), numbered(5, 6)):
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        added.append(json.loads(cli("ingest", "-", "--store", tmp_path, "--json")[1])["records"])
    assert added == [2, 0, 3, 1]
    assert {file["file"] for file in sitcast.inspect(store=tmp_path)["files"]} == {"standard input"}


def test_only_the_owner_can_read_it(tmp_path, logs, monkeypatch):
    monkeypatch.setattr("sitcast.store.alerts.segments.SMALL", 1)
    add(logs / "eve.json", numbered(0, 2))
    usual = os.umask(0)
    try:
        sitcast.ingest(logs, store=tmp_path / "store")
    finally:
        os.umask(usual)
    made = [tmp_path / "store", *(tmp_path / "store").rglob("*")]
    assert {stat.S_IMODE(path.stat().st_mode) for path in made} == {0o600, 0o700}


def test_a_newer_format_is_refused(cli, store, logs):
    add(logs / "eve.json", numbered(0, 2))
    with closing(sqlite3.connect(store.folder / "catalog.sqlite")) as catalog:
        catalog.execute("PRAGMA user_version = 99")
    for command in (["inspect"], ["ingest", logs]):
        code, _, err = cli(*command, "--store", store.folder)
        assert (code, "format 99" in err, "upgrade" in err) == (2, True, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("inspect --store nowhere", "there is no store here"),
        ("inspect eve.json --store store", "not both"),
        ("inspect --store store --site north", "no site 'north'"),
        ("inspect --store damaged", "damaged"),
        ("ingest eve.json", "give --store"),
        ("ingest eve.json --store eve.json", "this is a file"),
        ("ingest gone.json --store store", "gone.json: there is no such file"),
        ("ingest eve.json gone.json --store store", "gone.json: there is no such file"),
        ("ingest short.toml --store store", "no known log format"),
        ("ingest eve.json --store store --config short.toml", "store.retention: keep at least a day"),
    ],
)
def test_mistakes_are_named(cli, store, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    add(tmp_path / "eve.json", numbered(0, 1))
    add(tmp_path / "short.toml", '[store]\nretention = "6m"')
    (tmp_path / "damaged").mkdir()
    add(tmp_path / "damaged/catalog.sqlite", "not a database" * 100)
    code, _, err = cli(*arguments.split())
    assert code == 2
    assert message in err
    assert not any(file.skipped for file in store.snapshot().reading.files)


def test_the_config_sets_sources_and_the_retention(tmp_path, logs):
    add(logs / "eve.json", numbered(0, 2))
    add(tmp_path / "sitcast.toml", '[store]\nretention = "1d"\n[[source]]\npath = "logs"')
    assert sitcast.ingest(store=tmp_path / "store", config=tmp_path / "sitcast.toml")["alerts"] == 2
    assert sitcast.inspect(store=tmp_path / "store")["alerts"] == 0
