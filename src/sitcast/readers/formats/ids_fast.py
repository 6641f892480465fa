"""The one-line "fast" output of Suricata, Snort 2 and Snort 3."""

import polars as pl

from sitcast.readers import stamps
from sitcast.readers.formats import by_module, ids_message
from sitcast.readers.records import Context, Parsed, claim, divide, label

SNORT_2_YEARS = (stamps.MONTH_FIRST, stamps.YEAR_FIRST)
SNORT_3_YEARS = SNORT_2_YEARS[::-1]


def parse(lines: pl.DataFrame, context: Context) -> Parsed:
    frame = stamps.cut_header(lines.filter(by_module("ids_fast").marked()), stamps.STAMP + " ")
    # Snort 3 writes one space after the time, and its two-digit year first.
    wide, narrow = divide(frame, pl.col("message").str.starts_with(" "))
    orders = ((wide, SNORT_2_YEARS), (narrow, SNORT_3_YEARS))
    return claim(lines, *(_records(part, years) for part, years in orders if part.height))


def _records(frame: pl.DataFrame, years: stamps.ShortYears) -> pl.DataFrame:
    hour = pl.col("hour")
    frame = frame.with_columns(suricata=(hour.str.len_bytes() == 13) & (hour.str.slice(2, 1) == "/"))
    suricata = pl.col("suricata")
    return ids_message.alerts(stamps.from_pieces(frame, years), suricata).with_columns(
        format=pl.when(suricata).then(label("suricata-fast")).otherwise(label("snort-fast")),
        sensor=pl.when(suricata).then(label("suricata")).otherwise(label("snort")),
    )
