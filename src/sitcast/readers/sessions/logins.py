"""Counts the attempts in sshd's steps, and finds the logins that end a run of them."""

import polars as pl

from sitcast.readers.records import RECORD_SCHEMA, label
from sitcast.readers.sessions.memory import STEP, Memory, keep, recall, same, update

_SECOND = 1_000_000
_CONNECTION = 600 * _SECOND  # of silence, after which a process id belongs to a new connection
_PAUSE = 3600 * _SECOND  # that ends a run of failures
RUN = 5  # failures from one source, after which its login is an alert


def count_logins(records: pl.DataFrame, memory: Memory) -> pl.DataFrame:
    """Each failed try counts once, and so does a connection that names a user and logs no try."""
    wanted = pl.col("format").is_in(["sshd", "dropbear"]) & STEP.is_not_null() & pl.col("problem").is_null()
    columns = ("sensor", "session", "source", "source_port", "step", "count", "signature", "category", "severity")
    steps = records.with_row_index("place").filter(wanted).select("place", *columns, pl.col("time").cast(pl.Int64))
    if steps.is_empty():
        return records
    steps = _with_elapsed(steps, memory)
    steps = _with_break_ins(steps.with_columns(_attempts(steps, memory)), memory)
    broke_in = pl.col("broke_in")
    return update(
        records,
        steps.select(
            "place",
            "source",
            alert=(pl.col("count") > 0) | broke_in,
            count=pl.col("count").clip(1),
            signature=pl.when(broke_in).then(label("SSH login succeeded after failures")).otherwise("signature"),
            category=pl.when(broke_in).then(label("Login after failures")).otherwise("category"),
            severity=pl.when(broke_in).then(pl.lit("high", RECORD_SCHEMA["severity"])).otherwise("severity"),
        ),
    )


def _with_elapsed(steps: pl.DataFrame, memory: Memory) -> pl.DataFrame:
    """A clock for each machine that never runs backwards, so that what it has outlived can be forgotten."""
    rows = recall(memory, "clocks", steps.select("place", "sensor", "time", elapsed=pl.lit(None, pl.Int64)))
    passed = pl.col("elapsed").fill_null(pl.col("time").diff().clip(0, 2 * _PAUSE)).fill_null(0)
    rows = rows.with_columns(elapsed=passed.cum_sum().over("sensor")).with_columns(
        now=pl.col("elapsed").max().over("sensor")
    )
    keep(memory, "clocks", rows.select("sensor", "time", "elapsed").unique("sensor", keep="last", maintain_order=True))
    return steps.hstack(rows.tail(steps.height).select("elapsed", "now"))


def _lasts(rows: pl.DataFrame, first: str, lifetime: int) -> pl.DataFrame:
    """Each group's last row, unless its machine's clock has left it behind."""
    alive = pl.col("now").max().over("sensor").fill_null(0) - pl.col("elapsed") <= lifetime
    return rows.filter(pl.col(first).shift(-1, fill_value=True), alive)


def _attempts(steps: pl.DataFrame, memory: Memory) -> pl.DataFrame:
    """Each step's "count" of attempts, and its "source", which an earlier step of its connection may have to give."""
    kept = ("sensor", "session", "source", "source_port", "step", "elapsed")
    rows = recall(memory, "connections", steps.select("place", "count", "now", *kept))
    process = pl.coalesce(
        pl.col("session").cast(pl.Int64, strict=False), -pl.col("source").to_physical().cast(pl.Int64)
    )
    rows = rows.with_columns(key=process * (1 << 24) + pl.col("sensor").to_physical()).sort("key", maintain_order=True)
    before, source, port, count = STEP.shift(), pl.col("source"), pl.col("source_port"), pl.col("count")
    # PAM's line may give the client's name where the others give its address.
    same_client = ((source == source.shift()).fill_null(True) | (STEP == "pam") | (before == "pam")) & (
        port == port.shift()
    ).fill_null(True)
    recent = pl.col("elapsed").diff() <= _CONNECTION
    going_on = (same("key") & same_client & recent & ~before.is_in(["close", "accepted"])).fill_null(False)
    attempts = (
        pl.when(STEP.is_in(["accepted", "connect"]))
        .then(0)
        .when((STEP == "start") | ~going_on | (before == "connect"))
        .then(count)
        .when(STEP.is_in(["probe", "limit", "close"]))
        .then(0)
        # The line that opened the connection was counted as its first try, and PAM's line as this one.
        .when(before.is_in(["start", "probe"]) | ((STEP == "prompt") & (before == "pam")))
        .then(count - 1)
        .otherwise(count)
    )
    rows = rows.with_columns(count=attempts, first=~same("key"), going_on=going_on)
    if rows["source"].has_nulls():
        rows = rows.with_columns(source.forward_fill().over((~pl.col("going_on")).cum_sum()))
    keep(
        memory,
        "connections",
        _lasts(rows, "first", _CONNECTION).filter(~STEP.is_in(["close", "accepted"])).select(kept),
    )
    return rows.select("place", "count", "source").drop_nulls("place").sort("place").drop("place")


def _with_break_ins(steps: pl.DataFrame, memory: Memory) -> pl.DataFrame:
    # A client offers its keys one by one, so refused keys before an accepted one are no guessing. At sshd's usual
    # log level they show only as a close.
    failures = pl.when(~STEP.is_in(["key", "close"])).then("count").otherwise(0).cast(pl.Int64)
    rows = steps.select("place", "sensor", "source", "elapsed", "now", failures=failures, accepted=STEP == "accepted")
    rows = recall(memory, "runs", rows)
    key = pl.col("sensor").to_physical().cast(pl.Int64) * (1 << 32) + pl.col("source").to_physical()
    rows = rows.with_columns(key=key).sort("key", maintain_order=True).with_columns(first=~same("key"))
    restart = pl.col("first") | pl.col("accepted").shift() | (pl.col("elapsed").diff() > _PAUSE)
    total, failures = pl.col("failures").cum_sum(), pl.col("failures")
    rows = rows.with_columns(failures=total - pl.when(restart).then(total - failures).forward_fill().fill_null(0))
    running = _lasts(rows, "first", _PAUSE).filter(~pl.col("accepted"), failures > 0)
    keep(memory, "runs", running.select("sensor", "source", "elapsed", "failures", "accepted"))
    broke_in = rows.select("place", broke_in=pl.col("accepted") & (failures >= RUN)).drop_nulls("place").sort("place")
    return steps.with_columns(broke_in["broke_in"])
