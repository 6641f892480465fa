"""A table whose rows hold a log's lines, or a program and its message, is an envelope around that log."""

from dataclasses import replace
from typing import NamedTuple

import polars as pl

from sitcast.core.alerts import TIME
from sitcast.core.reading import Source
from sitcast.readers import blocks, envelopes, formats
from sitcast.readers.batch import REJECTS_SHOWN, Batch, ParserState
from sitcast.readers.formats import marks
from sitcast.readers.lines import Lines
from sitcast.readers.tables.names import keys, named
from sitcast.readers.tables.table import LINE, PROBLEM

MESSAGE = keys("_raw event.original full_log raw rawmsg raw_message syslog_message message msg log line body")
MACHINE = keys("_hostname hostname host.name host.hostname host computer fromhost source")
PROGRAM = keys("syslog_identifier appname application_name program programname process.name process ident syslogtag")
PROCESS = keys("_pid pid procid process.pid process_id")
_ROWS_JUDGED = 2000


class LogColumns(NamedTuple):
    message: str
    machine: str | None
    program: str | None
    process: str | None

    @property
    def names(self) -> list[str]:
        return [name for name in self if name]

    def read(self, rows: pl.DataFrame, times: pl.Series | None, source: Source, format: str) -> Batch:
        times = pl.repeat(None, len(rows), dtype=TIME, eager=True) if times is None else times
        frame = pl.DataFrame({"line": rows[LINE].cast(pl.UInt32), "text": self._as_syslog(rows, times), "time": times})
        frame = frame.filter(rows[PROBLEM].is_null())
        if times.count():  # exports come newest first, and a login is only understood after the failures before it
            frame = frame.reverse().sort("time", maintain_order=True)
        batch = blocks.read_block(Lines(frame.drop("time"), 0), source, ParserState(0, {"usual": "syslog"}))
        damaged = rows.select(LINE, PROBLEM).drop_nulls()
        counts = replace(
            batch.counts,
            rejected=batch.counts.rejected + len(damaged),
            formats=(format,),
            rejects=tuple(sorted([*damaged.head(REJECTS_SHOWN).rows(), *batch.counts.rejects])[:REJECTS_SHOWN]),
        )
        return Batch(batch.rows, batch.minutes, counts)

    def _as_syslog(self, rows: pl.DataFrame, times: pl.Series) -> pl.Series:
        """Each row as a line of RFC 5424, which has a place for each of these columns."""

        def word(name: str | None) -> pl.Expr:
            cell = pl.col(name).cast(pl.String) if name else pl.lit(None, pl.String)
            return cell.str.extract(r"^\s*([A-Za-z0-9_][A-Za-z0-9_.-]*|[0-9a-f:]+)(?:\s*$|\[|:)").fill_null("-")

        time = pl.lit(times.dt.strftime("%Y-%m-%dT%H:%M:%S%.6fZ")).fill_null("-")
        message = envelopes.one_line(pl.col(self.message).cast(pl.String)).fill_null("")
        line = pl.format("<14>1 {} {} {} {} - - {}", time, *map(word, self[1:]), message)
        return rows.select(line).to_series()

    def hold_logs(self, rows: pl.DataFrame, *, has_addresses: bool) -> bool:
        """A table with columns of addresses is read by those, unless most of its lines are alerts themselves."""
        rows = rows.head(_ROWS_JUDGED).drop_nulls(self.message)
        if rows.is_empty():
            return False
        lines = self._as_syslog(rows, pl.repeat(0, len(rows), eager=True).cast(TIME))
        parts = formats.parse(lines.to_frame("text").with_row_index("row"), {"usual": "syslog"}).parts
        known = sum(part.height for part in parts if {"alert", "step"} & set(part.columns))
        if has_addresses:
            return 2 * known > len(rows)
        texts = rows[self.message].cast(pl.String).str.strip_chars()
        tagged = 2 * texts.str.contains(marks.TAGGED).sum() > len(rows)
        return bool(known or tagged or (self.program and self.process)) or formats.is_log(texts.to_frame("text"))


def log_columns(names: list[str]) -> LogColumns | None:
    message, *others = (next(iter(named(names, usual)), None) for usual in (MESSAGE, MACHINE, PROGRAM, PROCESS))
    return LogColumns(message, *others) if message else None
