from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitcast import SitcastError
from sitcast.core.grid import Grid, from_micros, micros, parse_duration


def test_days_start_at_local_midnight_across_a_clock_change():
    grid = Grid.containing(datetime(2026, 3, 28, 12, tzinfo=UTC), parse_duration("1d"), "Europe/Berlin")
    assert (np.diff(grid.edges(4)) / 3.6e9).tolist() == [24, 23, 24]
    assert {time.hour for time in grid.times(4)} == {0}


def test_hours_follow_a_half_hour_zone():
    grid = Grid.containing(datetime(2026, 3, 2, 12, 10, tzinfo=UTC), parse_duration("1h"), "Asia/Kolkata")
    assert grid.start.isoformat() == "2026-03-02T17:00:00+05:30"


@given(
    st.integers(0, 5000),
    st.sampled_from(["5m", "1h", "2h", "6h", "1d", "3d", "1w"]),
    st.sampled_from([datetime(2026, 3, 27, tzinfo=UTC), datetime(2026, 10, 23, tzinfo=UTC)]),
)
def test_a_moment_lies_between_its_buckets_edges(minutes, size, start):
    grid, moment = Grid.containing(start, parse_duration(size), "Europe/Berlin"), start + timedelta(minutes=minutes)
    index = grid.index(moment)
    low, high = grid.edges(index + 2)[-2:]
    assert low <= moment.timestamp() * 1e6 < high


@pytest.mark.parametrize("text", ["", "3", "1 month", "999999999w"])
def test_a_bad_duration_says_how_to_write_one(text):
    with pytest.raises(SitcastError, match="like 15m"):
        parse_duration(text)


def test_microseconds_since_1970_go_there_and_back():
    moment = datetime(1969, 12, 31, 23, 59, 59, 999_999, UTC)
    assert micros(moment) == -1
    assert from_micros(-1) == moment
