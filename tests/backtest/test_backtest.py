import io
import json
import subprocess
import sys
from datetime import date, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import sitcast
from sitcast import SitcastError

ALWAYS = {"naive", "seasonal-naive", "recent-quantiles", "mean"}


def frame(**series):
    return pl.concat(
        pl.DataFrame({"unique_id": name, "ds": [date(2024, 1, 1) + timedelta(i) for i in range(len(y))], "y": y * 1.0})
        for name, y in series.items()
    ).fill_nan(None)


def weekly(length=70, seed=0):
    return np.random.default_rng(seed).poisson(np.resize([90, 80, 85, 80, 70, 5, 5], length))


@pytest.fixture
def file(tmp_path):
    frame(a=weekly(), b=weekly(seed=1)).write_csv(tmp_path / "series.csv")
    return tmp_path / "series.csv"


def test_the_board_is_ranked_and_always_has_the_baselines():
    board = sitcast.backtest(frame(a=weekly()), models="svr").leaderboard
    assert set(board["model"]) == ALWAYS | {"svr"}
    assert board["relative_loss"].is_sorted()
    assert board.filter(model="recent-quantiles")["relative_loss"].item() == 1
    assert board.filter(model="seasonal-naive")["relative_loss"].item() < 0.5


def test_each_forecast_is_the_one_that_forecast_gives_at_its_origin():
    series = frame(a=weekly(), b=weekly(seed=1), c=weekly(seed=2) * 9, d=weekly(50))
    result = sitcast.backtest(series, 3, ["ga-elman"], origins=2, seed=5, settings={"epochs": 20})
    made = result.forecasts.filter(model="ga-elman")
    assert made.height == 4 * 2 * 3
    for (name, origin), rows in made.partition_by("unique_id", "origin", as_dict=True).items():
        past = series.filter(pl.col("ds") < origin, unique_id=name)
        expected = sitcast.forecast(past, 3, model="ga-elman", seed=5, settings={"epochs": 20})
        assert rows.select(expected.columns).equals(expected)
    assert made["y"].equals(made.drop("y").join(series, on=["unique_id", "ds"], maintain_order="left")["y"])
    errors = made.group_by("unique_id").agg(pl.col("ae").mean()).sort("unique_id")["ae"]
    np.testing.assert_allclose(result.by_series.filter(model="ga-elman").sort("unique_id")["mae"], errors)


def test_a_failed_model_is_shown_as_failed():
    class Broken:
        def fit(self, history, horizon):
            return 1 / 0

    result = sitcast.backtest(frame(a=weekly()), models={"mine": Broken()})
    last = result.leaderboard.row(-1, named=True)
    assert (last["model"], last["status"], last["mae"]) == ("mine", "failed", None)
    assert last["error"] == "ZeroDivisionError: division by zero"
    assert "mine" not in result.forecasts["model"]
    assert "mine failed" in result.to_html()


def test_pandas_comes_back_as_pandas():
    result = sitcast.backtest(frame(a=weekly()).to_pandas(), models=[], origins=2)
    assert all(isinstance(table, pd.DataFrame) for table in (result.leaderboard, result.by_series, result.forecasts))


def test_variants_and_shared_settings():
    models = ["sa-svr:accumulation=none", "sa-svr:budget=9,rbf"]
    curves = sitcast.backtest(frame(a=weekly()), models=models, origins=1, settings={"budget": 20}).convergence
    assert dict(curves.group_by("model").len().rows()) == {"sa-svr:accumulation=none": 20, "sa-svr:budget=9": 9}


def test_short_late_and_silent_series_do_not_spoil_the_board():
    late, ended = np.append(np.full(50, np.nan), weekly(20)), np.append(weekly(40), np.full(30, np.nan))
    result = sitcast.backtest(frame(a=weekly(), late=late, ended=ended, tiny=weekly(5), zero=np.zeros(70)), 7, "rbf")
    assert set(result.leaderboard["status"]) == {"ok"}
    assert set(result.by_series["unique_id"]) == {"a", "late", "ended", "zero"}
    assert "'tiny'" in result.notes[-1]
    assert "late" in result.to_html()


@pytest.mark.parametrize("values", [np.zeros(40), np.full(40, 3), weekly(13)], ids=["zero", "flat", "short"])
def test_degenerate_series_give_valid_json_and_a_page(values):
    result = sitcast.backtest(frame(a=values), origins=2)
    assert {row["status"] for row in json.loads(json.dumps(result.to_dict(), allow_nan=False))["leaderboard"]} == {"ok"}
    assert "Leaderboard" in result.to_html()


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        (weekly(12), {}, "too little history"),
        (weekly(), {"horizon": 65}, "too little history"),
        (weekly(), {"horizon": 500}, "too little history"),
        (weekly(), {"horizon": 0}, "horizon"),
        (weekly(), {"origins": 0}, "origins must be"),
        (weekly(), {"settings": {"lgs": 3}}, "none of the chosen models has a setting 'lgs'"),
        (weekly() - 50, {"models": []}, "negative"),
    ],
)
def test_bad_requests_are_explained(values, options, message):
    with pytest.raises(SitcastError, match=message):
        sitcast.backtest(frame(a=values), **options)


def test_a_plain_script_needs_no_main_guard(file):
    script = file.with_name("script.py")
    script.write_text(f"import sitcast\nprint(sitcast.backtest({str(file)!r}, models=[]).method)")
    output = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout
    assert output == "2 series, 10 origins, horizon 7\n"


def test_the_command_gives_the_same_scores_in_every_form(cli, file):
    arguments = "backtest", file, "--model", "svr", "--origins", 2
    board = json.loads(cli(*arguments, "--json")[1])["leaderboard"]
    assert pl.read_csv(io.StringIO(cli(*arguments, "--csv")[1]))["mae"].to_list() == [row["mae"] for row in board]
    code, table, _ = cli(*arguments, "-o", file.with_suffix(".json"), "--forecasts", file.with_name("points.csv"))
    assert code == 0
    assert table.splitlines()[1].split()[:2] == [board[0]["model"], f"{board[0]['relative_loss']:.3f}"]
    assert json.loads(file.with_suffix(".json").read_text())["leaderboard"][0]["mse"] == board[0]["mse"]
    assert pl.read_csv(file.with_name("points.csv")).height == 5 * 2 * 2 * 7


def test_the_command_names_a_failure(cli, file):
    code, table, notes = cli("backtest", file, "--model", "rbf:lags=60")
    assert (code, table.splitlines()[-1].split()[:2]) == (0, ["rbf:lags=60", "failed"])
    assert "needs 90 known values" in notes


@pytest.mark.parametrize("flag", ["-o", "--forecasts"])
def test_the_command_does_not_overwrite_its_input(cli, file, flag):
    before = file.read_bytes()
    assert cli("backtest", file, flag, file)[0] == 2
    assert file.read_bytes() == before


def test_names_stay_text_on_the_page_and_in_csv(cli, tmp_path):
    frame(**{"=1+<img src=x>": weekly()}).write_csv(tmp_path / "in.csv")
    outputs = "-o", tmp_path / "page.html", "--forecasts", tmp_path / "out.csv"
    assert cli("backtest", tmp_path / "in.csv", "--model", "sa-svr", "--origins", 2, *outputs)[0] == 0
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "<img src=x>" not in page
    assert "=1+&lt;img src=x&gt;" in page
    assert page.count('class="chart"') == 4
    assert pl.read_csv(tmp_path / "out.csv")["unique_id"][0].startswith("'=")
