"""The search, a source's page, the list of alerts, and links that add up."""

import csv
import html
import re

import pytest
from dashboard.served import ATTACKER, END, VICTIM, attack, history, served
from dashboard.test_pages import client_of, no_slow_work  # noqa: F401
from made_sites import alert, as_eve, at
from readers.samples import syslog

CONFIG = f"""asset = [{{ address = "{VICTIM}", name = "Shop" }}]
[[source]]
path = "logs"
tz = "UTC"
[[event]]
name = "Pen test"
host = "10.0.0.1"
start = 2026-03-11T09:00:00
end = 2026-03-11T18:00:00
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    calls = [
        alert(END - 30, source="10.0.0.1", target="192.0.2.99", target_port=443, signature="odd name", sid=sid)
        for sid in (20, 21)
    ]
    login = syslog(f"Accepted password for backup from {ATTACKER} port 4022 ssh2", at(END - 0.3), host="mail")
    logs = {"eve.json": history() + as_eve([*calls, *attack(target="10.0.0.3", hours=2)]), "auth.log": login + "\n"}
    with served(tmp_path_factory.mktemp("site"), logs, CONFIG) as site:
        site.client = client_of(site)
        yield site


@pytest.mark.parametrize(
    ("text", "leads_to"),
    [
        (".0.2 ", None),
        ("0.0.0.2", "host=Shop"),
        ("HOP", "host=Shop"),
        ("113.66", f"source={ATTACKER}"),
        ("back", "/alerts?user=backup"),
        ("web sh", "signature=web+shell&rule=1%3A7"),
        ("1:21", "signature=odd+name&rule=1%3A21"),
    ],
)
def test_the_search_finds_any_part_of_a_name(site, text, leads_to):
    page = site.client.get("/search", params={"q": text})
    assert page.status_code == 200
    assert leads_to in str(page.url) if leads_to else ">Shop</a>" in page.text and ">192.0.2.99</a>" in page.text


def test_a_sources_page_says_what_it_did_where_and_whether_it_will_be_back(site):
    page = site.client.get(f"/why?source={ATTACKER}&last=all").text
    assert re.search(r"be back\?</h2>\s*<div class=\"answer\">[<>&gtl;]*\d+%", page)
    assert all(text in page for text in ("60 alerts", "1 login record", ">Shop</a>", ">web shell</a>"))
    listed = site.client.get("/api/v1/alerts", params={"source": ATTACKER, "last": "all", "limit": 1000}).json()
    assert (listed["alerts"], listed["context"], len(listed["rows"])) == (60, 1, 61)


def test_outbound_alerts_name_a_destination_and_their_rule(site):
    page = site.client.get("/why?host=10.0.0.1&service=outbound&last=all").text
    assert "1:20</span>" in page and "1:21</span>" in page
    page = site.client.get("/why?host=10.0.0.1&service=outbound&signature=odd+name&rule=1:20&last=all").text
    assert re.search(r'192\.0\.2\.99</a> <span class="tag">destination', page)


def test_each_number_on_a_warning_leads_to_a_page_that_adds_up_to_it(site):
    warning = next(each for each in site.service.warnings() if each["host_count"] > 1)
    causes = site.client.get(f"/warnings/{warning['id']}").text.partition('id="causes"')[2].partition("</section>")[0]
    rows = re.findall(r'<td class="text"><a href="([^"]+)".*?"number">([\d,]+)<', causes)
    assert len(rows) >= 5
    for link, alerts in rows:
        page = site.client.get(html.unescape(link)).text
        assert re.search(r'<td>Total</td>.*?"number">([\d,]+)<', page)[1] == alerts, link
        assert f">{alerts} alert" in site.client.get(html.unescape(link).replace("/why", "/alerts")).text


def test_an_event_is_drawn_only_on_its_own_hosts_chart(site):
    drawn = ["Pen test" in site.client.get(view).text for view in ("/why?host=10.0.0.1", "/why?host=Shop", "/now")]
    assert drawn == [True, False, False]


def test_each_table_has_an_export_that_names_its_host_and_time(site):
    export = site.client.get("/why?host=Shop&start=2026-03-11T13:00&end=2026-03-11T15:00&format=csv&table=signature")
    assert "by-signature-Shop-20260311T1300-20260311T1500.csv" in export.headers["content-disposition"]
    assert next(csv.DictReader(export.text.splitlines()))["signature"] == "web shell"


def test_old_warnings_follow_a_change_of_zone(tmp_path):
    with served(tmp_path, {"eve.json": history()}) as site:
        config = site.folder / "sitcast.toml"
        config.write_text(config.read_text().replace("Europe/Berlin", "Asia/Tokyo"))
        for _ in range(2):
            site.service.reconfigure()
        assert {each[key][-6:] for each in site.service.warnings() for key in ("opened", "since")} == {"+09:00"}
