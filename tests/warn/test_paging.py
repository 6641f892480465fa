"""Which surges page, and what they say."""

import numpy as np
import pytest
from made_sites import alert, assessed, at, office, series, warnings_of

from sitcast.app.config.settings import Settings
from sitcast.app.views.situation import Situation
from sitcast.risk.settings import RiskSettings
from sitcast.warn.review import level_crossings, noisy_rules

QUICK = {"warnings": {"model": "recent-quantiles"}}
USUAL, START = office(10), 8 * 24 + 2
FAILED = {"signature": "SSH login failed", "severity": "low", "target_port": 22}
TROJAN = {"signature": "ET TROJAN Beacon checkin", "source": "10.0.0.1", "target": "192.0.2.7", "target_port": 443}


def burst(start=START, hours=1, count=20, **fields):
    return [alert(time, count=count, **fields) for time in np.arange(start, start + hours, 0.1)]


def daily(**fields):
    return [alert(day * 24 + 12, **fields) for day in range(8)]


def surges(alerts, settings=QUICK, **site):
    found = warnings_of(USUAL + alerts, settings, "surge", **site)
    return [each for each in found if each["opened"] >= at(7 * 24).isoformat()]


@pytest.mark.parametrize(
    ("alerts", "paged", "title"),
    [
        (daily(**FAILED) + burst(**FAILED | {"signature": "Invalid user"}), False, "Failed logins on 10.0.0.1"),
        (burst(signature="Packet dropped", action="blocked"), False, "Blocked traffic on"),
        (burst(signature="Mail authentication success"), False, "More routine activity than usual on"),
        (burst(signature="Check 7", tags="sca", severity="high"), False, "Findings of"),
        (daily(signature="Port scan") + burst(signature="Port scan"), False, "A scan on"),
        (burst(signature="Port scan"), True, "A scan on"),
        (burst(**FAILED), True, "Failed logins on"),
        (burst(signature="Heap overflow", severity="high", count=1), True, "Exploit attempts on"),
        (
            burst(**TROJAN | {"signature": "Possible botnet"}, action="blocked"),
            True,
            "Signs of suspected control traffic on 10.0.0.1",
        ),
        (daily(**FAILED) + burst(**FAILED, count=2000), True, "A flood on"),
        (daily(signature="SYN flood") + burst(signature="SYN flood"), True, "A flood on"),
    ],
)
def test_only_what_is_new_serious_or_a_flood_pages(alerts, paged, title):

    (warning,) = surges(alerts)
    assert (warning["paged"], warning["updates"]) == (paged, [])
    assert warning["title"].startswith(title)
    assert warning["summary"].startswith(f'"{alerts[-1]["signature"]}" fired')
    assert ("only listed" in warning["summary"]) != paged


def test_a_flood_that_fills_the_link_pages_even_if_it_is_blocked():
    flood = {"signature": "UDP DoS", "action": "blocked", "bytes": 10**8}
    assert [each["paged"] for each in surges(burst(**flood), risk=RiskSettings(link_mbps=10))] == [True]
    assert [each["paged"] for each in surges(burst(**flood), risk=RiskSettings(link_mbps=10_000))] == [False]


def test_worse_news_in_an_open_surge_is_an_update_even_at_the_highest_level():
    usual = daily(**FAILED) + burst(hours=8, **FAILED)
    exploits = [each for n in range(5) for each in burst(START + 2, signature=f"Overflow {n}", severity="high")]
    worse = burst(START + 4.5, signature="Kernel overflow", severity="critical", count=1)
    (warning,) = surges(usual + exploits + worse)
    assert warning["paged"]
    assert [each["level"] for each in warning["escalations"] if each["time"] < at(START + 4).isoformat()][
        -1
    ] == "severe"
    assert [each["time"] for each in warning["updates"]] == [at(START + hour).isoformat() for hour in (2, 4.5)]
    assert warning["updates"][-1]["text"] == "Serious alerts on 10.0.0.1: Kernel overflow"
    assert "Kernel overflow" in warning["summary"]


def test_the_budget_is_a_ceiling_for_what_is_merely_new():
    scans = [
        each
        for n in range(3)
        for each in burst(
            START + 12 * n, signature=f"Scan {n}", target=f"10.0.1.{n}", source=f"192.0.2.{n}", count=99 * 2**n
        )
    ]
    exploit = burst(START + 40, signature="Overflow", severity="critical", target="10.0.1.9")
    found = surges(scans + exploit, {"warnings": QUICK["warnings"] | {"pages_per_week": 2}})
    assert [each["paged"] for each in found] == [True, True, False, True]


def test_probes_for_malware_do_not_call_for_isolating_the_host():
    probe = {"signature": "MySQL bot scanning", "category": "A Network Trojan was detected", "severity": "high"}
    (warning,) = surges(burst(**probe, target_port=3306))
    assert "Isolate" not in " ".join(warning["measures"])
    (warning,) = surges(burst(**TROJAN))
    assert warning["measures"][0].startswith("Isolate the host")


def test_summaries_agree_with_their_warnings():
    rng = np.random.default_rng(3)
    rises = [
        alert(hour + 0.1, signature="policy", severity="low", count=int(rng.integers(10, 40)), target=f"10.0.0.{host}")
        for start in (100, 140, 180, 220)
        for hour in range(start, start + 9)
        for host in range(1, start % 3 + 2)
    ]
    found = warnings_of(USUAL + rises, {"warnings": QUICK["warnings"] | {"pages_per_week": 10}}, "surge")
    assert len(found) > 2
    for warning in found:
        assert ("rarely over" in warning["summary"]) == (
            round(warning["observed"]) > round(warning["expected_at_most"])
        )
        assert (
            "of the network" not in warning["summary"] or "the network" in warning["title"] or warning["host_count"] > 1
        )


def test_an_unrelated_warning_earns_no_lead_time():
    mail = burst(hours=9, signature="Mail authentication success", severity="low", target="10.0.0.3", count=3)
    exploit = burst(START + 8, signature="Overflow", severity="high", target="10.0.0.7", source="192.0.2.1")
    situation = Situation.replayed(Settings.model_validate(QUICK), assessed(USUAL + mail + exploit))
    unrelated, related = situation.episodes[-2:]
    assert unrelated.opened < related.opened < unrelated.resolved
    (crossing,) = level_crossings(situation.site, situation.episodes, "high", 48)
    assert (crossing["warning"], crossing["lead_hours"]) == (related.id, 0)


def test_mute_candidates_matter_and_are_no_part_of_a_running_attack():
    weightless = [alert(hour, signature="chatter", severity="low", action="blocked", count=40) for hour in range(240)]
    loud = [alert(hour, signature=f"loud {n}", count=9) for hour in range(240) for n in range(9)]
    attack = burst(238, 2, signature="Overflow", severity="high") + burst(238, 2, signature="loud 0", count=500)
    situation = Situation.replayed(Settings.model_validate(QUICK), assessed(weightless + loud + attack))
    found = {rule["signature"] for rule in noisy_rules(situation.site, situation.episodes, 20)}
    assert found == {f"loud {n}" for n in range(1, 9)}


def test_repeats_are_damped_by_rule_whatever_their_text():
    varied = [alert(0, rule="550", signature=f"File {n} changed") for n in range(100)]
    assert series(assessed(varied)) == [pytest.approx(300)]
    assert series(assessed([each | {"rule": None} for each in varied])) == [10_000]


def test_findings_weigh_as_low_alerts_unless_the_config_says_otherwise():
    finding = [alert(0, rule="23505", signature="CVE-2026-1 affects bash", severity="critical")]
    assert series(assessed(finding)) == [10]
    assert series(assessed(finding, risk=RiskSettings(severity={"23505": "high"}))) == [1000]
