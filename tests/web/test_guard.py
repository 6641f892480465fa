import logging
import ssl

import httpx
import pytest
from fastapi.testclient import TestClient
from live.stepped import CONFIG
from notify.receivers import authority
from web.serving import bearer, served

from sitcast import SitcastError
from sitcast.app.serve import open_service
from sitcast.web import sessions
from sitcast.web.app import create_app
from sitcast.web.server import serving

TOKEN, SHIPPER = "user-0123456789abcdef", "ship-0123456789abcdef"
TOKENS = '[server]\ntoken = { file = "token" }\ningest_token = { file = "shipper" }\n'


@pytest.fixture
def locked(tmp_path):
    (tmp_path / "token").write_text(TOKEN)
    (tmp_path / "shipper").write_text(SHIPPER)
    with served(tmp_path, config=f'{CONFIG}{TOKENS}public_url = "https://sitcast.example.org/"') as live:
        live.step()
        yield live


def test_by_default_it_makes_a_private_token_and_keeps_it(tmp_path):
    with served(tmp_path) as live:
        file = live.store / "token"
        token = file.read_text().strip()
        assert file.stat().st_mode & 0o777 == 0o600
        assert live.stranger.get("/metrics").status_code == live.stranger.post("/api/v1/ingest").status_code == 401
        assert live.stranger.get("/metrics", headers=bearer(token)).status_code == 200
        live.reconfigure(f"{CONFIG}[server]\nopen = true")
        assert live.stranger.get("/metrics").status_code == 401
    live.config.write_text(CONFIG)
    with open_service([], live.store, config=live.config) as restarted:
        assert restarted.config.tokens() == {"token": token}
        file.unlink()
        restarted.reconfigure()
        assert restarted.config.tokens()["token"] == file.read_text().strip() != token


def test_an_open_server_answers_only_its_own_names_and_pages(tmp_path):
    with served(tmp_path, config="[server]\nopen = true") as live:

        def status(method="GET", path="/api/v1/health", **headers):
            return live.stranger.request(method, path, headers=headers).status_code

        assert {status(), status(host="LOCALHOST:1"), status(host="[::1]"), status(origin=live.service.url)} == {200}
        for host in ("evil.example", "localhost.evil.example", "127.0.0.1.evil.example", "evil@localhost", "[", ""):
            assert status(host=host) == 400
        for origin in ("http://evil.example", "null", "http://127.0.0.1:1"):
            assert status(origin=origin) == status("POST", "/api/v1/ingest", origin=origin) == 403
        assert "frame-ancestors 'none'" in live.client.get("/healthz").headers["content-security-policy"]
        assert status(path="/docs") == 404
        with pytest.raises(SitcastError, match="a token is required"):
            create_app(live.service, "0.0.0.0")
        with pytest.raises(SitcastError, match="in use"), serving(live.service, port=live.client.base_url.port):
            pass


def test_who_may_ask_what(locked, caplog):
    caplog.set_level(logging.DEBUG, "sitcast")
    client = locked.stranger
    described = client.get("/api/v1/openapi.json", headers=bearer(TOKEN)).json()["paths"]
    routes = [(method, path) for path, methods in described.items() for method in methods if path != "/healthz"]
    for method, path in [*routes, ("get", "/api/v1/openapi.json"), ("get", "/"), ("get", "/warnings/x")]:
        wrong, shipper, user = (client.request(method, path, headers=bearer(each)) for each in ("x", SHIPPER, TOKEN))
        assert (wrong.status_code, shipper.status_code) == (401, 200 if path.endswith("ingest") else 403)
        assert client.request(method, path).status_code in (303, 401)
        assert user.status_code in (200, 400, 404)
        assert "0123456789abcdef" not in wrong.text + shipper.text + user.text + caplog.text
    assert client.get("/healthz").json() == {"status": "ok"}
    proxied = {"Host": "sitcast.example.org", "Origin": "https://sitcast.example.org"}
    assert client.get("/metrics", headers=bearer(TOKEN) | proxied).status_code == 200


def test_signing_in_and_out(locked, monkeypatch):
    client = locked.stranger
    assert client.get("/warnings/a?b=c").headers["location"] == "/sign-in?next=%2Fwarnings%2Fa%3Fb%3Dc"
    for wrong in (SHIPPER, "", "é"):
        assert "failed=1" in client.post("/sign-in", data={"token": wrong}).headers["location"]
    assert client.post("/sign-in", data={"token": "x" * 100_000}).status_code == 413
    assert not client.cookies
    for wanted in ("//evil.example", "/\\evil.example", "https://evil.example", "/\t/evil.example"):
        assert client.post("/sign-in", data={"token": TOKEN, "next": wanted}).headers["location"] == "/"
    reply = client.post("/sign-in", data={"token": TOKEN, "next": "/warnings/a?b=c"})
    assert reply.headers["location"] == "/warnings/a?b=c"
    assert "HttpOnly" in reply.headers["set-cookie"] and TOKEN not in reply.headers["set-cookie"]
    assert client.get("/metrics").status_code == 200
    cookie = reply.headers["set-cookie"].partition(";")[0]
    client.post("/sign-out")
    for each in (cookie, cookie + "0"):
        assert client.get("/metrics", headers={"Cookie": each}).status_code == 401
    monkeypatch.setattr(sessions, "LIFETIME", -1)
    expired = client.post("/sign-in", data={"token": TOKEN}).headers["set-cookie"].partition(";")[0]
    assert client.get("/metrics", headers={"Cookie": expired}).status_code == 401


def test_signing_in_and_out_outlast_a_restart(locked):
    replies = [httpx.post(f"{locked.service.url}/sign-in", data={"token": TOKEN}, trust_env=False) for _ in range(2)]
    kept, ended = (next(iter(reply.cookies.values())) for reply in replies)
    locked.stranger.post("/sign-out", headers={"Cookie": f"sitcast-{locked.client.base_url.port}={ended}"})
    restarted = TestClient(create_app(locked.service), "http://localhost")
    replies = [restarted.get("/metrics", headers={"Cookie": f"sitcast-80={each}"}) for each in (kept, ended)]
    assert [reply.status_code for reply in replies] == [200, 401]


@pytest.mark.parametrize(
    "sign",
    [{"Origin": "http://evil.example"}, {"Sec-Fetch-Site": "same-site"}, {"Referer": "http://evil.example/page"}],
)
def test_another_sites_page_cannot_act_with_the_cookie(locked, sign):
    browser = locked.stranger
    browser.post("/sign-in", data={"token": TOKEN})
    for path in ("/sign-out", "/warnings/x", "/api/v1/ingest"):
        assert browser.post(path, headers=sign).status_code == 403
    assert browser.post("/api/v1/ingest", headers={"Referer": f"{locked.service.url}/now"}).status_code == 200


def test_a_token_can_be_changed_live_but_never_lost(locked, tmp_path):
    client = locked.stranger
    client.post("/sign-in", data={"token": TOKEN})
    (tmp_path / "token").write_text(TOKEN[::-1])
    assert [client.get("/metrics", headers=bearer(each)).status_code for each in (TOKEN, TOKEN[::-1])] == [401, 200]
    locked.reconfigure("")
    assert "the token is gone" in locked.service.health["config"].error
    assert client.get("/metrics").status_code == 401
    (tmp_path / "token").unlink()
    assert client.get("/metrics").status_code == 503


@pytest.mark.parametrize(
    ("server", "said"),
    [
        ('open = true\npublic_url = "https://sitcast.example.org"', "a token is required"),
        ('open = true\ningest_token = { env = "LONG" }', "limits nothing"),
        ('token = { env = "LONG" }\ningest_token = { env = "LONG" }', "must differ"),
        ('token = { env = "SHORT" }', "16 or more"),
        (f'token = "{TOKEN}"', "does not belong in the config"),
        ('tls_cert = "none.pem"', "No such file"),
        ('tls_cert = "sitcast.toml"', "not a PEM certificate"),
    ],
)
def test_unsafe_settings_are_refused(tmp_path, monkeypatch, server, said):
    monkeypatch.setenv("LONG", TOKEN)
    monkeypatch.setenv("SHORT", "hunter2")
    (config := tmp_path / "sitcast.toml").write_text(f"[server]\n{server}")
    with (
        pytest.raises(SitcastError, match=said) as refused,
        open_service([], tmp_path / "store", config=config) as service,
        serving(service),
    ):
        pass
    assert TOKEN not in str(refused.value)


def test_tls(tmp_path, monkeypatch):
    monkeypatch.setenv("SITCAST_TOKEN", TOKEN)
    authority().issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(tmp_path / "server.pem")
    authority().configure_trust(trust := ssl.create_default_context())
    with served(tmp_path, config='[server]\ntls_cert = "server.pem"') as live:
        reply = httpx.post(f"{live.service.url}/sign-in", data={"token": TOKEN}, verify=trust, trust_env=False)
    assert live.service.url.startswith("https://")
    assert "Secure" in reply.headers["set-cookie"]
