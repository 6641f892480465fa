from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from made_sites import HOUR, alert, assessed, at, frames, series

from sitcast.app.views.drivers import drivers
from sitcast.core.inventory import Asset
from sitcast.risk.index import arrivals, tally
from sitcast.risk.settings import Mute, RiskSettings

WORKED = [
    alert(9.1, signature="exploit", severity="high", count=10),
    alert(9.2, signature="scan", count=75, source="203.0.113.1"),
    alert(9.3, signature="scan", count=25, source="203.0.113.2"),
    alert(9.4, signature="guess", target_port=22, action="blocked"),
    alert(9.5, signature="odd", severity="unrated", target="10.0.0.2"),
]
ASSETS = (Asset(("10.0.0.0/24",), importance=0.5), Asset(("10.0.0.1/32",), importance=2, services={"tcp/22": 3}))


def test_the_damped_index_worked_out_on_paper():
    # Port 80: 1000 * (1 + log 10) + 100 * (1 + log 100) = 2300. Port 22: 100 * 0.25 blocked * 3 = 75.
    site = assessed(WORKED, assets=ASSETS)
    assert series(site, "10.0.0.1", "tcp/80") == [2 * 2300]
    assert series(site, "10.0.0.1", "tcp/22") == [2 * 75]
    assert series(site, "10.0.0.2") == [0.5 * 10]
    assert series(site) == [4755]
    assert series(site, measure="alerts") == [112]
    sources = drivers(site, "source", 0, 1, signature="scan")["rows"]
    assert {row["source"]: row["risk"] for row in sources} == {"203.0.113.1": 450, "203.0.113.2": 150}


def test_the_linear_index_worked_out_on_paper():
    # Night weighs 2. Port 80: 10 * 1000 + 100 * 100. Port 22: 100. The other host: 10.
    risk = RiskSettings(formula="linear", hours={"18-08": 2})
    assert series(assessed([*WORKED, alert(7.9)], risk=risk)) == [200, 0, 20110]


def test_the_bandwidth_term_counts_a_flows_bytes_once():
    # 8 Mbit/s is 3.6 GB an hour, and the flow reached a tenth of that: 100 * (2 + 100 * 0.1).
    flood = {"category": "Attempted Denial of Service", "flow": 7}
    alerts = [alert(0.1, bytes=10**8, **flood), alert(0.2, bytes=36 * 10**7, **flood)]
    assert series(assessed(alerts, risk=RiskSettings(formula="linear", link_mbps=8))) == [1200]
    assert series(assessed(alerts, risk=RiskSettings(formula="linear"))) == [200]
    assert series(assessed([alert(bytes=10**9, flow=7)], risk=RiskSettings(link_mbps=8))) == [100]


def test_ten_thousand_medium_repeats_do_not_outrank_one_high_alert():
    flood = [alert(index / 10_000, source=f"203.0.113.{index % 250}") for index in range(10_000)]
    site = assessed([*flood, alert(target="10.0.0.2", severity="high")])
    assert (series(site, "10.0.0.1"), series(site, "10.0.0.2")) == ([500], [1000])


def test_blocked_repeats_never_dilute_an_allowed_alert():
    assert series(assessed([alert(), alert(action="blocked", count=99)])) == [100 + 25 * 2]


@pytest.mark.parametrize("key", ["1:77", "77", "1:77:3", "PROBE", "pro*"])
def test_a_severity_override_names_a_rule_or_a_signature(key):
    alerts = [alert(rule="1:77"), alert(rule="1:177", signature="a probe")]
    assert series(assessed(alerts, risk=RiskSettings(severity={key: "Critical"}))) == [10_100]


@pytest.mark.parametrize(
    ("fields", "risk"),
    [
        ({"signature": "probe"}, [0, 0]),
        ({"source": "203.0.113.0/24", "expires": at(1)}, [0, 100]),
        ({"host": "10.0.0.1", "start": at(1)}, [100, 0]),
        ({"hours": "01:00-02:00"}, [100, 0]),
        ({"signature": "probe", "host": "10.0.0.2"}, [100, 100]),
    ],
)
def test_muted_alerts_stay_counted_without_risk(fields, risk):
    site = assessed([alert(0.5), alert(1.5)], mutes=(Mute(reason="test", **fields),))
    assert series(site) == risk
    assert series(site, measure="alerts") == [1, 1]


any_alert = st.builds(
    alert,
    st.floats(0, 60),
    target=st.sampled_from(["10.0.0.1", "10.0.0.2", "10.0.1.7"]),
    target_port=st.sampled_from([22, 80]),
    source=st.sampled_from(["203.0.113.1", "203.0.113.2"]),
    sensor=st.sampled_from(["a", "b"]),
    signature=st.sampled_from(["x", "y"]),
    severity=st.sampled_from(["unrated", "medium", "critical"]),
    action=st.sampled_from(["allowed", "blocked"]),
    count=st.integers(1, 999),
)
some_alerts = st.lists(any_alert, min_size=1, max_size=40)


@given(some_alerts, st.sampled_from([HOUR, timedelta(days=1)]))
def test_contributions_add_up_exactly(alerts, step):
    site = assessed(alerts, step, assets=(Asset(("10.0.0.1/32",), importance=0.3),))
    nodes = site.tree.nodes
    risk = site.tree.dense(np.arange(nodes.height), "risk", 0, site.length)
    for parent in nodes["parent"].unique().filter(nodes["parent"].unique() >= 0):
        assert (risk[nodes["parent"].to_numpy() == parent].sum(axis=0) == risk[parent]).all()
    for part in ("host", "service", "signature"):
        found = drivers(site, part, 0, site.length, most=1)
        assert found["rows"][0]["risk"] + found["rest"]["risk"] == risk[0].sum()
        assert found["alerts"] == sum(each["count"] for each in alerts)
    assert drivers(site, "source", 0, site.length)["risk"] == pytest.approx(risk[0].sum())


@given(some_alerts, some_alerts)
def test_later_alerts_and_new_hosts_change_no_earlier_bucket(alerts, more):
    before = assessed(alerts)
    gap = before.grid.at(before.length) - at(0)
    after = assessed(alerts + [each | {"time": each["time"] + gap, "target": "10.9.9.9"} for each in more])
    for node in before.tree.keys(np.arange(before.tree.nodes.height)):
        np.testing.assert_array_equal(series(after, *node)[: before.length], series(before, *node))
    np.testing.assert_array_equal(after.all_thresholds[: before.length], before.all_thresholds)


@given(some_alerts, some_alerts)
def test_extending_an_assessment_equals_making_it_afresh(alerts, more):
    alerts = [alert(0), *alerts]
    whole = assessed(alerts + more)
    grown = assessed(alerts).extended(frames(more)[0], whole.activity, whole.source, whole.now)
    for each in (grown, grown.reassessed_from(at(20))):
        for node in whole.tree.keys(np.arange(whole.tree.nodes.height)):
            np.testing.assert_array_equal(series(each, *node), series(whole, *node))


@given(some_alerts)
def test_a_running_total_is_the_risk_of_the_alerts_so_far(alerts):
    alerts = sorted((each | {"time": at(index / 60)} for index, each in enumerate(alerts)), key=lambda one: one["time"])
    site = assessed(alerts)
    running = arrivals(tally(site.alerts(0, 1), "time"), site.site.risk, HOUR).select(pl.col("risk").cum_sum())
    for count in {1 + len(alerts) // 2, len(alerts)}:
        assert running["risk"][count - 1] == pytest.approx(series(assessed(alerts[:count]))[0])
