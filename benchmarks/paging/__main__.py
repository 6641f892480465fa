"""How good the warnings are: planted campaigns, the page budget, outlook chances, public logs and speed."""

import argparse
from pathlib import Path

import polars as pl

from benchmarks.markdown import print_table
from benchmarks.paging import campaigns, logs, untouched
from benchmarks.paging.sites import hourly_series

PARTS = ("campaigns", "untouched", "logs", "speed")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--data", type=Path, default=Path("../shared"), help="the folder with series/ and logs/")
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102], help="0 and 1 were used for tuning")
    parser.add_argument("--budget", type=float, default=3)
    parser.add_argument("--model", default="auto")
    parser.add_argument("--hosts", type=int, default=1000)
    parser.add_argument("--plot", type=Path, help="write the reliability plot here")
    args = parser.parse_args()
    series = list(hourly_series(args.data / "series"))

    if "campaigns" in args.parts:
        print_table(campaigns.table(campaigns.outcomes(series, args.seeds, args.budget, args.model)))
    if "untouched" in args.parts:
        pages, chances = untouched.measure(series, args.budget, args.model)
        print_table(untouched.budget_table(pages))
        print_table(untouched.brier_table(chances, "hours", "level"))
        print_table(untouched.brier_table(chances.filter(pl.col("hours") == 24), "file"))
        if args.plot:
            untouched.plot_reliability(chances, args.plot)
    if "logs" in args.parts:
        print(logs.honeynet(args.data / "logs"), logs.ait_ads(args.data / "logs", "1h"), sep="\n")
    if "speed" in args.parts:
        print(logs.speed(args.seeds[0], args.hosts))


main()
