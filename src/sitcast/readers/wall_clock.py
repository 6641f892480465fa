"""Places times that were written without a zone, looking only at the lines before them."""

from typing import Any

import polars as pl

from sitcast.core.alerts import TIME

DAY = 86_400_000_000
_MINUTE = 60_000_000
_JITTER = 5 * _MINUTE  # a step back of more than this, in the hour that a clock shows twice, is the clock's


def in_zone(local: pl.Series, zone: str, memory: dict[str, Any]) -> pl.Series:
    """Wall-clock times, in file order, as instants."""
    if zone == "UTC":
        return local.cast(pl.Int64).cast(TIME)
    micros = local.cast(pl.Int64)
    minutes = micros // _MINUTE * _MINUTE
    distinct, places = minutes.rle().struct.field("value"), minutes.rle_id()
    early, late = (_offsets(distinct, zone, choice) for choice in ("earliest", "latest"))
    # A time that the clock skipped was written by a clock not yet put forward.
    skipped = _offsets(distinct - 3 * 60 * _MINUTE, zone, "earliest") if early.has_nulls() else early
    offsets = early.fill_null(skipped).gather(places)
    if (early != late).any():
        twice = (early != late).gather(places).arg_true()
        again = twice.filter(_second_pass(micros.gather(twice), memory))
        offsets = offsets.scatter(again, late.gather(places.gather(again)))
    return (micros - offsets).cast(TIME)


def _offsets(micros: pl.Series, zone: str, ambiguous: Any) -> pl.Series:
    placed = micros.cast(pl.Datetime("us")).dt.replace_time_zone(zone, ambiguous=ambiguous, non_existent="null")
    return micros - placed.cast(pl.Int64)


def _second_pass(micros: pl.Series, memory: dict[str, Any]) -> pl.Series:
    """Which times in the repeated hour come after the clock went back."""
    latest, repeated = memory.get("repeated_hour", (0, False))
    passes = []
    for time in micros:
        if abs(time - latest) > DAY:
            latest, repeated = time, False
        latest, repeated = max(latest, time), repeated or latest - time > _JITTER
        passes.append(repeated)
    memory["repeated_hour"] = [latest, repeated]
    return pl.Series(passes)
