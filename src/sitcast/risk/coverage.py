"""When each sensor was watching.

A gap in a sensor's records is measured by how many active minutes its earlier days promise for those hours,
so a quiet night costs nothing and a quiet working day a lot. It is an outage when it dwarfs the earlier gaps.
"""

from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from heapq import nlargest

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitcast.core.history import Floats

Times = NDArray[np.int64]  # microseconds since 1970
Mask = NDArray[np.bool_]

_MINUTE = 60_000_000
SHORTEST_OUTAGE = 60  # minutes
LEAST_MISSED = 12.0  # active minutes; a sensor with independent alerts misses so many once in 160,000 gaps
MARGIN = 2.5  # over the third-largest recent gap, so that two outages do not excuse a third
MEMORY = 28 * 24 * 60  # minutes
WEEKDAYS_KEPT, WEEKEND_DAYS_KEPT = 10, 4
FIRST_QUIET, LONGEST_QUIET = 18 * 60, 7 * 24 * 60  # minutes without a record that can count as watched
GONE_AFTER = 14 * 24 * 60 * _MINUTE  # a sensor that is silent for so long is no longer waited for
RENAMED_WITHIN = (-5 * _MINUTE, 60 * _MINUTE)  # from an old name's last record to a new name's first
_MAY_MISS = 0.1  # of a bucket that counts as watched throughout


@dataclass(frozen=True)
class Outage:
    sensor: str
    start: int  # the end of the last minute with a record
    noticed: int  # when the silence became implausible
    end: int | None  # the next minute with a record
    unknown_from: int
    plausible: bool = False  # for so sparse a sensor; the time is unknown, but nobody is warned


@dataclass(frozen=True)
class Coverage:
    spans: dict[str, tuple[int, int]]  # each sensor's first and last minute with a record
    outages: tuple[Outage, ...]

    def silences(self, retired: Collection[str]) -> Iterator[tuple[Outage, int | None]]:
        """The outages to warn of, each with its end. A sensor that is long gone counts as ended if others go on."""
        firsts = np.sort([first for first, _ in self.spans.values()])
        newest = max(last for _, last in self.spans.values())
        retired = {name.casefold() for name in retired}
        for outage in self.outages:
            end = outage.end
            if end is None:
                own_first, last = self.spans[outage.sensor]
                earliest = max(last + RENAMED_WITHIN[0], own_first + 1)
                renamed = firsts.searchsorted(earliest) < firsts.searchsorted(last + RENAMED_WITHIN[1])
                if renamed or outage.sensor.casefold() in retired:
                    continue
            given_up = max(outage.start + GONE_AFTER, outage.noticed)
            if end is None and given_up <= newest:
                end = given_up
            if not outage.plausible:
                yield outage, end

    def watching(self, sensor: str, edges: Times, *, throughout: bool = False) -> Mask:
        """For each bucket between the edges, whether the sensor watched any of it, or nearly all of it."""
        blind = [(int(edges[0]), self.spans[sensor][0])]
        blind += [(gap.unknown_from, gap.end or int(edges[-1])) for gap in self.outages if gap.sensor == sensor]
        missed = np.zeros(len(edges) - 1)
        for start, end in blind:
            first, last = max(int(edges.searchsorted(start)) - 1, 0), int(edges.searchsorted(end))
            missed[first:last] += np.diff(edges[first : last + 1].clip(start, max(start, end)))
        return np.asarray(missed <= _MAY_MISS * np.diff(edges) if throughout else missed < np.diff(edges))

    def before_notice(self, edges: Times) -> Mask:
        """Shaped (sensor, bucket): the first buckets of the outages that had been noticed by the last edge.

        Other sensors' records had closed them, so they keep their values, but those are nothing to learn from.
        """
        blind = np.zeros((len(self.spans), max(len(edges) - 1, 0)), dtype=bool)
        for gap in self.outages if blind.size else ():
            if gap.unknown_from > max(gap.start, edges[0]) and gap.noticed <= edges[-1] and not gap.plausible:
                missed = np.diff(edges.clip(gap.start, gap.noticed))
                blind[list(self.spans).index(gap.sensor)] |= missed > _MAY_MISS * np.diff(edges)
        return blind


def judge_coverage(activity: pl.DataFrame, zone: str, now: int) -> Coverage:
    """`activity` holds one site's `sensor` and `time`; a silence still open at `now` has no end."""
    minutes = activity.select("sensor", utc=pl.col("time").dt.epoch("us") // _MINUTE)
    any_record = minutes["utc"].unique().sort().to_numpy()
    clock = pl.Series(any_record * _MINUTE).cast(pl.Datetime("us", "UTC")).dt.convert_time_zone(zone)
    local = clock.dt.replace_time_zone(None).dt.epoch("us").to_numpy() // _MINUTE
    spans, outages = {}, []
    for (sensor,), part in sorted(minutes.partition_by("sensor", as_dict=True).items()):
        utc = part["utc"].sort().unique().to_numpy()
        spans[sensor] = int(utc[0]) * _MINUTE, int(utc[-1]) * _MINUTE
        implausible = dict(_implausible_gaps(utc, local[np.searchsorted(any_record, utc)], now // _MINUTE))
        # A lone early record, which may be wrongly dated, vouches for no long gap after it.
        quiet = np.where(utc - utc[0] < SHORTEST_OUTAGE, FIRST_QUIET, LONGEST_QUIET)
        too_long = np.flatnonzero(np.diff(utc, append=now // _MINUTE) > quiet).tolist()
        for gap in {*implausible, *too_long}:
            start, latest = int(utc[gap]) + 1, int(utc[gap] + quiet[gap])
            noticed = implausible.get(gap, latest)
            # Buckets that another sensor's records had already closed keep their value.
            unknown_from = int(any_record[np.searchsorted(any_record, min(noticed, latest)) - 1]) + 1
            if gap not in implausible:
                unknown_from = min(2 * start - int(utc[0]), latest)
            end = int(utc[gap + 1]) * _MINUTE if gap + 1 < len(utc) else None
            times = start * _MINUTE, noticed * _MINUTE, end, unknown_from * _MINUTE
            outages.append(Outage(sensor, *times, plausible=gap not in implausible))
    return Coverage(spans, tuple(sorted(outages, key=lambda outage: (outage.noticed, outage.sensor))))


def _implausible_gaps(utc: Times, local: Times, now: int) -> list[tuple[int, int]]:
    """For each outage, the index of the record before it and the minute at which it became implausible."""
    lengths = np.diff(utc, append=max(now, utc[-1])) - 1
    starts = local - local[0] // 1440 * 1440 + 1
    promised = _promised_minutes(starts - 1, local[0] // 1440, int((starts + lengths).max()))
    hours = np.arange(len(promised)) * 60
    before = np.interp(starts, hours, promised)
    missed = np.interp(starts + lengths, hours, promised) - before
    found: list[tuple[int, int]] = []
    recent: deque[tuple[int, float]] = deque()
    for gap in np.flatnonzero((missed > LEAST_MISSED / MARGIN) & (lengths > SHORTEST_OUTAGE / MARGIN)):
        while recent and recent[0][0] < utc[gap] - MEMORY:
            recent.popleft()
        precedent = nlargest(3, (size for _, size in recent))[2] if len(recent) > 2 else 0
        tolerated = max(LEAST_MISSED, MARGIN * precedent)
        tolerated = max(tolerated, float(np.interp(starts[gap] + SHORTEST_OUTAGE, hours, promised) - before[gap]))
        if missed[gap] > tolerated + 1e-6:
            wait = np.interp(before[gap] + tolerated, promised, hours) - starts[gap]
            found.append((int(gap), int(utc[gap] + 1 + np.clip(np.ceil(wait - 1e-6), SHORTEST_OUTAGE, lengths[gap]))))
        recent.append((utc[gap], min(missed[gap], tolerated)))
    return found


def _promised_minutes(minutes: Times, first_day: int, last_minute: int) -> Floats:
    """The running total, hour by hour, of the active minutes that earlier days of the same kind lead one to expect."""
    days = last_minute // 1440 + 2
    active = np.bincount(minutes.clip(0) // 60, minlength=days * 24).astype(float)
    elapsed = np.arange(days * 24) - minutes[0] // 60
    expected = ((active.cumsum() - active) / elapsed.clip(6)).reshape(days, 24)  # until the hour has a precedent
    weekend = (first_day + np.arange(days) + 3) % 7 >= 5
    for kind, kept in ((~weekend, WEEKDAYS_KEPT), (weekend, WEEKEND_DAYS_KEPT)):
        totals = np.stack([active, elapsed >= 0]).reshape(2, days, 24)[:, kind]
        running = totals.cumsum(axis=1) - totals
        running[:, kept:] -= running[:, :-kept].copy()
        expected[kind] = np.where(running[1] > 0, running[0] / running[1].clip(1), expected[kind])
    return np.concatenate([[0.0], expected.cumsum()])
