"""Backtests `auto` against recent quantiles on the hourly risk of public logs.

python -m benchmarks.forecast_risk --shared ../shared
"""

import argparse
import warnings
from pathlib import Path
from statistics import geometric_mean

import sitcast
from benchmarks.markdown import print_rows

PARTS = {"body": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9], "tail": [0.95, 0.99]}
AIT = [f"intrusions/ait_{name}.csv.gz" for name in ("russellmitchell", "santos", "wardbeck", "wilson")]
LOGS = {
    "Honeynet (Snort)": (["logs/snort2_syslog/sotm34_snortsyslog.gz"], {"year": 2005, "home": ["11.11.79.0/24"]}),
    "Cowrie": (["logs/cowrie/honeypot_35days.json.gz"], {}),
    "Capstone (sshd)": (["intrusions/capstone_2016.auth.log.gz"], {"year": 2016, "tz": "America/New_York"}),
    "AIT (four testbeds)": (AIT, {}),
}


def relative_losses(log: Path, options: dict, origins: int) -> list[float]:
    """Body and tail for the network, then for its hosts."""
    losses = []
    for by in ("network", "host"):
        risk = sitcast.assess([log], by=by, every="1h", finished=True, **{"tz": "UTC"} | options)
        for levels in PARTS.values():
            board = sitcast.backtest(risk, 24, ["auto"], origins=origins, quantiles=levels).leaderboard
            losses.append(board.filter(model="auto")["relative_loss"].item())
    return losses


def column_means(rows: list[list[float]]) -> list[float]:
    return [geometric_mean(column) for column in zip(*rows, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="holds logs/ and intrusions/")
    parser.add_argument("--origins", type=int, default=100)
    args = parser.parse_args()
    warnings.simplefilter("ignore", sitcast.SitcastWarning)

    table = {
        name: column_means([relative_losses(args.shared / file, options, args.origins) for file in files])
        for name, (files, options) in LOGS.items()
    }
    table["**Geometric mean**"] = column_means(list(table.values()))
    header = ["Log", *(f"{by}, {part}" for by in ("Network", "Hosts") for part in PARTS)]
    rows = [[name, *(f"{loss:.3f}" for loss in losses)] for name, losses in table.items()]
    print_rows(header, rows, ["---"] + ["--:"] * 4)


if __name__ == "__main__":
    main()
