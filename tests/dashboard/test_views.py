from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from dashboard.served import ATTACKER, VICTIM, attack
from made_sites import alert, assessed, at, frames, office

from sitcast.app.config.settings import Settings
from sitcast.app.views.alerts import Selection, totals
from sitcast.app.views.drivers import drivers
from sitcast.app.views.mute import preview
from sitcast.app.views.scope import Scope, buckets_asked, recent
from sitcast.app.views.search import search
from sitcast.app.views.sites import ranked_sites
from sitcast.app.views.situation import Situation
from sitcast.app.views.timeline import scoped_history
from sitcast.app.views.unusual import unusual_hosts
from sitcast.app.views.warning_scope import evidence_address
from sitcast.core.errors import SitcastError
from sitcast.core.inventory import Asset
from sitcast.core.reading import Reading
from sitcast.risk.settings import Mute, Site
from sitcast.warn.describe import describe
from sitcast.warn.state import Episode

ATTACKED = [*office(8), *attack(8 * 24 - 4, 4)]
WEB = Asset(("10.0.0.1",), "web")


def replayed(alerts, **site):
    return Situation.replayed(Settings(), assessed(alerts, **site))


@pytest.fixture(scope="module")
def attacked():
    return replayed(ATTACKED)


@pytest.mark.parametrize("assets", [(), (WEB,)])
def test_every_row_of_a_drill_down_is_the_total_of_the_next_step(assets):
    alerts = [
        alert(hour, rule=rule, source=source, target=target, target_port=port, count=1 + hour)
        for hour in range(2)
        for rule in ("1:1", "1:2", None)  # one signature under several rules
        for source, target, port in [
            ("203.0.113.1", "10.0.0.1", 80),
            ("203.0.113.2", "10.0.0.1", 80),
            ("10.0.0.1", "203.0.113.1", 443),
            ("203.0.113.1", "198.51.100.1", 22),
        ]
    ]
    site, leaves = assessed(alerts, assets=assets), []

    def descend(scope, risk, count):
        found = drivers(site, scope.next_part or "source", 0, site.length, 99, **scope.given)
        assert (found["risk"], found["alerts"]) == (pytest.approx(risk), count)
        assert scope.series(site, 0, site.length).sum(axis=1) == pytest.approx([risk, count])
        if (part := scope.next_part) is None:
            leaves.append(totals(Selection(site, scope, *site.edges[[0, -1]].tolist()).alerts(), "UTC")["alerts"])
            return
        for row in filter(None, [*found["rows"], found["unassigned"]]):
            rule = {"rule": row["rule"] or ""} if part == "signature" else {}
            descend(replace(scope, **{part: row[part]}, **rule), row["risk"], row["alerts"])

    descend(Scope(), site.cells["risk"].sum(), 36)
    assert leaves == [3] * 12


def test_a_source_alone_is_split_by_the_hosts_it_came_to(attacked):
    found = drivers(attacked.site, "host", *recent(attacked.site), source=ATTACKER)
    assert [(row["host"], row["alerts"]) for row in found["rows"]] == [(VICTIM, 48)]


def test_a_quiet_host_that_stirs_is_further_from_normal_than_a_loud_one():
    loud = [alert(hour + 0.5, severity="high", target="10.0.0.9") for hour in range(6 * 24)]
    quiet = [alert(24 * day + 1, severity="low", target="10.0.0.8") for day in range(6)]
    site = assessed([*loud, *quiet, alert(140, target="10.0.0.8"), alert(141, target="10.0.0.8")])
    assert drivers(site, "host", *recent(site))["rows"][0]["host"] == "10.0.0.9"
    first, second = unusual_hosts(site, *recent(site))["rows"]
    assert (first["host"], first["risk"], first["usual"]) == ("10.0.0.8", 210, 10)
    assert first["distance"] > 3 and second["distance"] == 0
    assert unusual_hosts(site, 24, 48)["rows"] == []


def test_an_outage_does_not_lower_a_hosts_normal():
    site = assessed([alert(quarter / 4) for quarter in range(4 * 24 * 9) if not 4 * 24 * 2 < quarter < 4 * 24 * 6])
    assert abs(unusual_hosts(site, *recent(site))["rows"][0]["distance"]) < 0.2


@pytest.mark.parametrize("scope", [Scope(VICTIM), Scope(VICTIM, "tcp/80"), Scope(signature="policy")])
def test_an_expected_range_is_made_from_earlier_days_alone(attacked, scope):
    changed = replayed([*ATTACKED, *attack(6 * 24 + 2, 6, signature="policy")])
    one, other = (scoped_history(each, scope, 96, 192)["history"]["risk"] for each in (attacked, changed))
    assert one["observed"][:72] != other["observed"][:72]
    assert None not in one["high"] and one["high"][:72] == other["high"][:72] and one["high"] != other["high"]


def test_sites_rank_by_urgency(attacked):
    calm = replayed(office(8))
    named = [replace(each, site=replace(each.site, site=Site(name))) for name, each in (("a", calm), ("b", attacked))]
    first, second = ranked_sites((each, None, []) for each in named)
    assert (first["site"], first["riskiest_host"], second["site"]) == ("b", VICTIM, "a")


def test_a_preview_counts_what_a_mute_would_hide(attacked):
    site, mute = attacked.site, Mute(signature="web shell", reason="test")
    found = preview(Reading(*frames(ATTACKED)), Settings(), site.site, site.now, mute)
    shell = drivers(site, "host", 0, site.length, signature="web shell")
    assert found["before"]["risk"] - found["after"]["risk"] == pytest.approx(shell["risk"])
    assert found["serious"] == found["before"]["alerts"] - found["after"]["alerts"] == 48
    assert [each["signatures"][0]["signature"] for each in found["removed"]] == ["web shell"]
    assert np.sum([day["risk_with_mute"] for day in found["days"]]) == pytest.approx(found["after"]["risk"])


def test_times_are_read_on_the_sites_clock():
    site = assessed([alert(0), alert(47)], zone="Asia/Tokyo")
    assert buckets_asked(site, start="2026-03-02T10:30", end="2026-03-02T12:01") == (1, 4)
    assert buckets_asked(site, start=at(5).isoformat()) == (5, 48)
    assert buckets_asked(site, "all") == buckets_asked(site, "30d") == recent(site, timedelta(days=9)) == (0, 48)
    for asked in ({"start": "soon"}, {"start": "2030-01-01"}, {"end": "2020-01-01"}, {"last": "a while"}):
        with pytest.raises(SitcastError):
            buckets_asked(site, **asked)


def test_hosts_are_found_by_name_address_or_fragment():
    site = assessed([alert(target=f"10.0.0.{number}") for number in (1, 2, 20)], assets=(WEB,))
    found = [[row["name"] for row in search(site, text, 9)["hosts"]["rows"]] for text in ("0.0.1", " WEB", "0.2", "(")]
    assert found == [["web"], ["web"], ["10.0.0.2", "10.0.0.20"], []]


def test_an_outlooks_links_lead_to_the_alerts_that_came_before_it(attacked):
    site = attacked.site
    since = int(site.edges[site.length - 1])
    times = {"opened": since, "since": since, "until": int(site.edges[-1]), "levels": [(since, "high")]}
    outlook = Episode(
        id="a", kind="outlook", trigger="outlook", nodes=[(VICTIM, None)], chance=0.6, usual_chance=0.1, **times
    )
    (warning,) = describe(site, [outlook], attacked.settings.warnings)
    address = evidence_address(replace(attacked, episodes=[outlook]), warning.model_dump())
    span = buckets_asked(site, start=address["start"], end=address["end"])
    assert drivers(site, "service", *span, host=address["host"])["alerts"] == warning.hosts[0].alerts > 0
