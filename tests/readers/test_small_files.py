"""Small files that are read together give what they give alone."""

import gzip
from datetime import datetime, timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from readers.samples import FIRST, eve, failed, fast, syslog

from benchmarks.reading_inputs import HEADS, write
from sitcast.core.reading import Source
from sitcast.readers import files, logs, pipeline, small_files
from sitcast.readers.batch import Counts, Job


def read_together(folder, **settings):
    """The names of those that were."""
    source, together = Source(str(folder), **settings), []
    first, *others = (Job(str(path), source, stamp=files.stamp_of(path.stat())) for path in sorted(folder.iterdir()))
    for small in filter(None, small_files._decode_together(first, iter(others)).values()):
        got, wanted = list(small.batches(small.job)), list(pipeline.read(small.job))
        assert sum((each.counts for each in got), Counts()) == sum((each.counts for each in wanted), Counts())
        assert got[-1].checkpoint == wanted[-1].checkpoint
        for frame in ("rows", "minutes"):
            sides = (pl.concat(getattr(each, frame) for each in batches) for batches in (got, wanted))
            assert_frame_equal(*sides, check_row_order=False)
        together.append(small.job.path.removeprefix(f"{folder}/"))
    return together


@pytest.mark.parametrize(
    "format", ["suricata-eve", "wazuh", "zeek-tsv", "ocsf", "cowrie", "suricata-fast", "snort-fast", "sshd", "cef"]
)
def test_each_format_beside_files_that_must_be_read_alone(tmp_path, format):
    write(tmp_path / "whole", format, 30_000, seed=0)
    head = HEADS.get(format, "")
    lines = (tmp_path / "whole").read_text().removeprefix(head).splitlines(keepends=True)
    (tmp_path / "whole").unlink()
    endings = {
        "a": "",
        "b-junk": "junk\n" * 12,
        "c": "\n",
        "d-unfinished": "x",
        "e-junk": "junk\n",
        "f": "",
        "g.gz": "",
    }
    for number, (name, ending) in enumerate(endings.items()):
        text = (head + "".join(lines[7 * number : 7 * number + 7]) + ending).encode()
        (tmp_path / name).write_bytes(gzip.compress(text) if name.endswith(".gz") else text)
    together = read_together(tmp_path, zone="Europe/Berlin", clock_offset=timedelta(seconds=40))
    assert {"a", "f", "g.gz"} <= set(together) <= {"a", "c", "f", "g.gz"}


def test_routine_records_of_one_minute_count_in_each_file(tmp_path):
    for name in "abcd":
        (tmp_path / name).write_text(f"{eve(FIRST, 'dns')}\n" * 2)
    assert read_together(tmp_path) == list("abcd")


def test_no_file_owes_anything_to_the_one_before(tmp_path):
    texts = {
        "a": [syslog(failed(port=40000 + n), tag=f"sshd[{n}]") for n in range(6)],
        "b": [syslog(failed(port=40005), tag="sshd[5]")],
        "c": ["Mar  2 10:00:05 web1 last message repeated 3 times"],
        "d": [fast(datetime(2025, 10, 26, 2, 50))],  # in the hour that Berlin's clocks show twice
        "e": [fast(datetime(2025, 10, 26, 2, 10))],
        "f": [fast(datetime(2025, 10, 26, 2, 20))],
    }
    for name, lines in texts.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n")
    assert read_together(tmp_path, zone="Europe/Berlin") == list("abcdef")


def test_a_rotated_set_gives_each_its_year(tmp_path):
    for number, month in enumerate((2, 1, 6, 5), 1):
        (tmp_path / f"auth.log.{number}").write_text(syslog(failed(), datetime(2026, month, 3)) + "\n")
    times = logs.read_logs([Source(str(tmp_path))]).alerts.sort("time").collect()["time"]
    assert (times.dt.month().to_list(), times.dt.year().diff().to_list()) == ([5, 6, 1, 2], [None, 0, 1, 0])
