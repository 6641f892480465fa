"""Lets the addresses in closed warnings expire together with their alerts."""

from contextlib import closing
from datetime import UTC, datetime, timedelta

import polars as pl

from sitcast.store.alerts import Store
from sitcast.store.service.forgetting import forget_addresses
from sitcast.store.service.state import State


def clear_old_warnings(store: Store, retention: timedelta | None) -> None:
    """Call it after the store has applied the retention. A warning keeps its addresses while its alerts are kept."""
    if retention is None or not (store.folder / "state.sqlite").exists():
        return
    horizon = datetime.now(UTC) - retention
    oldest = store.snapshot().reading.activity.select(pl.col("time").min()).item()
    with closing(State(store.folder)) as state:
        forget_addresses(state, min(horizon, oldest or horizon))
