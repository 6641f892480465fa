"""The warning as users get it."""

from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from intrusion.records import CONTROL, EXPLOIT, VICTIM, called, found, logged, login, site_of, tries
from intrusion.test_evidence import BREAK_INS, ROOT, attacked, replied
from made_sites import alert, as_eve, at, office, warnings_of
from typer.testing import CliRunner

import sitcast
from sitcast.cli import app
from sitcast.core.grid import micros
from sitcast.core.warning import SiteWarning
from sitcast.intrusion.finder import IntrusionFinder
from sitcast.notify.message import Message

DAY = 24 * 60
QUICK = {"warnings": {"model": "recent-quantiles"}}
STORY = [
    attacked(1),
    called(3, CONTROL, count=4),
    attacked(20, "ET SCAN Example", target="10.0.0.5"),
    called(30, EXPLOIT, target="10.0.0.6", target_port=445),
    replied(12 * DAY, ROOT),
]


def test_one_warning_tells_each_stage_even_days_later():
    (warning,) = warnings_of(STORY, QUICK, "intrusion")
    assert (warning["hosts"][0]["host"], warning["opened"]) == (VICTIM, at(3 / 60).isoformat())
    assert [(step["stage"], step["peer"], step["count"]) for step in warning["story"]] == [
        ("initial access", "203.0.113.9", 1),
        ("command and control", "198.51.100.7", 4),
        ("lateral movement", "10.0.0.6", 1),
        ("privilege escalation", "203.0.113.9", 1),
    ]
    assert warning["summary"] == (
        "10.0.0.1 is probably compromised: an exploit attempt (Example Remote Code Execution) on Mon 2 Mar 2026, "
        "00:01, then a control channel (Example CnC Beacon), and later a root shell."
    )
    assert [each["text"].split(":")[0] for each in warning["updates"]] == ["Lateral movement", "Privilege escalation"]
    assert [each["level"] for each in warning["escalations"]] == ["severe"]
    assert [(row["host"], row["by"]) for row in warning["touched"]] == [
        ("10.0.0.5", "203.0.113.9"),
        ("10.0.0.6", VICTIM),
    ]
    text = Message("1", "opened", datetime.now(UTC), SiteWarning(**warning)).text
    assert all(part in text for part in (warning["reason"], "a root shell, peer 203.0.113.9", "10.0.0.6 by 10.0.0.1"))


def test_what_an_intruder_does_after_logging_in_joins_the_story():
    habit = [logged(60 * hour, "sudo to root", user="ann", count=0) for hour in range(-9, 0)]
    after = [logged(31, "sudo to root", user="ann", count=0), logged(32, "Account created", user="eve", count=0)]
    others = [login(-600, "20.0.0.1"), logged(33, "sudo to root", user="root", count=0)]
    (intrusion,) = found([*habit, *tries(12), login(30), *after, *others])
    assert [(sign.stage, sign.user) for sign in intrusion.new_stages] == [
        ("privilege escalation", "ann"),
        ("persistence", "eve"),
    ]


def test_an_attempt_on_another_address_a_moment_before_is_the_way_in():
    (intrusion,) = found([attacked(2.5, target="10.0.0.9"), called(3, CONTROL), attacked(4)])
    assert intrusion.steps[0].first.kind == "an exploit attempt on 10.0.0.9"


def test_it_is_open_for_a_week_after_its_last_evidence():
    def resolved(days):
        return warnings_of([called(0, CONTROL), alert(days * 24)], QUICK, "intrusion")[0]["resolved"]

    assert (resolved(6.9), resolved(7.1)) == (None, at(7 * 24).isoformat())


def test_it_takes_in_its_victims_surge():
    flood = [called(9 * DAY + 600 + n, CONTROL, severity="high", count=50) for n in range(5)]
    warnings = {each["kind"]: each for each in warnings_of(office(10) + flood, QUICK)}
    assert (warnings["intrusion"]["paged"], warnings["surge"]["paged"]) == (True, False)
    assert warnings["intrusion"]["surges"] == [warnings["surge"]["id"]]


MIXED = [record for records, _ in BREAK_INS.values() for record in records] + tries(3) + [login(700)]


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(MIXED), min_size=4, max_size=14, unique_by=id))
def test_no_later_record_moves_the_opening_and_the_order_of_arrival_does_not_matter(records):
    whole, finder, half = found(records), IntrusionFinder(), len(records) // 2
    finder.find(site_of(records[:half]))
    assert finder.find(site_of(records), min(micros(each["time"]) for each in records[half:])) == whole
    for intrusion in whole:
        for end, expected in ((intrusion.opened, []), (intrusion.opened + 1, [intrusion.opened])):
            if known := [each for each in records if micros(each["time"]) < end]:
                assert [each.opened for each in found(known) if each.host == intrusion.host] == expected


@pytest.mark.parametrize("minutes", [[0, 0.5, 1.2, 3, 9.9, 10.1, 12, 31], [12, 14, 3, 13.5, 25, 11, 24.5, 2, 45, 26]])
def test_alerts_that_arrive_one_by_one_in_the_same_ten_minutes_are_each_counted_once(minutes):
    records, finder = [called(minute, CONTROL) for minute in minutes], IntrusionFinder()
    for arrived, record in enumerate(records, 1):
        [intrusion] = finder.find(site_of(records[:arrived]), micros(record["time"]))
        assert [intrusion] == found(records[:arrived])
        assert sum(sign.alerts for sign in intrusion.signs) == arrived


def test_the_report_answers_first_whether_anyone_got_in(tmp_path):
    log, page = tmp_path / "eve.json", tmp_path / "report.html"
    log.write_text(as_eve([called(0, f"{CONTROL} <script>", severity="low"), alert(30, severity="low")]))
    result = CliRunner().invoke(app, ["report", str(log), "--fail-on", "high", "-o", str(page)])
    assert result.exit_code == 1
    assert result.stdout.index("Has anyone got in? PROBABLY YES") < result.stdout.index("How bad is it now?")
    html = page.read_text("utf-8")
    assert "Beacon &lt;script&gt;" in html
    assert html.index("Has anyone got in?") < html.index("How bad is it now?")


def test_the_block_list_has_who_came_in_and_not_whom_the_victim_called(tmp_path):
    log = tmp_path / "eve.json"
    log.write_text(as_eve([attacked(1, source="20.0.0.9"), called(3, CONTROL, target="20.0.0.7")]))
    assert sitcast.replay(log, block_list=tmp_path / "list")["block_list"] == ["20.0.0.9"]


def test_logs_that_could_show_nothing_give_no_all_clear(tmp_path):
    log = tmp_path / "auth.log"
    failure = "2026-03-02T10:00:00+00:00 web sshd[1]: Failed password for ann from 203.0.113.9 port 4000 ssh2\n"
    log.write_text(failure)
    assert sitcast.report(log)["break_ins"]["answer"] == "cannot tell"
    log.write_text(failure + failure.replace("Failed", "Accepted"))
    answer = sitcast.report(log)["break_ins"]
    assert answer["answer"] == "no sign"
    assert "no IDS alert" in answer["blind_spots"][0]
