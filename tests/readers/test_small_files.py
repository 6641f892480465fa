import pytest
from polars.testing import assert_frame_equal

from benchmarks.reading_inputs import write
from sitcast.core.reading import Source
from sitcast.readers import logs, small_files


@pytest.mark.parametrize(
    ("format", "damaged", "together"),
    [
        ("suricata-eve", False, True),
        ("wazuh", False, True),
        ("zeek-json", False, True),
        ("ecs", False, True),
        ("suricata-eve", True, False),
        ("cowrie", False, False),
        ("search-hits", False, False),
    ],
)
def test_small_files_read_together_equal_those_read_alone(tmp_path, monkeypatch, format, damaged, together):
    write(tmp_path / "whole", format, 60_000, seed=0)
    lines = (tmp_path / "whole").read_text().splitlines(keepends=True)
    (tmp_path / "logs").mkdir()
    for number in range(6):
        own = [*lines[number % 5 :: 5], "\n", '{"cut\n' * (damaged and number == 2)]  # the last repeats the first
        (tmp_path / "logs" / f"{number}.json").write_text("".join(own))
    sources, alone, read_file = [Source(str(tmp_path / "logs"))], [], logs.read_file
    monkeypatch.setattr(logs, "read_file", lambda *arguments: alone.append(arguments) or read_file(*arguments))
    found = logs.read_logs(sources)
    assert (not alone) == together
    monkeypatch.setattr(small_files, "FEWEST_FILES", 100)
    expected = logs.read_logs(sources)
    assert (found.files, found.rejects, found.merged) == (expected.files, expected.rejects, expected.merged)
    assert_frame_equal(found.alerts.collect(), expected.alerts.collect(), check_row_order=False)
    assert_frame_equal(found.activity, expected.activity)
