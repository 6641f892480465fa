"""A cut config, uploads that stall, and names that would steer a terminal."""

import logging
import re
import socket
from contextlib import ExitStack

import pytest
from live.stepped import CONFIG, NOW, everyday
from made_sites import alert, as_eve
from notify.receivers import eventually
from web.serving import served

from sitcast import SitcastError
from sitcast.app.serve import open_service
from sitcast.core.text import CONTROL
from sitcast.web import uploads

SOURCE = '[[source]]\npath = "logs"\n'


@pytest.mark.parametrize(("cut", "said"), [("", "every source"), (CONFIG, "every source"), (SOURCE, "channel")])
def test_a_config_that_lost_its_sources_or_channels_is_a_fault(tmp_path, cut, said):
    with served(tmp_path, config=CONFIG + SOURCE, follow=False) as live:
        live.reconfigure(cut)
        live.write([alert(NOW - 1)])
        live.step()
        health = live.client.get("/api/v1/health")
        assert (health.json()["status"], health.json()["alerts"]) == ("degraded", 1)
        assert said in health.text
        live.reconfigure(CONFIG + SOURCE)
        assert live.client.get("/healthz").json() == {"status": "ok"}


def test_it_does_not_start_on_an_emptied_config(tmp_path):
    (config := tmp_path / "sitcast.toml").touch()
    with pytest.raises(SitcastError, match="config is empty"):
        open_service([], tmp_path / "store", config=config)


def stall(live, path, sent, promised):
    connection = socket.create_connection(("127.0.0.1", live.client.base_url.port), 20)
    token = live.client.headers["Authorization"]
    head = f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: {token}\r\nContent-Length: {promised}\r\n\r\n"
    connection.sendall(head.encode() + b"x" * sent)
    return connection


@pytest.mark.parametrize("path", ["/api/v1/ingest", "/sign-in"])
def test_a_stalled_body_is_given_up(tmp_path, monkeypatch, path):
    with served(tmp_path) as live:
        monkeypatch.setattr(uploads, "LONGEST_PAUSE", 0.2)
        with stall(live, path, 10, 100) as connection:
            assert connection.makefile("rb").read().startswith(b"HTTP/1.1 408")


def test_stalled_uploads_leave_room_for_small_ones_and_end_quietly(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(uploads, "SMALL_UPLOAD", 1000)
    with served(tmp_path, config=f"{CONFIG}[server]\nmax_batch_mb = 1") as live:

        def status(lines):
            return live.client.post("/api/v1/ingest", content=as_eve([alert(1, count=lines)])).status_code

        with ExitStack() as stalled:

            def is_full_after_one_more():
                stalled.enter_context(stall(live, "/api/v1/ingest", 1_000_000, 1_000_001))
                return status(3000) == 503

            eventually(is_full_after_one_more)
            assert status(1) == 200
        eventually(lambda: status(3000) == 200)
    assert [record for record in caplog.records if record.levelno >= logging.ERROR] == []


def test_control_characters_are_spelled_out_in_metrics(tmp_path):
    with served(tmp_path) as live:
        live.post(everyday(NOW - 3), sensor="ids\x1b]0;title\x07\r\x9b\u202e")
        live.step()
        metrics = live.client.get("/metrics").text
    assert r"ids\\x1b]0;title" in metrics
    assert not re.search(CONTROL, metrics.replace("\n", ""))
