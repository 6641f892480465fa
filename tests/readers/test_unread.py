"""What sitcast cannot read is named, and never passes for a quiet log."""

from datetime import timedelta

import polars as pl
import pytest
from readers import samples as s
from readers.samples import read

import sitcast
from sitcast import SitcastError
from sitcast.readers.formats import cef
from sitcast.render.answers import answers

BLOCK = f"Deny tcp src outside:{s.ATTACKER}/4000 dst inside:{s.SERVER}/22 by access-group"


def test_many_lines_like_security_events_name_their_program_and_show_one(tmp_path):
    routine = [s.syslog("session opened", tag="CRON[5]"), s.syslog("query to 192.0.2.1 failed", tag="named[2]")]
    reading = read(tmp_path, [*routine, s.syslog(BLOCK, tag="gate[3]")] * 25)
    assert reading.files[0].unread == {"gate": 25}
    assert [note for note in reading.notes if "25 lines from gate" in note and BLOCK in note]


def test_the_report_neither_trusts_such_a_log_nor_calls_it_calm(tmp_path):
    times = (s.FIRST + timedelta(minutes=minute) for minute in range(300))
    (log := tmp_path / "gate.log").write_text("".join(f"{at.isoformat()} fw1 gate[3]: {BLOCK}\n" for at in times))
    now, _, _, trust = answers(sitcast.report(log, output=tmp_path / "report.html", model="recent-quantiles"), [])
    assert (now.tone, trust.headline, "from gate" in trust.details[-1]) == ("unknown", "Only in part", True)


def test_a_few_such_lines_and_those_of_known_programs_are_no_cause_for_doubt(tmp_path):
    pam = s.syslog(f"pam_unix(sshd:auth): authentication failure; rhost={s.ATTACKER}")
    reading = read(tmp_path, [pam, s.syslog(s.failed())] * 30 + [s.syslog(BLOCK, tag="gate[3]")] * 3)
    assert (reading.files[0].unread, reading.notes) == ({}, ())


def test_an_unknown_text_log_shows_its_first_line_and_the_known_formats(tmp_path):
    with pytest.raises(
        SitcastError, match=r"no known log format. Its first line is '1 started, ok'.*Suricata"
    ) as error:
        read(tmp_path, ["1 started, ok", "2 stopped", "3 started"])
    assert "--column" not in str(error.value)


def test_a_table_without_a_usual_time_column_still_names_the_flag(tmp_path):
    with pytest.raises(SitcastError, match="--column time=NAME"):
        read(tmp_path, ["Seen,src", f"yesterday,{s.ATTACKER}"])


def test_the_skipped_files_of_a_log_folder_share_one_note_but_for_one_with_events(tmp_path):
    files = {
        "auth.log": s.syslog(s.failed()),
        "wtmp": "\x07\0\0x" * 90,
        "gate.log": f"#1 {BLOCK}\n" * 5,
        "mail.err": "",
    }
    for name, text in (files | {f"setup{number}.log": "Unpacking\nDone" for number in range(9)}).items():
        (tmp_path / name).write_text(text + "\n" * bool(text))
    own, others = (note for note in sitcast.inspect([str(tmp_path)], year=2026)["notes"] if note.startswith("Skipped"))
    assert "gate.log" in own
    assert "look like security events" in own
    assert "9 in no known format (setup0.log, setup1.log, setup2.log, ...); 1 binary (wtmp); 1 empty" in others


def test_a_file_on_which_a_reader_fails_costs_only_itself(tmp_path, monkeypatch):
    def fail(lines, context):
        raise pl.exceptions.ComputeError("unforeseen")

    monkeypatch.setattr(cef, "parse", fail)
    reading = read(tmp_path, *[s.SAMPLES["cef"][1]] * 6, s.SAMPLES["sshd"][1])
    assert (s.total(reading), sum("unforeseen" in (file.skipped or "") for file in reading.files)) == (2, 6)
