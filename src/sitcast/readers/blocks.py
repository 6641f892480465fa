"""The core of reading: from a block of whole lines and a carry, to alerts, activity, an account and the next carry.

The alerts are the same however a file is cut into blocks, and no later line changes one.
"""

import copy
import json
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import polars as pl

from sitcast.core.alerts import ACTIVITY_SCHEMA, ALERT_SCHEMA, IS_ALERT, TIME
from sitcast.core.reading import Source
from sitcast.readers import fields, formats, lines, records, sessions, wall_clock
from sitcast.readers.lines import LONGEST_LINE, Lines
from sitcast.readers.records import Context, label

REJECTS_SHOWN = 10
_MINUTE = 60_000_000  # microseconds
EARLIEST, LATEST = datetime(1990, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)
# Beside ALERT_SCHEMA: the line in the file, and what merging needs.
EXTRA_SCHEMA = pl.Schema({"line": pl.UInt32(), "output": pl.Categorical(), "finding": pl.Categorical()})
SLACK = timedelta(days=1)  # by which a record may seem to be from the future: zones differ, and clocks run ahead


@dataclass(frozen=True)
class Carry:
    """What one block leaves for the next. `asdict` gives JSON values, and `Carry(**values)` takes them back."""

    line: int = 1  # the number of the next line
    context: Context = field(default_factory=dict)  # the file's usual format, Zeek's columns, an unfinished record
    clock: dict[str, Any] = field(default_factory=dict)  # the year, the last day, the side of a clock change
    sessions: dict[str, Any] = field(default_factory=dict)  # open sshd and Cowrie sessions


@dataclass(frozen=True)
class Block:
    """Each record of the block is one row of `alerts`, ignored or rejected."""

    alerts: pl.DataFrame  # ALERT_SCHEMA and EXTRA_SCHEMA
    activity: pl.DataFrame  # ACTIVITY_SCHEMA
    formats: tuple[str, ...]
    ignored: int
    rejected: int
    rejects: tuple[tuple[int, str], ...]  # the line and the reason, for the first few
    carry: Carry


class Decoded(NamedTuple):
    """The part of the work that needs only the context, so that blocks can be decoded side by side."""

    records: pl.DataFrame  # RECORD_SCHEMA, and the "line" in the block
    breaks: int
    context: Context


def read_block(block: bytes, source: Source, carry: Carry | None = None) -> Block:
    carry = carry or Carry()
    return settle(decode(block, carry.context), source, carry)


def decode(block: bytes | Lines, context: Context) -> Decoded:
    """Where the lines have a "time" column, it stands in for times that lack a zone."""
    block = lines.split(block, formats.skim(context)) if isinstance(block, bytes) else block
    context = dict(context)
    frame = block.frame.with_row_index("row")
    long, offered = records.divide(
        frame.drop("line", "time", strict=False), pl.col("text").str.len_bytes() > LONGEST_LINE
    )
    parsed = formats.parse(offered, context)
    parts = [records.restamp(part, frame) for part in parsed.parts] if "time" in frame.columns else parsed.parts
    too_long = long.select("row", problem=label(f"the line is longer than {LONGEST_LINE >> 20} MiB"))
    united = records.unite([*parts, too_long, _unread(parsed.rest)])
    needs_order = min(united["local"].null_count(), united["step"].null_count()) < united.height
    if needs_order and not united["row"].is_sorted():
        united = united.sort("row")
    return Decoded(united.with_columns(frame["line"].gather(united["row"])), block.breaks, context)


def _unread(rest: pl.DataFrame) -> pl.DataFrame:
    """Only the first few have their own row; the next stands for all the others."""
    first = rest.head(REJECTS_SHOWN + 1)
    return first.select(
        "row",
        problem=pl.Series([_why_unread(text) for text in first["text"]], dtype=pl.String),
        records=pl.when(pl.int_range(pl.len()) == REJECTS_SHOWN).then(rest.height - REJECTS_SHOWN),
    )


def _why_unread(text: str) -> str:
    if not text.startswith("{"):
        return "the line is damaged, or of no known format"
    try:
        json.loads(text, strict=False, parse_int=str)
    except RecursionError:
        return "the JSON is nested too deeply"
    except ValueError:
        return "the JSON is cut short or damaged"
    return "the JSON record is of no known format"


def settle(decoded: Decoded, source: Source, carry: Carry) -> Block:
    """Places the times, follows the sessions and takes the account."""
    clock, memory = copy.deepcopy(carry.clock), dict(carry.sessions)
    frame = _with_times(decoded.records, source, clock)
    time, problem, alert = pl.col("time"), pl.col("problem"), pl.col("alert")
    untimed = time.is_null() & (alert | pl.col("step").is_not_null())
    frame = frame.with_columns(problem.fill_null(pl.when(untimed).then(label("the time is missing or impossible"))))
    frame = sessions.follow(frame, memory).with_columns(pl.col("line") + carry.line, site=label(source.site))
    if source.sensor:
        # A log that does not name its machine leaves that to the sensor's name.
        unnamed = pl.col("host") == "fail2ban"
        frame = frame.with_columns(
            host=pl.when(unnamed).then(label(source.sensor)).otherwise("host"), sensor=label(source.sensor)
        )
    rejected, sound = records.divide(frame, problem.is_not_null())
    is_alert = alert.fill_null(False)
    kept = sound.filter(is_alert | (pl.col("context") & time.is_not_null()))
    kept = kept.with_columns(count=pl.when(is_alert).then("count").otherwise(0))
    alerts = fields.with_defaults(kept.select(*ALERT_SCHEMA, *EXTRA_SCHEMA))
    return Block(
        alerts=alerts.with_columns(pl.col("output").fill_null(pl.col("format"))),
        activity=activity_of(sound),
        formats=tuple(sorted(frame["format"].unique().drop_nulls())),
        ignored=_size(sound) - alerts.filter(IS_ALERT).height,
        rejected=_size(rejected),
        rejects=tuple(rejected.select("row", "line", problem).sort("row").head(REJECTS_SHOWN).drop("row").rows()),
        carry=Carry(carry.line + decoded.breaks, decoded.context, clock, memory),
    )


def _size(frame: pl.DataFrame) -> int:
    return int(frame["records"].fill_null(1).sum())


def activity_of(frame: pl.DataFrame) -> pl.DataFrame:
    keys = pl.col("site").to_physical(), pl.col("sensor").to_physical(), pl.col("time").to_physical() // _MINUTE
    changes = frame.select(pl.any_horizontal(key.ne_missing(key.shift()) for key in keys)).to_series()
    minutes = frame.select("site", "sensor", "time").filter(changes).drop_nulls("time")
    return minutes.with_columns(pl.col("time").dt.truncate("1m")).unique().cast(ACTIVITY_SCHEMA)


def minutes_of(alerts: pl.DataFrame, activity: pl.DataFrame) -> pl.DataFrame:
    """ACTIVITY_SCHEMA, and whether there were "alerts"."""
    return pl.concat(
        [activity.with_columns(alerts=False), activity_of(alerts.filter(IS_ALERT)).with_columns(alerts=True)]
    )


def _with_times(frame: pl.DataFrame, source: Source, clock: dict[str, Any]) -> pl.DataFrame:
    time = frame["time"]
    places = (time.is_null() & frame["local"].is_not_null()).arg_true()
    if places.len():
        local, yearless = frame["local"].gather(places), frame["yearless"].gather(places).arg_true()
        if yearless.len():
            bare = local.gather(yearless)
            if "year" not in clock:
                latest = datetime.fromisoformat(clock["latest"]) if "latest" in clock else datetime.now() + SLACK
                clock["year"] = clock["first_year"] = source.year or wall_clock.first_year(bare[0], latest)
            local = local.scatter(yearless, wall_clock.with_years(bare, clock))
        time = time.clone().scatter(places, wall_clock.in_zone(local, source.zone, clock))
    if (dated := time.filter(~frame["yearless"].fill_null(False)).cast(pl.Int64).drop_nulls()).len():
        clock["dated"] = dated[-1]
    time = time + source.clock_offset if source.clock_offset else time
    return frame.with_columns(time=pl.when(pl.lit(time).is_between(EARLIEST, LATEST)).then(time).cast(TIME))


def finish(carry: Carry) -> str | None:
    """At the end of a file that will not grow: why its last record, counted as ignored so far, is rejected."""
    return "the last alert is cut short" if any(carry.context.get("snort_full", ())) else None
