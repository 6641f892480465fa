"""Times without a zone or a year, and times that cannot be right."""

import os
from datetime import UTC, datetime, timedelta

import pytest
from readers.samples import FIRST, column, eve, failed, read, syslog
from readers.test_contract import in_blocks

from sitcast.core.reading import Source
from sitcast.readers.logs import read_logs


def lines(*stamps):
    return [f"{stamp} web1 sshd[1]: {failed()}" for stamp in stamps]


def times(stamps, **settings):
    """In file order, which must be the same whole and line by line."""
    blocks = [line.encode() + b"\n" for line in lines(*stamps)]
    whole, single = (in_blocks(cut, Source("-", **settings))[0]["time"] for cut in ([b"".join(blocks)], blocks))
    assert whole.equals(single)
    return whole.dt.strftime("%F %R").to_list()


def inferred(path, stamps, changed):
    path.write_text("\n".join(lines(*stamps)))
    os.utime(path, (changed.timestamp(),) * 2)
    return read_logs([Source(str(path))])


def test_the_hour_that_a_clock_shows_twice():
    stamps = [f"Oct 26 {clock}:00" for clock in ("01:59", "02:30", "02:29", "02:50", "02:10", "02:55", "03:00")]
    in_utc = [time[-5:] for time in times(stamps, year=2025, zone="Europe/Berlin")]
    assert in_utc == ["23:59", "00:30", "00:29", "00:50", "01:10", "01:55", "02:00"]


def test_the_hour_that_a_clock_skips():
    found = times(["Mar 30 01:59:00", "Mar 30 02:30:00", "Mar 30 03:30:00"], year=2025, zone="Europe/Berlin")
    assert found == ["2025-03-30 00:59", "2025-03-30 01:30", "2025-03-30 01:30"]


@pytest.mark.parametrize(
    ("days", "years"),
    [
        (["Dec 31", "Jan  1", "Dec 31", "Jan  2"], [2023, 2024, 2023, 2024]),
        (["Feb  1", "Oct  1", "Feb 29"], [2023, 2023, 2024]),
        (["Aug  1", "Jan  5", "Aug  1"], [2023, 2024, 2023]),
        (["Jan 10", "Dec 27"], [2023, 2022]),
        (["Feb 28", "Feb 29", "Mar  1"], [2023, 2023]),
    ],
)
def test_new_year_and_leap_days(days, years):
    assert [int(time[:4]) for time in times([f"{day} 10:00:00" for day in days], year=2023)] == years


@pytest.mark.parametrize(
    ("days", "year"),
    [
        (["Mar  1"], 2023),
        (["Aug  1"], 2022),
        (["Jun  1", "Jul  1"], 2022),
        (["May 20", "Jun 15", "Jun 15", "Jul  9"], 2022),
        (["Feb 29"], 2020),
        (["Dec 31", "Jan  1"], 2022),
    ],
)
def test_the_inferred_year_puts_nothing_after_the_files_last_change(days, year, tmp_path):
    reading = inferred(tmp_path / "log", [f"{day} 10:00:00" for day in days], datetime(2023, 6, 15))
    assert (column(reading, "time")[0].year, reading.files[0].alert_records) == (year, len(days))
    assert len(column(reading, "time")) == len(days)
    assert f"from {year}" in reading.notes[0]


def test_a_copied_rotated_set_stays_in_order(tmp_path):
    for name, day in {"secure": "Jul 10", "secure.1": "Jun 20", "secure.2": "Jun  1"}.items():
        inferred(tmp_path / name, [f"{day} 10:00:00"], datetime(2023, 6, 15))
    assert {time.year for time in column(read_logs([Source(str(tmp_path))]), "time")} == {2022}


def test_lines_with_a_year_date_those_without(tmp_path):
    reading = inferred(tmp_path / "log", ["Mar  1 10:00:00", "2019-03-02T10:00:00+00:00"], datetime(2023, 6, 15))
    assert [time.year for time in column(reading, "time")] == [2019, 2019]


def test_a_sources_own_settings(tmp_path):
    settings = {"zone": "Asia/Kolkata", "clock_offset": timedelta(minutes=30), "site": "lab", "sensor": "gate"}
    reading = read(tmp_path, [syslog(failed()), eve()], **settings)
    assert column(reading, "time") == [FIRST - timedelta(hours=5), FIRST + timedelta(minutes=30)]
    assert reading.activity.select("site", "sensor").unique().rows() == [("lab", "gate")]


@pytest.mark.parametrize(("year", "sound"), [(2001, 2), (2088, 2), (2023, 200)])
def test_one_implausible_time_is_rejected(year, sound, tmp_path):
    reading = read(tmp_path, [eve(), eve(FIRST.replace(year=year)), *[eve()] * (sound - 1)])
    assert (column(reading, "time"), reading.activity["time"].to_list()) == ([FIRST] * sound, [FIRST])
    assert (reading.files[0].rejected, reading.rejects[0].line) == (1, 2)


def test_a_lone_alert_from_the_future_is_rejected(tmp_path):
    reading = read(tmp_path, [eve(FIRST.replace(year=2020), "dns"), eve(FIRST.replace(year=2099))])
    assert (reading.files[0].rejected, reading.activity["time"].to_list()) == (1, [FIRST.replace(year=2020)])


def test_a_replays_statistics_do_not_stretch_the_timeline(tmp_path):
    then = datetime(2011, 1, 25, tzinfo=UTC)
    reading = read(tmp_path, [eve(then), eve(then + timedelta(hours=2), "flow"), eve(FIRST, "stats")])
    assert reading.activity["time"].to_list() == [then, then + timedelta(hours=2)]
