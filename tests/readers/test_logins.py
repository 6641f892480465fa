"""Counting sshd's attempts."""

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from readers.samples import ATTACKER, FIRST, column, failed, read, syslog, total
from readers.test_contract import in_blocks

END = f"{ATTACKER} port 40001"
INVALID = f"Invalid user demo from {END}"
PAM_UNIX = f"pam_unix(sshd:auth): authentication failure; logname= uid=0 rhost={ATTACKER}"
PAM = f"error: PAM: Authentication failure for root from {ATTACKER}"
PROMPT = f"Failed keyboard-interactive/pam for root from {END} ssh2"
CLOSED = f"Connection closed by authenticating user root {END} [preauth]"
ACCEPTED = f"Accepted password for root from {END} ssh2"
KEY = f"Failed publickey for root from {END} ssh2: RSA SHA256:abc"
LIMIT = f"error: maximum authentication attempts exceeded for root from {END} ssh2 [preauth]"


@pytest.mark.parametrize(
    ("messages", "attempts"),
    [
        ([INVALID, PAM_UNIX, failed("invalid user demo"), CLOSED], 1),
        ([INVALID, failed(), failed(), failed(), CLOSED], 3),
        ([INVALID, f"Failed none for invalid user demo from {END} ssh2", failed()], 1),
        ([INVALID], 1),
        ([INVALID, INVALID], 2),
        ([f"Invalid user  from {ATTACKER}", failed("invalid user ")], 1),
        ([f"User root from {ATTACKER} not allowed because not listed in AllowUsers", failed()], 1),
        ([CLOSED, CLOSED], 2),
        ([LIMIT, f"Disconnecting authenticating user root {END}: Too many authentication failures [preauth]"], 1),
        ([PAM, PROMPT, PAM, PAM], 3),
        ([PROMPT, PROMPT], 2),
        ([failed(), f"message repeated 4 times: [ {failed()}]", "PAM 4 more authentication failures"], 5),
        ([INVALID, failed(port=40002)], 2),
        ([PAM_UNIX, ACCEPTED, "User child is on pid 9", f"Connection closed by {END} [preauth]"], 0),
    ],
)
def test_one_attempt_counts_once(messages, attempts, tmp_path):
    reading = read(tmp_path, [syslog(message) for message in messages])
    assert (total(reading), reading.files[0].rejected) == (attempts, 0)


def test_last_message_repeated_repeats_that_machines_line(tmp_path):
    again = "Mar  2 10:00:09 web1 last message repeated 3 times"
    lines = [syslog(failed()), syslog("hello", tag="cron", host="db"), again, again, syslog("bye", tag="cron"), again]
    assert column(read(tmp_path, lines), "count") == [1, 3, 3]


def test_a_process_id_is_used_again_later(tmp_path):
    assert total(read(tmp_path, [syslog(failed()), syslog(CLOSED, FIRST + timedelta(hours=1))])) == 2


@pytest.mark.parametrize(
    ("before", "pause", "highs"),
    [
        ([failed()] * 5, 1, 1),
        ([failed()] * 4, 1, 0),
        ([failed()] * 5, 7200, 0),
        ([failed(source="198.51.100.1")] * 5, 1, 0),
        ([KEY] * 5, 1, 0),
        ([failed()] * 3 + [ACCEPTED] + [failed()] * 3, 1, 0),
    ],
)
def test_a_login_after_a_run_of_failures_is_high(before, pause, highs, tmp_path):
    lines = [syslog(message, tag=f"sshd[{pid}]") for pid, message in enumerate(before)]
    login = syslog(ACCEPTED, FIRST + timedelta(seconds=pause))
    assert column(read(tmp_path, [*lines, login, login]), "severity").count("high") == highs


STEP = st.tuples(
    st.sampled_from(
        [INVALID, PAM, PROMPT, CLOSED, ACCEPTED, LIMIT, failed(), f"message repeated 5 times: [ {failed()}]"]
    ),
    st.sampled_from([0, 0, 1, 500, 700, 3500, 4000, -900]),
    st.sampled_from(["web1", "web2"]),
    st.sampled_from(["sshd[1]", "sshd[2]", "sshd"]),
)


@given(st.lists(STEP, min_size=4, max_size=30), st.integers(1, 15))
def test_sessions_survive_any_cut(steps, cut):
    time, lines = FIRST, []
    for message, pause, host, tag in steps:
        time += timedelta(seconds=pause)
        lines.append(syslog(message, time, tag, host).encode() + b"\n")
    pieces = [b"".join(lines[:cut]), b"".join(lines[cut : 2 * cut]), b"".join(lines[2 * cut :])]
    assert_frame_equal(in_blocks([b"".join(lines)])[0], in_blocks(pieces)[0])
