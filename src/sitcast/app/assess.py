"""Risk, or plain counts, as series."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal, Unpack, get_args

import numpy as np
import polars as pl

from sitcast.app.io.logs import LogOptions, Logs, Paths, open_logs
from sitcast.core.errors import SitcastError, SitcastWarning
from sitcast.risk.assessment import Assessment
from sitcast.risk.contributions import shared_by_source
from sitcast.risk.tree import NETWORK, Tree

By = Literal["network", "host", "service", "tree", "source"]
ROWS_AT_ONCE = 2_000_000
MOST_SOURCES = 1000  # series of their own; most sources are seen once, and each series has a row for every bucket
OTHER_SOURCES, NO_SOURCE = "(other sources)", "(no source)"


def assess(
    paths: Paths = (),
    *,
    every: str | timedelta | None = None,
    by: By = "network",
    measure: Literal["risk", "alerts"] = "risk",
    categories: Sequence[str] = (),
    formula: str | None = None,
    finished: bool = False,
    until: str | datetime | None = None,
    **options: Unpack[LogOptions],
) -> pl.DataFrame:
    """A frame of `unique_id, ds, y`, where `y` is null while no sensor was watching.

    `categories` keeps the alerts whose category contains one of the words; `finished` drops the open last bucket.
    What was assumed or left out is told in a `SitcastWarning`.
    """
    logs = open_logs(paths, {"every": every, "risk": {"formula": formula}}, **options)
    assessments = logs.assessments(until)
    for note in logs.notes(assessments):
        warnings.warn(note, SitcastWarning, stacklevel=2)
    return pl.concat(series_of(logs, assessments, by, measure, categories, finished=finished))


def series_of(
    logs: Logs,
    assessments: Sequence[Assessment],
    by: By,
    measure: Literal["risk", "alerts"],
    categories: Sequence[str],
    *,
    finished: bool,
) -> Iterator[pl.DataFrame]:
    """The series a few at a time, since hosts times buckets can outgrow memory."""
    if by not in get_args(By) or measure not in ("risk", "alerts"):
        raise SitcastError(f"`by` is one of {', '.join(get_args(By))}, and `measure` is risk or alerts")
    if categories:
        assessments = _of_categories(assessments, [categories] if isinstance(categories, str) else categories)
    if by == "source":
        return (
            part for site in assessments for part in _by_source(logs, assessments, site, measure, finished=finished)
        )
    return _parts(logs, assessments, by, measure, finished=finished)


def _parts(
    logs: Logs, assessments: Sequence[Assessment], by: By, measure: Literal["risk", "alerts"], *, finished: bool
) -> Iterator[pl.DataFrame]:
    for assessment in assessments:
        tree, length = assessment.tree, assessment.length - finished
        names = logs.prefix(assessment.site) + pl.Series(tree.names(np.arange(tree.nodes.height)))
        depth = pl.col("host").is_not_null().cast(pl.Int8) + pl.col("service").is_not_null()
        nodes = tree.nodes.with_columns(
            unique_id=names, parent=names.extend_constant(None, 1).gather(tree.nodes["parent"])
        )
        nodes = nodes.filter(by == "tree" or depth == get_args(By).index(by)).sort(depth, "unique_id")
        times = _times(assessments, assessment, length)
        for part in list(nodes.iter_slices(1 + ROWS_AT_ONCE // max(length, 1))) or [nodes]:
            values = assessment.values(part["node"].to_numpy(), measure, 0, length)
            y = pl.Series(values.ravel(), nan_to_null=True).cast(pl.Float64 if measure == "risk" else pl.Int64)
            rows = part.select("unique_id", "parent").join(times.to_frame(), how="cross", maintain_order="left_right")
            yield rows.select("unique_id", "ds", y.alias("y"), *["parent"] * (by == "tree"))


def _by_source(
    logs: Logs,
    assessments: Sequence[Assessment],
    site: Assessment,
    measure: Literal["risk", "alerts"],
    *,
    finished: bool,
) -> Iterator[pl.DataFrame]:
    """The leading sources, largest first, and then the others as one, so that the series add up to the network's."""
    length = site.length - finished
    points = shared_by_source(site.cells, site.alerts(0, length), "bucket").select(
        "bucket",
        source=pl.col("source").cast(pl.String).fill_null(NO_SOURCE),
        y="risk" if measure == "risk" else "count",
    )
    ranked = points.group_by("source").agg(pl.col("y").sum().round(6)).sort("y", "source", descending=[True, False])
    names = ranked["source"].head(MOST_SOURCES).to_list() + [OTHER_SOURCES] * (ranked.height > MOST_SOURCES)
    numbers = points["source"].replace_strict(names, range(len(names)), default=MOST_SOURCES, return_dtype=pl.Int64)
    places = numbers.to_numpy() * length + points["bucket"].to_numpy()
    watched, times = site.watched(np.array([NETWORK]), 0, length)[0], _times(assessments, site, length).to_frame()
    at_once = 1 + ROWS_AT_ONCE // max(length, 1)
    for first in range(0, max(len(names), 1), at_once):
        ids = logs.prefix(site.site) + pl.Series("unique_id", names[first : first + at_once], pl.String)
        here = (places >= first * length) & (places < (first + len(ids)) * length)
        values = np.bincount(places[here] - first * length, points["y"].to_numpy()[here], len(ids) * length)
        y = pl.Series(np.where(np.tile(watched, len(ids)), values, np.nan), nan_to_null=True).cast(points["y"].dtype)
        yield ids.alias("unique_id").to_frame().join(times, how="cross", maintain_order="left_right").with_columns(y=y)


def _times(assessments: Sequence[Assessment], site: Assessment, length: int) -> pl.Series:
    zone = site.site.zone if len({each.site.zone for each in assessments}) == 1 else "UTC"
    return site.grid.times(length).dt.convert_time_zone(zone)


def _of_categories(assessments: Sequence[Assessment], words: Sequence[str]) -> list[Assessment]:
    category = pl.col("category").cast(pl.String)
    wanted = category.str.to_lowercase().str.contains_any([word.lower() for word in words])
    chosen = [each.cells.filter(wanted) for each in assessments]
    if not any(cells.height for cells in chosen):
        seen = pl.concat(each.cells.select(category.drop_nulls().unique()) for each in assessments).to_series()
        listed = "; ".join(seen.unique().sort().head(40)) or "none"
        raise SitcastError(f"no category contains {' or '.join(map(repr, words))}. The logs have: {listed}")
    return [
        replace(each, cells=cells, tree=Tree().revised(cells, 0))
        for each, cells in zip(assessments, chosen, strict=True)
    ]
