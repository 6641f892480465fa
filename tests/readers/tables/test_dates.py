from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitcast import SitcastError
from sitcast.readers.tables.dates import DateStyle, instants


def read(*texts, zone="UTC", **options):
    values = pl.Series(texts, dtype=pl.String)
    style = DateStyle.of(values, pl.Series(range(2, len(texts) + 2)), "t.csv", zone=zone, **options)
    return [time and time.replace(tzinfo=None) for time in instants(style.read(values), zone)]


@pytest.mark.parametrize(
    "text",
    [
        *("2026-03-14T15:04:00Z", "2026-03-14 15:04", " 2026/3/14 15:04:00 ", "2026-03-14T20:34:00.000+05:30"),
        *("2026-03-14T11:04:00-0400", "2026-03-14 16:04:00 +01", "2026-03-14 16:04:00 CET", "2026-03-14 15:04:00,000"),
        *("2026-03-14 16:04:00 GMT+1", "2026-03-14 16:04:00 +0100 CET", "14/03/2026 15:04", "3/14/26 3:04 PM"),
        *("3/14/2026, 3:04:00\u202fp.m.", "14.03.2026 15:04", "14. März 2026 15:04 Uhr", "14-MAR-26 15:04"),
        *("Mar 14, 2026 @ 15:04:00.000", "March 14th 2026, 15:04:00.000", "Sat, 14 Mar 2026 15:04:00 GMT"),
        *("Sat Mar 14 15:04:00 2026", "Sat Mar 14 15:04:00 UTC 2026", "Saturday, March 14, 2026 at 3:04 PM"),
        *("2026年3月14日 15:04", "1773500640", "1773500640.0", "1773500640000", "1773500640000000000"),
        *("20260314150400", "202603141504", "46095.627778", "46095,627778", "14/Mar/2026:16:04:00 +0100"),
        *("20260314T150400Z", "14.3.2026 15.04", "14.3.2026 klo 15.04.00", "14/03/2026 15h04", "14 mrt 2026 15:04"),
        *("14/03/2026 3:04 p. m.", "2026-03-14 오후 3:04", "2026/3/14 下午 03:04:00", "/Date(1773500640000)/"),
        *("samedi 14 mars 2026 15:04", "Samstag, 14. März 2026 15:04", "2026-03-14T16:04:00+01:00[Europe/Berlin]"),
        "Sat Mar 14 2026 16:04:00 GMT+0100 (Central European Standard Time)",
    ],
)
def test_spellings(text):
    assert read(text) == [datetime(2026, 3, 14, 15, 4)]


@pytest.mark.parametrize("text", ["2026-03-02", "2.3.26", "2 Mar 2026", "20260302", "2026-W10"])
def test_dates(text):
    assert read(text) == [datetime(2026, 3, 2)]


def test_noon_midnight_and_fractions():
    assert read("3/14/2026 12:30 AM", "3/14/2026 12 PM", "2026-03-14T00:00:07.123456789Z") == [
        datetime(2026, 3, 14, 0, 30),
        datetime(2026, 3, 14, 12),
        datetime(2026, 3, 14, 0, 0, 7, 123456),
    ]


@pytest.mark.parametrize("text", ["2026-02-30", "2026-03-14 25:00", "2026-03-14 10:61", "10:30", "Total", "", "12"])
def test_what_is_no_time(text):
    assert read("2026-03-14", text)[1] is None


def test_one_date_settles_the_order_of_all():
    assert read("03/04/2026", "13/04/2026")[0] == datetime(2026, 4, 3)
    assert read("03/04/2026", "03/13/2026")[0] == datetime(2026, 3, 4)


def test_an_ambiguous_order_names_the_line_the_value_and_the_flag():
    with pytest.raises(SitcastError, match=r"t.csv, line 3: '03/04/2026' .* --date-format"):
        read("03/03/2026", "03/04/2026")
    with pytest.raises(SitcastError, match=r"line 2: '13/04/2026' has the day first, but '04/14/2026' in line 3"):
        read("13/04/2026", "04/14/2026")
    with pytest.raises(SitcastError, match="year first or last"):
        read("26-03-14", "26-03-15")


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("03/04/2026 15:00", "%m/%d/%Y"),
        ("04/03/2026 15:00", "%d/%m/%Y %H:%M:%S"),
        ("04|03|2026 15h", "%d|%m|%Y %Hh"),
        ("26-03-04 16.00.00.000+0100", "%y-%m-%d %H.%M.%S.%f%z"),
        ("26-03-04 15:00", "%y-%m-%d"),
    ],
)
def test_a_pattern_settles_it(text, pattern):
    assert read(text, pattern=pattern) == [datetime(2026, 3, 4, 15)]


def test_a_zone_applies_only_to_times_without_one():
    assert read("2026-07-01 12:00", "2026-07-01 12:00Z", "2026-07-01 12:00 CDT", zone="America/Chicago") == [
        datetime(2026, 7, 1, hour) for hour in (17, 12, 17)
    ]


@pytest.mark.parametrize("direction", [1, -1])
def test_the_rows_order_settles_a_doubled_hour(direction):
    texts = [f"2026-10-25 {time}" for time in ("01:50", "02:10", "02:50", "02:10", "02:50", "03:10")]
    times = read(*texts[::direction], zone="Europe/Berlin")[::direction]
    assert [time.hour for time in times] == [23, 0, 0, 1, 1, 2]


def test_dates_without_a_year_need_one():
    texts = ("Dec 30 10:00:00", "Dec 31 10:00:00", "Jan 1 10:00:00", "Jan 2 10:00:00")
    assert [time.year for time in read(*texts, year=2025)] == [2025, 2025, 2026, 2026]
    assert [time.year for time in read(*texts[::-1], year=2026)] == [2026, 2026, 2025, 2025]
    with pytest.raises(SitcastError, match="no year"):
        read(*texts)


@pytest.mark.parametrize("layout", ["%Y-%m-%dT%H:%M:%S.%fZ", "%b %-d, %Y @ %H:%M:%S", "%d.%m.%Y %-I:%M %p"])
def test_long_runs_of_times_are_read_like_single_ones(layout):
    moments = [datetime(2026, 3, 9, 20) + number * timedelta(seconds=13.000257) for number in range(5000)]
    texts = [moment.strftime(layout) for moment in moments]
    expected = [datetime.strptime(text, layout.replace("%-", "%")) for text in texts]
    for row, minutes in enumerate(["61", "x1", "1:", "1"], 2000):
        hour, _, rest = texts[row].partition(":")
        texts[row], expected[row] = f"{hour}:{minutes}{rest[2:]}", read(f"{hour}:{minutes}{rest[2:]}")[0]
    texts[3000] = expected[3000] = None
    assert read(*texts) == expected
    assert expected[2000:2002] == [None, None]


@given(st.datetimes(datetime(1990, 1, 1), datetime(2090, 1, 1)), st.text("0123456789:-+/. TZe", max_size=30))
def test_iso_times_are_exact_beside_any_text(moment, noise):
    assert read(moment.replace(tzinfo=UTC).isoformat(), noise, pattern="%d/%m/%Y")[0] == moment
