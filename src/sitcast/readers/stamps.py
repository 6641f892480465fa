"""Reads time stamps into three columns: "time" where they have a zone, or else "local" and "yearless"."""

import polars as pl

from sitcast.core.alerts import TIME
from sitcast.readers.fields import per_distinct

STAND_IN_YEAR = 2000  # a leap year, so that 29 February can be held
CLOCK = ["time", "local", "yearless"]

# Every text stamp is cut at the colon after its hour. The part before it seldom changes, so it is parsed once.
# Nothing in the pattern is ambiguous, which lets the regex engine fill the groups in one pass.
_ZONE = r"Z|[+-][0-9]{2}:?(?:[0-9]{2})?"
STAMP = rf"(?<hour>[ -9;-~]+):(?<rest>[0-9]{{2}}:[0-9]{{2}}(?:[.,][0-9]+)?)(?<zone>{_ZONE})?"
_DATED = ("%Y-%m-%dT%H", "%Y-%m-%d %H", "%m/%d/%Y-%H", "%b %d %Y %H", "%b %d, %Y %H", "%b %d, %Y @ %H")
_PLACES = pl.Series([10 ** (6 - digits) for digits in range(7)])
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
    rest = frame["rest"].str
    minute, second = rest.head(2).cast(pl.Int64), rest.slice(3, 2).cast(pl.Int64)
    wall = hours["hour"].cast(pl.Int64) + (minute * 60 + second) * 1_000_000
    if (rest.len_bytes() > 5).any():
        fraction = rest.slice(6, 6)
        wall += fraction.cast(pl.Int64, strict=False).fill_null(0) * _PLACES.gather(fraction.str.len_bytes())
    wall = wall.set((minute > 59) | (second > 60), None)
    zone, yearless = frame["zone"], hours["yearless"]
    time = wall.clear(wall.len())
    if zone.null_count() < zone.len():
        time = (wall - per_distinct(zone, _offsets)["offset"]).set(yearless, None)
        wall = wall.set(time.is_not_null(), None)
    clock = {"time": time.cast(TIME), "local": wall.cast(pl.Datetime("us")), "yearless": yearless}
    return frame.drop("hour", "rest", "zone").with_columns(**clock)


def from_epoch(number: pl.Series) -> pl.Series:
    """Seconds, milliseconds, microseconds or nanoseconds since 1970, told apart by their size."""
    value = pl.col("value")
    unit = pl.when(value < 1e11).then(1e6).when(value < 1e14).then(1e3).when(value < 1e17).then(1.0).otherwise(1e-3)
    micros = pl.when(value.is_between(0, 1e20)).then(value * unit + 0.5).cast(pl.Int64).cast(TIME)
    return number.cast(pl.Float64, strict=False).to_frame("value").select(micros).to_series()


def from_text(text: pl.Series, short_years: tuple[str, ...] = ()) -> pl.DataFrame:
    """The clock columns for stamps of any known kind, epochs included; null where there is none."""
    if text.len() and ":" not in (text[0] or ":") and not (epochs := from_epoch(text)).has_nulls():
        return epochs.to_frame("time").with_columns(local=pl.lit(None, pl.Datetime("us")), yearless=False)
    pieces = text.str.extract_groups("^" + STAMP).struct.unnest()
    clock = from_pieces(pieces, short_years).select(CLOCK)
    return clock.with_columns(clock["time"].fill_null(from_epoch(text))) if pieces["hour"].has_nulls() else clock


def with_clock(frame: pl.DataFrame, text: pl.Expr, short_years: tuple[str, ...] = ()) -> pl.DataFrame:
    return frame.with_columns(from_text(frame.select(text).to_series(), short_years))


def cut_header(lines: pl.DataFrame, pattern: str) -> pl.DataFrame:
    """The groups of an ASCII pattern at the start of "text", and what follows it as "message"."""
    groups = pl.col("text").str.extract_groups(f"^(?<header>{pattern})").struct.unnest()
    frame = lines.with_columns(groups).filter(pl.col("header").is_not_null())
    return frame.with_columns(message=pl.col("text").str.slice(pl.col("header").str.len_bytes())).drop("header", "text")
