"""Warnings against the budget, and outlook chances against outcomes, on the series as they are."""

import numpy as np
import polars as pl

from benchmarks.paging.sites import WEEK, replayed
from sitcast.risk.levels import LEVELS
from sitcast.risk.tree import NETWORK


def measure(all_series, budget, model):
    pages, chances = [], []
    for series in all_series:
        situation = replayed(series, budget, model)
        pages.append((series.file, len(situation.episodes), len(series.values) / WEEK * budget))
        chances.append(_chances(situation).with_columns(file=pl.lit(series.file)))
    return pl.DataFrame(pages, ["file", "pages", "budget"], orient="row"), pl.concat(chances)


def _chances(situation):
    site, parts = situation.site, []
    risk = site.values(np.array([NETWORK]), "risk")[0]
    for span, hours in enumerate((24, WEEK)):
        peaks = np.lib.stride_tricks.sliding_window_view(risk, hours).max(axis=1)
        for origin, issued in situation.issued.items():
            outcome = peaks[origin : origin + issued.chances.shape[-1]]
            for level, threshold in list(enumerate(site.thresholds(origin)))[1:]:
                said = {
                    "chance": issued.chances[span, level, : len(outcome)],
                    "usual": issued.usual_chances[span, level, : len(outcome)],
                    "reached": (outcome >= threshold).astype(float),
                }
                parts.append(pl.DataFrame(said).with_columns(hours=hours, level=pl.lit(LEVELS[level + 1])))
    return pl.concat(parts)


def budget_table(pages):
    ratio = pl.col("pages") / pl.col("budget")
    return pages.group_by(pl.col("file").alias("File"), maintain_order=True).agg(
        pl.len().alias("Series"),
        (pl.col("pages").sum() / pl.col("budget").sum()).round(2).alias("Warnings / budget"),
        ratio.min().round(2).alias("Lowest series"),
        ratio.max().round(2).alias("Highest series"),
    )


def brier_table(chances, *keys):
    own, base = (((pl.col(column) - pl.col("reached")) ** 2).mean() for column in ("chance", "usual"))
    return chances.group_by(*(pl.col(key).alias(key.capitalize()) for key in keys), maintain_order=True).agg(
        pl.col("reached").mean().round(3).alias("Reached"),
        own.round(4).alias("Brier"),
        base.round(4).alias("Brier of the base rate"),
        (1 - own / base).round(3).alias("Skill"),
    )


def plot_reliability(chances, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7.6, 3.7), layout="constrained")
    for axes, ((hours,), part) in zip(
        figure.subplots(1, 2), chances.group_by("hours", maintain_order=True), strict=True
    ):
        bins = (
            part.group_by(bin=(pl.col("chance") * 10).floor())
            .agg(pl.col("chance", "reached").mean(), pl.len())
            .sort("bin")
        )
        axes.plot([0, 1], [0, 1], color="0.7", linestyle=":")
        axes.plot(bins["chance"], bins["reached"], color="#2459c4")
        axes.scatter(bins["chance"], bins["reached"], 300 * (bins["len"] / part.height).sqrt(), color="#2459c4")
        axes.set(title=f"Within {hours} hours", xlabel="Chance given", ylabel="Share that reached the level")
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=100)
