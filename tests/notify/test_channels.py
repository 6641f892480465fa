"""Each channel's own traps."""

import email
import email.policy
import re
import time
from email.utils import formatdate

import pytest
from notify.receivers import SECRET, ca_file, certified, eventually, free_port, smtp, syslog, web
from notify.samples import HOSTILE, channel, message, saying, warning

from sitcast import SitcastError
from sitcast.notify.channels import send
from sitcast.notify.message import defang


@pytest.mark.parametrize(
    ("text", "safe"),
    [
        ("see http://evil.example/x", "see http[:]//evil[.]example/x"),
        ("a@b.example mailto:x", "a[@]b[.]example mailto[:]x"),
        ("203.0.113.9/login and 203.0.113.9:81/", "203.0.113[.]9/login and 203.0.113[.]9:81/"),
        (
            "10.0.0.1/ssh, 2001:db8::1, 04:43 and 0.5. Next: e.g.",
            "10.0.0.1/ssh, 2001:db8::1, 04:43 and 0.5. Next: e.g.",
        ),
    ],
)
def test_links_are_defanged_and_little_else(text, safe):
    assert defang(text) == safe


def test_a_webhook_gets_the_whole_warning_and_a_key_to_drop_repeats_by(monkeypatch):
    monkeypatch.setenv("PASSWORD", "pw")
    about = saying(HOSTILE)
    with web() as hook:
        send(
            channel(type="webhook", url=f"{hook.url}/a?b=c", username="u", password={"env": "PASSWORD"}), message(about)
        )
    [got] = hook.got
    assert got.body == {"id": "4a2cf51f29-opened", "event": "opened", "time": "2026-09-17T03:00:00+00:00"} | {
        "warning": about.model_dump()
    }
    assert got.path == "/a?b=c"
    assert [got.headers[name] for name in ("Idempotency-Key", "Authorization", "Content-Type")] == [
        "4a2cf51f29-opened",
        "Basic dTpwdw==",
        "application/json",
    ]


def test_a_redirect_is_not_followed_and_no_reply_is_quoted():
    with web() as other, web(lambda request: (307, {"Location": other.url}, request.path.encode())) as hook:
        with pytest.raises(SitcastError) as failure:
            send(channel(type="webhook", url=f"{hook.url}/{SECRET}"), message())
        assert str(failure.value) == f"127.0.0.1:{hook.port} answered 307 Temporary Redirect"
        assert not other.tried


@pytest.mark.parametrize(("header", "seconds"), [("30", 30), ("date", 600), ("9e9", 3600), ("soon", 0), ("nan", 0)])
def test_retry_after_is_read(header, seconds):
    value = formatdate(time.time() + 600, usegmt=True) if header == "date" else header
    with web(lambda _: (429, {"Retry-After": value}, b"")) as hook, pytest.raises(SitcastError) as failure:
        send(channel(type="webhook", url=hook.url), message())
    assert failure.value.retry_after == pytest.approx(seconds, rel=0.1)


@pytest.mark.parametrize("text", [HOSTILE, "&" * 999, "\N{BOMB}" * 999])
def test_slack_gets_plain_text_within_its_limits(monkeypatch, text):
    with web() as hook:
        monkeypatch.setenv("HOOK", hook.url)
        send(channel(type="slack", url={"env": "HOOK"}), message(saying(text)))
    body = hook.got[0].body
    assert (body["mrkdwn"], body["unfurl_links"], body["unfurl_media"]) == (False, False, False)
    for block in body["blocks"][:-1]:
        assert block["text"]["type"] == "plain_text"
        assert 0 < len(block["text"]["text"].encode("utf-16-le")) / 2 <= {"header": 150, "section": 3000}[block["type"]]
        assert not re.search("[<>]|&(?!amp;|lt;|gt;)", block["text"]["text"])


def test_one_member_of_an_alertmanager_cluster_is_enough():
    with web() as first, web() as second:
        urls = [f"http://127.0.0.1:{free_port()}", f"{first.url}/", f"{second.url}/api/v2/alerts"]
        send(channel(type="alertmanager", url=urls, labels={"team": "soc", "warning_id": "x"}), message())
    assert [got.path for got in first.got + second.got] == ["/api/v2/alerts"] * 2
    labels = {"alertname": "SitcastSurge", "severity": "warning", "level": "high", "site": "default", "team": "soc"}
    assert first.got[0].body[0]["labels"] == labels | {"warning_id": "4a2cf51f29"}


def mail(box, **changes):
    addresses = {"from": "Sitcast <sitcast@example.org>", "to": ["soc@example.org", "Zoë <zoe@example.org>"]}
    return channel(**{"type": "email", "host": "127.0.0.1", "port": box.port, "security": "none"} | addresses | changes)


def test_mail_has_only_our_headers_and_forms_a_thread(tmp_path):
    with smtp(certified(), implicit=True) as box:
        for event in ("opened", "resolved"):
            send(mail(box, security="tls", ca_file=ca_file(tmp_path)), message(saying(HOSTILE), event))
    opened, resolved = (email.message_from_bytes(got.raw, policy=email.policy.default) for got in box.got)
    assert box.got[0].to == ["soc@example.org", "zoe@example.org"]
    assert box.got[0].raw.isascii()
    assert opened["Subject"].isprintable()
    assert "Bcc" not in opened
    assert opened.get_content_type() == "text/plain"
    assert resolved["In-Reply-To"] == opened["Message-ID"] != resolved["Message-ID"]


def test_mail_never_falls_back_to_plain_text():
    with smtp() as box, pytest.raises(SitcastError, match="offers no STARTTLS"):
        send(mail(box, security=None), message())
    assert not box.got


def test_a_wrong_mail_password_is_not_quoted(tmp_path, monkeypatch):
    monkeypatch.setenv("PASSWORD", "wrong")
    login = {"security": "starttls", "username": "u", "password": {"env": "PASSWORD"}, "ca_file": ca_file(tmp_path)}
    with smtp(certified()) as box, pytest.raises(SitcastError, match=r"refused the login \(535\)$"):
        send(mail(box, **login), message())


@pytest.mark.parametrize(("reply", "final"), [("550 No such user", True), ("450 Greylisted", False)])
def test_one_refused_recipient_is_reported_while_the_others_get_the_mail(reply, final):
    with smtp(refuse={"zoe@example.org": reply}) as box, pytest.raises(SitcastError, match=reply) as failure:
        send(mail(box), message())
    assert [got.to for got in box.got] == [["soc@example.org"]]
    assert failure.value.final == final


def logged(about, **settings):
    with syslog(udp=settings.get("protocol") == "udp") as box:
        send(channel(type="syslog", host="127.0.0.1", port=box.port, **settings), message(about))
        return eventually(lambda: box.got)[0].raw


def test_a_syslog_line():
    assert re.fullmatch(
        r"<131>1 2026-09-17T03:00:00.000Z \S+ sitcast - opened - CEF:0\|sitcast\|sitcast\|[\w.]+\|surge\|"
        r"Surge on 10.20.0.10\|8\|externalId=4a2cf51f29-opened act=opened rt=1789614000000 start=1789613005000 "
        r".* dst=10.20.0.10 c6a2Label=src c6a2=2001:db8::7 .*\n",
        logged(warning()).decode(),
    )


@pytest.mark.parametrize("text", [HOSTILE, "\\" * 999, "\N{BOMB}" * 999])
def test_log_text_forges_no_cef_field_and_fits_a_datagram(text):
    line = logged(saying(text), protocol="udp")
    assert len(line) <= 2048
    header, extension = re.sub(r"\\.", "_", line.decode()).split("|8|")
    assert header.count("|") == 5
    keys = re.findall(r"(\w*)=", extension)
    assert len(keys) == len(set(keys))
    assert line.decode().isprintable()


def test_a_frames_length_counts_bytes():
    length, line = logged(warning(title="Zoë"), framing="length").split(b" ", 1)
    assert int(length) == len(line)


def test_a_closed_udp_port_is_noticed():
    with syslog(udp=True) as box:
        pass
    with pytest.raises(SitcastError, match="refused"):
        send(channel(type="syslog", host="127.0.0.1", port=box.port, protocol="udp"), message())
