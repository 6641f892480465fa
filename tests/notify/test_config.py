"""Secrets, the config's checks, and `sitcast notify-test`."""

import subprocess
import sys

import pytest
from notify.receivers import SECRET, free_port, web

import sitcast
from sitcast.app.config.settings import load_settings

MAIL = '[[notify]]\ntype = "email"\nhost = "h"\nfrom = "a@b"\n'


@pytest.fixture
def config(tmp_path):
    def write(text):
        (tmp_path / "sitcast.toml").write_text(text)
        return tmp_path / "sitcast.toml"

    return write


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f'[[notify]]\ntype = "slack"\nurl = "https://h/{SECRET}"', "url: a secret does not belong in the config"),
        (f'[[notify]]\ntype = "slack"\nurl = {{ env = "https://h/{SECRET}" }}', "name of an environment variable"),
        (f'[[notify]]\ntype = "webhook"\nurl = {{ value = "{SECRET}" }}', "url: a secret does not belong"),
        (f'[[notify]]\ntype = "webhook"\nurl = "https://u:{SECRET}@h"', "password does not belong in a URL"),
        (f'[[opensearch]]\nurl = "https://u:{SECRET}/x@h"', "write a URL like"),
        (f'[[opensearch]]\nurl = "https://h"\nusername = "u"\npassword = "{SECRET}"', "password: a secret does not"),
        ('[[opensearch]]\nurl = "https://h"\nusername = "u"', "go together"),
        ('[[opensearch]]\nurl = "https://h"\n' * 2, "2 entries are called opensearch"),
        ('[[notify]]\ntype = "teams"', "type must be webhook, slack"),
        ('[[notify]]\ntype = "syslog"\nhost = "h:514"', "port has a setting of its own"),
        ('[[notify]]\ntype = "Syslog"\nhost = "h"\nminlevel = "high"', r"minlevel \(did you mean min_level"),
        (MAIL + 'to = "a@b, c@d"', "several as a list"),
        (MAIL + 'to = "a@b"\nsecurity = "none"\nusername = "u"\npassword = { env = "P" }', "sent only with"),
    ],
)
def test_a_fault_is_named_and_no_secret_is_quoted(config, text, words):
    with pytest.raises(sitcast.SitcastError, match=words) as failure:
        load_settings(config(text))
    assert SECRET not in str(failure.value)


def test_a_secret_is_read_when_it_is_used(config, tmp_path):
    settings = load_settings(config('[[notify]]\ntype = "webhook"\nurl = { file = "hook.txt" }'))
    secret = settings.notify[0].url
    with pytest.raises(sitcast.SitcastError, match=r"hook\.txt cannot be read"):
        secret.reveal()
    (tmp_path / "hook.txt").write_bytes(f"\ufeff{SECRET}\r\n".encode())
    assert secret.reveal() == SECRET
    assert SECRET not in repr(settings) + settings.model_dump_json()
    (tmp_path / "hook.txt").write_text(f"{SECRET}\nmore")
    with pytest.raises(sitcast.SitcastError, match=r"hook\.txt must hold one line of text$"):
        secret.reveal()


def test_notify_test_reports_each_channel(config, cli, monkeypatch):
    monkeypatch.delenv("NO_SUCH_SECRET", raising=False)
    with web() as hook:
        port = free_port()
        path = config(
            f'[[notify]]\ntype = "webhook"\nurl = "{hook.url}"\nmin_level = "severe"\n'
            f'[[notify]]\ntype = "syslog"\nname = "siem"\nhost = "127.0.0.1"\nport = {port}\n'
            '[[notify]]\ntype = "slack"\nurl = { env = "NO_SUCH_SECRET" }'
        )
        code, out, _ = cli("notify-test", "--config", path)
        assert code == 1
        assert out.splitlines() == [
            "webhook: sent",
            f"siem: failed: 127.0.0.1:{port}: Connection refused",
            "slack: failed: the environment variable NO_SUCH_SECRET is not set",
        ]
        assert sitcast.notify_test(path, channel="webhook") == {"webhook": None}
    assert [got.body["event"] for got in hook.got] == ["test", "test"]
    code, _, err = cli("notify-test", "--config", path, "--channel", "sim")
    assert (code, "choose from webhook, siem, slack" in err) == (2, True)


def test_without_the_extra_the_error_names_it(config):
    path = config(f'[[notify]]\ntype = "webhook"\nurl = "http://127.0.0.1:{free_port()}"')
    program = f"import sys, sitcast; sys.modules['httpx'] = None; print(sitcast.notify_test({str(path)!r}))"
    assert "pip install '.[server]'" in subprocess.check_output([sys.executable, "-c", program], text=True)
