import pytest

from sitcast.readers import lines


@pytest.mark.parametrize("blank", [b"\n", b"\r\n", b" \n"])
def test_blank_lines_are_dropped_a_bounded_number_at_a_time(monkeypatch, blank):
    monkeypatch.setattr(lines, "_MOST_LINES", 100)
    block = b"first\n" + blank * 1000 + b"second\n" + blank * 500 + b"last"
    assert max(count for _, count in lines.by_line_count(block)) <= 101
    found = lines.split(block)
    assert (found.frame.rows(), found.breaks) == ([(0, "first"), (1001, "second"), (1502, "last")], 1502)
