"""Reruns a paper's experiment on any series, beside the same models under the leak-free backtest.

python -m benchmarks.papers ../shared/series --out /tmp/papers
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.papers import paper1, paper2
from sitcast.core.errors import SitcastError
from sitcast.core.history import History
from sitcast.series.panel import load_panel


def stretches(paths: list[Path], points: int, per_file: int) -> Iterator[tuple[str, History]]:
    """The last `points` buckets of series spread evenly through each file, if they have no gap and are not sparse."""
    for file in (file for path in paths for file in (sorted(path.glob("*.csv*")) if path.is_dir() else [path])):
        panel, found = load_panel(file), []
        for group in panel.groups:
            grid = group.history.grid.shifted(max(group.history.length - points, 0))
            for member, values in zip(group.members, group.history.values[:, -points:], strict=True):
                if len(values) == points and not np.isnan(values).any() and np.mean(np.diff(values) != 0) > 0.25:
                    found.append(
                        (f"{file.name.partition('.')[0]}/{panel.ids[int(member)]}", History(values[None], grid))
                    )
        yield from found[:: max(-(-len(found) // per_file), 1)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("series", nargs="+", type=Path, help="series files, or folders of them")
    parser.add_argument("--paper", type=int, choices=(1, 2), help="default: both")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--seeds", type=int, default=5, help="how many, at least 2")
    parser.add_argument("--per-file", type=int, default=2, help="series taken from each file")
    parser.add_argument("--budget", type=int, default=350, help="evaluations for each of paper 2's searches")
    parser.add_argument("--show", default="", help="the figures show the first series whose name contains this")
    parser.add_argument("--out", type=Path, help="a folder for the figures and every measurement")
    args = parser.parse_args()
    if args.seeds < 2:
        parser.error("the spread across seeds needs at least 2 of them")
    out = args.out or Path(tempfile.mkdtemp(prefix="papers-"))
    out.mkdir(parents=True, exist_ok=True)

    for number, paper in ((1, paper1.Paper1()), (2, paper2.Paper2(args.budget))):
        if args.paper not in (None, number):
            continue
        series = dict(stretches(args.series, paper.points, args.per_file))
        print(f"## Paper {number}: {len(series)} series of {paper.points} points, {args.seeds} seeds\n")
        if not series:
            print("No series ends with that many varying values.\n")
            continue
        rows = []
        for name, history in series.items():
            print(f"paper {number}: {name}", file=sys.stderr)
            for seed in range(args.seed, args.seed + args.seeds):
                rows += [(name, seed, *measured) for measured in paper.measure(history, seed)]
        results = pl.DataFrame(rows, ["series", "seed", "protocol", "model", "measure", "value"], orient="row")
        results.write_csv(out / f"paper{number}.csv")
        paper.report(results)
        shown = next((name for name in series if args.show in name), next(iter(series)))
        paper.figure(shown, series[shown], args.seed).savefig(out / f"paper{number}.png", dpi=80)
    print(f"Figures and measurements are in {out}", file=sys.stderr)


if __name__ == "__main__":
    try:
        main()
    except (SitcastError, OSError) as error:
        sys.exit(str(error))
