"""A circle is a set of alerts that can meet in a merge. This finds the segments that hold some of a circle."""

from collections.abc import Sequence

import polars as pl

from sitcast.store.key_index import KeyIndex
from sitcast.store.segments import SCHEMAS, Segment, Shelf

COLUMNS = ["time", "site", "source", "source_port", "target", "host", "service", "finding"]  # that a circle rests on
IS_FINDING = pl.col("finding").is_not_null()
IS_LOGIN = pl.col("service").eq_missing("ssh") & ~IS_FINDING


def circle(echoes: bool, minutes_on: int = 0) -> pl.Expr:
    """One finding, or one connection's second. Among `echoes` of sshd, a source's logins of one minute."""
    second, is_wide = pl.col("time").dt.epoch("s"), IS_LOGIN & echoes
    slot = pl.when(IS_FINDING).then(0).when(is_wide).then(second // 60 + minutes_on).otherwise(second)
    ends = (pl.when(~IS_FINDING & ~is_wide).then(name) for name in ("source_port", "target", "host"))
    parts = [pl.col("site"), pl.coalesce("finding", "source"), IS_LOGIN, slot, *ends]
    return pl.sum_horizontal(part.to_physical().hash(seed) for seed, part in enumerate(parts)).alias("circle")


def circles(rows: pl.DataFrame, echoes: bool, reach: int = 0) -> pl.Series:
    """Those of these alerts, and of their logins up to `reach` minutes before and after."""
    logins = rows.filter(IS_LOGIN).unique(circle(echoes)) if echoes and reach else rows.clear()
    around = [logins.select(circle(echoes, step)) for step in range(-reach, reach + 1) if logins.height]
    return pl.concat([rows.select(circle(echoes)), *around]).to_series()


class Circles:
    """Spares a back-fill from searching every earlier sensor's segments for each further sensor.

    A segment's circles are indexed when it is asked about a second time, which in a live update is seldom.
    """

    def __init__(self) -> None:
        self._index = KeyIndex()
        self._asked: set[str] = set()
        self._numbers: dict[str, int] = {}  # of those in the index
        self._categories = SCHEMAS["alerts"].to_frame()  # keeps alive the codes that the hashes rest on

    def add(self, segment: Segment, rows: pl.DataFrame) -> None:
        own = pl.concat([circles(rows, echoes=False), circles(rows.filter(IS_LOGIN), echoes=True)])
        self._index.add(own.to_numpy(), len(self._numbers))
        self._numbers[segment.name] = len(self._numbers)

    def may_hold(self, shelf: Shelf, segments: Sequence[Segment], wanted: pl.Series) -> list[Segment]:
        for segment in segments:
            if segment.name in self._asked and segment.name not in self._numbers and segment.data is None:
                self.add(segment, shelf.scan(segment).select(COLUMNS).collect())
            self._asked.add(segment.name)
        holders = self._index.owners(wanted.to_numpy()) if self._numbers else set()
        return [each for each in segments if each.name not in self._numbers or self._numbers[each.name] in holders]
