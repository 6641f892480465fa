"""What every channel does."""

import logging
import quopri
import re
from contextlib import contextmanager

import pytest
from notify import receivers
from notify.receivers import SECRET, ca_file, certified, free_port
from notify.samples import HOSTILE, channel, message, saying, warning

from sitcast import SitcastError
from sitcast.notify.channels import TYPES, send

TOKEN, URL = {"env": "TEST_TOKEN"}, {"env": "TEST_URL"}
MAIL = {"from": "sitcast@example.org", "to": "soc@example.org", "username": "sitcast", "password": TOKEN}
# Each type's receiver, and its settings given a port.
SETUPS = {
    "webhook": (receivers.web, lambda port: {"url": URL, "token": TOKEN}),
    "slack": (receivers.web, lambda port: {"url": URL}),
    "email": (receivers.smtp, lambda port: {"host": "127.0.0.1", "port": port, **MAIL}),
    "alertmanager": (receivers.web, lambda port: {"url": f"https://127.0.0.1:{port}", "token": TOKEN}),
    "syslog": (receivers.syslog, lambda port: {"host": "127.0.0.1", "port": port, "protocol": "tls"}),
}


@pytest.fixture(params=TYPES)
def kind(request):
    return request.param


@pytest.fixture
def aimed_at(kind, tmp_path, monkeypatch, caplog):
    def settings(port, **changes):
        monkeypatch.setenv("TEST_TOKEN", SECRET)
        monkeypatch.setenv("TEST_URL", f"https://127.0.0.1:{port}/{SECRET}")
        return channel(**{"type": kind, "ca_file": ca_file(tmp_path)} | SETUPS[kind][1](port) | changes)

    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.ERROR, "mail.log")  # the receiver's own
    caplog.handler.setLevel(logging.DEBUG)
    yield settings
    assert not any(SECRET in record.getMessage() for record in caplog.get_records("call"))


@pytest.fixture
def sent(kind, aimed_at):
    def text_of(*messages):
        with SETUPS[kind][0](tls=certified()) as receiver:
            for each in messages:
                send(aimed_at(receiver.port), each)
        assert len(receiver.got) == len(messages)
        return [(unquoted(got.raw) if kind == "email" else got.raw).decode() for got in receiver.got]

    return text_of


def unquoted(mail):
    headers, gap, body = mail.partition(b"\r\n\r\n")
    return headers + gap + quopri.decodestring(body)


@contextmanager
def fails(words):
    with pytest.raises(SitcastError, match=words) as failure:
        yield
    assert SECRET not in str(failure.value)


def test_a_message_says_what_happened_and_has_its_id_and_link(sent):
    resolved = warning(resolved="2026-09-17T09:00:00+02:00", url=None)
    opened, closed = sent(message(), message(resolved, "resolved"))
    for part in ("Surge on 10.20.0.10", "high", "SQL injection", "2001:db8::7", "4a2cf51f29-opened", warning().url):
        assert part in opened
    assert "4a2cf51f29-resolved" in closed
    assert "None" not in closed


def test_log_text_stays_text(kind, sent):
    [text] = sent(message(saying(HOSTILE)))
    assert "evil" in text
    assert not re.search("[\x00\x1b]|^Bcc", text, re.MULTILINE)
    if kind in ("slack", "email", "alertmanager"):
        assert not re.search("evil.example|https?://evil|\u202e", text)
    if kind in ("slack", "alertmanager"):
        assert "<!" not in text


def test_long_text_is_cut(kind, sent):
    [text] = sent(message(saying("\N{BOMB}<&=" * 5000)))
    assert len(text) < (200_000 if kind == "webhook" else 30_000)


def test_an_unknown_authority_gets_nothing(kind, aimed_at):
    with SETUPS[kind][0](tls=certified()) as receiver, fails("not trusted.*ca_file"):
        send(aimed_at(receiver.port, ca_file=None), message())
    assert not receiver.got


def test_a_certificate_for_another_name_gets_nothing(kind, aimed_at):
    with SETUPS[kind][0](tls=certified("other.test")) as receiver, fails("mismatch"):
        send(aimed_at(receiver.port), message())
    assert not receiver.got


def test_a_closed_port_is_named(aimed_at):
    port = free_port()
    with fails(f"127.0.0.1:{port}: Connection refused"):
        send(aimed_at(port), message())
