import bz2
import gzip
import lzma
from datetime import UTC, date, datetime

import polars as pl
import pytest

from sitcast import SitcastError
from sitcast.readers.tables.series import read_series

CLEAN = "date,count\n2026-03-12,5\n2026-03-13,1200.5\n2026-03-14,7\n"
DAYS = [date(2026, 3, day) for day in (12, 13, 14)]
ROWS = list(zip(DAYS, [5, 1200.5, 7], strict=True))


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        path = tmp_path / "s.csv"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_series(str(path), **options)

    return read


def rows(found, *columns):
    return found.frame.select(columns or ("ds", "y")).rows()


SAVED = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "no final newline": CLEAN.strip(),
    "no header": CLEAN.partition("\n")[2],
    "no header, total": CLEAN.partition("\n")[2] + "Total,1212.5\n",
    "unknown names": CLEAN.replace("date,count", "Tag,Angriffe"),
    "unknown names, title": "Bericht,\nStand,2026-03-15\n,\n" + CLEAN.replace("date,count", "Tag,Angriffe"),
    "kibana": CLEAN.replace("date,count", '"@timestamp per day","Count of records"'),
    "title": "Alerts per day\nDate,2026-03-15\nCount,3\n\n" + CLEAN.upper(),
    "units": CLEAN.replace("count\n", "count\n(UTC),(per day)\n"),
    "empty rows": CLEAN.replace("5\n", "5\n\n,\n  \n") + ",\n",
    "total and footer": CLEAN + "Grand Total,1212.5\nExported on 15 March 2026\n",
    "total without a label": CLEAN + ",1212.5\n",
    "two exports": CLEAN.replace("2026-03-14", "date,count\n2026-03-14"),
    "fence": f"```csv\n{CLEAN}```\n",
    "german": "sep=;\nDatum;Anzahl\n12.03.2026;5\n13.03.2026;1.200,5\n14.03.2026;7\n",
    "french": "jour;n\n12/03/2026;5\n13/03/2026;1\u202f200,5\n14/03/2026;7\n",
    "american": 'Date, Count\n3/12/26, 5\n3/13/26, "1,200.50"\n3/14/26, 7\n',
    "swiss": "count|day\n5|12 Mar 2026\n1'200.5|13 Mar 2026\n7|14 Mar 2026\n",
    "serial": "date,count\n46093,5\n46094,1.2005e3\n46095,7\n",
    "pandas index": ",date,n\n0,2026-03-12,5\n1,2026-03-13,1200.5\n2,2026-03-14,7\n",
    "unnamed dates": CLEAN.replace("date,count", ",n"),
    "remarks": 'date,n,note,\n2026-03-12,5,,\n2026-03-13,1200.5,"a\nscan",\n2026-03-14,7,5" disk,\n',
    "date in parts": "year,month,day,n\n2026,3,12,5\n2026,3,13,1200.5\n2026,3,14,7\n",
    "subtotal": CLEAN + "March Total,1212.5\n",
    "json": '[{"date":"2026-03-12","n":5},{"date":"2026-03-13","n":1200.5},{"date":"2026-03-14","n":7}]',
    **{module.__name__: module.compress(CLEAN.encode()) for module in (gzip, bz2, lzma)},
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_people_save_them(read, name):
    found = read(SAVED[name])
    assert rows(found) == ROWS
    assert found.frame["unique_id"].n_unique() == 1


def test_parquet_keeps_its_types(read, tmp_path):
    frame = pl.DataFrame({"unique_id": 7, "ds": DAYS, "y": [5.0, 1200.5, 7.0]})
    frame.write_parquet(tmp_path / "s.parquet")
    assert read((tmp_path / "s.parquet").read_bytes()).frame.select(frame.columns).equals(frame)


@pytest.mark.parametrize(
    "text",
    [
        "unique_id,ds,y\nssh,2026-03-12,1\nSSH ,2026-03-13,2\nssh,2026-03-14,3\n"
        "web,2026-03-12,4\nweb,2026-03-13,\nweb,2026-03-14,6",
        "day,door,n\n2026-03-12,ssh,1\n2026-03-13,ssh,2\n2026-03-14,ssh,3\n"
        "2026-03-12,web,4\n2026-03-13,web,n/a\n2026-03-14,web,6",
        "date,ssh,web\n2026-03-12,1,4\n2026-03-13,2\n2026-03-14,3,6\n",
        "Time, ssh, web\n2026-03-12, 1, 4\n2026-03-13, 2, undefined\n2026-03-14, 3, 6\n",
        "_time,ssh,web,_span\n2026-03-12,1,4,86400\n2026-03-13,2,,86400\n2026-03-14,3,6,86400\n",
        "service,2026-03-12,2026-03-13,2026-03-14,Total\nssh,1,2,3,6\nweb,4,-,6,10\n",
    ],
)  # fmt: skip
def test_long_and_wide_tables(read, text):
    expected = list(zip(["ssh"] * 3 + ["web"] * 3, DAYS * 2, [1, 2, 3, 4, None, 6], strict=True))
    assert sorted(rows(read(text), "unique_id", "ds", "y")) == expected


def test_a_wide_table_keeps_columns_with_any_name(read):
    found = read("date,10.0.0.1,443,count\n2026-03-12,1,2,3\n2026-03-13,1,2,3\n", columns={"y": "443"})
    assert rows(found, "unique_id", "y") == [("443", 2)] * 2
    found = read("date,22,80,443\n2026-03-12,1,2,3\n2026-03-13,1,2,3\n")
    assert found.frame["unique_id"].unique().sort().to_list() == ["22", "443", "80"]


def test_several_columns_name_a_series(read):
    text = "date,host,port,count\n" + "".join(f"{d},{h},{p},1\n" for d in DAYS for h in "ab" for p in (22, 80))
    assert read(text).frame["unique_id"].unique().sort().to_list() == ["a/22", "a/80", "b/22", "b/80"]


def test_numbers_name_series_only_where_times_repeat(read):
    text = "date,Top values of destination.port,n\n" + "".join(f"{day},{port},1\n" for day in DAYS for port in (22, 80))
    assert set(read(text).frame["unique_id"]) == {"22", "80"}
    text = "date,tcp,ip\n" + "".join(f"{day},1,{day.day}\n" for day in DAYS)
    assert set(read(text).frame["unique_id"]) == {"tcp", "ip"}


def test_a_zone_in_the_header_beats_the_clock_that_series_follow(read):
    found = read("Time (UTC),n\n2026-03-12 09:00,1\n", tz="Europe/Berlin")
    assert found.frame["ds"].item() == datetime(2026, 3, 12, 9, tzinfo=UTC)


def test_a_file_over_the_limit_is_refused_packed_or_not(read, monkeypatch):
    monkeypatch.setattr("sitcast.readers.tables.series.MAX_BYTES", 20)
    for content in (CLEAN, gzip.compress(CLEAN.encode())):
        with pytest.raises(SitcastError, match="over the limit"):
            read(content)


def test_addresses_are_names_and_not_numbers(read):
    addresses = ["10.0.0.1", "192.168.100.101"]
    text = "date,peer,n\n" + "".join(f"{day},{address},1\n" for day in DAYS for address in addresses)
    assert read(text).frame["unique_id"].unique().sort().to_list() == addresses


def test_ids_stay_as_written(read):
    text = "unique_id,ds,y\n" + "".join(f"{name},{DAYS[0]},1\n" for name in ("007", "NA", "a", "A", "'=x", "Total"))
    assert read(text).frame["unique_id"].to_list() == ["007", "NA", "a", "A", "=x", "Total"]


@pytest.mark.parametrize("hours", [("9", "10"), ("09:00", "10:00:00")])
def test_date_and_hour_in_two_columns(read, hours):
    found = read("date,hour,count\n2026-03-12,{},1\n2026-03-12,{},2\n".format(*hours))
    assert rows(found) == [(datetime(2026, 3, 12, 9), 1), (datetime(2026, 3, 12, 10), 2)]


def test_numbered_rows(read):
    assert rows(read("t,value\n1,0.5\n2,0.25\n")) == [(1, 0.5), (2, 0.25)]


def test_changing_offsets_give_a_zone(read):
    found = read("ds,y\n2026-03-07T00:00:00-05:00,1\n2026-03-08T00:00:00-05:00,1\n2026-03-09T00:00:00-04:00,1\n")
    assert found.frame["ds"][2] == datetime(2026, 3, 9, 4, tzinfo=UTC)
    assert found.frame["ds"].dt.hour().to_list() == [0, 0, 0]
    assert "--tz" in found.notes[0]


@pytest.mark.parametrize(
    ("header", "cells", "options", "expected"),
    [
        ("date;count", ("1.234", "12"), {}, [1234, 12]),
        ("date,count", ('"1,234"', "12"), {}, [1234, 12]),
        ("date,y", ("1.234", "12"), {}, [1.234, 12]),
        ("date;y", ("1.234", "0.5"), {}, [1.234, 0.5]),
        ("date;y", ("1.234", "1.234.567"), {}, [1234, 1234567]),
        ("date;y", ("1,234", "2000"), {}, [1.234, 2000]),
        ("date;y", ("1,234", "12"), {"decimal": "comma"}, [1.234, 12]),
        ("date;y", ("1,234", "12"), {"decimal": "point"}, [1234, 12]),
    ],
)
def test_the_column_settles_its_marks(read, header, cells, options, expected):
    text = header + "".join(f"\n{day}{header[4]}{cell}" for day, cell in zip(DAYS, cells, strict=False))
    assert read(text, **options).frame["y"].to_list() == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date;y\n2026-03-12;12\n2026-03-13;1.234\n", r"line 3: '1.234' .* --decimal"),
        ("date,count\n2026-03-12,987\n2026-03-13,1.234\n", r"line 3: '1.234' .* --decimal"),
        ("title\n\ndate,y\n01/02/2026,1\n02/02/2026,1\n", r"line 4: '01/02/2026' .* --date-format"),
        (CLEAN.replace("1200.5", "1,200"), "line 3: the row has more than"),
        (CLEAN.replace("1200.5", '"1200'), "line 3: a quote"),
        (CLEAN.replace("1200.5", "#DIV/0!"), "line 3: '#DIV/0!' is not a number"),
        (CLEAN.replace("03-13", "02-30"), "line 3: '2026-02-30' is not a date"),
        (CLEAN.replace("03-12", "13-12"), "line 2: '2026-13-12' is not a date"),
        (CLEAN.replace("2026-03-14", ""), "line 4: the row has no date"),
        ("date,count\n", "no rows"),
        ("", "empty"),
        ("a,b\nx,1\ny,2\n", "--column ds="),
        ("date,signature\n2026-03-12,Scan\n", "sitcast assess"),
        (b"PK\x03\x04rest", "save the table as CSV"),
        (gzip.compress(CLEAN.encode())[:-12], "cut short"),
    ],
)
def test_messages_name_the_place_and_the_cause(read, text, message):
    with pytest.raises(SitcastError, match=rf"s\.csv.*{message}"):
        read(text)


def test_names_that_lost_their_accents_do_not_become_one_series(read):
    with pytest.raises(SitcastError, match=r"line 2: .* not UTF-8"):
        read("unique_id,ds,y\nMüller,2026-03-12,1\nMöller,2026-03-13,2\n".encode("cp1252"))
