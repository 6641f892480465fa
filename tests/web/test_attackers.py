import pytest
from live.stepped import CONFIG, NOW, everyday
from made_sites import alert
from web.serving import bearer, served

LIST, LIST_TOKEN = "/api/v1/firewall-list", "a-token-for-the-firewall"
SERVER = '[server]\nlist_token = { env = "LIST" }\n'
REGULAR, ADMIN = "203.0.113.1", "203.0.113.2"


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LIST", LIST_TOKEN)
        with served(tmp_path_factory.mktemp("attackers"), config=CONFIG + SERVER) as live:
            live.write(
                everyday() + [alert(hour + 0.5, source=each) for hour in range(NOW) for each in (REGULAR, ADMIN)]
            )
            live.write([alert(NOW - hour - 0.5, source=f"2001:db8::{hour + 1}") for hour in range(9)], "v6.json")
            login = f"2026-03-03T10:00:00+00:00 web1 sshd[7]: Accepted publickey for ann from {ADMIN} port 4022 ssh2\n"
            (live.logs / "auth.log").write_text(login)
            live.step()
            yield live


def test_the_api_lists_attackers_with_a_record(live):
    found = live.client.get("/api/v1/attackers?size=3").json()
    assert found["attackers"][0]["source"] == REGULAR and len(found["attackers"]) == 3
    assert found["never_listed"] == {"has logged in": 1} and found["record"]["days"] == 6
    assert live.client.get("/api/v1/attackers?horizon=9d").status_code == 400


def test_one_source_has_a_chance_even_if_it_is_never_listed(live):
    admin = live.client.get(f"/api/v1/attackers/{ADMIN}").json()
    assert admin["chance"] > 0.9 and admin["never_listed"] == "has logged in"
    for spelling in ("2001:db8::/64", "2001:DB8:0::77"):
        assert live.client.get(f"/api/v1/attackers/{spelling}").json()["source"] == "2001:db8::/64"
    for unknown in ("192.0.2.1", "10.0.0.1", "999.1.1.1"):
        assert live.client.get(f"/api/v1/attackers/{unknown}").status_code == 404


def test_the_list_token_fetches_the_list_and_nothing_else(live):
    entries = live.stranger.get(LIST, auth=("firewall", LIST_TOKEN)).text.splitlines()
    assert entries[0] == REGULAR and ADMIN not in entries
    assert live.stranger.get(LIST, headers=bearer(LIST_TOKEN)).text.splitlines() == entries
    assert live.stranger.get(LIST).headers["www-authenticate"].startswith("Basic")
    for wrong in ("x" * 20, "", live.service.config.tokens()["token"]):
        assert live.stranger.get(LIST, auth=("firewall", wrong)).status_code == 401
    assert live.stranger.get(LIST, headers={"Authorization": "Basic ="}).status_code == 401
    for path in ("/api/v1/attackers", "/api/v1/warnings", "/metrics", "/attackers", f"{LIST}/"):
        assert live.stranger.get(path, headers=bearer(LIST_TOKEN)).status_code == 403
        assert live.stranger.get(path, auth=("firewall", LIST_TOKEN)).status_code in (303, 401)
    assert live.stranger.post("/api/v1/ingest", headers=bearer(LIST_TOKEN)).status_code == 403


def test_the_page_shows_the_list_and_never_the_token(live):
    page = live.client.get("/attackers").text
    assert REGULAR in page and ADMIN not in page and "Would have stopped" in page
    assert "firewall:LIST_TOKEN@" in page and LIST_TOKEN not in page
    assert "source=2001%3Adb8%3A%3A9" in page  # a /64 leads to one of its addresses
    assert live.client.get("/attackers?format=text&size=1").text == f"{REGULAR}\n"
    assert live.client.get("/attackers?size=many").status_code == 400


def test_an_allowed_address_leaves_the_list_at_once(live):
    live.service._attackers.renew(live.service.views, live.service.snapshot)
    live.reconfigure(CONFIG.replace("[warnings]", f'[warnings]\nallow = "{REGULAR}"') + SERVER)
    live.step()
    assert REGULAR not in live.client.get(LIST).text.splitlines()


def test_the_list_of_logs_that_have_ended_has_expired(tmp_path):
    with served(tmp_path, hour=NOW + 24 * 60) as live:
        live.write(everyday(0, 30))
        live.step()
        assert live.client.get("/api/v1/attackers").json()["attackers"]
        assert live.client.get(LIST).text.startswith("# The logs have ended")
        assert "add element" not in live.client.get(f"{LIST}?format=nft").text
