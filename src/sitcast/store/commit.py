"""One change to the store. It takes effect as a whole, or not at all."""

from collections.abc import Collection
from dataclasses import replace
from datetime import UTC, date, datetime

import numpy as np
import polars as pl

from sitcast.core.alerts import ALERT_SCHEMA
from sitcast.readers.blocks import EXTRA_SCHEMA
from sitcast.store import merging, segments
from sitcast.store.catalog import Catalog
from sitcast.store.circles import Circles
from sitcast.store.segments import FATE, KEPT, SCHEMAS, Kind, Segment, Shelf

ROWS_AT_ONCE = 500_000
_DAY = pl.col("time").dt.date()
_KEY = pl.struct(*ALERT_SCHEMA, *EXTRA_SCHEMA).hash().alias("key")
_MINUTE = ["site", "sensor", "time", "alerts"]
_Owned = tuple[int, pl.DataFrame]  # an origin and some of its rows


class Commit:
    """Used inside a transaction, under the writers' lock."""

    def __init__(self, catalog: Catalog, shelf: Shelf, circles: Circles) -> None:
        self.catalog, self.shelf, self._circles = catalog, shelf, circles
        self.version: int = catalog.fact("version", 0) + 1
        self.changed = False  # whether readers have anything new to see
        self.written: list[Segment] = []
        self.spent: list[Segment] = []  # never listed, and to be deleted after the commit
        self._new: list[_Owned] = []
        self._gone: list[pl.DataFrame] = []
        self._activity: list[_Owned] = []
        self._waiting: set[int] = set()  # the origins in those three
        self._rows = 0

    def add(self, origin: int, alerts: pl.DataFrame | Segment, wild: Collection[date] = ()) -> None:
        """A segment comes from a worker. Its file is taken as it is, unless a merge or a wild time touches it."""
        if isinstance(alerts, Segment):
            staged = replace(alerts, origins=[origin], newest=self.version)
            if staged.data is None and not wild:
                self._flush_alerts()
                if merging.stands_apart(self.shelf, self._circles, staged):
                    self.shelve(staged)
                    return
            alerts = self.scan_staged(origin, staged).collect()
        if alerts.height:
            if wild or "fate" in alerts.columns:
                alerts = alerts.with_columns(fate=pl.when(_DAY.is_in(list(wild))).then(pl.lit("wild", FATE)))
            self._waiting.add(origin)
            self._new.append((origin, alerts))
            self._rows += alerts.height
            if self._rows >= ROWS_AT_ONCE:
                self.flush()

    def scan_staged(self, origin: int, segment: Segment) -> pl.LazyFrame:
        """Its file is of no more use afterwards."""
        self.spent.append(segment)
        return self.shelf.scan(replace(segment, origins=[origin]))

    def add_activity(self, origin: int, activity: pl.DataFrame) -> None:
        if activity.height:
            self._waiting.add(origin)
            self._activity.append((origin, activity))

    def _joined(self, kind: Kind, parts: list[_Owned]) -> pl.DataFrame:
        """Origins are marked here and not part by part, since there may be thousands of small ones."""
        rows = pl.concat([rows for _, rows in parts], how="diagonal", rechunk=True)
        rows = pl.concat([SCHEMAS[kind].to_frame(), rows], how="diagonal").select(SCHEMAS[kind].names())
        origins = np.repeat([origin for origin, _ in parts], [len(rows) for _, rows in parts])
        return rows.with_columns(origin=pl.Series(origins, dtype=pl.UInt32), version=pl.lit(self.version, pl.Int64))

    def _holding(self, kind: Kind, origin: int, since: int = 0) -> list[Segment]:
        if origin in self._waiting:
            self.flush()
        return [segment for segment in self.shelf.of(kind) if origin in segment.origins and segment.newest >= since]

    def stored(self, origin: int, condition: pl.Expr, since: int = 0) -> pl.LazyFrame:
        """Of the origin's alerts that were stored in version `since` or later."""
        holding = self._holding("alerts", origin, since)
        return merging.placed(self.shelf, holding, condition & (pl.col("origin") == origin))

    def exchange(self, origin: int, old: pl.LazyFrame, new: pl.LazyFrame, wild: Collection[date] = ()) -> None:
        """Puts `new` in the place of the stored alerts `old`. Those that are the same stay as they are."""
        new = new.filter(self._retained())
        sides = pl.concat([old.select(_KEY, old=pl.lit(1), new=pl.lit(0)), new.select(_KEY, old=0, new=1)])
        tally = sides.group_by("key").sum().filter(pl.col("old") != pl.col("new")).collect(engine="streaming")

        def surplus(rows: pl.LazyFrame, over: str, keys: pl.DataFrame) -> pl.DataFrame:
            found = rows.with_columns(_KEY).join(keys.lazy(), on="key").collect(engine="streaming")
            return found.filter(pl.int_range(pl.len()).over("key") >= pl.col(over)).drop("key", "old", "new")

        if (fewer := tally.filter(pl.col("old") > pl.col("new"))).height:
            self._waiting.add(origin)
            self._gone.append(surplus(old, "new", fewer))
        if (more := tally.filter(pl.col("old").is_between(1, pl.col("new")))).height:
            self.add(origin, surplus(new, "old", more), wild)
        if (unseen := tally.filter(old=0)["key"]).len():
            for batch in new.filter(_KEY.is_in(unseen.implode())).collect_batches(chunk_size=ROWS_AT_ONCE):
                self.add(origin, batch, wild)

    def exchange_activity(self, origin: int, activity: pl.DataFrame) -> None:
        activity = activity.filter(self._retained())
        old = self.shelf.scan_each("activity", self._holding("activity", origin)).filter(origin=origin).collect()
        if old.join(activity, on=_MINUTE, how="anti").height:
            self.drop_activity(origin)
            old = old.clear()
        self.add_activity(origin, activity.join(old, on=_MINUTE, how="anti"))

    def drop_activity(self, origin: int, *conditions: pl.Expr) -> None:
        dropped = pl.all_horizontal(pl.col("origin") == origin, *conditions).fill_null(False)
        for segment in self._holding("activity", origin):
            self.rewrite(segment, ~dropped)
            self.reconsider_activity()

    def _retained(self) -> pl.Expr:
        return pl.col("time") >= datetime.fromtimestamp(self.catalog.fact("horizon", 0), UTC)

    def change_wild(self, origin: int, days: Collection[date], wild: Collection[date]) -> None:
        """These days have become wild, or are so no longer."""
        rows = self.stored(origin, _DAY.is_in(list(days))).collect(engine="streaming")
        self._gone.append(rows)
        self.add(origin, rows, wild)
        self.reconsider_activity()

    def reconsider_activity(self) -> None:
        """Tells readers that some activity was taken away."""
        self.catalog.set_fact("activity pruned", self.version)
        self.changed = True

    def flush(self) -> None:
        self._flush_alerts()
        if self._activity:
            self.write("activity", self._joined("activity", self._activity))
        self._activity, self._waiting = [], set()

    def _flush_alerts(self) -> None:
        if self._new or self._gone:
            new = self._joined("alerts", self._new) if self._new else SCHEMAS["alerts"].to_frame()
            new = new.with_columns(pl.col("fate").fill_null(pl.lit("kept", FATE)))
            gone = pl.concat([merging.PLACED.to_frame(), *self._gone])
            new, gone = merging.settle_fates(self.shelf, self._circles, new, gone)
            if gone.height:
                self._remove(gone)
            self.write("alerts", new.with_columns(version=pl.lit(self.version, pl.Int64)))
        self._new, self._gone, self._rows = [], [], 0

    def _remove(self, gone: pl.DataFrame) -> None:
        for segment in self.shelf.of("alerts"):
            if (rows := gone.filter(segment=segment.name)["row"]).len():
                self.rewrite(segment, ~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(rows.implode()))
        self.revise(gone.lazy())

    def revise(self, gone: pl.LazyFrame) -> None:
        """Notes, for the readers of each earlier version, the earliest of their alerts that goes."""
        time = pl.col("time")
        firsts = gone.filter(KEPT).group_by("version").agg(time.min().dt.epoch("us")).sort("version").collect()
        for born, micros in firsts.filter(time == time.cum_min()).rows():
            self.catalog.run("INSERT INTO revisions VALUES (?, ?, ?)", self.version, born, micros)

    def rewrite(self, segment: Segment, keep: pl.Expr) -> None:
        self.write(segment.kind, self.shelf.scan(segment).collect().filter(keep))
        self.retire(segment)

    def write(self, kind: Kind, rows: pl.DataFrame) -> None:
        if rows.height:
            self.written.append(segments.write(self.shelf.folder, kind, rows))
            self.shelve(self.written[-1])

    def shelve(self, segment: Segment) -> None:
        self.shelf.add(segment)
        self.changed = True

    def retire(self, segment: Segment) -> None:
        self.shelf.retire(segment)
        self.changed = True
