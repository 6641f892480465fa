"""One site's risk over time."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from functools import cached_property

import numpy as np
import polars as pl

from sitcast.core.alerts import ALERT_SCHEMA
from sitcast.core.grid import DAY, MICROSECOND, MINUTE, Grid, from_micros, micros
from sitcast.core.history import Floats, History
from sitcast.risk.addresses import Addresses
from sitcast.risk.cells import first_sightings, scored, tallies_of
from sitcast.risk.charge import charge
from sitcast.risk.coverage import Coverage, Mask, Times, judge_coverage
from sitcast.risk.exclusions import NOT_YET_NORMAL, Exclusion, Surge, excluded, known_events, recent_surges
from sitcast.risk.home import Home, find_home
from sitcast.risk.index import CELL, with_flood_bytes
from sitcast.risk.lapses import Lapse, classes_in, find_lapses
from sitcast.risk.levels import LEVELS, thresholds_from
from sitcast.risk.settings import Site
from sitcast.risk.tree import NETWORK, Ids, Measure, Tree, between, spliced
from sitcast.risk.weigh import weigh

LEVEL_HISTORY = 56 * DAY
_OF_TIME_ALONE = ("length", "edges", "coverage", "_watching")


def addresses_in(alerts: pl.LazyFrame) -> Addresses:
    ends = [alerts.select(pl.col(end).alias("address")).unique() for end in ("source", "target", "host", "host_name")]
    return Addresses(pl.concat(ends).collect(engine="streaming").to_series())


def with_machines(site: Site, alerts: pl.LazyFrame) -> Site:
    """The site with what the alerts show of its machines' names and addresses."""
    return replace(site, machines=site.machines.with_alerts(alerts))


def prepare(alerts: pl.LazyFrame, site: Site, home: Home | None = None) -> tuple[pl.LazyFrame, Home]:
    """The alerts charged and weighed, and the home network that was used."""
    addresses = addresses_in(alerts)
    home = home or find_home(alerts, addresses, site)
    return weigh(charge(alerts, addresses, home, site), addresses, site), home


@dataclass(frozen=True)
class Assessment:
    site: Site
    home: Home
    grid: Grid
    now: datetime  # everything is known up to here, so the bucket that holds it is unfinished
    source: pl.LazyFrame  # the alerts as read, for questions that cells cannot answer
    activity: pl.DataFrame
    cells: pl.DataFrame  # sorted by bucket
    tree: Tree
    sightings: pl.DataFrame  # the first bucket in which each sensor's log reported each host's service
    classes: pl.DataFrame  # the classes of alerts that each sensor raised, sorted by bucket
    context: pl.LazyFrame = field(default_factory=ALERT_SCHEMA.to_frame().lazy)  # such as successful logins, as read
    surges: Sequence[Surge] = ()
    # `source` charged and weighed. Finding its addresses reads all of it, so a copy, whose source may differ, has none.
    _whole: pl.LazyFrame | None = field(default=None, init=False)

    @classmethod
    def of(
        cls,
        alerts: pl.LazyFrame,
        activity: pl.DataFrame,
        site: Site,
        step: timedelta,
        now: datetime | None = None,
        context: pl.LazyFrame | None = None,
    ) -> "Assessment":
        """From one site's alerts and activity, which must not be empty. `now` defaults to the end of the activity."""
        first, last = activity.select(first=pl.col("time").min(), last=pl.col("time").max()).row(0)
        site, context = with_machines(site, alerts), alerts.clear() if context is None else context
        prepared, home = prepare(alerts, site)
        grid, nothing = Grid.containing(first, step, site.zone), pl.DataFrame()
        now = now or last + MINUTE - MICROSECOND
        empty = cls(site, home, grid, now, alerts, activity, nothing, Tree(), nothing, nothing, context)
        assessed = empty._with(prepared)
        object.__setattr__(assessed, "_whole", prepared)
        return assessed

    def extended(
        self,
        new: pl.LazyFrame | None,
        activity: pl.DataFrame,
        source: pl.LazyFrame,
        now: datetime,
        context: pl.LazyFrame | None = None,
    ) -> "Assessment":
        """With further alerts, at a cost that follows the buckets they touch. None may precede the first bucket."""
        site = self.site if new is None else with_machines(self.site, new)
        context = self.context if context is None else context
        grown = replace(self, site=site, source=source, activity=activity, now=now, context=context)
        if site.machines.renames(self.tree.nodes["host"], self.site.machines):
            grown = grown.reassessed_from(self.grid.start)
        elif new is not None:
            grown = grown._with(prepare(new, site, self.home)[0])
        if activity is self.activity and now == self.now:
            vars(grown).update({name: kept for name, kept in vars(self).items() if name in _OF_TIME_ALONE})
        if "lapses" in vars(self) and grown.length == self.length and grown.classes.height == self.classes.height:
            vars(grown)["lapses"] = self.lapses
        return grown

    def with_surges(self, surges: Sequence[Surge]) -> "Assessment":
        """A copy that leaves these surges out of what is normal. It shares all else that has been worked out."""
        marked = copy(self)
        vars(marked).update(surges=surges, _daily_thresholds={}, _exclusions={})
        return marked

    def reassessed_from(self, moment: datetime) -> "Assessment":
        """With the buckets from `moment` on counted afresh from the source."""
        start = int(np.clip(self.grid.index(moment), 0, self.length))
        tree = Tree(self.tree.nodes, between(self.tree.points, 0, start))
        sightings = self.sightings.filter(pl.col("bucket") < start)
        earlier = replace(self, cells=between(self.cells, 0, start), tree=tree, sightings=sightings)
        earlier = replace(earlier, classes=between(self.classes, 0, start))
        return earlier._with(self._prepared(start, self.length))

    def _with(self, prepared: pl.LazyFrame) -> "Assessment":
        new = tallies_of(self._bucketed(prepared).select(*CELL, "sensor", "format", "count", "bytes"))
        sightings = first_sightings([self.sightings, *new])
        start = min((each["bucket"][0] for each in new if each.height), default=self.length)
        classes = classes_in(new)
        old_classes = self.classes if self.classes.width else classes.clear()
        classes = pl.concat([between(old_classes, start), classes]).unique().sort("bucket")
        classes = spliced(old_classes, start, classes)
        if self.cells.width:
            new.append(between(self.cells, start).drop("risk"))
        cells = scored(new, self.site.risk, self.grid.step)
        old = self.cells if self.cells.width else cells.clear()
        tree = self.tree.revised(cells, start)
        return replace(self, cells=spliced(old, start, cells), tree=tree, sightings=sightings, classes=classes)

    def _bucketed(self, prepared: pl.LazyFrame) -> pl.LazyFrame:
        time = pl.col("time").dt.epoch("us")
        if self.grid.wall:
            bucket = pl.lit(pl.Series(self.edges)).search_sorted(time, side="right") - 1
        else:
            bucket = (time - int(self.edges[0])) // (self.grid.step // MICROSECOND)
        return with_flood_bytes(prepared, self.site.risk).with_columns(bucket=bucket.cast(pl.Int32))

    @cached_property
    def length(self) -> int:
        """How many buckets there are, the unfinished last one included."""
        return self.grid.index(self.now) + 1

    @cached_property
    def edges(self) -> Times:
        return self.grid.edges(self.length + 1)

    @cached_property
    def coverage(self) -> Coverage:
        return judge_coverage(self.activity, self.site.zone, micros(self.now))

    @cached_property
    def lapses(self) -> tuple[Lapse, ...]:
        finished = np.arange(self.length) < self.length - 1
        watching = dict(zip(self.coverage.spans, self._watching[False] & finished, strict=True))
        return find_lapses(self.classes, self.edges, watching)

    @cached_property
    def logs(self) -> pl.DataFrame:
        """`sensor`, `format`, and the bucket in which that log `began`."""
        spans = self.coverage.spans
        starts = np.searchsorted(self.edges, [first for first, _ in spans.values()], "right") - 1
        with_sensor = pl.col("sensor").cast(pl.String).replace_strict(list(spans), starts, default=0)
        # A firewall's log has no lines but its alerts, so the machine's other logs do not show that it was on.
        began = (
            pl.when(pl.col("format").is_in(["iptables", "filterlog"]))
            .then("bucket")
            .otherwise(with_sensor)
            .cast(pl.Int32)
        )
        first_alerts = self.sightings.group_by("sensor", "format").agg(pl.col("bucket").min())
        return first_alerts.select("sensor", "format", began=began)

    @cached_property
    def known_events(self) -> list[Exclusion]:
        return known_events(self.site, self.tree, self.edges)

    def buckets(self, span: timedelta) -> int:
        return max(1, span // self.grid.step)

    def moment(self, microseconds: int) -> datetime:
        return from_micros(microseconds).astimezone(self.grid.start.tzinfo)

    def iso(self, microseconds: int) -> str:
        return self.moment(microseconds).isoformat()

    @property
    def last_minute(self) -> str:
        """The last that is known, in ISO 8601."""
        return self.iso(micros(self.now.replace(second=0, microsecond=0)))

    def alerts(self, start: int, end: int) -> pl.LazyFrame:
        """The charged and weighed alerts of the buckets from `start` up to `end`."""
        columns = *CELL, "time", "sensor", "format", "peer", "count", "bytes", "direction"
        return self._bucketed(self._prepared(start, end)).select(columns)

    @cached_property
    def charged(self) -> pl.LazyFrame:
        """All the alerts, charged and weighed, with every column."""
        return self._prepared(0, self.length)

    def _prepared(self, start: int, end: int) -> pl.LazyFrame:
        first, last = map(from_micros, self.edges.take([start, end], mode="clip"))
        during = pl.col("time").is_between(first, last, closed="left")
        if self._whole is not None:
            return self._whole.filter(during)
        return prepare(self.source.filter(during), self.site, self.home)[0]

    @cached_property
    def _watching(self) -> dict[bool, Mask]:
        sensors = self.coverage.spans
        return {
            throughout: np.array([self.coverage.watching(name, self.edges, throughout=throughout) for name in sensors])
            for throughout in (False, True)
        }

    @cached_property
    def _reporters(self) -> Ids:
        """Three rows: a node, in order; the number of a sensor that has reported it; and the first bucket of that."""
        place, sensors = ["host", "service"], list(self.coverage.spans)
        levels = (self.sightings.group_by("sensor", *place[:depth]).agg(pl.col("bucket").min()) for depth in (2, 1, 0))
        pairs = self.tree.nodes.join(pl.concat(levels, how="diagonal"), on=place, nulls_equal=True)
        number = pl.col("sensor").cast(pl.String).replace_strict(sensors, range(len(sensors)))
        return np.ascontiguousarray(pairs.select("node", number, "bucket").sort("node").cast(pl.Int64).to_numpy().T)

    @cached_property
    def _began(self) -> Ids:
        """For each host and service, the bucket in which the log that first reported it began."""
        began = np.zeros(self.tree.nodes.height, np.int64)
        if self.logs["began"].max():
            sightings = self.sightings.join(self.logs, on=["sensor", "format"], nulls_equal=True)
            place, first = ["host", "service"], pl.col("began").sort_by("bucket", "began").first()
            levels = pl.concat((sightings.group_by(place[:depth]).agg(first) for depth in (2, 1)), how="diagonal")
            nodes = self.tree.nodes.join(levels, on=place, nulls_equal=True)
            began[nodes["node"].to_numpy()] = nodes["began"].to_numpy()
        return began

    def watched(self, nodes: Ids, start: int, end: int, *, throughout: bool = False) -> Mask:
        """Shaped (node, bucket).

        A node is watched by the sensors that have reported it. Until then any will do, once its first log has begun.
        """
        sensors = self._watching[throughout][:, start:end]
        if throughout and self.coverage.outages:
            sensors = sensors & ~self.coverage.before_notice(self.edges[start : end + 1])
        watched = np.tile(sensors.any(axis=0), (len(nodes), 1))
        if len(sensors) > 1 and not sensors.all():
            first_pair, end_pair = self._reporters[0].searchsorted([nodes, nodes + 1])
            counts = end_pair - first_pair
            rows = np.repeat(np.arange(len(nodes)), counts)
            _, sensor, first = self._reporters[:, np.arange(len(rows)) + (end_pair - counts.cumsum())[rows]]
            since = np.arange(start, end) >= first[:, None]
            sighted, starts = np.unique(rows, return_index=True)
            seen, by_own = (np.logical_or.reduceat(each, starts) for each in (since, since & sensors[sensor]))
            watched[sighted] = np.where(seen, by_own, watched[sighted])
        return np.asarray(watched & (np.arange(start, end) >= self._began[nodes, None]))

    def values(self, nodes: Ids, measure: Measure, start: int = 0, end: int | None = None) -> Floats:
        """Shaped (node, bucket); NaN where no sensor was watching."""
        end = self.length if end is None else end
        return np.where(self.watched(nodes, start, end), self.tree.dense(nodes, measure, start, end), np.nan)

    def exclusions(self, origin: int | None) -> list[Exclusion]:
        """The known events, and the surges that are not yet normal at `origin`."""
        if origin is None:
            return self.known_events
        if origin not in self._exclusions:
            oldest = origin - self.buckets(NOT_YET_NORMAL)
            surges = recent_surges(self.surges, self.tree, self.edges, oldest, origin)
            self._exclusions[origin] = [*self.known_events, *surges]
        return self._exclusions[origin]

    @cached_property
    def _exclusions(self) -> dict[int, list[Exclusion]]:
        return {}

    def learnable(self, nodes: Ids, start: int, end: int, origin: int | None) -> Mask:
        """The history that may be learnt from, shaped (node, bucket). Baselines, levels and views all ask here.

        It leaves out known events, outages, the time before a node's log began, and the last days' surges as known at
        `origin`. A forecast of what comes next must see a running surge, and gives no origin.
        """
        return self.watched(nodes, start, end, throughout=True) & ~excluded(self.exclusions(origin), nodes, start, end)

    def history(self, nodes: Ids, measure: Measure, origin: int, longest: int, *, normal: bool = False) -> History:
        """The finished buckets before `origin`, with NaN where not `learnable`. `normal` leaves out recent surges."""
        end = min(origin, self.length - 1)
        start = max(0, end - longest)
        values = self.tree.dense(nodes, measure, start, end)
        values[~self.learnable(nodes, start, end, origin if normal else None)] = np.nan
        return History(values, self.grid.shifted(start))

    def day_start(self, bucket: int) -> int:
        """The first bucket that starts on the same local day."""
        midnight = self.grid.at(bucket).replace(hour=0, minute=0, second=0, fold=0)
        return int(np.searchsorted(self.edges, micros(midnight)))

    def next_day(self, bucket: int) -> int:
        """The first bucket that starts on a later local day; it may lie in the future."""
        midnight = self.grid.at(bucket).replace(hour=0, minute=0, second=0, fold=0) + DAY
        return self.grid.index(midnight.astimezone(UTC) - MICROSECOND) + 1

    @cached_property
    def all_thresholds(self) -> Floats:
        """Shaped (bucket, level)."""
        thresholds, origin = np.empty((self.length, len(LEVELS) - 1)), 0
        while origin < self.length:
            end = self.next_day(origin)
            thresholds[origin:end], origin = self.thresholds(origin), end
        return thresholds

    def thresholds(self, bucket: int) -> Floats:
        """Where the levels begin for a bucket: from the config, or else from the network's earlier days."""
        if self.site.risk.levels:
            return np.array(self.site.risk.levels)
        origin = self.day_start(bucket)
        if origin not in self._daily_thresholds:
            longest = max(self.buckets(LEVEL_HISTORY), 56)
            earlier = self.history(np.array([NETWORK]), "risk", origin, longest, normal=True)
            self._daily_thresholds[origin] = thresholds_from(earlier.values[0])
        return self._daily_thresholds[origin]

    @cached_property
    def _daily_thresholds(self) -> dict[int, Floats]:
        return {}
