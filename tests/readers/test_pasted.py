"""Logs as a terminal or a web page hands them on."""

import re

import pytest
from polars.testing import assert_frame_equal
from readers import samples as s

from sitcast.readers import lines

CHANGES = {
    "whole lines coloured": lambda log: re.sub(r"(?m)^.+$", "\x1b[0;38;5;245m\\g<0>\x1b(B\x1b[m", log).encode(),
    "grep's matches": lambda log: log.replace(s.ATTACKER, f"\x1b[01;31m\x1b[K{s.ATTACKER}\x1b[m\x1b[K").encode(),
    "no-break spaces": lambda log: log.replace(" ", "\xa0").encode(),
    "no-break spaces in a Windows code page": lambda log: log.replace(" ", "\xa0").encode("cp1252"),
}


@pytest.mark.parametrize("name", s.SAMPLES)
def test_the_result_is_the_clean_files(name, tmp_path):
    log = s.SAMPLES[name][1]
    clean = s.read(tmp_path, log)
    for kind, change in CHANGES.items():
        changed = s.read(tmp_path, change(log))
        assert (s.total(changed), changed.files) == (2, clean.files), kind
        assert_frame_equal(s.alerts(changed), s.alerts(clean))


def test_letters_that_hold_the_byte_of_a_no_break_space_stay():
    assert lines.split("voilà\xa0Р 造 🠠\n".encode()).frame["text"].to_list() == ["voilà Р 造 🠠"]  # noqa: RUF001


def test_a_code_far_into_a_block_is_found():
    assert lines.split(b"a\n" * 200_000 + b"\x1b[1mb\n").frame["text"][-1] == "b"
