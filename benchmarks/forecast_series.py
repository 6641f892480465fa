"""Scores a model on public security series, file by file, beside the stored losses of other forecasters.

python -m benchmarks.forecast_series --shared ../shared
"""

import argparse
import sys
from importlib import import_module
from pathlib import Path

import polars as pl

from benchmarks.markdown import print_rows

PEER = "chronos-2"
SHARES = {"Under q0.9": "pit90", "Under q0.99": "pit99"}


def shares(row: dict) -> list[str]:
    return [f"{row[name]:.1%}" for name in SHARES.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="holds bench/score.py and series/")
    parser.add_argument("--model", default="auto")
    parser.add_argument("--origins", type=int, default=20)
    options = parser.parse_args()
    sys.path.insert(0, str(options.shared / "bench"))
    score, folder = import_module("score"), options.shared / "series"

    ours = score.losses(options.model, score.product(options.model), list(score.tasks(folder, "", options.origins)))
    peers = pl.read_parquet(folder / "peers.parquet").join(ours, on=["file", "series", "origin"], how="semi")
    rows = pl.concat([ours, peers])

    table = [
        [row["model"], f"{row['body']:.3f}", f"{row['tail']:.3f}", *shares(row)]
        for row in score.summary(rows).to_dicts()
    ]
    print_rows(["Forecaster", "Body", "Tail", *SHARES], table, ["---"] + ["--:"] * 4)

    table = []
    for name in sorted(set(ours["file"])):
        scores = {row["model"]: row for row in score.summary(rows.filter(file=name)).to_dicts()}
        own, peer = scores[options.model], scores[PEER]
        table.append([name, *(f"{row[part]:.3f}" for part in ("body", "tail") for row in (own, peer)), *shares(own)])
    print_rows(["File", "Body", "Chronos-2", "Tail", "Chronos-2", *SHARES], table, ["---"] + ["--:"] * 6)


if __name__ == "__main__":
    main()
