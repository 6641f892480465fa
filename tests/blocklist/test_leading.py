"""Sources in `assess` and in the report."""

import polars as pl
import pytest
from made_sites import alert, as_eve, office

import sitcast

pytestmark = pytest.mark.filterwarnings("ignore::sitcast.SitcastWarning")


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    alerts = [
        *office(1),
        alert(3, source="203.0.113.1", signature="flood", count=3000),
        alert(4, source="10.0.0.9", count=400),
        alert(5, source="10.0.0.1", target="192.0.2.1", target_port=6667, count=300),
        *(alert(6, source=f"2001:db8::{number + 1}", count=100) for number in range(2)),
        alert(7, source="10.0.0.1", target="239.255.255.250", count=500),
        alert(8, source="127.0.0.1", count=600),
    ]
    (path := tmp_path_factory.mktemp("sources") / "eve.json").write_text(as_eve(alerts))
    return path


def test_the_report_names_the_leading_attackers(log, tmp_path, cli):
    found = sitcast.report(log, tmp_path / "report.html")
    assert [(row["source"], row["where"], row["alerts"]) for row in found["attackers"][:3]] == [
        ("203.0.113.1", "outside", 3000),
        ("10.0.0.9", "inside", 400),
        ("2001:db8::/64", "outside", 200),
    ]
    assert "192.0.2.1" not in [row["source"] for row in found["attackers"]]  # it was only called
    assert found["attackers"][0]["share"] == 3000 / found["data"]["alerts"]
    assert "2001:db8::/64" in (tmp_path / "report.html").read_text() and "2001:db8::/64" in cli("report", log)[1]


@pytest.mark.parametrize("measure", ["risk", "alerts"])
def test_the_series_by_source_add_up_to_the_networks(log, measure, monkeypatch):
    monkeypatch.setattr("sitcast.app.assess.MOST_SOURCES", 5)
    monkeypatch.setattr("sitcast.app.assess.ROWS_AT_ONCE", 50)
    by_source = sitcast.assess(log, by="source", measure=measure)
    sums = by_source.group_by("ds").agg(pl.col("y").sum()).sort("ds")
    assert sums["y"].to_list() == pytest.approx(sitcast.assess(log, measure=measure)["y"].to_list())
    assert by_source["unique_id"].n_unique() == 6 and by_source["unique_id"][-1] == "(other sources)"


def test_the_command_counts_a_sources_alerts(log, cli):
    out = cli("assess", log, "--by", "source", "--measure", "alerts", "--tz", "UTC", "--category", "misc")[1]
    assert out.splitlines()[4] == "203.0.113.1,2026-03-02T03:00:00+00:00,3000"
