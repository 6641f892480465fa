"""Scores a model on public security series, file by file, beside the stored losses of other forecasters.

python -m benchmarks.forecast_series --shared ../shared
"""

import argparse
import sys
from importlib import import_module
from pathlib import Path

import polars as pl

SET_ASIDE = ("blacklist", "hhs", "loghub")  # sources not looked at while `auto` was designed
PEER = "chronos-2"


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

    print("| Forecaster | Body | Tail | Under q0.9 | Under q0.99 |\n| --- | --: | --: | --: | --: |")
    for row in score.summary(rows).to_dicts():
        print("| {model} | {body:.3f} | {tail:.3f} | {pit90:.1%} | {pit99:.1%} |".format(**row))

    aside = pl.col("file").str.split("_").list.first().is_in(SET_ASIDE)
    parts = {name + " †" * name.startswith(SET_ASIDE): pl.col("file") == name for name in sorted(set(ours["file"]))}
    print("\n| File | Body | Chronos-2 | Tail | Chronos-2 | Under q0.9 | Under q0.99 |\n| --- |" + " --: |" * 6)
    for name, chosen in {**parts, "**Sources set aside (†)**": aside, "**Other sources**": ~aside}.items():
        scores = {row["model"]: row for row in score.summary(rows.filter(chosen)).to_dicts()}
        own, peer = scores[options.model], scores[PEER]
        losses = " | ".join(f"{row[part]:.3f}" for part in ("body", "tail") for row in (own, peer))
        print(f"| {name} | {losses} | {own['pit90']:.1%} | {own['pit99']:.1%} |")


if __name__ == "__main__":
    main()
