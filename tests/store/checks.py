"""What a store should hold is what reading the same files gives."""

from dataclasses import replace
from datetime import timedelta

import polars as pl
import polars.selectors as cs
from polars.testing import assert_frame_equal
from readers.samples import FIRST, eve

from sitcast.core.reading import Source
from sitcast.follow.follower import Follower
from sitcast.readers.logs import read_logs
from sitcast.store.alerts import Store


class FollowedStore(Store):
    """A store with a follower of its own, as a command or the service has."""

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self._follower = Follower(self)
        self.ingest = self._follower.ingest

    def close(self):
        self._follower.close()
        super().close()


def sources(*paths, **settings):
    return [Source(str(path), **{"year": 2026} | settings) for path in paths]


def numbered(start, stop):
    """Alerts a second apart, each with its number as its flow."""
    return "".join(eve(FIRST + timedelta(seconds=n), flow_id=n) + "\n" for n in range(start, stop)).encode()


def add(path, data):
    with path.open("ab") as file:
        file.write(data.encode() if isinstance(data, str) else data)


def assert_holds(store, count):
    """The alerts numbered up to `count`, each read once: no merge had to step in."""
    reading = store.snapshot().reading
    assert sorted(reading.alerts.collect()["flow"]) == list(range(count))
    assert (sum(file.alert_records for file in reading.files), reading.merged) == (count, 0)


def ordered(frame):
    return frame.lazy().with_columns(cs.categorical().cast(pl.String)).sort(pl.all()).collect()


def assert_same(got, wanted):
    assert_frame_equal(ordered(got.alerts), ordered(wanted.alerts))
    assert_frame_equal(ordered(got.activity), ordered(wanted.activity))
    assert replace(got, alerts=None, activity=None) == replace(wanted, alerts=None, activity=None)


def assert_as_files(store, named):
    assert_same(store.snapshot().reading, read_logs(named))
