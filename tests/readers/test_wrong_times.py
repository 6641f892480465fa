"""Wrongly dated records never move the end of the logs or cost a rightly dated one, in files and in the store."""

import os
from datetime import UTC, datetime, timedelta

import pytest
from readers.samples import eve, failed, syslog
from store.checks import FollowedStore, add, assert_as_files, sources

from sitcast.core.reading import Source
from sitcast.readers.logs import read_logs

NOW = datetime.now(UTC).replace(second=0, microsecond=0)
MINUTE, HOUR, DAY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
ARCHIVE = datetime(2025, 6, 20, tzinfo=UTC)


def steady(end, days=2, every=5):
    return [end - step * every * MINUTE for step in reversed(range(days * 1440 // every))]


def ssh(time):
    return syslog(failed(), time)


def write(path, times, line=eve):
    add(path, "".join(line(time) + "\n" for time in times))


def believed(reading):
    return sorted(reading.alerts.select("time").collect()["time"])


@pytest.mark.parametrize(
    ("line", "end", "shift", "count", "place"),
    [
        (eve, NOW, 2 * HOUR, 1, 1),
        (eve, NOW, 3 * DAY, 700, 1),
        (eve, NOW, 30 * DAY, 700, 0.5),
        (eve, NOW, -200 * DAY, 1, 0),
        (eve, NOW, -90 * DAY, 100, 0.5),
        (eve, NOW, -9000 * DAY, 700, 0),
        (eve, ARCHIVE, 6 * HOUR, 1, 0.9),
        (eve, ARCHIVE, 3 * DAY, 100, 0.5),
        (eve, ARCHIVE, 3 * DAY, 1, 0),
        (eve, ARCHIVE, 60 * DAY, 1, 1),
        (ssh, NOW, 3 * DAY, 1, 0),
        (ssh, NOW, 3 * DAY, 1, 1),
        (ssh, NOW, 4 * DAY, 100, 0.5),
        (ssh, NOW, 170 * DAY, 100, 0.5),
        (ssh, NOW, -200 * DAY, 400, 0.5),
        (ssh, ARCHIVE, 200 * DAY, 3, 0.5),
    ],
)
def test_only_the_rightly_dated_records_remain(tmp_path, line, end, shift, count, place):
    right, wrong = steady(end), [end + shift + step * MINUTE for step in range(count)]
    cut, log = int(place * len(right)), tmp_path / "log"
    with FollowedStore(tmp_path / "store", create=True) as store:
        for times in (right[:cut], wrong, right[cut:]):
            write(log, times, line)
            os.utime(log, (end.timestamp(),) * 2)
            if place or times is not wrong or line is eve:
                store.ingest(sources(log, year=None))
        assert_as_files(store, sources(log, year=None))
        reading = store.snapshot().reading
        assert store.snapshot().alerts == len(right)
    assert (believed(reading), reading.activity["time"].sort().to_list()) == (right, right)
    assert (reading.files[0].rejected, reading.rejects[0].line) == (count, cut + 1)


def test_a_followed_log_that_begins_with_a_stray_line_finds_the_present(tmp_path):
    with FollowedStore(tmp_path / "store", create=True) as store:
        for times in ([NOW + 3 * DAY], [NOW - MINUTE, NOW]):
            write(tmp_path / "auth.log", times, ssh)
            store.ingest(sources(tmp_path / "auth.log", year=None))
        assert believed(store.snapshot().reading)[-2:] == [NOW - MINUTE, NOW]


def test_stray_days_one_after_another_move_no_later_line(tmp_path):
    right = steady(ARCHIVE)
    write(tmp_path / "log", [*right[:99], *(ARCHIVE + days * DAY for days in (100, 190, 280)), *right[99:]], ssh)
    assert set(right) <= set(believed(read_logs(sources(tmp_path / "log", year=ARCHIVE.year))))


@pytest.mark.parametrize(
    "times",
    [
        [*steady(NOW - 60 * DAY), NOW],
        [*steady(ARCHIVE), ARCHIVE + 3 * DAY],
        [ARCHIVE + months * 40 * DAY for months in range(8)],
        [*steady(ARCHIVE + 3 * DAY, days=1), *steady(ARCHIVE)],
        [*steady(ARCHIVE), ARCHIVE + 2 * DAY][::-1],
        sorted([*steady(ARCHIVE), ARCHIVE + 2 * DAY], key=lambda time: time.timestamp() * 7919 % 1013),
        [*steady(NOW - DAY), NOW, *steady(NOW - 20 * HOUR, days=1)[-40:]],
        [*steady(ARCHIVE), ARCHIVE + HOUR, *steady(ARCHIVE, every=95)],
        steady(NOW + 9 * HOUR),
        steady(NOW + 9 * HOUR, every=45),
        steady(NOW + 900 * DAY),
    ],
    ids=[
        "back after two months",
        "one alert after an outage",
        "sparse",
        "files joined newest first",
        "newest first",
        "shuffled",
        "a backlog after a live record",
        "two sensors' logs joined",
        "a wrong zone",
        "a wrong zone and sparse",
        "all in the future",
    ],
)
def test_odd_but_possible_times_are_all_kept(tmp_path, times):
    write(tmp_path / "log", times)
    assert believed(read_logs(sources(tmp_path / "log"))) == sorted(times)


def test_a_sensor_whose_clock_runs_ahead_does_not_move_the_present(tmp_path):
    write(tmp_path / "a", steady(NOW), lambda time: eve(time, host="right"))
    write(tmp_path / "b", steady(NOW + 6 * HOUR), lambda time: eve(time, host="ahead", src_port=9))
    reading = read_logs(sources(tmp_path))
    assert NOW <= reading.activity["time"].max() < NOW + 10 * MINUTE
    assert "future" in reading.rejects[0].reason


def test_a_posted_record_from_the_future_is_believed_when_its_time_comes(tmp_path):
    clock = [ARCHIVE]
    with FollowedStore(tmp_path, create=True, clock=lambda: clock[0]) as store:
        store.append("".join(eve(time) + "\n" for time in [*steady(ARCHIVE), ARCHIVE + HOUR]).encode(), Source("ids"))
        before = store.snapshot()
        clock[0] += HOUR
        after = store.snapshot()
        assert (after.alerts - before.alerts, store.changes(before, after).revised_from) == (1, ARCHIVE + HOUR)
