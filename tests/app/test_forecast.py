import io
from datetime import date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pytest

import sitcast
from sitcast import SitcastError
from sitcast.app.forecast import SitcastWarning
from sitcast.models.tree import cap_by_parents

SIMPLE = {"model": "recent-quantiles"}
DAYS = pd.date_range("2026-03-10", periods=21)


def daily(values, name="a"):
    days = [date(2026, 3, 1) + timedelta(day) for day in range(len(values))]
    return pl.DataFrame({"unique_id": name, "ds": days, "y": pl.Series(values, dtype=pl.Float64)})


def test_each_series_continues_from_its_own_end():
    frame = pl.concat([daily([7] * 15, "b"), daily(range(21), "a"), daily([3] * 21, "c")])
    result = sitcast.forecast(frame, 2, [0.9, 0.5], **SIMPLE)
    assert result.columns == ["unique_id", "ds", "q0.5", "q0.9"]
    assert result.rows() == [
        *(("a", date(2026, 3, day), 10, 18) for day in (22, 23)),
        *(("b", date(2026, 3, day), 7, 7) for day in (16, 17)),
        *(("c", date(2026, 3, day), 3, 3) for day in (22, 23)),
    ]


@pytest.mark.parametrize("id_type", [pl.String, pl.Int16, pl.Categorical, pl.Enum(["7"])])
@pytest.mark.parametrize("time_type", [pl.Date, pl.Datetime("ms"), pl.Datetime("ns", "Asia/Kolkata"), pl.Int32])
def test_polars_types_come_back(id_type, time_type):
    frame = daily(range(21), "7").cast({"unique_id": id_type, "ds": time_type})
    result = sitcast.forecast(frame.head(20), 1, **SIMPLE)
    assert result[:, :2].schema == frame[:, :2].schema
    assert result.row(0)[:2] == frame.row(20)[:2]


@pytest.mark.parametrize(
    ("name", "id_type", "times"),
    [
        ("a", "str", DAYS),
        ("a", "object", DAYS.as_unit("s")),
        ("a", "category", DAYS.as_unit("ns").tz_localize("Europe/Berlin")),
        (7, "int32", DAYS.tz_localize("dateutil/Europe/Berlin")),
        (7, "category", DAYS.tz_localize("UTC")),
        (7, "Int64", DAYS.tz_localize(timezone(timedelta(hours=5, minutes=30)))),
        ("a", "string", DAYS.tz_localize(timezone(timedelta(hours=-5)))),
        ("a", "str", DAYS.date),
        ("a", "str", DAYS.to_period()),
        ("a", "str", pd.array(DAYS, "timestamp[us][pyarrow]")),
        ("a", "str", pd.array(DAYS.date, "date32[pyarrow]")),
        ("a", "str", pd.array(DAYS.tz_localize("Europe/Berlin"), "timestamp[us, tz=Europe/Berlin][pyarrow]")),
        ("a", "str", np.arange(21, dtype="int32")),
    ],
)
def test_pandas_types_come_back(name, id_type, times):
    frame = pd.DataFrame({"unique_id": pd.Series([name] * 21, dtype=id_type), "ds": times, "y": 4})
    result = sitcast.forecast(frame[:19], 2, **SIMPLE)
    pd.testing.assert_frame_equal(result[["unique_id", "ds"]], frame[19:][["unique_id", "ds"]].reset_index(drop=True))
    assert result["q0.5"].tolist() == [4, 4]


def test_times_as_text_come_back_as_times():
    frame = pd.DataFrame({"ds": DAYS.strftime("%Y-%m-%d %H:%M"), "y": 4})
    assert sitcast.forecast(frame, 1, **SIMPLE)["ds"].tolist() == [datetime(2026, 3, 31)]


def test_short_histories_are_labelled():
    frame = pl.concat([daily(range(30), "long"), daily([1, 2, 3, 4, 5], "short"), daily([1, None, 2], "tiny")])
    with pytest.warns(SitcastWarning) as caught:
        result = sitcast.forecast(frame, 1)
    assert [str(warning.message) for warning in caught] == [
        "short history (under 12 known values), so a simple forecast (recent-quantiles) for 'short'",
        "too little history (under 3 known values), so an empty forecast for 'tiny'",
    ]
    assert result["q0.5"].to_list()[1:] == [3, None]


def test_a_named_model_is_not_replaced():
    assert sitcast.forecast(daily([1, 2, 3, 9]), 1, model="naive")["q0.5"].item() == 9


def test_too_little_history_is_said_plainly():
    with pytest.raises(SitcastError, match="too little history: a forecast needs 3 known values, not 2"):
        sitcast.forecast(daily([1, 2]))


def test_a_total_is_narrower_than_a_sum_of_quantiles():
    frame = daily(np.random.default_rng(0).poisson(20, 200))
    summed, total = sitcast.forecast(frame, 7, **SIMPLE), sitcast.forecast(frame, 7, total=True, **SIMPLE)
    assert total["ds"].to_list() == [summed["ds"][0]]
    assert summed["q0.1"].sum() < total["q0.1"].item() < total["q0.9"].item() < summed["q0.9"].sum()


def test_no_child_exceeds_its_parent():
    levels = {"net": (5, None), "host": (9, "net"), "ssh": (7, "host"), "web": (2, "host"), "lone": (8, "gone")}
    parts = [daily([y] * 14, name).with_columns(parent=pl.lit(up, pl.String)) for name, (y, up) in levels.items()]
    for frame in (pl.concat(parts), pl.concat(parts).to_pandas()):
        result = sitcast.forecast(frame, 1, **SIMPLE)
        expected = {"net": 5, "host": 5, "ssh": 5, "web": 2, "lone": 8}
        assert dict(zip(result["unique_id"], result["q0.9"], strict=True)) == expected


def test_caps_pass_through_an_unknown_parent():
    capped = cap_by_parents(np.array([[9.0], [np.nan], [4.0]]), np.array([1, 2, -1]))
    np.testing.assert_array_equal(capped, [[4], [np.nan], [4]])
    with pytest.raises(SitcastError, match="circle"):
        cap_by_parents(np.ones((3, 1)), np.array([1, 2, 1]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"horizon": horizon}, "horizon") for horizon in (0, -1, 2.5, True, "24", 10**9)),
        *(({"quantiles": levels}, "quantile") for levels in ([], [0], [1], [90], ["0.5"], [np.nan], "0.5", None)),
        ({"quantiles": [0.5, 0.50000001]}, "differ"),
        ({"model": "oracle"}, "no model"),
        ({"tz": "Mars/Olympus"}, "not a time zone"),
        ({"every": "1s"}, "--every"),
        ({"columns": {"value": "y"}}, "no field"),
    ],
)
def test_bad_requests(options, message):
    with pytest.raises(SitcastError, match=message):
        sitcast.forecast(daily(range(20)), **options)


@pytest.fixture
def export(tmp_path):
    path = tmp_path / "export.csv"
    daily(range(21)).select(date="ds", count="y").write_csv(path)
    return path


def test_command(cli, export, tmp_path):
    arguments = ("forecast", export, "--horizon", 1, "--model", "recent-quantiles", "--quantiles", "0.5,0.95")
    assert cli(*arguments) == (0, "unique_id,ds,q0.5,q0.95\ncount,2026-03-22,10.0,19.0\n", "")
    assert cli(*arguments, "-o", tmp_path / "out.csv")[:2] == (0, "")
    assert (tmp_path / "out.csv").read_text().endswith("2026-03-22,10.0,19.0\n")


def test_command_reads_standard_input_and_notes_a_short_history(cli, monkeypatch):
    text = b"unique_id,ds,y\n" + b"".join(b"=cmd,2026-03-0%d,2\n" % day for day in range(1, 6))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(text)))
    code, out, err = cli("forecast", "-", "--horizon", 3, "--total")
    assert (code, out.splitlines()[1:]) == (0, ["'=cmd,2026-03-06,6.0,6.0,6.0"])
    assert "simple forecast" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("--set", "depth"), "KEY=VALUE"), (("--set", "depth=3"), "no setting"), (("--quantiles", "a"), "--quantiles")],
)
def test_command_errors(cli, export, arguments, message):
    code, out, err = cli("forecast", export, *arguments)
    assert (code, out, message in err) == (2, "", True)


def test_command_keeps_its_input(cli, export):
    before = export.read_bytes()
    assert cli("forecast", export, "-o", export)[0] == 2
    assert export.read_bytes() == before
