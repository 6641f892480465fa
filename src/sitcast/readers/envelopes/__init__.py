"""Envelopes: what syslog, the journal, containers, shippers and search engines put around a log's own text.

Each module's `unwrap` takes lines ("row", "text") and returns the messages of those that it understands, with
MESSAGE_SCHEMA. A message may be another envelope; `formats.payloads` goes on unwrapping, and reads what is left.
"""

import polars as pl

from sitcast.core.alerts import TIME
from sitcast.readers.lines import COLOURS
from sitcast.readers.records import label
from sitcast.readers.stamps import CLOCK

MESSAGE_SCHEMA = pl.Schema(
    {
        "row": pl.UInt32(),
        "message": pl.String(),
        "time": TIME,
        "local": pl.Datetime("us"),
        "yearless": pl.Boolean(),
        "machine": pl.Categorical(),
        "program": pl.Categorical(),
        "session": pl.String(),  # the process id
        "format": pl.Categorical(),  # the envelope's name, for messages that no format reads
        "output": pl.Categorical(),
        "tailed": pl.Boolean(),  # a shipper read the line from a file: the time and machine are the shipper's own
        "problem": pl.Categorical(),
    }
)
# What formats call a sensor that their records do not name.
_UNNAMED = ["suricata", "snort", "zeek", "fail2ban", "cowrie", "modsecurity"]
QUARTER_HOUR, _DELIVERY = 900_000_000, 120_000_000  # microseconds


def messages(frame: pl.DataFrame, name: str, **columns: pl.Expr | pl.Series) -> pl.DataFrame:
    """MESSAGE_SCHEMA, from these columns and the frame's own; the others are null."""
    values = {column: pl.lit(None) for column in MESSAGE_SCHEMA} | {column: pl.col(column) for column in frame.columns}
    values |= {"format": label(name), "output": label(name), "tailed": pl.lit(False)}
    values |= {column: value if isinstance(value, pl.Expr) else pl.lit(value) for column, value in columns.items()}
    return frame.select(values[column].cast(kind).alias(column) for column, kind in MESSAGE_SCHEMA.items())


def one_line(text: pl.Expr) -> pl.Expr:
    """As a file's line is read: without colour codes and no-break spaces. Line breaks could forge further records."""
    return text.str.replace_all(COLOURS, "").str.replace_all("[\r\n\0\xa0]", " ").str.strip_chars()


def nest(inner: pl.DataFrame, outer: pl.DataFrame) -> pl.DataFrame:
    """Messages, with what they leave unsaid taken from the envelope around theirs."""
    both = _beside(inner, outer)
    untimed = pl.col("time").is_null() & pl.col("local").is_null()
    return both.with_columns(
        *_best_clock(_DELIVERY),
        *(pl.coalesce(name, f"{name}_outer") for name in ("machine", "program", "session")),
        *(pl.when(untimed).then(f"{name}_outer").otherwise(name).alias(name) for name in ("format", "output")),
        tailed=pl.col("tailed") | (pl.col("tailed_outer") & untimed),
    ).select(MESSAGE_SCHEMA.names())


def enclose(records: pl.DataFrame, outer: pl.DataFrame, delivery: int = _DELIVERY) -> pl.DataFrame:
    """Records, with the time and the machine of their envelope where they have none as good.

    `delivery` is how many microseconds after a record its envelope may have been stamped.
    """
    lacking = {name: MESSAGE_SCHEMA[name] for name in CLOCK} | {"sensor": pl.Categorical(), "host": pl.Categorical()}
    records = records.with_columns(
        pl.lit(None, kind).alias(name) for name, kind in lacking.items() if name not in records.columns
    )
    machine = pl.when(~pl.col("tailed_outer")).then("machine_outer")
    named = (
        pl.when(pl.col(name).is_in(_UNNAMED)).then(machine).fill_null(pl.col(name).cast(pl.Categorical)).alias(name)
        for name in ("sensor", "host")
    )
    return _beside(records, outer.select("row", *CLOCK, "machine", "tailed")).with_columns(
        *_best_clock(delivery), *named
    )


def _beside(inner: pl.DataFrame, outer: pl.DataFrame) -> pl.DataFrame:
    around = outer.select(pl.exclude("row", "message").name.suffix("_outer"))
    if inner["row"].equals(outer["row"]):
        return inner.hstack(around)
    return inner.join(around.with_columns(outer["row"]), on="row", how="left", maintain_order="left")


def _best_clock(delivery: int) -> list[pl.Expr]:
    """From a record's clock columns and those ending in "_outer". A zone beats none, then inner beats outer."""
    own, outer = pl.col("local"), pl.col("time_outer").cast(pl.Int64)
    # Zones differ by quarters of an hour. So an envelope stamped moments later shows the zone of the exact time.
    delay = (outer - own.cast(pl.Int64) + QUARTER_HOUR // 2) % QUARTER_HOUR - QUARTER_HOUR // 2
    zoned = (outer - pl.when(delay.abs() <= delivery).then(delay).otherwise(0)).cast(TIME)
    time = pl.coalesce("time", pl.when(own.is_null() | ~pl.col("tailed_outer")).then(zoned))
    yearless = pl.when(own.is_null()).then("yearless_outer").otherwise("yearless")
    return [
        time.alias("time"),
        pl.when(time.is_null()).then(pl.coalesce(own, "local_outer")).alias("local"),
        (time.is_null() & yearless).alias("yearless"),
    ]
