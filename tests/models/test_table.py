import re
import subprocess
import sys
from pathlib import Path

import pytest

import sitcast
from sitcast import SitcastError
from sitcast.models import MODELS, get_model


def test_settings_may_be_text():
    model = get_model("GA_Elman", seed=4, **{"Hidden": " 9", "early-stopping": "no", "elites": "Adaptive"})
    assert (model.seed, model.hidden, model.early_stopping, model.elites) == (4, 9, False, "adaptive")
    assert get_model("cmaes-svr-paper", lags="7").lags == 7


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("arima", {}, "no model 'arima'; choose from auto"),
        ("naive", {"lags": 3}, "no setting 'lags'; it has none"),
        ("ga-elman", {"lags": "0"}, "lags cannot be '0'"),
        ("ga-elman", {"rate": "nan"}, "rate cannot be 'nan'"),
        ("ga-elman", {"elites": "32"}, "no room for children"),
        ("ga-elman", {"seed": -1}, "the seed must be"),
        ("cmaes-svr", {"accumulation": "twice"}, "'literal', 'window' or 'none'"),
        ("cmaes-svr", {"max_points": 10**6}, "8192"),
    ],
)
def test_bad_names_and_settings_are_explained(name, settings, message):
    with pytest.raises(SitcastError, match=message):
        get_model(name, **settings)


def test_baselines_and_scores_load_no_heavy_library():
    script = "import sys, sitcast.evaluate.scores, sitcast.models as m; m.get_model('naive'); m.get_model('mean')"
    script += "; print({'numba', 'scipy', 'cmaes'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"


def test_every_model_is_documented():
    page = (Path(__file__).parents[2] / "docs/backtest.md").read_text(encoding="utf-8")
    assert [name for name in MODELS if f"`{name}`" not in page] == []


def test_the_guide_to_adding_a_model_runs(tmp_path, monkeypatch, capsys):
    page = (Path(__file__).parents[2] / "docs/adding-a-model.md").read_text(encoding="utf-8")
    rows = (f"2024-{month:02}-{day:02},{day % 7}" for month in (7, 8) for day in range(1, 32))
    (tmp_path / "risk.csv").write_text("\n".join(["ds,y", *rows]))
    monkeypatch.chdir(tmp_path)
    scope = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), scope)
    assert "Backtest of 1 series" in capsys.readouterr().out
    assert sitcast.backtest("risk.csv", models={"it": scope["Linear"]()}).leaderboard["error"].is_null().all()
