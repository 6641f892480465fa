import io
import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sitcast import SitcastError
from sitcast.core.alerts import ALERT_SCHEMA
from sitcast.core.reading import Source
from sitcast.readers import lines
from sitcast.readers.batch import ROW_SCHEMA, Counts
from sitcast.readers.files import joined, open_file
from sitcast.readers.tables.events import NotAnEventTable, read_event_table

HEADER = "time,src_ip,dest_ip,dest_port,signature,severity,action\n"
ROW = "2026-03-14T10:00:00Z,203.0.113.5,10.0.0.7,8080,Probe,high,blocked\n"
TIME = datetime(2026, 3, 14, 10, tzinfo=UTC)
FIELDS = ("time", "source", "target", "target_port", "signature", "severity", "action")
ALERT = (TIME, "203.0.113.5", "10.0.0.7", 8080, "Probe", "high", "blocked")
NESTED = {
    "@timestamp": 1773482400000,
    "source": {"ip": "203.0.113.5"},
    "destination": {"ip": ["10.0.0.7"], "port": 8080},
    "rule.name": "Probe",
    "alert": {"severity": 1, "action": "drop"},
}


@dataclass
class Read:
    alerts: pl.DataFrame
    lines: list
    activity: pl.DataFrame
    ignored: int
    rejected: int
    rejects: list
    notes: tuple


def read(content, **source):
    stream = joined([content if isinstance(content, bytes) else content.encode()])  # it cannot seek
    batches = list(read_event_table("t.csv", stream, Source("t.csv", **source)))
    assert all(batch.rows.schema == ROW_SCHEMA for batch in batches)
    rows, counts = pl.concat(batch.rows for batch in batches), sum((batch.counts for batch in batches), Counts())
    activity = pl.concat(batch.minutes for batch in batches).select("site", "sensor", "time")
    alerts, lines = rows.select(ALERT_SCHEMA.names()), rows["line"].to_list()
    rejects = [reject for batch in batches for reject in batch.counts.rejects]
    return Read(alerts, lines, activity, counts.ignored, counts.rejected, rejects, counts.notes)


def parquet(frame):
    frame.write_parquet(file := io.BytesIO())
    return file.getvalue()


@pytest.fixture
def small_blocks(monkeypatch):
    for module in ("delimited", "json_rows"):
        monkeypatch.setattr(f"sitcast.readers.tables.{module}.line_blocks", partial(lines.blocks, size=400))


SAVED = {
    "clean": HEADER + ROW,
    "title and total": "Alert report\nExported,2026-03-15\n\n" + HEADER + ROW + ",,,,,,\nTotal,,,1,,,\n",
    "excel": "\ufeffDate;Time;Source IP;Destination IP;Destination Port;Alert;Severity;Action;\r\n"
    "14.03.2026;10:00;203.0.113.5; 10.0.0.7 ;8.080;Probe;3 - HIGH;Denied;\r\n",
    "kibana": '"@timestamp","source.ip","destination.ip","destination.port","rule.name","event.severity",'
    '"event.module","event.action"\n'
    '"Mar 14, 2026 @ 10:00:00.000","203.0.113.5, 203.0.113.6","10.0.0.7","8,080",Probe,1,suricata,drop\n',
    "splunk": '"_time",source,host,src,dest,"dest_port",signature,severity,action,"_raw"\n'
    '"2026-03-14T15:30:00.000+05:30",/var/log/ids,ids,203.0.113.5,10.0.0.7,8080,Probe,high,blocked,"a\n""b"""\n',
    "port in address": "ts,source,destination,msg,priority,act\n1773482400,203.0.113.5:4000,10.0.0.7:8080,Probe,1,deny",
    "units": HEADER + ",,,-,,,\n(UTC),,,,,,\n" + ROW,
    "spaces": HEADER.replace(",", ", ") + ROW.replace("Probe", '"Probe"').replace(",", ", "),
    "german": "Zeitstempel;Quell-IP;Zieladresse;Zielport;Signatur;Schweregrad;Aktion\n"
    "14.03.2026 10:00;203.0.113.5;10.0.0.7;8080;Probe;Hoch;Blockiert\n",
    "french": "Date;Heure;IP source;IP destination;Port destination;Signature;Gravité;Action\n"
    "14/03/2026;10:00:00;203.0.113.5;10.0.0.7;8080;Probe;Élevée;Bloqué\n",
    "ends in brackets": "Log Date,Log Time,IP Address (Origin),IP Address (Impacted),Port (Origin),Port (Impacted),"
    "Protection Name,AlertSeverity,Blocked\n3/14/2026,10:00 AM,203.0.113.5,10.0.0.7,4000,8080,Probe,High,TRUE\n",
    "data model": "_time,IDS.nat_src,IDS.src,IDS.dest,IDS.dest_port,IDS.signature,IDS.severity,IDS.action\n"
    + ROW.replace("Z,", "Z,198.51.100.1,"),
    "cells with labels": HEADER + ROW.replace("10.0.0.7,8080", "web (10.0.0.7),8080 (http-alt) / tcp"),
    "defanged and padded": HEADER + ROW.replace(".5,10.0.0.7", "[.]5,010.000.000.007/32"),
    "numbered addresses": HEADER + ROW.replace("203.0.113.5,10.0.0.7", "3405803781,167772167"),
    "kept as text": HEADER + ROW.replace("203.0.113.5,10.0.0.7,8080", '="203.0.113.5",\'10.0.0.7,="8080"'),
    "powershell": json.dumps([NESTED | {"@timestamp": "/Date(1773482400000)/"}], indent=4),
    "json lines": json.dumps(NESTED) + "\n",
    "json array": json.dumps([NESTED], indent=2),
    "splunk json": json.dumps({"result": dict(zip(HEADER.strip().split(","), ROW.strip().split(","), strict=True))}),
    "parquet": parquet(pl.read_csv((HEADER + ROW).encode(), try_parse_dates=True)),
    "nested parquet": parquet(pl.DataFrame([NESTED])),
}


@pytest.mark.parametrize("name", SAVED)
def test_tables_as_people_and_tools_save_them(name):
    found = read(SAVED[name])
    assert (found.alerts.select(FIELDS).rows(), found.rejects) == ([ALERT], [])
    assert found.alerts["host"].is_null().all()


def test_the_sources_settings_apply():
    settings = {"zone": "Europe/Berlin", "clock_offset": timedelta(minutes=5), "site": "hq", "sensor": "edge"}
    found = read(HEADER + ROW.replace("Z", ""), **settings)
    expected = [("hq", "edge", TIME - timedelta(minutes=55))]
    assert found.alerts.select("site", "sensor", "time").rows() == found.activity.rows() == expected


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        *((name, "2026-03-14 10:00") for name in ("Time (UTC)", "timestamp_utc", "TimeGenerated [UTC]")),
        *((name, "2026-03-14 11:00") for name in ("Time (UTC+1)", "Time (CET)", "Time [Europe/Berlin]")),
        ("Time (GMT+05:30)", "2026-03-14 15:30"),
        ("Time (CET)", "2026-03-14T10:00:00Z"),
        ("Date,Time (UTC)", "2026-03-14,10:00"),
        ("Date,Time,Time zone", "2026-03-14,06:00,-0400"),
        ("Event Date,Event Time,Response Time", "2026-03-14 00:00:00,19:00:00,00:05"),
        ("Date,Hour", "2026-03-14,19"),
    ],
)
def test_a_time_in_several_columns_or_a_stated_zone(names, cells):
    assert read(f"{names},src\n{cells},10.0.0.1\n", zone="Asia/Tokyo").alerts["time"].item() == TIME


def test_the_sources_own_zones_are_not_the_times():
    rows = "".join(f"2026-03-14 10:00,10.0.0.1,{zone}\n" for zone in ("Asia/Tokyo", "Europe/Rome", "Africa/Cairo"))
    assert read("time,src,timezone\n" + rows).alerts["time"].to_list() == [TIME] * 3


def test_addresses_under_names_that_say_nothing_are_noted():
    (note,) = read("time,A,B,signature\n2026-03-14,203.0.113.5,10.0.0.7,Probe\n").notes
    assert "'A', 'B' are not used" in note


def test_a_site_named_na():
    assert read("time,src,site\n2026-03-14,10.0.0.1,NA\n").alerts["site"].item() == "NA"


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (["a, b", "c"], "a, b"),
        (['say "a"', "c"], 'say "a"'),
        (["C:\\new"], "C:\\new"),
        ([7, 8], "7"),
        ([], "unnamed alert"),
        ("[1:2:3] Probe [x]", "[1:2:3] Probe [x]"),
    ],
)
def test_a_json_lists_first_item_counts(value, expected):
    line = json.dumps({"time": "2026-03-14", "signature": value}) + "\n"
    assert read(line * 300).alerts["signature"].to_list() == [expected] * 300


def test_json_lines_keep_their_numbers_across_blocks(small_blocks):
    line = json.dumps({"time": "2026-03-14", "src": "10.0.0.1"}) + "\n"
    assert read(line * 30 + "\n" + line * 30 + line.strip()).lines == [*range(1, 31), *range(32, 63)]


def test_json_keys_that_come_up_after_the_first_block(small_blocks):
    early = {"time": "2026-03-14", "src": "203.0.113.5", "msg": "Scan"}
    late = early | {"dest_ip": "10.0.0.7", "alert": {"signature": "Probe", "severity": 1}}
    alerts = read("".join(json.dumps(row) + "\n" for row in [early] * 20 + [late, early] * 5)).alerts
    before, after = (None, "Scan", "unrated"), ("10.0.0.7", "Probe", "high")
    assert alerts.select("target", "signature", "severity").rows() == [before] * 20 + [after, before] * 5


def test_parquet_past_its_first_rows():
    names = pl.Series(["Probe"] * 25_000, dtype=pl.Categorical("own"))
    found = read(parquet(pl.DataFrame({"time": TIME, "signature": names})))
    assert (found.lines, set(found.alerts["signature"])) == (list(range(1, 25_001)), {"Probe"})


def test_flags_name_unusual_columns():
    columns = {"time": "wann", "target": "Ziel", "signature": "Was"}
    alerts = read("Wann,Ziel,Was\n03/04/2026,web,Probe\n", columns=columns, date_format="%d/%m/%Y").alerts
    assert alerts.select("time", "target", "signature").row(0) == (datetime(2026, 4, 3, tzinfo=UTC), "web", "Probe")


@pytest.mark.parametrize(
    ("text", "source", "message"),
    [
        (HEADER + ROW.replace("2026-03-14T", "03/04/2026 "), {}, r"t.csv, line 2: '03/04/2026 .*--date-format"),
        (HEADER + ROW.replace("2026-03-14T", "day 4 "), {}, r"t.csv, line 2: .* is not a time"),
        ("ts,src\n1.7735E+12,10.0.0.1\n", {}, "line 2: .* lost its last digits"),
        ("ts,src\n14. März 2026,10.0.0.1\n".encode("cp1252"), {}, "line 2: .* not UTF-8"),
        (HEADER + ROW, {"columns": {"victim": "x"}}, "no field 'victim'"),
        (HEADER + ROW, {"columns": {"time": "time", "target": "x"}}, "no column 'x'"),
    ],
)
def test_a_table_that_needs_a_flag_says_so(text, source, message):
    with pytest.raises(SitcastError, match=message) as caught:
        read(text, **source)
    assert not isinstance(caught.value, NotAnEventTable)


def severities(column, cells, flag=None):
    text = f"time,signature,{column}\n" + "".join(f"2026-03-14,Probe,{cell}\n" for cell in cells)
    found = read(text, columns={"severity": flag} if flag else {})
    return " ".join(found.alerts["severity"]), found.notes


@pytest.mark.parametrize(
    ("column", "cells", "flag", "expected"),
    [
        ("severity", ["Info", "MEDIUM", "Very-High", "unknown", ""], None, "low medium critical unrated unrated"),
        ("priority", [0, 1, 2, 3, "P1"], None, "unrated high medium low high"),
        ("rule.level", [3, 7, 12, 15], None, "low medium high critical"),
        ("x", [1, 2, 3, 4, 5, 6], "x:1..5", "low low medium high critical unrated"),
        ("x", [1, 2, 3, 4, 5], "x:5..1", "critical high medium low low"),
        ("x", [0, 1, 2, 3], "x:3..1", "unrated high medium low"),
        ("x", [1, 2, 3, 4], "x:1..4", "low medium high critical"),
        ("x", [0, 4, 99], "x:ocsf", "unrated high unrated"),
    ],
)
def test_severity(column, cells, flag, expected):
    assert severities(column, cells, flag) == (expected, ())


@pytest.mark.parametrize(("column", "cells"), [("severity", [1, 3]), ("level", [1, 3]), ("priority", [1, 10])])
def test_numbers_of_unknown_direction_are_unrated_and_noted(column, cells):
    found, (note,) = severities(column, cells)
    assert found == "unrated unrated"
    assert f"--column 'severity={column}:LEAST..WORST'" in note


def test_unknown_words_are_unrated_and_noted():
    found, (note,) = severities("severity", ["Red", "high"])
    assert (found, "'Red'" in note) == ("unrated high", True)


def test_counts():
    found = read("time,src,count\n" + "".join(f"2026-03-14,10.0.0.1,{n}\n" for n in ('"1,200"', "", 0, -1, "x", 2.0)))
    assert (found.alerts["count"].to_list(), found.ignored, [line for line, _ in found.rejects]) == (
        [1200, 1, 2],
        1,
        [5, 6],
    )


def test_only_failed_logins_are_alerts_and_all_show_activity():
    found = read("_time,action,dest,src\n2026-03-14 10:00,success,pc,10.0.0.1\n2026-03-14 11:00,failure,pc,10.0.0.1\n")
    assert (found.alerts["signature"].to_list(), found.ignored, len(found.activity)) == (["Failed login"], 1, 2)


def test_a_successful_attack_is_an_alert():
    text = "time,signature,status\n2026-03-14,User logged on,success\n2026-03-14,SQL injection,success\n"
    assert read(text).lines == [3]


def test_a_date_that_turns_ambiguous_in_a_later_block_is_not_guessed(small_blocks):
    with pytest.raises(SitcastError, match="--date-format"):
        read("time,src\n" + "03/03/2026,10.0.0.1\n" * 50 + "03/04/2026,10.0.0.1\n")


def test_a_target_without_a_domain_is_ours():
    text = "time,src,dest\n2026-03-14,10.0.0.1,pc7\n2026-03-14,10.0.0.1,example.org\n"
    assert read(text).alerts["victim"].to_list() == ["target", None]


def test_a_lone_carriage_return_beside_a_quote():
    assert read(HEADER + ROW.replace("Probe", 'a\r"b') + ROW.replace("Probe", '"a"\rb') + ROW).lines == [2, 3, 4]


def test_flows_and_plain_events_are_ignored():
    assert read("time,event_type,src_ip\n2026-03-14,flow,10.0.0.1\n2026-03-14,alert,10.0.0.1\n").lines == [3]


def test_an_export_of_raw_lines_is_read_as_their_log():
    line = "Mar 14 11:00:00 web sshd[7]: Failed password for root from 203.0.113.5 port 4000 ssh2"
    found = read(f'_time,host,_raw\n2026-03-14T10:00:00Z,web,"{line}"\n')
    assert found.alerts.select("time", "source", "service").rows() == [(TIME, "203.0.113.5", "ssh")]


@pytest.mark.parametrize(
    "text",
    [
        *("", "# Logs\n\nThe time, source and alert of each event.\n", "<nmaprun/>", "\x00\x01" * 50),
        *("unique_id,ds,y\na,2026-03-14,1\n", "date,count\n2026-03-14,1\n", "date,host,count\n2026-03-14,web,1\n"),
        *("date,ip,name,importance\n2026-03-14,10.0.0.1,web,high\n", "time,level,message\n2026-03-14,INFO,Started\n"),
        *('{"name": "package"}', "PAR1 and no more", "date,category,count\n2026-03-14,scan,1\n"),
        *("date,host,blocked\n2026-03-14,web,1\n", "name,ip,date added\nweb,10.0.0.1,2026-03-14\n"),
        "date,low,medium,high\n2026-03-14,1,2,3\n",
    ],
)  # fmt: skip
def test_stray_files_are_not_event_tables(text):
    with pytest.raises(NotAnEventTable):
        read(text)


DAMAGED = {
    ROW.replace("03-14", "02-30"): "'2026-02-30T10:00:00Z' is not a possible time",
    ROW.replace("2026", "2926"): "'2926-03-14T10:00:00Z' is not a possible time",
    ROW[ROW.index(",") :]: "the row has no time",
    ROW.replace("Probe", "Probe, again"): "the row has more than the header's 7 cells",
    ROW.replace("Probe", '"Pro'): "a quote is opened and never closed",
}
SOUND = [ROW, ROW.replace("Probe", '"two\nlines, ""quoted"""'), ROW.replace("Probe", '5" disk'), "\0\0\0" + ROW]


@pytest.mark.parametrize("seed", range(4))
def test_a_damaged_row_costs_only_itself(small_blocks, seed):
    rows = pl.Series([*DAMAGED, *SOUND, "\n"] * 4).shuffle(seed).to_list()
    starts = [3 + "".join(rows[:place]).count("\n") for place in range(len(rows))]
    found = read(HEADER + ROW + "".join(rows))
    assert found.lines == [2] + [line for line, row in zip(starts, rows, strict=True) if row in SOUND]
    expected = [(line, DAMAGED[row]) for line, row in zip(starts, rows, strict=True) if row in DAMAGED]
    assert [(line, reason.partition(";")[0]) for line, reason in found.rejects] == expected


def test_a_cut_last_row_is_rejected():
    assert read(HEADER + ROW + ROW[:39]).rejects == [(3, "the last row is cut short")]


def test_a_row_over_the_limit_is_rejected(small_blocks):
    found = read(HEADER + ROW + ROW.replace("Probe", "x" * 3 * lines.LONGEST_LINE) + ROW)
    assert (found.lines, found.rejects) == ([2, 4], [(3, "the row is over the limit of 4 MiB")])


@pytest.mark.parametrize(
    "bad", ['{"time": "2026-03-14', "[1]", "text", '{"a":' * 50_000, '{"a":' * 5000 + "1" + "}" * 5000]
)
def test_a_bad_json_line_costs_only_itself(bad):
    good = json.dumps({"time": "2026-03-14", "src": "10.0.0.1", "port": 22, "alert": {"signature": "Pröbe"}}) + "\n"
    found = read(good * 400 + bad + "\n\n" + good * 400)
    assert [line for line, _ in found.rejects] == [401]
    assert found.alerts.select("target_port", "signature").rows() == [(22, "Pröbe")] * 800


@given(st.lists(st.tuples(st.integers(0, len(ROW) - 2), st.binary(max_size=3) | st.sampled_from([b'"', b",", b":"]))))
def test_totals_add_up_whatever_the_damage(changes):
    clean = ROW.encode()
    rows = [clean[:at] + junk.replace(b"\n", b"") + clean[at + 1 :] for at, junk in changes if junk != b'"' or at % 2]
    found = read((HEADER + ROW * 50).encode() + b"".join(rows), date_format="%Y-%m-%d")
    assert len(found.alerts) + found.ignored + found.rejected == 50 + len(rows)


@pytest.mark.parametrize(
    ("name", "alerts", "ignored"),
    [
        ("ait_ads_russellmitchell.csv.gz", 45_544, 0),
        ("splunk_windows_logons.csv", 1066, 5947),
        ("kibana_discover_generic.csv", 0, 3),
    ],
)
def test_real_exports(shared, name, alerts, ignored):
    with open_file(str(shared / "logs/siem_export" / name)) as opened:
        found = read(opened.stream.read())
    assert (len(found.alerts), found.ignored, found.rejected) == (alerts, ignored, 0)


def test_event_viewers_export_names_one_column_too_few():
    row = 'Audit {},3/14/2026 10:00:00 AM,Microsoft-Windows-Security-Auditing,4625,Logon,"It says.\r\n\r\nMore"\r\n'
    text = "Keywords,Date and Time,Source,Event ID,Task Category\r\n" + row.format("Failure") + row.format("Success")
    found = read(text, columns={"signature": "Task Category"})
    assert (found.alerts.select("time", "signature").rows(), found.ignored) == ([(TIME, "Logon")], 1)


def test_accents_lost_to_a_windows_code_page_are_noted(small_blocks):
    found = read((HEADER + ROW * 30 + ROW.replace("Probe", "Sondé")).encode("cp1252"))
    assert (len(found.alerts), ["not UTF-8" in note for note in found.notes]) == (31, [True])
    assert read(HEADER + ROW.replace("Probe", "Sondé")).notes == ()


def test_a_json_key_that_is_null_or_an_object():
    rows = [{"time": "2026-03-14", "alert": alert, "src": "10.0.0.1"} for alert in (None, {"signature": "Probe"})]
    assert read("\n".join(map(json.dumps, rows))).alerts["signature"].to_list() == ["unnamed alert", "Probe"]
