"""Rules that need earlier records. Each takes records in file order and a memory of JSON values, which it updates.

No rule changes an earlier record, so the result is the same however a file is cut into blocks.
"""

import polars as pl

from sitcast.readers.sessions.honeypot import join_honeypot_sessions
from sitcast.readers.sessions.logins import count_logins
from sitcast.readers.sessions.memory import Memory
from sitcast.readers.sessions.repeats import repeat_messages


def follow(records: pl.DataFrame, memory: Memory) -> pl.DataFrame:
    for rule in (repeat_messages, count_logins, join_honeypot_sessions):
        records = rule(records, memory)
    return records
