"""Both kinds of list against each safety rule."""

from dataclasses import replace
from functools import cache

import polars as pl
import pytest
from made_sites import alert, as_eve, assessed, at, frames

from sitcast.app.attackers import block_list, forecast_attackers, forecast_notes
from sitcast.app.config.settings import Settings
from sitcast.app.config.sites import never_blocked
from sitcast.blocklist import safety
from sitcast.risk.settings import Mute

ATTACKER = "203.0.113.1"
SETTINGS = {
    "site": {"branch": {"home": "198.18.0.0/15"}},
    "asset": [{"address": "198.51.100.7", "site": "branch"}],
    "warnings": {"allow": ["192.0.2.64/28", "2001:db8:a:a::1"]},
}
SPARED = {
    "private address": {"192.168.1.1", "100.64.0.9", "224.0.0.1"},
    "home network": {"198.18.0.5", "203.0.113.77"},
    "in the inventory": {"198.51.100.7"},
    "allow-listed": {"192.0.2.67", "2001:db8:a:a::2"},
    "your hosts call it": {"203.0.113.2", "203.0.113.3", "2001:db8:c:c::2"},
    "has logged in": {"203.0.113.4", "203.0.113.5", "2001:db8:d:d::2"},
    "seen only by UDP or ICMP": {"203.0.113.6", "203.0.113.7"},
}
FORGED = {"203.0.113.6": "udp", "203.0.113.7": "icmp"}


def login(hours, source, **fields):
    return alert(hours, source=source, category="Login", host="web1", count=0, **fields)


def call(hours, server, **fields):
    return alert(hours, **{"source": "10.0.0.1", "target": server, "target_port": 6667} | fields)


def lists_of(site, logins=(), settings=None):
    """The forecast's list, and that of a warning behind which every source stands."""
    site = replace(site, context=frames(list(logins))[0])
    protected = never_blocked(Settings.model_validate(settings or {}), [site.home])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("sitcast.app.attackers.inbound_sources", lambda *_: site.source.collect()["source"])
        of_warning = block_list(site, [], protected)
    return set(forecast_attackers(site, protected).entries(100)), set(of_warning)


def listed(alerts, logins=(), **site):
    forecast, of_warning = lists_of(assessed(alerts, **site), logins)
    assert forecast == of_warning
    return forecast


@cache
def site_with_every_case():
    sources = {ATTACKER, "a.example", "203.0.113.300", "010.1.1.1", "1:2:3"}.union(*SPARED.values())
    alerts = [alert(hour, source=each, protocol=FORGED.get(each, "tcp")) for each in sources for hour in (5, 6)]
    alerts += [call(1, "203.0.113.2"), call(1, "2001:db8:c:c::1")]
    alerts += [alert(1, source="203.0.113.3", source_port=6667, target_port=40000)]  # a server's reply
    alerts += [alert(1, source="203.0.113.5", signature="sshd: authentication success.")]
    alerts += [alert(1, source=None, host="203.0.113.77")]  # a machine that reports on itself is ours
    logins = [login(1, "203.0.113.4"), login(1, "2001:db8:d:d::1")]
    return assessed(alerts, home=("10.0.0.0/8",)), logins


def test_only_the_attacker_is_listed():
    assert SPARED.keys() == safety.RULES.keys()
    assert lists_of(*site_with_every_case(), SETTINGS) == ({ATTACKER}, {ATTACKER})


@pytest.mark.parametrize("rule", SPARED)
def test_each_rule_alone_keeps_its_sources_off(rule, monkeypatch):
    monkeypatch.delitem(safety.RULES, rule)
    forecast, of_warning = lists_of(*site_with_every_case(), SETTINGS)
    assert forecast == of_warning == {ATTACKER, *SPARED[rule]}


def test_a_hosts_answers_are_no_calls():
    refusal = call(2, ATTACKER, source_port=80, target_port=50000)
    unreachable = call(2, ATTACKER, protocol="icmp", source_port=None, target_port=None)
    assert listed([alert(1, source=ATTACKER), refusal, unreachable]) == {ATTACKER}
    assert listed([alert(1, source=ATTACKER), call(2, ATTACKER, source_port=None, target_port=None)]) == set()


@pytest.mark.parametrize(
    ("before", "times", "how", "is_listed"),
    [
        ("SSH login failed", 50, "password", True),
        ("SSH login failed", 4, "password", False),
        ("SSH login failed", 50, "key", False),
        ("Port scan", 50, "password", False),
    ],
)
def test_only_a_guessed_password_protects_nobody(before, times, how, is_listed):
    alerts = [alert(1, source=ATTACKER, signature=before, count=times)]
    logins = [login(hour, ATTACKER, signature=f"SSH login with a {how}") for hour in (1.1, 5)]
    assert (ATTACKER in listed(alerts, logins, now=at(6))) == is_listed


def test_a_login_of_the_future_does_not_count():
    assert listed([alert(1, source=ATTACKER)], [login(9, ATTACKER)]) == {ATTACKER}


def test_a_source_that_rotates_within_a_64_is_one_entry():
    alerts = [alert(hour, source=f"2001:db8:0:1::{hour + 1}") for hour in range(5)]
    alerts += [alert(1, source="2001:db8:0:2::9"), alert(0, source="2001:db8:0:2::1", protocol="udp")]
    alerts += [
        alert(1, source=f"{shared}{last}") for shared in ("64:ff9b::", "2001:0:a:b::", "fe80::") for last in "12"
    ]
    assert listed(alerts) == {"2001:db8:0:1::/64", "2001:db8:0:2::9"}


def test_muted_alerts_and_those_with_no_home_end_list_nobody():
    alerts = [alert(1, source=ATTACKER), alert(1, source="203.0.113.8"), alert(1, source="192.0.2.1", target="8.8.8.8")]
    site = assessed(alerts, home=("10.0.0.0/8",), mutes=(Mute(reason="our scanner", source="203.0.113.8"),))
    assert lists_of(site) == ({ATTACKER}, {ATTACKER})
    forecast = forecast_attackers(site, safety.Protected())
    assert "neither end is at home: 1 alert" in " ".join(forecast_notes(site, forecast))


def test_replay_lists_a_surges_sources_but_not_a_server_that_was_called_days_before(cli, tmp_path):
    usual = [alert(hour / 2, severity="low", source="198.51.100.1") for hour in range(2 * 24 * 8)]
    surge = [
        alert(24 * 7 + minute / 60, source=source, signature="exploit", severity="high", count=3)
        for minute in range(40)
        for source in (ATTACKER, "203.0.113.2")
    ]
    (tmp_path / "eve.json").write_text(as_eve([*usual, call(30, "203.0.113.2", severity="low"), *surge]))
    assert cli("replay", tmp_path / "eve.json", "--until", at(24 * 8), "--block-list", tmp_path / "list")[0] == 0
    assert (tmp_path / "list").read_text() == f"{ATTACKER}\n"


def test_the_honeynets_irc_servers_are_not_listed(shared, cli, tmp_path):
    from sitcast.app.io.logs import open_logs

    log = shared / "logs/snort2_syslog/sotm34_snortsyslog.gz"
    alerts = open_logs(log, year=2005).reading.alerts
    called = alerts.filter(pl.col("target_port") == 6667, pl.col("source") == "11.11.79.67").collect()["target"]
    entries = cli("attackers", log, "--year", 2005, "--size", 10_000, "--format", "text")[1].split()
    assert called.n_unique() >= 3 and len(entries) > 100
    assert not set(called) & set(entries)
