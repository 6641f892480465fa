import csv
import html
import re
import shlex
from datetime import timedelta
from io import BytesIO

import pytest
from dashboard.served import END, MARKUP, VICTIM, attack, history, marked_up, served
from fastapi.testclient import TestClient
from made_sites import alert, as_eve
from notify.samples import warning

from sitcast.app.live.background import BackgroundJobs, Job
from sitcast.simulate import rules
from sitcast.simulate.eve import write_eve
from sitcast.simulate.feed import Feed
from sitcast.simulate.site import Scenario
from sitcast.store.service import outbox
from sitcast.web.app import create_app

VIEWS = [
    "/",
    "/now?ahead=7d",
    "/sites",
    "/why",
    "/why?last=all&measure=alerts",
    "/warnings",
    "/mute",
    "/trust",
    "/alerts",
]


@pytest.fixture(autouse=True)
def no_slow_work(monkeypatch):
    monkeypatch.setattr(BackgroundJobs, "ask", lambda *_: Job())


def client_of(site):
    return TestClient(create_app(site.service), "http://localhost")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    formula = as_eve(attack(signature="=cmd()", sid=9, hours=1))
    with served(tmp_path_factory.mktemp("site"), {"eve.json": history() + formula} | marked_up()) as site:
        yield client_of(site)


def links(page):
    return {html.unescape(link) for link in re.findall(r'href="(/[^"#]*)', page)}


def warning_link(client):
    return min(link for link in links(client.get("/").text) if link.startswith("/warnings/"))


def test_every_link_leads_to_a_page_with_its_zone_and_no_live_markup(client):
    pages = {view: client.get(view) for view in VIEWS}
    pages |= {link: client.get(link) for link in links(pages["/"].text + pages["/why"].text)}
    for link, page in pages.items():
        assert page.status_code == 200, link
        if page.headers["content-type"].startswith("text/html"):
            assert "Europe/Berlin" in page.text and "<img src=x" not in page.text, link
    assert "script-src 'self';" in pages["/"].headers["content-security-policy"]
    assert f"host {MARKUP}" in html.unescape(pages["/why"].text)


def test_every_view_exports_csv(client):
    for view in (*VIEWS, warning_link(client)):
        export = client.get(f"{view}{'&' if '?' in view else '?'}format=csv")
        assert export.headers["content-type"].startswith("text/csv") and export.text.count("\n") > 1, view


def test_an_export_has_all_the_parts_and_no_formula(client):
    export = client.get("/why", params={"host": VICTIM, "service": "tcp/80", "format": "csv", "rows": 1}).text
    assert {row["signature"] for row in csv.DictReader(export.splitlines())} == {"web shell", "'=cmd()", "policy"}


@pytest.mark.parametrize(
    ("address", "status", "said"),
    [
        ("/why?last=soon", 400, "not a duration"),
        ("/why?start=2026-03-05&end=2026-03-04", 400, "after the start"),
        ("/why?start=9999-12-31T23:59-23:00", 400, "history runs from"),
        ("/why?rows=²", 400, "from 1 to 1000"),
        ("/why?host=nobody", 404, "nobody"),
        ("/why?signature=never&source=nobody", 200, "No alerts in this time"),
        ("/why?find=zzz", 200, "Nothing at this site matches"),
        ("/wranings", 404, "no view at this address"),
        ("/now?site=mars", 404, "no site"),
        ("/warnings/0123", 404, "no warning"),
        ("/warnings?show=x", 400, "one of all"),
        ("/mute?source=203.0.113.2511", 400, "Source: &#39;203.0.113.2511&#39; is not an address"),
        ("/mute?source=203.0.113.*", 400, "is not an address"),
        ("/mute?host=10.0.0.0/33", 400, "Host: "),
        ("/mute?host=wbe", 400, "no host of this site is called"),
        ("/mute?signature=1:7&host=any&source=Any&hours=all", 200, "Replaying"),
        ("/mute?signature=1:7&expires=soon", 400, "Expires: "),
        ("/event?start=2026-03-05&end=2026-03-04", 400, "End: "),
        ("/mute?hours=late", 400, "not a span of the day"),
    ],
)
def test_a_wrong_address_gets_a_page_that_says_why(client, address, status, said):
    page = client.get(address)
    assert page.status_code == status and said in page.text


def test_acknowledging_needs_a_name(client):
    link = warning_link(client)
    assert client.post(link, data={"name": " ", "note": "x"}).status_code == 400
    assert "Checked \\u202e" in client.post(link, data={"name": "Kim", "note": "Checked \u202e"}).text
    assert client.get(f"/api/v1{link}").json()["acknowledged"]["name"] == "Kim"


def test_scripts_are_compressed_and_kept(client):
    script = client.get(re.search(r'src="(/static/plotly[^"]*)', client.get("/").text)[1])
    assert script.headers["content-encoding"] == "gzip" and "immutable" in script.headers["cache-control"]
    assert client.get("/static/assets.py").status_code == 404


@pytest.mark.parametrize(
    ("lines", "every", "said"),
    [
        ("", "1h", "its store is empty"),
        (as_eve([alert(END - 0.5)]), "1h", "too short"),
        (
            '{"timestamp":"2026-03-11T14:30:00.000000+0000","event_type":"stats","stats":{"uptime":1}}\n',
            "1h",
            "No alerts in this time",
        ),
        (history(), "1d", "Risk and its forecast"),
        (history(), "1w", "too little history"),
    ],
    ids=["empty", "one alert", "no alert", "days", "weeks"],
)
def test_every_view_stands_on_little_data(tmp_path, lines, every, said):
    with served(tmp_path, {"eve.json": lines}, f'every = "{every}"\n[[source]]\npath = "logs"') as site:
        client = client_of(site)
        assert said in client.get("/").text
        for view in (*VIEWS, "/report", "/now?format=csv", "/trust?format=csv", "/mute?format=csv", "/why?format=csv"):
            assert client.get(view).status_code == 200, view


def test_the_command_that_an_empty_store_offers_works_beside_the_service(tmp_path, cli):
    (log := tmp_path / "elsewhere.json").write_text(as_eve([alert(END - 0.5)]))
    with served(tmp_path, {"eve.json": ""}) as site:
        command = html.unescape(re.search(r">sitcast (ingest [^<]*)", client_of(site).get("/").text)[1])
        assert cli(*shlex.split(command.replace("/var/log/suricata", str(log))))[0] == 0
        site.step()
        assert "Has anyone got in?" in client_of(site).get("/").text


def test_a_sites_report_names_no_other_sites_files(tmp_path):
    logs = {"acme.json": as_eve([alert(END - 1)]), "umbrella.json": as_eve([alert(END - 2)]) + '{"timestamp":\n'}
    config = "\n".join(f'[[source]]\npath = "logs/{name}"\nsite = "{name[:-5]}"' for name in logs)
    with served(tmp_path, logs, config) as site:
        client = client_of(site)
        assert "umbrella.json" in client.get("/trust?site=umbrella").text
        for page in (client.get(f"/{name}?site=acme").text for name in ("report", "trust")):
            assert "umbrella.json" not in page
            assert "1 record: 1 alert" in page


def test_a_failing_channel_shows_on_the_dashboard(tmp_path):
    config = '[[source]]\npath = "logs"\n[[notify]]\ntype = "slack"\nurl = { env = "NEVER_READ" }'
    with served(tmp_path, {"eve.json": history()}, config) as site:
        with site.service.state.transaction() as db:
            outbox.enqueue(db, ["slack"], "opened", warning(), site.service.clock())
            outbox.note_failure(db, "slack", "hooks.example answered 404", 0)
        page = client_of(site).get("/").text
    assert "hooks.example answered 404. It is tried again, with 1 message waiting." in page


def test_logs_that_have_ended_come_after_live_sites_and_say_when(tmp_path):
    logs = {"old.json": as_eve([alert(-1000 + 0.5, severity="high", count=50)]), "new.json": as_eve([alert(END - 0.1)])}
    config = "".join(f'[[source]]\npath = "logs/{name}.json"\nsite = "{name}"\n' for name in ("old", "new"))
    with served(tmp_path, logs, config) as site:
        page = client_of(site).get("/sites").text
    assert re.findall(r"<strong>(new|old)</strong>", page) == ["new", "old"]
    assert "Logs ended Mon 19 Jan 2026, 09:30" in page


def test_the_live_demo_writes_each_line_once_and_goes_on_past_its_end():
    scenario = Scenario(days=2, hosts=5)
    scenario = Scenario(days=2, hosts=5, break_in=scenario.end - timedelta(minutes=1))
    whole, live = BytesIO(), BytesIO()
    write_eve(scenario, whole)
    feed = Feed(scenario, live)
    for hours in (-30, -30, -24, -1):
        feed.write_until(scenario.end + timedelta(hours=hours))
    assert len(live.getvalue()) < len(whole.getvalue()) and whole.getvalue().startswith(live.getvalue())
    feed.write_until(scenario.end + timedelta(hours=2))
    before, later = live.getvalue()[: whole.tell()], live.getvalue()[whole.tell() :].decode()
    assert before == whole.getvalue()
    assert rules.GUESSING.signature in later and rules.WEB_SHELL.signature not in later
