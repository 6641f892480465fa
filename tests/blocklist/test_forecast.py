import io
import json
from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from made_sites import MONDAY, at

import sitcast
from sitcast.app.attackers import forecast_from, one_source
from sitcast.app.io.logs import open_logs
from sitcast.render.block_lists import as_nftables

pytestmark = pytest.mark.filterwarnings("ignore::sitcast.SitcastWarning")
DAYS = 12
REGULARS = {f"203.0.113.{number}" for number in range(10)}


def events():
    """Ten regulars, sixty who come on a third of the days, and a stream of loud sources that come once."""
    rng, rows = np.random.default_rng(0), []
    for day in range(DAYS):
        rows += [(day + hour / 24, source) for source in sorted(REGULARS) for hour in rng.choice(24, 6, replace=False)]
        rows += [(day + rng.random(), f"198.51.100.{number}") for number in range(60) if rng.random() < 1 / 3]
        rows += [(day + rng.random(), f"198.18.{day}.{number}") for number in range(40)] * 10
    times, sources = zip(*sorted(rows), strict=True)
    times = [MONDAY + timedelta(seconds=int(day * 86400)) for day in times]
    return pl.DataFrame({"time": times, "source": sources, "target": "web1", "target_port": 22})


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    events().write_parquet(path := tmp_path_factory.mktemp("attackers") / "events.parquet")
    return path


def forecast_of(log, days=DAYS, hours=24):
    return forecast_from(open_logs(log, tz="UTC"), timedelta(hours=hours), at(24 * days))[0]


def mean_chance(table, prefix):
    return table.filter(pl.col("source").str.starts_with(prefix))["chance"].mean()


def test_chances_and_activity_are_those_of_the_process(log):
    table = sitcast.attackers(log, everyone=True, until=at(24 * DAYS), tz="UTC")
    assert set(table["source"].head(10)) == REGULARS
    assert mean_chance(table, "203.") > 0.95 and mean_chance(table, "198.18.") < 0.02
    assert table["expected_hours"].head(10).mean() == pytest.approx(6, abs=0.6)
    assert table["why"][0].startswith("active in 72 hours on 12 days")
    assert table["expires"][0] == at(24 * DAYS + 24)


@pytest.mark.parametrize("days", [1, 3])
def test_over_several_origins_the_chance_of_an_occasional_source_is_its_true_one(log, days):
    chances = [mean_chance(forecast_of(log, origin, 24 * days).everyone(), "198.51.") for origin in range(6, DAYS + 1)]
    assert np.mean(chances) == pytest.approx(1 - (2 / 3) ** days, abs=0.07)


@pytest.mark.parametrize("days", [0.5, 2])
def test_it_starts_on_a_short_log(log, days):
    table = forecast_of(log, days).everyone()
    assert len(set(table["source"].head(10)) & REGULARS) >= 7
    assert mean_chance(table, "203.") > 0.75 and mean_chance(table, "198.18.") < 0.3


def test_later_records_and_the_order_of_rows_change_nothing(log, tmp_path):
    events().filter(pl.col("time") < at(24 * 6)).reverse().write_parquet(cut := tmp_path / "cut.parquet")
    whole, early = forecast_of(log, 6), forecast_of(cut, 6)
    assert whole.everyone().equals(early.everyone())
    assert whole.past_lists.record(20) == early.past_lists.record(20)


def test_the_record_is_what_the_lists_of_earlier_days_held(log):
    stopped = total = 0
    for day in range(1, 5):
        came = events().filter(pl.col("time").is_between(at(24 * day), at(24 * day + 24), closed="left"))["source"]
        stopped, total = stopped + came.is_in(forecast_of(log, day).entries(15)).sum(), total + len(came)
    record = forecast_of(log, 5).past_lists.record(15)
    assert (record.days, record.estimated) == (4, False)
    assert record.alerts == pytest.approx(stopped / total)


def test_a_large_site_is_learnt_from_a_sample_and_ranked_whole(log, monkeypatch):
    exact = forecast_of(log)
    monkeypatch.setattr("sitcast.blocklist.forecast.LEARNT_SOURCES", 300)
    sampled = forecast_of(log)
    assert sampled.sources == exact.sources and set(sampled.entries(10)) == REGULARS
    record = sampled.past_lists.record(10)
    assert record.estimated and record.alerts == pytest.approx(exact.past_lists.record(10).alerts, rel=0.15)


def test_one_source_can_be_looked_up(log):
    forecast = forecast_of(log)
    assert one_source(forecast, "203.0.113.3")["chance"] > 0.9
    assert one_source(forecast, "192.0.2.1") is None and one_source(forecast, "web1") is None


def test_the_command_writes_each_format(log, cli):
    code, out, err = cli("attackers", log, "--size", 10)
    assert code == 0 and set(pl.read_csv(io.StringIO(out))["source"]) == REGULARS
    assert "Over the last 11 days, a list of this size would have stopped" in err
    assert set(cli("attackers", log, "--size", 10, "--format", "text")[1].splitlines()) == REGULARS
    assert cli("attackers", log, "--size", 10, "--format", "nft", "--horizon", "30h")[1].count("timeout 1d6h") == 10
    assert json.loads(cli("attackers", log, "--json")[1])["record"]["days"] == 11


def test_an_expired_list_is_empty_because_nft_takes_no_time_out_for_never():
    assert "add element" not in as_nftables(["203.0.113.1"], timedelta(0))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--size", "0"], "1 or more"),
        (["--horizon", "90m"], "from 1h to 7d"),
        (["--horizon", "soon"], "not a duration"),
        (["--everyone", "--format", "text"], "not safe to block"),
    ],
)
def test_bad_arguments_are_explained(log, cli, arguments, message):
    code, _, err = cli("attackers", log, *arguments)
    assert code == 2 and message in err


def test_a_log_with_no_outside_source_gives_an_empty_list(log, cli, tmp_path):
    events().with_columns(source=pl.lit("10.0.0.9")).write_parquet(inside := tmp_path / "inside.parquet")
    code, out, err = cli("attackers", inside)
    assert code == 0 and out.count("\n") == 1 and "No outside address" in err
    assert forecast_of(log, DAYS + 40).entries(10) == []
