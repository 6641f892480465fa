"""Notifications as a real Alertmanager, rsyslog and Prometheus take them. SMTP's server is in tests/notify."""

import socket
from contextlib import suppress
from datetime import UTC, datetime

import httpx
import pytest
from notify.receivers import eventually, free_port, web
from notify.samples import HOSTILE, PostOffice, channel, message, saying
from servers.running import installed, running

from sitcast.app.live import deliver
from sitcast.notify.channels import send


def active(url):
    alerts = httpx.get(f"{url}/api/v2/alerts", trust_env=False).json()
    return [(alert["labels"]["warning_id"], alert["labels"]["severity"]) for alert in alerts]


def test_alertmanager_follows_a_warning_from_opening_to_resolution(alertmanager, tmp_path):
    with web() as hook:
        url = alertmanager(hook.url)
        with PostOffice(tmp_path, {"type": "alertmanager", "url": url}).open() as office:
            about = saying(HOSTILE).model_dump() | {"id": "a", "opened": datetime.now(UTC).isoformat()}
            for event, level, expected, status in [
                ("opened", "high", [("a", "warning")], "firing"),
                ("escalated", "severe", [("a", "critical")], "firing"),
                ("resolved", "severe", [], "resolved"),
            ]:
                hook.got.clear()
                office.post(event, **about | {"level": level})
                eventually(office.is_empty)
                assert active(url) == expected
                assert eventually(lambda: hook.got)[-1].body["status"] == status


def test_an_alertmanager_that_missed_a_warning_learns_of_it_after_a_restart(alertmanager, tmp_path, monkeypatch):
    monkeypatch.setattr(deliver, "REMIND_EVERY", 0.2)
    with web() as hook:
        first, port = alertmanager(hook.url), free_port()
        office = PostOffice(tmp_path, {"type": "alertmanager", "url": [first, f"http://127.0.0.1:{port}"]})
        with office.open():
            office.post(id="a", opened="2999-01-01T00:00:00+00:00")
            eventually(office.is_empty)
        second = alertmanager(hook.url, port)
        with office.open():
            assert eventually(lambda: active(second)) == active(first) == [("a", "warning")]


@pytest.mark.parametrize("settings", [{"protocol": "udp"}, {"protocol": "tcp"}, {"framing": "length"}])
def test_rsyslog_reads_one_record_a_message(tmp_path, settings):
    def listening():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    program, port, log = installed("debian/usr/sbin/rsyslogd"), free_port(), tmp_path / "syslog"
    modules = next(installed("debian/usr/lib").glob("*/rsyslog/imtcp.so")).parent
    inputs = [f'module(load="{m}") input(type="{m}" address="127.0.0.1" port="{port}")' for m in ("imudp", "imtcp")]
    template = 'template(name="t" type="string" string="%pri-text% %app-name% %msgid% %msg%\\n")'
    (tmp_path / "conf").write_text("\n".join([*inputs, template, f'action(type="omfile" file="{log}" template="t")']))
    log.touch()
    with running([program, "-n", "-iNONE", "-f", tmp_path / "conf", "-M", modules], tmp_path, listening):
        for event in ("opened", "resolved"):
            send(channel(type="syslog", host="127.0.0.1", port=port, **settings), message(saying(HOSTILE), event))
        eventually(lambda: "resolved CEF" in log.read_text() and "opened CEF" in log.read_text())
    starts = sorted(line.split("|")[0] for line in log.read_text().splitlines())
    assert starts == ["local0.err sitcast opened CEF:0", "local0.info sitcast resolved CEF:0"]


def test_prometheus_scrapes_and_evaluates(prometheus, alertmanager, tmp_path):
    (tmp_path / "rules.yml").write_text("groups: [{name: g, rules: [{alert: Up, expr: up == 1}]}]")
    with web() as hook:
        server = prometheus(alertmanager(hook.url).removeprefix("http://"), tmp_path / "rules.yml")
        assert eventually(lambda: server.query("ALERTS"), 60, 0.2)[0]["metric"]["alertname"] == "Up"
