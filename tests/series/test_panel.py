from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitcast import SitcastError
from sitcast.core.grid import DAY, HOUR, MINUTE, WEEK, Grid
from sitcast.series.panel import load_panel

START = datetime(2026, 1, 5)
BERLIN = ZoneInfo("Europe/Berlin")


def series(times, values=None, name="a"):
    return pl.DataFrame({"unique_id": name, "ds": times, "y": list(range(len(times))) if values is None else values})


def steps(numbers, step=HOUR, start=START):
    return [start + number * step for number in numbers]


def only(frame, **options):
    (group,) = load_panel(frame, **options).groups
    return group


def upcoming(group, count=2):
    return group.times(group.history.length, count).to_list()


@pytest.mark.parametrize("step", [5 * MINUTE, 15 * MINUTE, HOUR, 5 * HOUR, DAY, 3 * DAY, WEEK])
def test_any_bucket(step):
    group = only(series(steps(range(10), step)))
    assert group.history.grid.step == step
    assert upcoming(group) == steps([10, 11], step)


@given(st.permutations(range(40)), st.sets(st.sampled_from([*range(1, 19), *range(21, 39)]), max_size=8))
def test_order_does_not_matter_and_missing_rows_are_unknown(order, missing):
    frame = pl.concat([series(steps(range(20)), name="b"), series(steps(range(20)), range(20, 40), "a")])
    panel = load_panel(frame[[row for row in order if row not in missing]])
    expected = np.array([np.nan if row in missing else row for row in range(40)]).reshape(2, 20)[::-1]
    assert panel.ids.to_list() == ["a", "b"]
    np.testing.assert_array_equal(panel.groups[0].history.values, expected)


@pytest.mark.parametrize("kind", [pl.String, pl.Categorical, pl.Int64])
def test_many_shuffled_rows(kind):
    rows = np.arange(3000)
    frame = pl.DataFrame({"unique_id": rows // 10 + 100, "ds": steps((rows % 10).tolist()), "y": rows})
    frame = frame.cast({"unique_id": pl.String}).cast({"unique_id": kind})
    panel = load_panel(frame.sample(fraction=1, shuffle=True, seed=0))
    assert panel.ids.equals(frame["unique_id"].gather_every(10), check_dtypes=True)
    np.testing.assert_array_equal(panel.groups[0].history.values, rows.reshape(300, 10))


def test_times_too_close_for_the_quick_sort_are_still_put_in_order():
    frame = pl.concat([series([2**62 + 2, 2**62, 2**62 + 1]), series([2, 0, 1], name="b")])[[0, 3, 1, 4, 2, 5]]
    assert [group.history.values.tolist() for group in load_panel(frame).groups] == [[[1, 2, 0]]] * 2


def test_empty_values_are_unknown_and_keep_their_place():
    group = only(series(steps(range(4)), [1.0, None, float("nan"), None]))
    np.testing.assert_array_equal(group.history.values, [[1, np.nan, np.nan, np.nan]])


def test_series_group_by_step_and_origin():
    parts = {"a": steps(range(6)), "b": steps(range(3, 6)), "c": steps(range(5)), "d": steps(range(5), DAY)}
    groups = load_panel(pl.concat(series(times, name=name) for name, times in parts.items())).groups
    assert [group.members.tolist() for group in groups] == [[0, 1], [2], [3]]
    np.testing.assert_array_equal(groups[0].history.values[1], [np.nan, np.nan, np.nan, 0, 1, 2])


@pytest.mark.parametrize("sparse", [[9], [3, 9], [1, 3, 9]])
def test_a_sparse_series_takes_the_others_step(sparse):
    group = only(pl.concat([series(steps(range(10))), series(steps(sparse), name="b")]))
    assert np.flatnonzero(~np.isnan(group.history.values[1])).tolist() == sparse


def test_every_states_the_step():
    assert only(series(steps([0, 2, 4, 6])), every="1h").history.length == 7


@pytest.mark.parametrize("step", [15 * MINUTE, HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, DAY, WEEK])
@pytest.mark.parametrize(
    ("zone", "change"),
    [("Europe/Berlin", (3, 29, 1)), ("Europe/Berlin", (10, 25, 1)), ("America/Santiago", (9, 6, 4))],
)
@pytest.mark.parametrize("before", [10, 21])
def test_a_sites_own_buckets_continue_across_clock_changes(step, zone, change, before):
    grid = Grid.containing(datetime(2026, *change, tzinfo=UTC) - before * step, step, zone)
    times = grid.times(25)
    kept = times.head(20).is_last_distinct()  # a skipped hour may leave a bucket no time at all
    group = only(series(times.head(20)).filter(kept))
    assert group.history.length == 20
    assert group.times(20, 5).equals(times.tail(5))


def test_elapsed_days_in_a_zone_stay_elapsed():
    times = pl.Series(steps(range(20), DAY, datetime(2026, 3, 20, tzinfo=UTC))).dt.convert_time_zone("Europe/Berlin")
    assert upcoming(only(series(times)), 1) == [datetime(2026, 4, 9, tzinfo=UTC)]


def test_local_midnights_written_in_utc_need_their_zone():
    times = pl.Series(steps(range(20), DAY, datetime(2026, 3, 20, tzinfo=BERLIN))).dt.convert_time_zone("UTC")
    with pytest.raises(SitcastError, match="--tz"):
        load_panel(series(times))
    group = only(series(times), tz="europe/berlin")
    assert upcoming(group, 1) == [datetime(2026, 4, 8, 22, tzinfo=UTC)]
    assert group.history.grid.zone == "Europe/Berlin"


AUTUMN = [datetime(2026, 10, 25, hour) for hour in (0, 1, 2, 2, 3, 4)]


@pytest.mark.parametrize("direction", [1, -1])
def test_a_doubled_hour_is_two_buckets_in_its_zone(direction):
    group = only(series(AUTUMN)[::direction], tz="Europe/Berlin")
    assert group.history.values.tolist() == [[0, 1, 2, 3, 4, 5]]
    assert upcoming(group, 1) == [datetime(2026, 10, 25, 5)]


def test_a_doubled_hour_without_a_zone_is_averaged_and_noted():
    panel = load_panel(series(AUTUMN))
    assert panel.groups[0].history.values.tolist() == [[0, 1, 2.5, 4, 5]]
    assert "--tz" in panel.notes[0]


def test_a_skipped_hour():
    spring = series([datetime(2026, 3, 29, hour) for hour in (0, 1, 3, 4, 5)])
    np.testing.assert_array_equal(only(spring).history.values, [[0, 1, np.nan, 2, 3, 4]])
    assert only(spring, tz="Europe/Berlin").history.values.tolist() == [[0, 1, 2, 3, 4]]
    resampled = series([datetime(2026, 3, 29, hour) for hour in range(5)], [5, 6, 0, 7, 8])
    assert only(resampled, tz="Europe/Berlin").history.values.tolist() == [[5, 6, 7, 8]]
    with pytest.raises(SitcastError, match="never showed"):
        load_panel(resampled.with_columns(y=1), tz="Europe/Berlin")


def test_exact_repeats_count_once():
    frame = pl.concat([series(steps(range(4)), name=name) for name in "ba"])
    panel = load_panel(pl.concat([frame, frame[1:6]]))
    assert panel.groups[0].history.values.tolist() == [[0, 1, 2, 3]] * 2
    assert panel.notes == ("5 of the rows repeat another exactly and count once",)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (series(steps([0, 1, 1, 2])), "01:00:00 in series 'a' appears twice, with 1 and 2"),
        (series(steps([*range(10), 10.5, *range(11, 20)])), "10:30:00 .* irregular"),
        (series(steps([0, 1, 2.28, 3.1, 4.75, 9])), "irregular"),
        (series(steps([0, 7, 14, 22, 28, 35, 42, 49, 56], DAY)), "2026-01-27 .* irregular"),
        (series(steps(range(9), timedelta(seconds=1))), "spaced at 1s"),
        (series([date(2025, month, 1) for month in range(1, 13)]), "month"),
        (series([*steps(range(30)), datetime(2062, 1, 1)]), "2062.* far from"),
        (series([datetime(1970, 1, 1), *steps(range(30))]), "1970.* far from"),
        (series(steps([0, 1, 2, 3_000_000, 3_000_001], 5 * MINUTE)), "limits are"),
        (series(steps(range(3)), [1, -2, 3]), "-2; .* negative"),
        (series(steps(range(3)), [1.0, float("inf"), 3.0]), "inf; .* finite"),
        (series(steps(range(3)), ["1", "2", "x"]), "y must hold numbers"),
        (series([0.5, 1.5, 2.5]), "ds must hold"),
        (series([20260130, 20260131, 20260201]), "date written as a number"),
        (series([START, None]), "ds is empty in row 1"),
        (series(["2026-01-01", "soon"]), "'soon' is not a date"),
        (series([START]), "too little history"),
        (series([START]).clear(), "too little history"),
        (series([START]).rename({"y": "count"}), "no column 'y'"),
        ([1, 2, 3], "not list"),
    ],
)
def test_clear_errors(frame, message):
    with pytest.raises(SitcastError, match=message):
        load_panel(frame)


def test_integer_times():
    group = only(series(pl.Series([10, 20, 30, 50, 60], dtype=pl.Int16)), every="1h")
    assert (group.history.length, group.history.grid.step, upcoming(group)) == (6, HOUR, [70, 80])


def test_a_tree_shares_its_latest_origin():
    frame = pl.concat([series(steps(range(6)), name="net"), series(steps(range(4)), name="host")])
    panel = load_panel(frame.with_columns(parent=pl.when(pl.col("unique_id") == "host").then(pl.lit("net"))))
    assert panel.parents.tolist() == [1, -1]
    np.testing.assert_array_equal(panel.groups[0].history.values[0], [0, 1, 2, 3, np.nan, np.nan])


def test_a_pandas_index_counts_as_columns():
    frame = pd.DataFrame({"y": pd.array([1, None, 3], "Int64")}, pd.date_range(START, periods=3, name="ds"))
    np.testing.assert_array_equal(only(frame).history.values, [[1, np.nan, 3]])
