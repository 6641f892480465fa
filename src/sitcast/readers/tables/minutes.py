"""Takes the minutes and seconds off written times, which leaves few different ones to parse."""

import re

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sitcast.readers.distinct import Distinct, new_categorical
from sitcast.readers.tables.spellings import CLOCK

_LAYOUT = re.compile(rb"[^:]*:(\d\d)(?::(\d\d)(?:[.,](\d{1,9}))?)?(?![\d.,:])")
_DIGITS_WORTH = (600_000_000, 60_000_000, 10_000_000, 1_000_000, 100_000, 10_000, 1000, 100, 10, 1)
_LONGEST, _FEWEST_ALIKE = 80, 1000


def split_minutes(text: pl.Series) -> tuple[Distinct, pl.Series]:
    """The texts with CLOCK in place of their minutes and seconds, and those as microseconds (null if impossible)."""
    same_hour, microseconds = _same_hour_as_previous(text)
    firsts = np.flatnonzero(~same_hour)
    parts = _split(text[firsts])
    hours = parts["hour"].cast(new_categorical())[np.cumsum(~same_hour, dtype=np.uint32) - 1]
    return Distinct(hours), pl.Series(microseconds).scatter(firsts, parts["rest"])


def _same_hour_as_previous(text: pl.Series) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
    """The rows whose bytes differ from the row before only in minutes and seconds, as most do; and those values."""
    same_hour, microseconds = np.zeros(len(text), bool), np.zeros(len(text), np.int64)
    sizes = text.str.len_bytes().fill_null(0).to_numpy().clip(max=_LONGEST)
    for size in np.flatnonzero(np.bincount(sizes)[:_LONGEST] >= _FEWEST_ALIKE).tolist():
        rows = np.flatnonzero(sizes == size)
        alike, middle = text if len(rows) == len(text) else text[rows], len(rows) // 2
        if not (layout := _LAYOUT.match((alike[middle] or "").encode())):
            continue
        data = alike.cast(pl.Binary).bin.reinterpret(dtype=pl.Array(pl.UInt8, size)).to_numpy().T.copy()
        places = [place for group in (1, 2, 3) for place in range(*layout.span(group))]
        digits, colon = data[places] - ord("0"), layout.start(1) - 1
        data[places] = 0
        marks = data[colon : layout.end() + 1]
        fits = (marks == marks[:, [middle]]).all(axis=0) & (data[:colon] != ord(":")).all(axis=0)
        fits &= (digits < 10).all(axis=0) & (digits[0:3:2] < 6).all(axis=0)
        same_hour[rows[1:]] = fits[1:] & (data[:, 1:] == data[:, :-1]).all(axis=0) & fits[:-1] & (np.diff(rows) == 1)
        microseconds[rows] = sum(digit * np.int64(worth) for digit, worth in zip(digits, _DIGITS_WORTH, strict=False))
    return same_hour, microseconds


def _split(text: pl.Series) -> pl.DataFrame:
    head, tail, after, suffix = pl.col("field_0"), pl.col("field_1"), pl.col("after"), pl.col("suffix")
    has_seconds = tail.str.slice(2, 1) == ":"
    minutes, seconds = tail.str.head(2).cast(pl.UInt8, strict=False), pl.col("seconds")
    written = after.str.head(after.str.len_bytes() - suffix.str.len_bytes()).str.replace(",", ".", literal=True)
    rest = minutes.cast(pl.Int64) * 60_000_000 + (seconds * 1e6 + 1e-4).cast(pl.Int64, strict=False)
    return (
        text.str.splitn(":", 2)
        .struct.unnest()
        .lazy()
        .with_columns(after=pl.when(has_seconds).then(tail.str.slice(3)).otherwise("0" + tail.str.slice(2)))
        .with_columns(suffix=after.str.strip_chars_start("0123456789.,"))
        .with_columns(seconds=written.cast(pl.Float64, strict=False))
        .select(
            hour=pl.when(tail.is_null()).then(head).otherwise(head + CLOCK + suffix),
            rest=pl.when(tail.is_null()).then(0).when((minutes < 60) & (seconds < 61)).then(rest),
        )
        .collect()
    )
