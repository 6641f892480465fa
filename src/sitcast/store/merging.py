"""Applies the readers' merge to new alerts, loading only the stored ones whose fate they can touch."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import polars as pl

from sitcast.readers.merge import ECHOING, merge
from sitcast.store.circles import COLUMNS, IS_FINDING, IS_LOGIN, Circles, circle, circles
from sitcast.store.segments import FATE, SCHEMAS, Segment, Shelf

PLACE = ["segment", "row"]
PLACED = pl.Schema({"row": pl.UInt32(), **SCHEMAS["alerts"], "segment": pl.String()})
_REACH = 2  # minutes
_MARGIN = timedelta(minutes=2 * _REACH + 1)
_SANE = pl.col("fate") != "wild"
_TIME = pl.col("time")


def placed(shelf: Shelf, segments: Sequence[Segment], condition: pl.Expr) -> pl.LazyFrame:
    """The stored alerts that meet the condition, each with its PLACE."""
    scans = [
        shelf.scan(segment).with_row_index("row").filter(condition).with_columns(segment=pl.lit(segment.name))
        for segment in segments
    ]
    return pl.concat([PLACED.to_frame().lazy(), *scans])


def stands_apart(shelf: Shelf, index: Circles, new: Segment) -> bool:
    """Whether a segment that is not yet listed is sure to neither lose an alert to a merge nor displace one."""
    if new.findings or len(new.outputs) > 1:
        return False
    rivals = _rivals(shelf, set(new.sites), new.first, new.last, findings=False)
    others = [segment for segment in rivals if not _one_voice([segment], set(new.origins), set(new.outputs))]
    if not others:
        return True
    first, last = min(each.first for each in others), max(each.last for each in others)
    rows = (
        shelf.scan(new).filter(_TIME.is_between(first - _MARGIN, last + _MARGIN)).select(*COLUMNS, "format").collect()
    )
    if rows.is_empty():
        return True
    if rows.height == new.rows:
        index.add(new, rows)
    return _neighbours(shelf, index, others, rows, _has_echoes(rows, others)).select("row").collect().is_empty()


def settle_fates(
    shelf: Shelf, index: Circles, new: pl.DataFrame, gone: pl.DataFrame
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The alerts to store and those to remove. A stored one whose fate changes is in both."""
    touched = pl.concat([new, gone.select(new.columns)]).filter(_SANE)
    if touched.is_empty():
        return new, gone
    findings, voice = _has_findings(touched), (set(touched["origin"].unique()), set(touched["output"].unique()))
    segments = _rivals(shelf, set(touched["site"].unique()), *_span(touched), findings)
    if not findings and _one_voice(segments, *voice):
        return new, gone
    echoes = _has_echoes(touched, segments)
    stored = _neighbours(shelf, index, segments, touched, echoes).collect(engine="streaming")
    stored = stored.join(gone.select(PLACE), on=PLACE, how="anti")
    if not findings and stored.is_empty() and _one_voice([], *voice):
        return new, gone
    rows = pl.concat([stored, new.filter(_SANE)], how="diagonal").with_row_index("number")
    voices = pl.struct("origin", "output").hash()
    contested = IS_FINDING | (IS_LOGIN & echoes) | (voices.min().over("circle") != voices.max().over("circle"))
    disputed = rows.filter(rows.with_columns(circle=circle(echoes)).select(contested).to_series())
    losers = disputed.join(merge(disputed), on="number", how="anti") if disputed.height else disputed
    fate = pl.when(pl.col("number").is_in(losers["number"].implode())).then(pl.lit("merged")).otherwise(pl.lit("kept"))
    rows = rows.with_columns(verdict=fate.cast(FATE))
    turned = rows.head(stored.height).filter(pl.col("verdict") != pl.col("fate"))
    if turned.height:  # those at the rim were loaded as witnesses only: their own neighbours are missing
        turned = turned.filter(circle(echoes).is_in(circles(touched, echoes, _REACH).implode()))
    judged = pl.concat([rows.slice(stored.height), turned]).with_columns(fate="verdict").select(new.columns)
    return pl.concat([judged, new.filter(~_SANE)]), pl.concat([gone, turned.select(gone.columns)])


def _rivals(shelf: Shelf, sites: set[str], first: datetime, last: datetime, findings: bool) -> list[Segment]:
    return [
        segment
        for segment in shelf.of("alerts")
        if not sites.isdisjoint(segment.sites)
        and (segment.overlaps(first - _MARGIN, last + _MARGIN) or (findings and segment.findings))
    ]


def _one_voice(segments: Sequence[Segment], origins: set[int], outputs: set[str]) -> bool:
    """Whether all come from one output of one file, which is never merged with itself."""
    return (
        len(origins.union(*(segment.origins for segment in segments))) == 1
        and len(outputs.union(*(segment.outputs for segment in segments))) == 1
    )


def _has_echoes(rows: pl.DataFrame, segments: Sequence[Segment]) -> bool:
    """Whether logins among these rows may meet an echo. A summary does not say what its merged alerts are."""
    logins, own = rows.select(IS_LOGIN.any(), (IS_LOGIN & pl.col("format").is_in(ECHOING)).any().alias("own")).row(0)
    stored = (each.merged or any(format in ECHOING for *_, format in each.sensors) for each in segments)
    return bool(own or (logins and any(stored)))


def _has_findings(rows: pl.DataFrame) -> bool:
    return rows["finding"].null_count() < rows.height


def _span(rows: pl.DataFrame) -> tuple[datetime, datetime]:
    first, last = rows.select(first=_TIME.min(), last=_TIME.max()).row(0)
    return first, last


def _neighbours(
    shelf: Shelf, index: Circles, segments: Sequence[Segment], rows: pl.DataFrame, echoes: bool
) -> pl.LazyFrame:
    """The stored alerts in the circles of these rows, with the witnesses that decide their fate."""
    (first, last), margin = _span(rows), _MARGIN if echoes else timedelta(seconds=1)
    timely = _TIME.is_between(first - margin, last + margin)
    if _has_findings(rows):
        timely |= IS_FINDING
    else:
        segments = [segment for segment in segments if segment.overlaps(first - margin, last + margin)]
    wanted = circles(rows, echoes, 2 * _REACH)
    near = timely & _SANE & circle(echoes).is_in(wanted.implode())
    return placed(shelf, index.may_hold(shelf, segments, wanted), near)
