"""`report --since`, and the first page."""

import json
import re
from datetime import timedelta

import pytest
from made_sites import alert, as_eve, at
from report.breached import CONTROLLER, VICTIM, break_in, first_page, trickle

import sitcast
from sitcast.core.errors import SitcastError

pytestmark = pytest.mark.filterwarnings("ignore::sitcast.SitcastWarning")
QUICK = {"tz": "UTC", "model": "recent-quantiles"}
END = 18 * 24


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """Four alerts an hour, and eight in the last week. The break-in is on the eighth day, and a gap on the third."""
    steady = [*trickle(0, 50), *trickle(60, END), *trickle(END - 168, END, target="10.0.0.3", source="203.0.113.4")]
    (path := tmp_path_factory.mktemp("period") / "eve.json").write_text(as_eve([*steady, *break_in()]))
    return path


def reported(log, tmp_path, **options):
    found = sitcast.report(log, tmp_path / "report.html", **QUICK | options)
    return found, first_page((tmp_path / "report.html").read_text("utf-8"))


def test_unread_events_make_the_data_incomplete_for_the_manager_too(log, tmp_path):
    line = "2026-03-02T10:00:00+00:00 gate doord[1]: denied a badge from 192.0.2.1\n"
    (tmp_path / "door.log").write_text(line * 50)
    assert "Was the data complete? Only in part" in reported([log, tmp_path / "door.log"], tmp_path)[1]


def test_a_week_is_counted_and_compared_with_the_one_before(log, tmp_path):
    found, page = reported(log, tmp_path, since="7d", until=at(END))
    current, previous = found["period"]["current"], found["period"]["previous"]
    assert (found["start"], previous["start"]) == (at(END - 168).isoformat(), at(END - 336).isoformat())
    assert (current["alerts"], found["hosts"]["alerts"], previous["alerts"]) == (8 * 168, 8 * 168, 4 * 168 + 2)
    assert (current["intrusions"], previous["intrusions"]) == (0, 1)
    assert sum(row["alerts"] for row in found["period"]["bars"]["rows"]) == 12 * 168 + 2
    assert len(found["history"]["times"]) == 168 and CONTROLLER not in page
    assert "No new sign" in page and f"there was a break-in on {VICTIM}" in page
    assert "Was the data complete? Yes" in page and "gap" not in page


def test_a_breached_log_that_ends_quietly_is_not_headlined_normal(log, tmp_path, cli):
    found, page = reported(log, tmp_path)
    assert found["now"]["level"] in ("calm", "normal")
    assert f"Has anyone got in? Probably yes: {VICTIM}" in page and f"{CONTROLLER} break-in" in page
    assert re.search(r"These logs are old: they end on 19 Mar 2026, [\d,]+ (days|years) ago", page)
    assert "One gap, of 10 hours" in page and "Not recorded" in page
    assert not re.search("\u03c3|quantile|naive|bucket|normal|calm", page, re.IGNORECASE)
    out = cli("report", log, "--tz", "UTC", "--model", "recent-quantiles", "--since", "2026-03-09")[1]
    assert f"PROBABLY YES: {VICTIM}" in out and not re.search("NORMAL|CALM", out)


def test_an_open_break_in_from_before_the_period_still_leads(log, tmp_path):
    found, page = reported(log, tmp_path, since="1d", until=at(11 * 24))
    assert found["break_ins"]["answer"] == "yes" and found["pages"] == 0
    assert f"Probably yes: {VICTIM}" in page and "9 Mar 2026, before this period." in page


def test_time_without_logs_is_neither_complete_nor_compared(log, tmp_path):
    found, page = reported(log, tmp_path, since="4d", until=at(48))
    assert found["period"]["whole"]["watched"] == 0.5
    assert "Nothing to compare" in page and "Only in part" in page and "The logs begin only on Mon 2 Mar" in page
    assert "Not comparable" in reported(log, tmp_path, since="2d", until=at(120))[1]
    assert "Has anyone got in? Cannot tell" in reported(log, tmp_path, since="1d", until=at(END + 72))[1]


@pytest.mark.parametrize(
    "since", ["2 Days", "48h", timedelta(days=2), "2026-03-03", "2026-03-03 01:00+01:00", at(24.5)]
)
def test_the_start_may_be_written_in_many_ways(log, since):
    assert sitcast.report(log, since=since, until=at(72), **QUICK)["start"] == at(24).isoformat()


def test_the_period_before_is_as_long_even_if_the_last_bucket_is_unfinished(log):
    period = sitcast.report(log, since="1d", until=at(156), every="1d", **QUICK)["period"]
    assert period["current"]["alerts"] == period["previous"]["alerts"] == 4 * 36


def test_a_week_keeps_its_clock_time_across_a_clock_change(tmp_path):
    (log := tmp_path / "eve.json").write_text(as_eve(trickle(27 * 24 - 12, 28 * 24)))
    found = sitcast.report(log, since="7d", until="2026-03-30", **QUICK | {"tz": "Europe/Berlin"})
    assert found["start"] == "2026-03-23T00:00:00+01:00"


@pytest.mark.parametrize(
    ("since", "message"),
    [("week", "neither a length"), ("7", "neither a length"), ("2030-01-01", "after it ends"), ("9000w", "1970")],
)
def test_a_wrong_start_is_named(log, since, message):
    with pytest.raises(SitcastError, match=f"--since: .*{message}"):
        sitcast.report(log, since=since, **QUICK)


def test_routine_alerts_make_no_leading_attacker(tmp_path):
    noise = alert(1, signature="SURICATA STREAM Packet with invalid ack", sid=2210045, source="192.0.2.5", count=50)
    (log := tmp_path / "eve.json").write_text(as_eve([noise, alert(2, signature="ET SCAN Example", count=3)]))
    assert [row["source"] for row in sitcast.report(log, **QUICK)["attackers"]] == ["203.0.113.9"]


def test_a_sites_report_holds_nothing_of_another(tmp_path, cli):
    (tmp_path / "own.json").write_text(as_eve(trickle(0, 96, signature="chatter")))
    (tmp_path / "globex.json").write_text(as_eve(break_in(5, "10.9.9.9")) + "{damaged\n")
    sources = {"own.json": "acme", "globex.json": "globex", "globex-gone.json": "globex"}
    config = "".join(f'[[source]]\npath = "{path}"\nsite = "{site}"\n' for path, site in sources.items())
    config += '[[event]]\nname = "globex test"\nhost = "10.9.9.9"\nstart = 2026-03-02\nend = 2026-03-03\n'
    config += '[[mute]]\nreason = "globex scan"\nsignature = "x"\nsite = "globex"\n'
    (tmp_path / "sitcast.toml").write_text(config)
    command = "report", "--config", tmp_path / "sitcast.toml", "--site", "acme", "--model", "recent-quantiles"
    terminal, as_json = cli(*command, "-o", tmp_path / "report.html"), cli(*command, "--json")
    assert terminal[0] == 0
    assert not re.search(r"globex|10\.9\.9\.9", f"{terminal}{as_json}{(tmp_path / 'report.html').read_text('utf-8')}")
    assert 'site = "acme"' in json.loads(as_json[1])["noisy_rules"][0]["mute"]
