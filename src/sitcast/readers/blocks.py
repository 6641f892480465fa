"""Turns a block of whole lines into a batch, in two steps.

`decode` is most of the work and needs only the file's format, so blocks can be decoded side by side. `settle` needs
the lines before. The result is the same however a file is cut into blocks.
"""

import copy
import json
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import polars as pl

from sitcast.core.alerts import TIME, UNNAMED_HOSTS
from sitcast.core.grid import MICROSECOND
from sitcast.core.reading import Source
from sitcast.readers import fields, formats, lines, records, sessions, unread, wall_clock, years
from sitcast.readers.batch import REJECTS_SHOWN, ROW_SCHEMA, Batch, Checkpoint, Counts, ParserState, minutes_of
from sitcast.readers.lines import LONGEST_LINE, Lines, Skimmed
from sitcast.readers.records import Context, label

EARLIEST, LATEST = datetime(1990, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)
_JITTER = timedelta(minutes=5) // MICROSECOND


class Decoded(NamedTuple):
    records: pl.DataFrame  # RECORD_SCHEMA, and the "line" in the block
    breaks: int  # how many lines on the next block starts
    context: Context


def read_block(block: bytes | Lines, source: Source, state: ParserState | None = None) -> Batch:
    state = state or ParserState()
    return settle(decode(block, state.context), source, state)


def decode(block: bytes | Skimmed | Lines, context: Context) -> Decoded:
    block = block if isinstance(block, Lines) else lines.split(block, formats.skim(context))
    context = dict(context)
    frame = block.frame.with_row_index("row")
    long, offered = records.divide(frame.drop("line"), pl.col("text").str.len_bytes() > LONGEST_LINE)
    parsed = formats.parse(offered, context)
    too_long = long.select("row", problem=label(f"the line is longer than {LONGEST_LINE >> 20} MiB"))
    united = records.unite([*parsed.parts, too_long, _unknown(parsed.rest)])
    needs_order = min(united["local"].null_count(), united["step"].null_count()) < united.height
    if needs_order and not united["row"].is_sorted():
        united = united.sort("row")
    return Decoded(united.with_columns(frame["line"].gather(united["row"])), block.breaks, context)


def _unknown(rest: pl.DataFrame) -> pl.DataFrame:
    """Rejects for the lines of no known format. Only the first few get a reason; one more row counts the rest."""
    first = rest.head(REJECTS_SHOWN + 1)
    return first.select(
        "row",
        problem=pl.Series([_why_unknown(text) for text in first["text"]], dtype=pl.String),
        records=pl.when(pl.int_range(pl.len()) == REJECTS_SHOWN).then(rest.height - REJECTS_SHOWN),
    )


def _why_unknown(text: str) -> str:
    if not text.startswith("{"):
        return "the line is damaged, or of no known format"
    try:
        json.loads(text, strict=False, parse_int=str)
    except RecursionError:
        return "the JSON is nested too deeply"
    except ValueError:
        return "the JSON is cut short or damaged"
    return "the JSON record is of no known format"


def settle(decoded: Decoded, source: Source, state: ParserState) -> Batch:
    """Places the times, follows the login sessions and counts the records."""
    frame, state = place(decoded, source, state)
    rejected, sound = records.divide(frame, pl.col("problem").is_not_null())
    rejects = rejected.select("row", "line", "problem").sort("row").head(REJECTS_SHOWN).drop("row")
    alert_records = int(sound["alert"].sum())
    counts = Counts(
        alert_records,
        ignored=_size(sound) - alert_records,
        rejected=_size(rejected),
        formats=tuple(sorted(frame["format"].unique().drop_nulls())),
        rejects=tuple(rejects.rows()),
        unread=unread.tally(sound["unread"]),
        year=None if source.year else state.clock.get("first_year"),
    )
    return Batch(kept_rows(sound), minutes_of(sound), counts, Checkpoint(state))


def place(decoded: Decoded, source: Source, state: ParserState) -> tuple[pl.DataFrame, ParserState]:
    """The records with their final time, line, site and sensor, and the state after them."""
    clock = copy.deepcopy(state.clock)
    frame = _with_times(decoded.records, source, clock)
    time, problem, alert = pl.col("time"), pl.col("problem"), pl.col("alert")
    untimed = time.is_null() & (alert | pl.col("step").is_not_null())
    frame = frame.with_columns(problem.fill_null(pl.when(untimed).then(label("the time is missing or impossible"))))
    memory = _sessions_before(frame, state, clock)
    frame = sessions.follow(frame, memory).with_columns(
        pl.col("line") + state.line, alert.fill_null(False), site=label(source.site)
    )
    if memory and (times := frame["time"].drop_nulls()).len():
        clock["sessions_at"] = times.to_physical()[-1]
    if source.sensor:
        # A log that does not name its machine leaves that to the sensor's name.
        unnamed = pl.col("host").is_in(UNNAMED_HOSTS)
        frame = frame.with_columns(
            host=pl.when(unnamed).then(label(source.sensor)).otherwise("host"), sensor=label(source.sensor)
        )
    return frame, ParserState(state.line + decoded.breaks, decoded.context, clock, memory)


def kept_rows(sound: pl.DataFrame, *keys: str) -> pl.DataFrame:
    """ROW_SCHEMA and the `keys`, for the alerts and the context records."""
    is_kept = pl.col("alert") | (pl.col("context") & pl.col("time").is_not_null())
    rows = sound.select(*ROW_SCHEMA, *keys, "alert").filter(sound.select(is_kept).to_series())
    rows = rows.with_columns(
        pl.col("output").fill_null(pl.col("format")), count=pl.when("alert").then("count").otherwise(0)
    )
    return fields.with_defaults(rows.drop("alert"))


def after_rotation(start: ParserState, previous: ParserState) -> ParserState:
    """A file's `start`, with the login sessions that were open when the `previous` file of its log ended."""
    if not previous.sessions:
        return start
    clock = start.clock | {"sessions_at": previous.clock.get("sessions_at", 0)}
    return ParserState(start.line, start.context, clock, previous.sessions)


def _sessions_before(frame: pl.DataFrame, state: ParserState, clock: dict[str, Any]) -> dict[str, Any]:
    """Sessions that came from another file count only if this one goes on where that ended, and is not older."""
    if state.line == 1 and state.sessions:
        times = frame["time"].drop_nulls().to_physical()
        if times.len() and times[0] < clock.get("sessions_at", 0) - _JITTER:
            return {}
    return dict(state.sessions)


def _size(frame: pl.DataFrame) -> int:
    return int(frame["records"].fill_null(1).sum())


def _with_times(frame: pl.DataFrame, source: Source, clock: dict[str, Any]) -> pl.DataFrame:
    time = frame["time"]
    places = (time.is_null() & frame["local"].is_not_null()).arg_true()
    if places.len():
        local, yearless = frame["local"].gather(places), frame["yearless"].gather(places).arg_true()
        if yearless.len():
            local = local.scatter(yearless, years.with_years(local.gather(yearless), source.year, clock))
        time = time.clone().scatter(places, wall_clock.in_zone(local, source.zone, clock))
        clock["zone"] = source.zone
    time = time + source.clock_offset if source.clock_offset else time
    return frame.with_columns(time=pl.when(pl.lit(time).is_between(EARLIEST, LATEST)).then(time).cast(TIME))


def unfinished_record(state: ParserState) -> Counts:
    """At the end of a file, a record of several lines that is still open turns from ignored to rejected."""
    if not any(any(state.context.get(name, ())) for name in ("snort_full", "wazuh_alerts_log")):
        return Counts()
    return Counts(ignored=-1, rejected=1, rejects=((state.line, "the last alert is cut short"),))
