"""Config changes, failing sources, a full disk and kills."""

import json
import os
import random
import re
import resource
import signal
import subprocess
import sys
import threading
import tomllib
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import get_args

import httpx
import pytest
from live.stepped import CONFIG, NOW, attack, everyday, outline
from made_sites import as_eve, at, series
from notify.receivers import eventually, web

import sitcast
from sitcast.app.config.settings import Settings, load_settings
from sitcast.app.live.status import status
from sitcast.app.serve import open_service
from sitcast.core.settings import Section

MUTE = '[[mute]]\nreason = "our scanner"\nsignature = "exploit"\n'


def test_a_mute_applies_live_and_a_broken_config_keeps_it(stepped):
    live = stepped()
    live.write(everyday() + attack(NOW - 30))
    live.step()
    loud = series(live.view.situation.site)[NOW - 30]
    live.reconfigure(CONFIG + MUTE)
    live.step()
    assert series(live.view.situation.site)[NOW - 30] < loud / 2

    live.reconfigure(CONFIG + MUTE.replace("signature", "signatur"))
    live.live_through(everyday(NOW, NOW + 1) + attack(NOW + 0.5), NOW, NOW + 1)
    assert "unknown key mute[1].signatur" in live.service.health["config"].error
    assert live.messages() == []

    live.reconfigure(CONFIG)
    live.step()
    assert status(live.service)["status"] == "ok"
    assert live.pages() == ["surge"]


def test_the_log_tells_of_each_site_and_each_page(stepped, caplog):
    caplog.set_level("INFO", "sitcast")
    live = stepped()
    live.write(everyday())
    live.step()
    live.live_through(attack(NOW + 0.1), NOW, NOW + 0.2, 0.2)
    loaded, paged = caplog.messages
    assert loaded.startswith(f"site default: {sum(each['count'] for each in everyday()):,} alerts up to Mon 9 Mar")
    assert paged.startswith(f"site default: warning {live.messages()[0][2]} opened, ")


def test_a_new_bucket_size_applies_live_and_pages_nothing_twice(stepped):
    live = stepped()
    live.write(everyday())
    live.step()
    live.live_through(everyday(NOW, NOW + 1) + attack(NOW + 0.5), NOW, NOW + 1)
    live.reconfigure('every = "30m"' + CONFIG)
    live.step()
    live.step(seconds=150)
    assert live.view.situation.site.grid.step == timedelta(minutes=30)
    assert live.pages() == ["surge"]
    assert len(live.warnings()) == 1


def test_a_missing_source_is_reported_while_the_others_go_on(stepped):
    live = stepped(config=CONFIG + '[[source]]\npath = "logs/eve.json"\n[[source]]\npath = "later.json"', follow=False)
    live.write(everyday(0, 5))
    live.step()
    assert "later.json" in live.service.health["files"].error
    assert status(live.service)["status"] == "degraded"
    assert live.service.snapshot.alerts == sum(each["count"] for each in everyday(0, 5))
    live.config.with_name("later.json").write_text(as_eve(everyday(5, 6)))
    live.step()
    assert status(live.service)["status"] == "ok"
    assert live.service.snapshot.alerts == sum(each["count"] for each in everyday(0, 6))


def test_one_sites_fault_leaves_the_others_alone(stepped, monkeypatch):
    live = stepped()
    live.post(everyday(0, 5), site="broken")
    live.post(everyday(0, 5))
    usual = live.service.config.site
    monkeypatch.setattr(live.service.config, "site", lambda settings, name: {"default": usual}[name](settings, name))
    live.service.assess()
    assert list(live.service.views) == ["default"]
    assert live.service.health["site broken"].error == "unexpected KeyError"


def test_a_slow_site_holds_up_no_other_and_misses_nothing(stepped, monkeypatch):
    live, freed = stepped(), threading.Event()
    for site in ("default", "slow"):
        live.post(everyday(0, 5), site=site)
    live.step()
    usual = live.service.config.site

    def stalling(settings, name):
        assert name != "slow" or freed.wait(30)
        return usual(settings, name)

    def counted(site):
        live.service.assess(patience=0.01)
        return live.service.views[site].situation.site.cells["count"].sum()

    monkeypatch.setattr(live.service.config, "site", stalling)
    for hour in (5, 6, 7):
        for site in ("default", "slow"):
            live.post(everyday(hour, hour + 1), site=site)
        total = sum(each["count"] for each in everyday(0, hour + 1))
        eventually(lambda wanted=total: counted("default") == wanted)
    assert counted("slow") < total
    freed.set()
    eventually(lambda: counted("slow") == total and live.service.snapshot.alerts == 2 * total)


def test_a_second_service_on_a_store_is_refused(stepped):
    with pytest.raises(sitcast.SitcastError, match="another `sitcast serve`"):
        open_service([], stepped().store)


@contextmanager
def full_disk():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_delays_a_warning_and_loses_nothing(stepped):
    live = stepped()
    live.write(everyday())
    live.step()
    live.post(attack(NOW + 0.01))
    live.write(everyday(NOW, NOW + 0.1))
    live.wall = at(NOW + 0.1)
    with full_disk():
        with pytest.raises(sitcast.SitcastError):
            live.post(attack(NOW + 0.05))
        with pytest.raises(sitcast.SitcastError):
            live.service.follow()
        live.service.assess()
        seen = status(live.service), live.messages(), live.view.now["level"]
    assert (seen[0]["status"], *seen[1:]) == ("degraded", [], "severe")
    live.step()
    assert live.pages() == ["surge"]
    assert live.service.snapshot.alerts == 50 + sum(each["count"] for each in everyday(0, NOW + 0.1))


@contextmanager
def served(folder):
    command = [sys.executable, "-m", "sitcast", "serve", "eve.json", "--store", "store", "--port", "0"]
    with subprocess.Popen([*command, "--config", "sitcast.toml"], cwd=folder, stderr=subprocess.PIPE) as process:
        try:
            url = next(found[1] for line in process.stderr if (found := re.match(r"Serving on (\S+)\.", line.decode())))
            token = {"Authorization": f"Bearer {(folder / 'store/token').read_text().strip()}"}
            with httpx.Client(base_url=url, headers=token, trust_env=False) as client:
                yield process, client
        finally:
            process.kill()


def test_kills_lose_no_warning(tmp_path):
    """SITCAST_KILLS=200 runs the long version."""
    kills, rng, start = int(os.environ.get("SITCAST_KILLS", 2)), random.Random(0), datetime.now(UTC)
    history = [each | {"time": each["time"] + (start - at(NOW))} for each in everyday()]
    log, written = tmp_path / "eve.json", sum(each["count"] for each in history)
    log.write_text(as_eve(history))
    with web() as hook:
        (tmp_path / "sitcast.toml").write_text(CONFIG.replace("http://127.0.0.1:9/never-started", hook.url))
        for number in range(kills):
            with served(tmp_path) as (process, client):
                if not number:
                    eventually(lambda: client.get("/api/v1/now").is_success, 60, 0.1)
                burst = attack(0, f"10.0.1.{number % 250}", f"exploit {number}", source=f"203.0.113.{number % 250}")
                with log.open("a") as file:
                    file.write(as_eve([each | {"time": datetime.now(UTC)} for each in burst]))
                written += 50
                with pytest.raises(subprocess.TimeoutExpired):
                    process.wait(rng.uniform(0, 1.2))
        with served(tmp_path) as (process, client):
            eventually(lambda: client.get("/api/v1/health").json()["alerts"] == written, 60, 0.1)
            warnings = client.get("/api/v1/warnings?limit=1000").json()
            opened = {f"{each['id']}-opened" for each in warnings}
            eventually(lambda: opened <= {request.body["id"] for request in hook.got})
            link = hook.got[0].body["warning"]["url"]
            process.send_signal(signal.SIGTERM)
            assert process.wait(20) == 0
    assert outline(warnings) == outline(sitcast.replay(log, config=tmp_path / "sitcast.toml")["warnings"]) != []
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/warnings/\w+", link)


def _keys(kind):
    if isinstance(kind, type) and issubclass(kind, Section):
        fields = kind.model_fields.items()
        return {field.alias or name for name, field in fields}.union(*(_keys(field.annotation) for _, field in fields))
    return set().union(*map(_keys, get_args(kind)))


def test_the_starter_config_loads_and_shows_every_key(cli, tmp_path):
    code, text, _ = cli("init")
    (path := tmp_path / "sitcast.toml").write_text(text)
    assert code == 0
    assert load_settings(path).model_dump() == Settings().model_dump()
    path.write_text(uncommented := re.sub(r"(?m)^#(?=\S)", "", text))
    assert len(load_settings(path).notify) == 5
    assert _keys(Settings) - set(re.findall(r'"(\w+)":', json.dumps(tomllib.loads(uncommented), default=str))) == {
        "api_key"
    }


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "give --store"),
        (["-", "--store", "store"], "standard input"),
        (["--store", "store", "--port", "70000"], "port: "),
    ],
)
def test_faults_in_the_command(cli, tmp_path, monkeypatch, arguments, said):
    monkeypatch.chdir(tmp_path)
    code, _, error = cli("serve", *arguments)
    assert code == 2
    assert said in error
    assert not (tmp_path / "store").exists()


def test_a_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    monkeypatch.delitem(sys.modules, "sitcast.web.server", raising=False)
    assert "pip install '.[server]'" in cli("serve", "--store", "store")[2]
