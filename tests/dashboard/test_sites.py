"""Sites never mix."""

import html
import re

import pytest
from dashboard.served import END, VICTIM, history, served
from dashboard.test_pages import VIEWS, client_of, no_slow_work  # noqa: F401
from made_sites import alert, as_eve

CONFIG = """
[[source]]
path = "logs/acme.json"
site = "acme"
[[source]]
path = "logs/umbrella.json"
site = "umbrella"
[[source]]
path = "logs/secret-missing.json"
site = "umbrella"
[[source]]
path = "logs/secret-unread.json"
site = "hooli"
[[event]]
name = "Secret migration"
host = "10.9.9.9"
start = 2026-03-11T09:00:00
end = 2026-03-11T18:00:00
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    secret = as_eve([alert(END - 1, target="10.9.9.9", signature="secret rule", source="203.0.113.200")])
    with served(tmp_path_factory.mktemp("sites"), {"acme.json": history(), "umbrella.json": secret}, CONFIG) as site:
        site.client = client_of(site)
        mute = {"host": "10.9.9.9", "hours": "01:00-02:00", "reason": "Secret scanner", "name": "Kim"}
        site.entry = site.client.post("/api/v1/tuning?site=umbrella", json=mute).json()
        site.step()
        yield site


def test_no_page_or_export_tells_of_another_site(site):
    others = "/attackers", "/tuning", "/tuning?format=toml", "/tuning?format=csv", "/search?q=rule", "/api/v1/tuning"
    for view in (*(each for each in VIEWS if each != "/sites"), *others):
        page = site.client.get(f"{view}{'&' if '?' in view else '?'}site=acme")
        assert page.status_code == 200 and not re.search("(?i)secret|10.9.9.9", page.text), view
    assert "Secret migration" not in site.client.get("/report?site=acme").text
    own = site.client.get("/why?site=umbrella&host=10.9.9.9").text
    assert "secret-missing.json" in own and "Secret migration" in own and "secret-unread" not in own
    assert "umbrella" not in site.client.get("/api/v1/now?site=amce").text


def test_a_rule_is_made_and_ended_for_its_own_site_alone(site):
    assert site.client.post(f"/api/v1/tuning/{site.entry['id']}/end?site=acme", json={"name": "Kim"}).status_code == 404
    assert site.service.views["acme"].situation.site.site.mutes == ()
    assert 'site = "acme"' in html.unescape(site.client.get("/mute?site=acme&signature=policy").text)


def test_a_site_with_no_readable_log_is_listed_as_unknown(site):
    assert {each["site"]: each["level"] for each in site.client.get("/api/v1/sites").json()}["hooli"] == "unknown"
    assert re.search("<strong>hooli</strong>.*?secret-unread.json", site.client.get("/sites").text, re.S)
    assert "has read no record of this site" in site.client.get("/now?site=hooli").text


def test_a_page_never_turns_into_another_sites(site):
    assert site.client.get("/now").url.path == "/sites"
    page = html.unescape(site.client.get(f"/why?site=acme&last=7d&measure=alerts&host={VICTIM}").text)
    assert '"/why?site=umbrella&last=7d&measure=alerts">umbrella' in page
