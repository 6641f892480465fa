"""Joins Cowrie's logins to their sessions."""

import polars as pl

from sitcast.readers.sessions.memory import STEP, Memory, keep, recall, update

_MOST_SESSIONS = 10_000  # that are remembered as open


def join_honeypot_sessions(records: pl.DataFrame, memory: Memory) -> pl.DataFrame:
    """Cowrie may name the protocol and the client's port only when a session starts."""
    wanted = (pl.col("format") == "cowrie") & STEP.is_not_null()
    steps = records.with_row_index("place").filter(wanted).select("place", "session", "step", "service", "source_port")
    if steps.is_empty():
        return records
    rows = recall(memory, "honeypot", steps)
    starts = rows.filter(STEP == "connect").drop_nulls("session").unique("session", keep="last", maintain_order=True)
    closed = rows.filter(STEP == "disconnect")
    keep(
        memory,
        "honeypot",
        starts.join(closed, on="session", how="anti", maintain_order="left").drop("place").tail(_MOST_SESSIONS),
    )
    logins = steps.filter(STEP == "login").join(starts, on="session", how="left")
    earlier = (pl.col("place_right") < pl.col("place")).fill_null(True)
    joined = (pl.coalesce(name, pl.when(earlier).then(f"{name}_right")) for name in ("service", "source_port"))
    return update(records, logins.select("place", *joined))
