"""An intrusion, from the first page to its close."""

import html
import re

import pytest
from dashboard.served import ATTACKER, END, VICTIM, served
from dashboard.test_pages import client_of, no_slow_work, warning_link  # noqa: F401
from made_sites import alert, as_eve, at
from readers.samples import ATTACKER as GUESSER
from readers.samples import failed, syslog

from sitcast.app.views.break_ins import by_urgency
from sitcast.render.answers import answers

CALL = {"source": VICTIM, "target": ATTACKER, "target_port": 4444, "severity": "high"}
STORY = [
    alert(
        END - 2, signature="ET EXPLOIT Remote code execution attempt", sid=1, source=ATTACKER, target=VICTIM, count=3
    ),
    *(alert(END - 1.9 + step / 60, signature="ET MALWARE Example CnC Checkin", sid=2, **CALL) for step in range(4)),
    alert(END - 1, signature="policy", sid=3, target="10.0.0.3", severity="low"),
]


@pytest.fixture
def site(tmp_path):
    with served(tmp_path, {"eve.json": as_eve(STORY)}) as site:
        site.client = client_of(site)
        (site.intrusion,) = site.client.get("/api/v1/warnings?kind=intrusion").json()
        site.page = f"/warnings/{site.intrusion['id']}"
        yield site


def first_answer(site):
    return re.search(r'<h2>(.*?)</h2>\s*<div class="answer[^>]*>(.*?)<', site.client.get("/").text).groups()


def test_each_step_leads_to_its_alerts(site):
    steps = re.findall(r'step-alerts" href="([^"]+)">(\d+) ', site.client.get(site.page).text)
    assert [count for _, count in steps] == ["3", "4"]
    for link, count in steps:
        assert f'id="total">{count} alerts' in site.client.get(html.unescape(link)).text


def test_a_confirmed_intrusion_marks_its_host_until_it_is_closed(site):
    def standing():
        (row,) = (row for row in site.client.get("/api/v1/drivers").json()["rows"] if row["host"] == VICTIM)
        metrics = re.findall(r'sitcast_intrusions{.*state="(\w+)"} 1', site.client.get("/metrics").text)
        return first_answer(site)[1], row["intrusion"], metrics, ">Compromised<" in site.client.get("/why").text

    assert first_answer(site)[0] == "Has anyone got in?"
    assert standing() == ("Probably yes", "suspected", ["suspected"], False)
    site.client.post(site.page, data={"name": "Kim", "do": "confirmed"})
    assert standing() == ("Yes", "confirmed", ["confirmed"], True)
    site.client.post(site.page, data={"name": "Kim", "do": "close"})
    assert standing()[1:] == (None, [], False)
    assert site.client.get("/api/v1/break-ins").json()["answer"] == "earlier"


def test_a_low_level_never_headlines_an_open_break_in():
    now = {"risk": None, "level": "normal", "unusual": None}
    data = dict.fromkeys(("sensors", "files", "missing_alerts", "outages"), ())
    data |= dict.fromkeys(("rejected", "unassigned", "home_inferred", "records", "alerts", "watched"), 0)
    found = {"now": now, "outlook": None, "track_record": None, "data": data}
    assert answers(found, [])[0].headline == "normal"
    assert answers(found, [{"resolved": None}])[0].headline == "Quiet, but broken into"


def test_the_worst_open_break_in_comes_first():
    ended, mild, grave = (
        {"resolved": resolved, "level": level, "opened": opened}
        for resolved, level, opened in [("4", "severe", "1"), (None, "high", "2"), (None, "severe", "3")]
    )
    assert sorted([ended, mild, grave], key=by_urgency) == [grave, mild, ended]


def test_more_of_the_same_evidence_does_not_reopen_a_false_alarm(site):
    site.client.post(site.page, data={"name": "Kim", "do": "false alarm"})
    site.hour += 1
    site.add(as_eve([STORY[1] | {"time": alert(END + 0.5)["time"]}]))
    assert site.client.get("/api/v1/warnings?open=true&kind=intrusion").json() == []
    assert first_answer(site)[1] == "No sign of it"


def test_a_mute_of_its_evidence_needs_confirming_and_changes_no_story(site):
    mute = {"name": "Kim", "reason": "Noise"}
    assert site.client.post("/api/v1/tuning", json=mute | {"signature": "policy"}).status_code == 200
    for covering in ({"signature": "1:2"}, {"source": ATTACKER}, {"host": "10.0.0.0/24"}):
        assert site.client.post("/api/v1/tuning", json=mute | covering).status_code == 409
        assert site.client.post("/tuning", data=mute | covering).status_code == 400
        assert "covers evidence of an intrusion" in site.client.get("/mute", params=covering).text
    assert site.client.post("/tuning", data=mute | {"signature": "1:2", "confirm": "true"}).status_code == 200
    site.step()
    after = site.client.get(f"/api/v1{site.page}").json()
    assert (after["story"], after["resolved"]) == (site.intrusion["story"], None)


def test_a_guessed_password_leads_to_the_failures_and_the_login(tmp_path):
    guesses = [syslog(failed(port=5000 + number), at(END - 1 + number / 3600)) for number in range(60)]
    login = syslog(f"Accepted password for root from {GUESSER} port 6000 ssh2", at(END - 0.9))
    config = '[[source]]\npath = "logs"\ntz = "UTC"\nyear = 2026'
    with served(tmp_path, {"auth.log": "\n".join([*guesses, login, ""])}, config) as site:
        client = client_of(site)
        page = client.get(warning_link(client)).text
        steps = re.findall(r'step-alerts" href="([^"]+)">(\d+) ', page)
        totals = [re.search(r'id="total">([^<]*)', client.get(html.unescape(link)).text)[1] for link, _ in steps]
    assert [count for _, count in steps] == ["60", "1"]
    assert totals == ["60 alerts", "1 alert"]


def test_the_services_first_log_line_names_the_intrusion(tmp_path, caplog):
    with caplog.at_level("INFO", "sitcast"), served(tmp_path, {"eve.json": as_eve(STORY)}):
        assert "including 1 intrusion" in caplog.text
