"""What people did, in the reports of the command, the API and the dashboard."""

import tarfile
from pathlib import Path

import pytest
from made_sites import at
from report.breached import BREAK_IN, QUICK, VICTIM, break_in, first_page, trickle
from web.serving import served

import sitcast
from sitcast.risk.settings import Mute

pytestmark = pytest.mark.filterwarnings("ignore::sitcast.SitcastWarning")
NOW = BREAK_IN + 1


@pytest.fixture
def live(tmp_path):
    with served(tmp_path, hour=BREAK_IN, config=QUICK + '[[source]]\npath = "logs"', follow=False) as live:
        live.write(trickle(BREAK_IN - 72, BREAK_IN))
        live.step()
        live.write([*trickle(BREAK_IN, NOW), *break_in()])
        live.step(NOW)
        (live.intrusion,) = (each["id"] for each in live.warnings() if each["kind"] == "intrusion")
        yield live


def page_of(live):
    return first_page(live.client.get("/report?since=2d").text)


def from_store(live, **options):
    return sitcast.report(store=live.store, config=live.config, since="2d", **options)


def test_verdicts_closes_and_notes_are_what_was_done(live):
    assert "0 of 1 warning taken up" in page_of(live)
    live.service.act(live.intrusion, "confirmed", "Kim", "It is real.")
    live.step(NOW, seconds=30)
    live.service.act(live.intrusion, "close", "Ann", "Rebuilt <b>it</b>.")
    page = page_of(live)
    assert f"Yes: {VICTIM}" in page and "was broken into" in page and "Closed by Ann" in page
    assert "1 of 1 warning taken up 1 confirmed, 1 closed." in page and "Rebuilt <b>it</b>." in page

    served, stored = live.client.get("/api/v1/report?since=2d").json(), from_store(live)
    assert [row["name"] for row in stored["response"]["actions"]] == ["Ann", "Kim"]
    assert all(served[key] == stored[key] for key in ("response", "break_ins", "hosts", "attackers", "pages"))
    assert first_page(live.client.get("/api/v1/report?since=2d&format=html").text) == page

    before_the_close = from_store(live, until=at(NOW + 0.001))
    assert (before_the_close["response"]["closed"], before_the_close["break_ins"]["answer"]) == (0, "yes")


def test_a_false_alarm_is_no_break_in(live):
    live.service.act(live.intrusion, "false alarm", "Kim", "Our own test.")
    assert "No sign of it" in page_of(live) and "1 false alarm" in page_of(live)
    assert from_store(live)["period"]["current"]["intrusions"] == 0


def test_new_evidence_reopens_a_break_in_while_the_service_is_down(live):
    live.service.act(live.intrusion, "close", "Kim", "")
    live.write([*trickle(NOW, NOW + 50), *break_in(NOW + 49)])
    live.service.stop()
    sitcast.ingest(live.logs, store=live.store)
    assert from_store(live)["break_ins"]["answer"] == "yes"


def test_a_later_mute_does_not_undo_a_break_in(live):
    live.service.apply(Mute(reason="Too loud", signature="1:9", site="default"), "Kim")
    live.step(NOW + 0.1)
    assert f"Probably yes: {VICTIM}" in page_of(live) and "Kim muted “1:9”: Too loud" in page_of(live)
    assert from_store(live)["break_ins"]["intrusions"][0]["id"] == live.intrusion


def test_a_missing_source_is_told_at_the_top(live):
    live.reconfigure(live.config.read_text() + '\n[[source]]\npath = "gone.json"')
    live.step()
    assert page_of(live).startswith("1 source of logs cannot be read") and "gone.json" in page_of(live)
    assert "gone.json" in from_store(live)["data"]["missing_sources"][0]
    assert live.client.get("/api/v1/report?since=soon").status_code == 400


def test_a_released_stores_acknowledgements_count(tmp_path):
    with tarfile.open(Path(__file__).parents[1] / "store/released/format-1.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    found = sitcast.report(store=tmp_path / "store", site="default", model="recent-quantiles", tz="UTC")
    assert [row["action"] for row in found["response"]["actions"]] == ["acknowledge"]
