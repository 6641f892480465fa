"""Reads time stamps into three columns: "time" where they have a zone, or else "local" and "yearless"."""

import polars as pl

from sitcast.core.alerts import TIME
from sitcast.readers.fields import per_distinct

STAND_IN_YEAR = 2000  # a leap year, so that 29 February can be held
CLOCK = ["time", "local", "yearless"]

# Every text stamp is cut at the colon after its hour. The part before it seldom changes, so it is parsed once.
# Nothing in the pattern is ambiguous, which lets the regex engine fill the groups in one pass.
STAMP = (
    r"(?<hour>[ -9;-~]+):(?<minute>[0-9]{2}):(?<second>[0-9]{2}(?:[.,][0-9]+)?)(?<zone>Z|[+-][0-9]{2}:?(?:[0-9]{2})?)?"
)
_DATED = ("%Y-%m-%dT%H", "%Y-%m-%d %H", "%m/%d/%Y-%H", "%b %d %Y %H", "%b %d, %Y %H", "%b %d, %Y @ %H")
_YEARLESS = ("%b %d %H", "%m/%d-%H")


def _hours(distinct: pl.DataFrame, short_years: tuple[str, ...]) -> pl.DataFrame:
    text = pl.col("value").str.replace("^<[0-9]+>(?:1 )?", "").str.replace("  +", " ") + ":00"

    def parsed(text: pl.Expr, layout: str) -> pl.Expr:
        return text.str.to_datetime(layout + ":%M", time_unit="us", strict=False, cache=False)

    value = pl.col("value")
    dated = pl.coalesce(parsed(value, layout) for layout in (*short_years, *_DATED))
    yearless = pl.coalesce(parsed(f"{STAND_IN_YEAR} " + value, "%Y " + layout) for layout in _YEARLESS)
    hours = distinct.select(text).select(dated=dated, bare=yearless)
    return hours.select(hour=pl.coalesce("bare", "dated"), yearless=pl.col("bare").is_not_null())


def _offsets(distinct: pl.DataFrame) -> pl.DataFrame:
    digits = pl.col("value").str.replace("Z", "+00").str.replace(":", "").str.pad_end(5, "0").cast(pl.Int64)
    return distinct.select(offset=digits.sign() * (digits.abs() // 100 * 60 + digits.abs() % 100) * 60_000_000)


def from_pieces(frame: pl.DataFrame, short_years: tuple[str, ...] = ()) -> pl.DataFrame:
    """Replaces the groups of STAMP with the clock columns. `short_years` are the layouts for two-digit years."""
    hours = per_distinct(frame["hour"], lambda distinct: _hours(distinct, short_years))
    zoned = frame["zone"].null_count() < frame.height
    offset = per_distinct(frame["zone"], _offsets)["offset"] if zoned else pl.lit(None, pl.Int64)
    minute = pl.col("minute").cast(pl.Int64)
    second = pl.col("second").str.replace(",", ".", literal=True).cast(pl.Float64)
    micros = hours["hour"].cast(pl.Int64) + minute * 60_000_000 + (second * 1e6 + 1e-4).cast(pl.Int64)
    wall = pl.when(minute < 60, second < 61).then(micros)
    frame = frame.with_columns(wall=wall, offset=offset, yearless=hours["yearless"])
    placed = pl.col("offset").is_not_null() & ~pl.col("yearless")
    return frame.with_columns(
        time=pl.when(placed).then(pl.col("wall") - pl.col("offset")).cast(TIME),
        local=pl.when(~placed).then("wall").cast(pl.Datetime("us")),
    ).drop("hour", "minute", "second", "zone", "wall", "offset")


def from_epoch(number: pl.Expr) -> pl.Expr:
    """Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by their size."""
    value = number.cast(pl.Float64, strict=False)
    micros = (
        pl.when(value < 1e11)
        .then(value * 1e6)
        .when(value < 1e14)
        .then(value * 1e3)
        .when(value < 1e17)
        .then(value)
        .otherwise(value / 1e3)
    )
    return pl.when(value.is_between(0, 1e20)).then(micros).round().cast(pl.Int64).cast(TIME)


def from_text(text: pl.Series, short_years: tuple[str, ...] = ()) -> pl.DataFrame:
    """The clock columns for stamps of any known kind, epochs included; null where there is none."""
    pieces = text.str.extract_groups("^" + STAMP).struct.unnest()
    clock = from_pieces(pieces, short_years).select(CLOCK)
    if not pieces["hour"].has_nulls():
        return clock
    return clock.with_columns(pl.col("time").fill_null(from_epoch(pl.lit(text))))


def with_clock(frame: pl.DataFrame, text: pl.Expr, short_years: tuple[str, ...] = ()) -> pl.DataFrame:
    return frame.with_columns(from_text(frame.select(text).to_series(), short_years))


def cut_header(lines: pl.DataFrame, pattern: str) -> pl.DataFrame:
    """The groups of an ASCII pattern at the start of "text", and what follows it as "message"."""
    groups = pl.col("text").str.extract_groups(f"^(?<header>{pattern})").struct.unnest()
    frame = lines.with_columns(groups).filter(pl.col("header").is_not_null())
    return frame.with_columns(message=pl.col("text").str.slice(pl.col("header").str.len_bytes())).drop("header", "text")
