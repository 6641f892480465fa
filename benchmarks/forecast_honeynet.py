"""Backtests `auto` against every baseline on the hourly risk of the Honeynet Project's Scan of the Month 34.

python -m benchmarks.forecast_honeynet ../shared/logs/snort2_syslog/sotm34_snortsyslog.gz
"""

import argparse
from pathlib import Path

import sitcast
from benchmarks.markdown import print_rows
from sitcast.app.backtest import ALWAYS

PARTS = {"body": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9], "tail": [0.95, 0.99]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", type=Path)
    parser.add_argument("--origins", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    columns = {}
    for by in ("network", "host"):
        risk = sitcast.assess([options.log], by=by, every="1h", year=2005, tz="UTC", home=["11.11.79.0/24"])
        for part, levels in PARTS.items():
            result = sitcast.backtest(risk, 24, ["auto"], origins=options.origins, quantiles=levels, seed=options.seed)
            columns[f"{by.capitalize()}, {part}"] = dict(result.leaderboard.select("model", "relative_loss").rows())
    rows = [[f"`{model}`", *(f"{losses[model]:.3f}" for losses in columns.values())] for model in ("auto", *ALWAYS)]
    print_rows(["Model", *columns], rows, ["---"] + ["--:"] * len(columns))


if __name__ == "__main__":
    main()
