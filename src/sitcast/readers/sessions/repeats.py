"""Syslog's "last message repeated N times"."""

import polars as pl

from sitcast.readers.records import RECORD_SCHEMA, REPEAT
from sitcast.readers.sessions.memory import STEP, Memory, keep, recall, update

_CLASSIC = (pl.col("output") == "syslog") | (pl.col("output") == "syslog-fail2ban")
_OWN = ["row", "records", "time", "local", "yearless", "count"]
_REPEATED = [name for name in RECORD_SCHEMA if name not in _OWN]


def repeat_messages(records: pl.DataFrame, memory: Memory) -> pl.DataFrame:
    """Each such line becomes a copy of its machine's last record."""
    if not records.select(_CLASSIC.any()).item() and "last" not in memory:
        return records
    rows = recall(memory, "last", records.select(_REPEATED).with_row_index("place"))
    repeat = STEP.eq_missing(REPEAT)
    originals = rows.select("sensor", repeat=repeat).with_row_index("index")
    lasts = rows[originals.filter(~pl.col("repeat")).group_by("sensor").agg(pl.col("index").max())["index"].sort()]
    keep(memory, "last", lasts.filter(_CLASSIC).drop("place"))
    if not originals["repeat"].any():
        return records
    source = pl.when(~pl.col("repeat")).then("index").forward_fill().over("sensor")
    pairs = originals.with_columns(source=source).filter("repeat").drop_nulls("source")
    copies = rows[pairs["source"]].with_columns(rows["place"].gather(pairs["index"]))
    return update(records, copies.filter(_CLASSIC))
