"""What every format must do."""

import json
from dataclasses import asdict

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from readers.samples import SAMPLES, TIMES, alerts, read

from sitcast.core.alerts import ACTIVITY_SCHEMA, ALERT_SCHEMA
from sitcast.core.reading import Source
from sitcast.readers.batch import ParserState
from sitcast.readers.blocks import read_block
from sitcast.readers.formats import FORMATS

each_format = pytest.mark.parametrize("name", SAMPLES)
SOURCE = Source("-", zone="Europe/Berlin", year=2026)
# Any line may follow an alert in Wazuh's alerts.log, as the log that raised it. So no other format can come after it.
LAST = "wazuh alerts.log"
EVERYTHING = "".join(SAMPLES[name][1] for name in SAMPLES if name != LAST)


def in_blocks(blocks, source=SOURCE):
    """The alerts and the totals, with the state stored as JSON between blocks."""
    state, results = ParserState(), []
    for block in blocks:
        results.append(read_block(block, source, state))
        state = ParserState(**json.loads(json.dumps(asdict(results[-1].checkpoint.state))))
    found = pl.concat(result.rows for result in results).sort("line", "time")
    return found, sum(result.counts.ignored for result in results), sum(result.counts.rejected for result in results)


def test_every_format_has_a_sample():
    assert {module for module, _, _ in SAMPLES.values()} == {known.module for known in FORMATS}


@each_format
def test_sample_is_read(name, tmp_path):
    _, log, expected = SAMPLES[name]
    reading = read(tmp_path, log)
    found = alerts(reading)
    assert (found.schema, reading.activity.schema) == (ALERT_SCHEMA, ACTIVITY_SCHEMA)
    assert found["time"].to_list() == list(TIMES)
    assert found.select(*expected).to_dicts() == [expected, expected]
    assert found.select("site", "sensor", "signature", "severity", "action", "count").null_count().row(0) == (0,) * 6
    assert set(reading.activity["time"]) == {time.replace(second=0) for time in TIMES}
    (account,) = reading.files
    assert (account.formats, account.alert_records, account.rejected) == ((name.split()[0],), 2, 0)
    assert account.records == sum(map(bool, log.splitlines()))


@pytest.mark.parametrize("name", [name for name in SAMPLES if name != LAST])
def test_windows_line_ends_and_stray_bytes_cost_only_their_line(name, tmp_path):
    log = SAMPLES[name][1]
    damaged = b"\xef\xbb\xbf" + log.replace("\n", " \r\n").encode() + b"\0" * 500 + b'{"cut \xff\xfe'
    reading = read(tmp_path, damaged)
    assert_frame_equal(alerts(reading), alerts(read(tmp_path, log)))
    assert [(reject.line, reject.reason) for reject in reading.rejects] == [
        (log.count("\n") + 1, "the JSON is cut short or damaged")
    ]


@each_format
def test_line_by_line_is_the_same_as_whole(name):
    log = SAMPLES[name][1].encode()
    whole, single = in_blocks([log]), in_blocks(log.splitlines(keepends=True))
    assert_frame_equal(whole[0], single[0])
    assert whole[1:] == single[1:]


@pytest.mark.parametrize("name", [name for name in SAMPLES if name != LAST])
def test_formats_can_share_a_file_whichever_comes_first(name):
    found, _, rejected = in_blocks([(SAMPLES[name][1] + EVERYTHING).encode()])
    assert (found.height, rejected) == (2 * len(SAMPLES), 0)


@st.composite
def damaged_lines(draw):
    lines = draw(st.lists(st.sampled_from(EVERYTHING.encode().splitlines()), min_size=1, max_size=25))
    junk = st.sampled_from(
        [b"", b'"', b"{", b"]", b"\\", b"\xff", b"\t", b"9" * 30, "é".encode(), b" -> ", b"|", b"\r"]
    )
    for place in draw(st.lists(st.integers(0, len(lines) - 1), max_size=15)):
        start, length = draw(st.integers(0, len(lines[place]))), draw(st.sampled_from([0, 1, 7, 1000]))
        lines[place] = lines[place][:start] + draw(junk) + lines[place][start + length :]
    return [line + b"\n" for line in lines]


@given(damaged_lines(), st.integers(0, 25))
def test_damage_never_crashes_and_the_totals_add_up_however_it_is_cut(lines, cut):
    found, ignored, rejected = in_blocks([b"".join(lines)])
    assert found.height + ignored + rejected == sum(bool(line.strip()) for line in lines)
    pieces = in_blocks([b"".join(lines[:cut]), b"".join(lines[cut:])])
    assert_frame_equal(found, pieces[0])
    assert (ignored, rejected) == pieces[1:]
