"""What a format makes of lines: records, before their times are placed and their sessions followed."""

from typing import Any, NamedTuple

import polars as pl

from sitcast.core.alerts import ALERT_SCHEMA
from sitcast.readers.fields import with_sound_ends

Context = dict[str, Any]  # what a format must remember of earlier lines, under its module's name, as JSON values
Read = tuple[list[pl.DataFrame], pl.DataFrame]  # records from a program's messages, and the messages of no interest
REPEAT = "repeat"  # the step of a "last message repeated N times" line

RECORD_SCHEMA = pl.Schema(
    {
        "row": pl.UInt32(),  # the line's place in its block
        "records": pl.UInt32(),  # how many records the row stands for, if not one
        "alert": pl.Boolean(),
        "context": pl.Boolean(),  # no alert, but worth keeping beside them, such as a successful login
        "problem": pl.Categorical(),  # why the record is rejected
        **ALERT_SCHEMA,
        "local": pl.Datetime("us"),  # in place of "time", where the log gives no zone
        "yearless": pl.Boolean(),  # the year in "local" only stands in
        "output": pl.Categorical(),  # tells apart two ways of writing one format
        "finding": pl.Categorical(),  # an id that every version of one finding has
        "unread": pl.String(),  # an ignored line that looks like a security event, after its program's name
        "session": pl.String(),
        "step": pl.Categorical(),  # what happened in the session
    }
)


class Parsed(NamedTuple):
    parts: list[pl.DataFrame]  # records, each frame with some of RECORD_SCHEMA's columns
    rest: pl.DataFrame  # the lines ("row", "text") that are not of this format


def claim(lines: pl.DataFrame, *parts: pl.DataFrame) -> Parsed:
    """These records, and the lines that none of them came from."""
    if sum(part.height for part in parts) == lines.height:
        return Parsed(list(parts), lines.clear())
    taken = pl.concat([lines["row"].clear(), *(part["row"] for part in parts)])
    return Parsed(list(parts), lines.filter(~pl.col("row").is_in(taken.implode())))


def divide(frame: pl.DataFrame, condition: pl.Expr) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows that meet the condition, and the others."""
    met = frame.select(condition.fill_null(False)).to_series()
    if met.all():
        return frame, frame.clear()
    return (frame.filter(met), frame.filter(~met)) if met.any() else (frame.clear(), frame)


def label(text: str) -> pl.Expr:
    return pl.lit(text, pl.Categorical)


def unite(parts: list[pl.DataFrame]) -> pl.DataFrame:
    """One frame of RECORD_SCHEMA, in no particular order."""
    frames = [_conform(part) for part in parts if part.height]
    return pl.concat([RECORD_SCHEMA.to_frame(), *frames], how="diagonal")


def _conform(part: pl.DataFrame) -> pl.DataFrame:
    names = set(part.columns)
    return with_sound_ends(part).select(
        pl.col(name).cast(kind) for name, kind in RECORD_SCHEMA.items() if name in names
    )
