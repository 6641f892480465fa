"""Holds the chances that users are shown, and the verdict on the forecast, against what then happened.

Each real hourly series is replayed as a site, and its outlook is taken every few hours as a bucket begins.

python -m benchmarks.forecast_chances --shared ../shared
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.markdown import print_table
from benchmarks.paging.sites import WEEK, hourly_series, replayed
from sitcast.app.views.outlook import outlook
from sitcast.app.views.situation import Situation
from sitcast.app.views.track_record import track_record
from sitcast.risk.levels import LEVELS
from sitcast.risk.tree import NETWORK

SPANS = ("Next 24 hours", "Next 7 days", "Each later day")
BANDS = (0.05, 0.2, 0.5, 0.8)


def as_it_stood(situation: Situation, bucket: int) -> Situation:
    """As the bucket began. Nothing that a replay issues depends on later buckets, so cutting it short is enough."""
    site = situation.site
    issued = {origin: each for origin, each in situation.issued.items() if origin <= bucket}
    today = issued[max(issued)]
    so_far = np.s_[..., : bucket - today.origin + 1]
    issued[today.origin] = replace(today, chances=today.chances[so_far], usual_chances=today.usual_chances[so_far])
    tree = replace(site.tree, points=site.tree.points.filter(pl.col("bucket") < bucket))
    return replace(situation, site=replace(site, now=site.grid.at(bucket), tree=tree), issued=issued)


def shown_chances(situation: Situation, every: int) -> Iterator[dict]:
    risk = situation.site.values(np.array([NETWORK]), "risk")[0]
    for bucket in range(min(situation.issued), len(risk) - WEEK, every):
        earlier = as_it_stood(situation, bucket)
        shown = outlook(earlier)
        if not (shown and shown["chances"]):
            continue
        usual = earlier.issued[max(earlier.issued)].usual_chances[..., -1]
        spans = [(0, 0, shown["chances"][0]), (1, 0, shown["chances"][1])]
        spans += [(2, 24 * day, shown["days"][day]) for day in range(1, 7)]
        for kind, ahead, chances in spans:
            peak = np.fmax.reduce(risk[bucket + ahead :][: int(chances["seconds"]) // 3600])
            for position, level in list(enumerate(LEVELS[1:]))[1:]:
                said = {"chance": chances[level], "usual": usual[kind % 2, position]}
                yield {"Span": SPANS[kind], "level": level, "reached": float(peak >= shown["levels"][level]), **said}


def reliability_table(chances: pl.DataFrame) -> pl.DataFrame:
    labels = ["Under 5%", "5% to 20%", "20% to 50%", "50% to 80%", "Over 80%"]
    cell = pl.format("{}% / {}%", *((100 * pl.col(each).mean()).round(1) for each in ("chance", "reached")))
    band = pl.sum_horizontal(pl.col("chance") >= edge for edge in BANDS).replace_strict(dict(enumerate(labels)))
    bands = chances.group_by("Span", band=band).agg(cell=cell)
    return (
        bands.pivot("band", index="Span", values="cell")
        .select("Span", *labels)
        .sort(pl.col("Span").cast(pl.Enum(SPANS)))
    )


def skill_table(chances: pl.DataFrame, by: str) -> pl.DataFrame:
    own, usual = (((pl.col(each) - pl.col("reached")) ** 2).mean() for each in ("chance", "usual"))
    skills = chances.group_by("Span", by, maintain_order=True).agg(skill=(1 - own / usual).round(2))
    return skills.pivot(by, index="Span", values="skill")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="holds series/")
    parser.add_argument("--every", type=int, default=29, help="hours between outlooks")
    args = parser.parse_args()

    parts, verdicts = [], []
    for series in hourly_series(args.shared / "series"):
        situation = replayed(series, 3, "auto")
        parts.append(pl.DataFrame(shown_chances(situation, args.every)).with_columns(file=pl.lit(series.file)))
        verdicts.append({"File": series.file, "verdict": track_record(situation)["verdict"]})
    chances = pl.concat(parts)
    print(f"{len(parts)} series, {chances.filter(Span=SPANS[0], level='high').height:,} outlooks\n")
    print_table(reliability_table(chances))
    print_table(skill_table(chances, "level"))
    print_table(skill_table(chances, "file"))
    print_table(pl.DataFrame(verdicts).group_by("File", "verdict", maintain_order=True).len("Series"))


if __name__ == "__main__":
    main()
