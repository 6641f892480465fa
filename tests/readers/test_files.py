"""Files, folders, archives, pipes and JSON documents."""

import bz2
import gzip
import io
import json
import lzma
import random
from datetime import timedelta
from importlib import import_module

import pytest
from readers.samples import FIRST, column, compact, eve, eve_record, failed, read, syslog, total

from sitcast.core.errors import SitcastError
from sitcast.core.reading import Source
from sitcast.readers import documents, files, lines
from sitcast.readers.logs import read_logs

TIMES = [FIRST + timedelta(seconds=step) for step in range(3)]
RECORDS = [eve_record(time, note='"}, {"a": ]') for time in TIMES]
LOG = "".join(compact(record) + "\n" for record in RECORDS).encode()
HITS = {"took": 1, "_shards": {"total": 1}, "hits": {"hits": [{"_id": "a", "_source": each} for each in RECORDS]}}
LAYOUTS = {
    "array": json.dumps(RECORDS),
    "pretty array": json.dumps(RECORDS, indent=2),
    "array with tabs and CRLF": json.dumps(RECORDS, indent="\t").replace("\n", "\r\n"),
    "a record a line in an array": "[\n" + ",\n".join(map(compact, RECORDS)) + "\n]",
    "jq's output": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "search response": compact(HITS),
    "pretty search response": json.dumps(HITS | {"aggregations": {"by": {"buckets": [{"a": 1}]}}}, indent=1),
    "pages of results": "\n".join(compact({"count": 1, "results": [record]}) for record in RECORDS),
}


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, import_module(files._ZSTD).compress])
def test_compression_is_told_from_content(pack, tmp_path):
    assert total(read(tmp_path, pack(LOG) + pack(LOG))) == 6


def test_a_truncated_archive_keeps_what_is_readable(tmp_path):
    packed = gzip.compress("\n".join(eve(flow_id=random.Random(n).getrandbits(60)) for n in range(3000)).encode())
    reading = read(tmp_path, packed[: len(packed) // 2])
    assert 1300 < total(reading) < 1600
    assert "cut short or damaged" in reading.notes[0]


@pytest.mark.parametrize("log", [LOG.decode().encode("utf-16"), LOG.replace(b"\n", b"\r")], ids=["UTF-16", "CR"])
def test_text_as_other_systems_save_it(log, tmp_path):
    assert total(read(tmp_path, log)) == 3


def test_a_record_after_a_long_run_of_nuls(tmp_path):
    reading = read(tmp_path, b"\0" * 30_000_000 + LOG)
    assert (total(reading), reading.files[0].records) == (3, 3)


@pytest.mark.parametrize("log", [LOG, gzip.compress(LOG), f"{syslog(failed())}\n".encode() * 3], ids=range(3))
def test_standard_input(log, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(files.joined([log])))
    reading = read_logs([Source("-")])
    assert (total(reading), reading.files[0].file) == (3, "standard input")


def test_many_blocks_keep_their_order_and_line_numbers(tmp_path, monkeypatch):
    monkeypatch.setattr(lines, "_FIRST_BLOCK", 300)
    monkeypatch.setattr(lines, "_LARGEST_BLOCK", 300)
    reading = read(tmp_path, [*[syslog(failed())] * 20, "?", syslog("Accepted password for a from 203.0.113.5 port 1")])
    assert (column(reading, "severity").count("high"), reading.rejects[0].line) == (1, 21)


@pytest.mark.parametrize("name", LAYOUTS)
def test_json_documents(name, tmp_path):
    reading = read(tmp_path, LAYOUTS[name])
    assert (column(reading, "time"), reading.files[0].records) == (TIMES, 3)


@pytest.mark.parametrize("name", LAYOUTS)
def test_json_documents_in_small_reads(name, monkeypatch):
    def found(size):
        pieces = documents.records(io.BytesIO(LAYOUTS[name].encode()), size)
        return [text for piece in pieces for text in piece.frame["text"]]

    monkeypatch.setattr(documents, "LONGEST_LINE", 700)
    whole = found(10**6)
    assert found(150) == whole
    monkeypatch.setattr(documents, "_MOST_RECORDS", 1)
    assert found(10**6) == whole


@pytest.mark.parametrize("name", ["array", "pretty array", "jq's output"])
def test_a_damaged_record_in_a_document_costs_only_itself(name, tmp_path):
    reading = read(tmp_path, LAYOUTS[name].replace('10:00:01.000000+0000"', "10:"))
    assert (column(reading, "time"), reading.files[0].rejected) == ([TIMES[0], TIMES[2]], 1)


def test_other_records_in_an_envelope_are_read_as_a_table(tmp_path):
    row = {"_time": FIRST.isoformat(), "dest_ip": "10.0.0.7", "signature": "Odd"}
    assert column(read(tmp_path, [compact({"preview": False, "result": row})]), "signature") == ["Odd"]


@pytest.mark.parametrize(
    "keys", [{"event_type": "alert", "flow_id": 7}, {"event_type": "dns"}, {"peer": "a"}, {"rule": "1:2:3"}]
)
def test_a_table_with_a_log_formats_key_is_still_a_table(keys, tmp_path):
    row = {"ts": FIRST.isoformat(), "dest_ip": "10.0.0.7", "signature": "Odd"} | keys
    assert read(tmp_path, [compact(row)]).files[0].formats == ("table",)


def test_a_stray_file_does_not_stop_a_folder(tmp_path):
    contents = {"eve.json": LOG, "README": b"Logs of the lab.\n", "empty.log": b"", "dump": b"\xd4\xc3\xb2\xa1\2\0"}
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
    reading = read_logs([Source(str(tmp_path))])
    reasons = {account.file.rpartition("/")[2]: account.skipped for account in reading.files}
    assert (total(reading), reasons["eve.json"], reasons["empty.log"]) == (3, None, "it is empty")
    assert "no known log format" in reasons["README"]
    assert "packet capture" in reasons["dump"]


def test_patterns_and_missing_files(tmp_path):
    (tmp_path / "a[1].json").write_bytes(LOG)
    assert total(read_logs([Source(str(tmp_path / "*.json")), Source(str(tmp_path / "a[1].json"))])) == 3
    with pytest.raises(SitcastError, match=r"b\.json: there is no such file"):
        read_logs([Source(str(tmp_path / "b.json"))])


@pytest.mark.parametrize(
    "log", [b"hello\n", b"[" * 5_000_000, b"x" * 30_000_000, random.Random(1).randbytes(99_999)], ids=range(4)
)
def test_a_lone_unknown_file_is_an_error_that_names_it(log, tmp_path):
    with pytest.raises(SitcastError, match="log0: "):
        read(tmp_path, log)
