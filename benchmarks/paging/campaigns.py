"""Missed campaigns, against three common rules at the same number of warnings."""

import numpy as np
import polars as pl

from benchmarks.paging.sites import WEEK, planted, replayed, surge_spans

COOLDOWN = 6


def rival_scores(values):
    def ratio(now, before):
        return (now + 1) / (before + 1)

    three_hours = np.convolve(values, np.ones(3))[: len(values)]
    return {
        "fixed percentile": values,
        "adjacent-window spike": np.concatenate([np.zeros(6), ratio(three_hours[6:], three_hours[3:-3])]),
        "same hour last week": np.concatenate([np.zeros(WEEK), ratio(values[WEEK:], values[:-WEEK])]),
    }


def rival_spans(scores, pages):
    """The rival's threshold is set in hindsight, as low as the pages allow. Its alarms share our cooldown."""
    chosen = np.empty((0, 2), dtype=int)
    for threshold in np.unique(scores)[::-1]:
        alarms = np.flatnonzero(scores >= threshold)
        opens = np.diff(alarms, prepend=-COOLDOWN - 2) > COOLDOWN + 1
        if opens.sum() > pages:
            break
        chosen = np.column_stack([alarms[opens], alarms[np.roll(opens, -1)] + 1])
    return chosen


def outcomes(all_series, seeds, budget, model):
    """A campaign is caught when a new warning, paged or not, opens during it, and covered when any is raised."""
    rows = []
    for seed in seeds:
        for number, untouched in enumerate(all_series):
            series, campaigns = planted(untouched, np.random.default_rng([seed, number]))
            situation = replayed(series, budget, model)
            pages, hours = len(situation.episodes), len(series.values)
            spans = {"sitcast": (surge_spans(situation), pages)}
            for name, scores in rival_scores(series.values).items():
                spans[name] = (found := rival_spans(scores, pages)), len(found)
            for rule, (raised, paged) in spans.items():
                opened, until = raised.T
                for campaign in campaigns:
                    during = opened[(opened >= campaign.start) & (opened < campaign.end)]
                    delay = int(during[0] - campaign.start) if len(during) else None
                    covered = bool(((opened < campaign.end) & (until > campaign.start)).any())
                    rows.append(
                        (rule, campaign.kind, delay, covered, paged / hours * WEEK, (until - opened).sum() / hours)
                    )
    columns = ["rule", "kind", "delay", "covered", "pages", "raised"]
    return pl.DataFrame(rows, columns, orient="row", infer_schema_length=None)


def table(found):
    kinds = "step", "ramp", "off-hours burst"
    delays = [pl.col("delay").filter(pl.col("kind") == kind) for kind in kinds]
    return found.group_by(pl.col("rule").alias("Rule"), maintain_order=True).agg(
        pl.col("pages").mean().round(2).alias("Warnings a week"),
        pl.format("{}%", (100 * pl.col("raised").mean()).round(1)).alias("Time raised"),
        pl.format("{} of {}", pl.col("delay").null_count(), pl.len()).alias("No new warning"),
        pl.format("{} / {} / {}", *(delay.null_count() for delay in delays)).alias("Steps / ramps / bursts"),
        (~pl.col("covered")).sum().alias("No warning at all"),
        pl.format("{} / {} / {}", *(delay.mean().round(1) for delay in delays)).alias("Mean delay, hours"),
    )
