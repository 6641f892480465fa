"""Applies the readers' merge to new alerts, loading only the stored ones whose fate they can touch."""

from collections.abc import Sequence
from datetime import datetime, timedelta

import polars as pl

from sitcast.readers.merge import merge
from sitcast.store.segments import FATE, KEPT, SCHEMAS, Segment, Shelf

PLACE = ["segment", "row"]
PLACED = pl.Schema({"row": pl.UInt32(), **SCHEMAS["alerts"], "segment": pl.String()})
_REACH = 2  # minutes
_MARGIN = timedelta(minutes=2 * _REACH + 1)
_IS_FINDING = pl.col("finding").is_not_null()
_IS_LOGIN = pl.col("service").eq_missing("ssh") & ~_IS_FINDING
_SANE = pl.col("fate") != "wild"


def _circle(minutes_on: int = 0) -> pl.Expr:
    """Alerts meet only within one finding, one source's second, or one source's logins of nearby minutes."""
    second = pl.col("time").dt.epoch("s")
    slot = pl.when(_IS_FINDING).then(0).when(_IS_LOGIN).then(-(second // 60 + minutes_on)).otherwise(second)
    return pl.struct("site", pl.coalesce("finding", "source"), slot.alias("slot")).hash()


def _circles(rows: pl.DataFrame, reach: int) -> pl.Series:
    logins = rows.filter(_IS_LOGIN).unique(_circle())
    around = [logins.select(_circle(step)) for step in range(-reach, reach + 1)] if logins.height else []
    return pl.concat([rows.select(_circle()), *around]).to_series().unique().implode()


def placed(shelf: Shelf, segments: Sequence[Segment], condition: pl.Expr) -> pl.LazyFrame:
    """The stored alerts that meet the condition, each with its PLACE."""
    scans = [
        shelf.scan(segment).with_row_index("row").filter(condition).with_columns(segment=pl.lit(segment.name))
        for segment in segments
    ]
    return pl.concat([PLACED.to_frame().lazy(), *scans])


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


def stands_apart(shelf: Shelf, new: Segment) -> bool:
    """Whether a segment that is not yet listed would neither lose an alert to a merge nor displace one."""
    if new.findings or len(new.outputs) > 1:
        return False
    rivals = _rivals(shelf, set(new.sites), new.first, new.last, findings=False)
    others = [segment for segment in rivals if not _one_voice([segment], set(new.origins), set(new.outputs))]
    if not others:
        return True
    first, last = min(each.first for each in others), max(each.last for each in others)
    near = pl.col("time").is_between(first - _MARGIN, last + _MARGIN)
    judged, gone = settle_fates(shelf, shelf.scan(new).filter(near).collect(), PLACED.to_frame())
    return gone.is_empty() and judged.filter(~KEPT).is_empty()


def settle_fates(shelf: Shelf, new: pl.DataFrame, gone: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The alerts to store and those to remove. A stored one whose fate changes is in both."""
    touched = pl.concat([new, gone.select(new.columns)]).filter(_SANE)
    if touched.is_empty():
        return new, gone
    time, findings = pl.col("time"), touched["finding"].null_count() < touched.height
    first, last = touched.select(first=time.min(), last=time.max()).row(0)
    segments = _rivals(shelf, set(touched["site"].unique()), first, last, findings)
    if not findings and _one_voice(segments, set(touched["origin"].unique()), set(touched["output"].unique())):
        return new, gone
    margin = _MARGIN if touched.select(_IS_LOGIN.any()).item() else timedelta(seconds=1)
    if not findings:
        segments = [segment for segment in segments if segment.overlaps(first - margin, last + margin)]
    timely = time.is_between(first - margin, last + margin)
    near = (timely | _IS_FINDING if findings else timely) & _SANE & _circle().is_in(_circles(touched, 2 * _REACH))
    stored = placed(shelf, segments, near).collect(engine="streaming").join(gone.select(PLACE), on=PLACE, how="anti")
    rows = pl.concat([stored, new.filter(_SANE)], how="diagonal").with_row_index("number")
    voices = pl.struct("origin", "output").hash()
    contested = _IS_FINDING | _IS_LOGIN | (voices.min().over("circle") != voices.max().over("circle"))
    disputed = rows.filter(rows.with_columns(circle=_circle()).select(contested).to_series())
    losers = disputed.join(merge(disputed), on="number", how="anti") if disputed.height else disputed
    fate = pl.when(pl.col("number").is_in(losers["number"].implode())).then(pl.lit("merged")).otherwise(pl.lit("kept"))
    rows = rows.with_columns(verdict=fate.cast(FATE))
    turned = rows.head(stored.height).filter(pl.col("verdict") != pl.col("fate"))
    # Those at the rim were loaded as witnesses only: their own neighbours are missing.
    turned = turned.filter(_circle().is_in(_circles(touched, _REACH))) if turned.height else turned
    judged = pl.concat([rows.slice(stored.height), turned]).with_columns(fate="verdict").select(new.columns)
    return pl.concat([judged, new.filter(~_SANE)]), pl.concat([gone, turned.select(gone.columns)])
