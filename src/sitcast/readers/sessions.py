"""Rules that need earlier records. Each takes records in file order and a memory of JSON values, which it updates.

No rule changes an earlier record, so the result is the same however a file is cut into blocks.
"""

from typing import Any

import polars as pl

from sitcast.readers.records import RECORD_SCHEMA, REPEAT, label

Memory = dict[str, Any]
_SECOND = 1_000_000
_CONNECTION = 600 * _SECOND  # of silence, after which a process id belongs to a new connection
_PAUSE = 3600 * _SECOND  # that ends a run of failures
RUN = 5  # failures from one source, after which its login is an alert
_MOST_SESSIONS = 10_000
_STEP = pl.col("step")
_OWN = ["row", "records", "time", "local", "yearless", "count"]
_REPEATED = [name for name in RECORD_SCHEMA if name not in _OWN]


def follow(records: pl.DataFrame, memory: Memory) -> pl.DataFrame:
    for rule in (_repeat_messages, _count_logins, _join_honeypot_sessions):
        records = rule(records, memory)
    return records


def _recall(memory: Memory, name: str, like: pl.DataFrame) -> pl.DataFrame:
    """`like`, after the rows that were kept under this name."""
    kept = memory.get(name)
    return (
        pl.concat([pl.DataFrame(kept, {key: like.schema[key] for key in kept}), like], how="diagonal") if kept else like
    )


def _keep(memory: Memory, name: str, rows: pl.DataFrame) -> None:
    if rows.is_empty():
        memory.pop(name, None)
    else:
        memory[name] = rows.to_dict(as_series=False)


def _update(records: pl.DataFrame, changes: pl.DataFrame) -> pl.DataFrame:
    """Writes `changes` into the records at their "place"."""
    changes = changes.drop_nulls("place")
    places = pl.repeat(None, records.height, dtype=pl.UInt32, eager=True)
    places = places.scatter(changes["place"], pl.int_range(changes.height, dtype=pl.UInt32, eager=True))
    return records.with_columns(
        column.cast(records.schema[column.name]).gather(places).zip_with(places.is_not_null(), records[column.name])
        for column in changes.drop("place")
    )


def _same(*names: str) -> pl.Expr:
    return pl.all_horizontal(pl.col(name).eq_missing(pl.col(name).shift()) for name in names)


def _repeat_messages(records: pl.DataFrame, memory: Memory) -> pl.DataFrame:
    """ "last message repeated N times" stands for that machine's last record."""
    if not records["output"].eq("syslog").any() and "last" not in memory:
        return records
    rows = _recall(memory, "last", records.select(_REPEATED).with_row_index("place"))
    repeat = _STEP.eq_missing(REPEAT)
    originals = rows.select("sensor", repeat=repeat).with_row_index("index")
    lasts = rows[originals.filter(~pl.col("repeat")).group_by("sensor").agg(pl.col("index").max())["index"].sort()]
    _keep(memory, "last", lasts.filter(pl.col("output") == "syslog").drop("place"))
    if not originals["repeat"].any():
        return records
    source = pl.when(~pl.col("repeat")).then("index").forward_fill().over("sensor")
    pairs = originals.with_columns(source=source).filter("repeat").drop_nulls("source")
    copies = rows[pairs["source"]].with_columns(rows["place"].gather(pairs["index"]))
    return _update(records, copies.filter(pl.col("output") == "syslog"))


def _count_logins(records: pl.DataFrame, memory: Memory) -> pl.DataFrame:
    """Each failed try counts once, and so does a connection that names a user and logs no try."""
    wanted = (pl.col("format") == "sshd") & _STEP.is_not_null() & pl.col("problem").is_null()
    columns = ("sensor", "session", "source", "source_port", "step", "count", "signature", "category", "severity")
    steps = records.with_row_index("place").filter(wanted).select("place", *columns, pl.col("time").cast(pl.Int64))
    if steps.is_empty():
        return records
    steps = _with_elapsed(steps, memory)
    counts = _attempts(steps, memory)
    steps = _with_break_ins(steps.with_columns(count=counts), memory)
    broke_in = pl.col("broke_in")
    return _update(
        records,
        steps.select(
            "place",
            alert=(pl.col("count") > 0) | broke_in,
            count=pl.col("count").clip(1),
            signature=pl.when(broke_in).then(label("SSH login succeeded after failures")).otherwise("signature"),
            category=pl.when(broke_in).then(label("Login after failures")).otherwise("category"),
            severity=pl.when(broke_in).then(pl.lit("high", RECORD_SCHEMA["severity"])).otherwise("severity"),
        ),
    )


def _with_elapsed(steps: pl.DataFrame, memory: Memory) -> pl.DataFrame:
    """A clock for each machine that never runs backwards, so that what it has outlived can be forgotten."""
    rows = _recall(memory, "clocks", steps.select("place", "sensor", "time", elapsed=pl.lit(None, pl.Int64)))
    passed = pl.col("elapsed").fill_null(pl.col("time").diff().clip(0, 2 * _PAUSE)).fill_null(0)
    rows = rows.with_columns(elapsed=passed.cum_sum().over("sensor")).with_columns(
        now=pl.col("elapsed").max().over("sensor")
    )
    _keep(memory, "clocks", rows.select("sensor", "time", "elapsed").unique("sensor", keep="last", maintain_order=True))
    return steps.hstack(rows.tail(steps.height).select("elapsed", "now"))


def _lasts(rows: pl.DataFrame, first: str, lifetime: int) -> pl.DataFrame:
    """Each group's last row, unless its machine's clock has left it behind."""
    alive = pl.col("now").max().over("sensor").fill_null(0) - pl.col("elapsed") <= lifetime
    return rows.filter(pl.col(first).shift(-1, fill_value=True), alive)


def _attempts(steps: pl.DataFrame, memory: Memory) -> pl.Series:
    kept = ("sensor", "session", "source", "source_port", "step", "elapsed")
    rows = _recall(memory, "connections", steps.select("place", "count", "now", *kept))
    process = pl.coalesce(
        pl.col("session").cast(pl.Int64, strict=False), -pl.col("source").to_physical().cast(pl.Int64)
    )
    rows = rows.with_columns(key=process * (1 << 24) + pl.col("sensor").to_physical()).sort("key", maintain_order=True)
    before, port, count = _STEP.shift(), pl.col("source_port"), pl.col("count")
    # PAM's line may give the client's name where the others give its address.
    same_client = (_same("source") | (_STEP == "pam") | (before == "pam")) & (port == port.shift()).fill_null(True)
    recent = pl.col("elapsed").diff() <= _CONNECTION
    going_on = (_same("key") & same_client & recent & ~before.is_in(["close", "accepted"])).fill_null(False)
    attempts = (
        pl.when(_STEP == "accepted")
        .then(0)
        .when((_STEP == "start") | ~going_on)
        .then(count)
        .when(_STEP.is_in(["probe", "limit", "close"]))
        .then(0)
        # The line that opened the connection was counted as its first try, and PAM's line as this one.
        .when(before.is_in(["start", "probe"]) | ((_STEP == "prompt") & (before == "pam")))
        .then(count - 1)
        .otherwise(count)
    )
    rows = rows.with_columns(count=attempts, first=~_same("key"))
    _keep(
        memory,
        "connections",
        _lasts(rows, "first", _CONNECTION).filter(~_STEP.is_in(["close", "accepted"])).select(kept),
    )
    return rows.select("place", "count").drop_nulls("place").sort("place")["count"]


def _with_break_ins(steps: pl.DataFrame, memory: Memory) -> pl.DataFrame:
    # A client offers its keys one by one, so refused keys before an accepted one are no guessing.
    failures = pl.when(_STEP != "key").then("count").otherwise(0).cast(pl.Int64)
    rows = steps.select("place", "sensor", "source", "elapsed", "now", failures=failures, accepted=_STEP == "accepted")
    rows = _recall(memory, "runs", rows)
    key = pl.col("sensor").to_physical().cast(pl.Int64) * (1 << 32) + pl.col("source").to_physical()
    rows = rows.with_columns(key=key).sort("key", maintain_order=True).with_columns(first=~_same("key"))
    restart = pl.col("first") | pl.col("accepted").shift() | (pl.col("elapsed").diff() > _PAUSE)
    total, failures = pl.col("failures").cum_sum(), pl.col("failures")
    rows = rows.with_columns(failures=total - pl.when(restart).then(total - failures).forward_fill().fill_null(0))
    running = _lasts(rows, "first", _PAUSE).filter(~pl.col("accepted"), failures > 0)
    _keep(memory, "runs", running.select("sensor", "source", "elapsed", "failures", "accepted"))
    broke_in = rows.select("place", broke_in=pl.col("accepted") & (failures >= RUN)).drop_nulls("place").sort("place")
    return steps.with_columns(broke_in["broke_in"])


def _join_honeypot_sessions(records: pl.DataFrame, memory: Memory) -> pl.DataFrame:
    """Cowrie may name the protocol and the client's port only when a session starts."""
    wanted = (pl.col("format") == "cowrie") & _STEP.is_not_null()
    steps = records.with_row_index("place").filter(wanted).select("place", "session", "step", "service", "source_port")
    if steps.is_empty():
        return records
    rows = _recall(memory, "honeypot", steps)
    starts = rows.filter(_STEP == "connect").drop_nulls("session").unique("session", keep="last", maintain_order=True)
    closed = rows.filter(_STEP == "disconnect")
    _keep(
        memory,
        "honeypot",
        starts.join(closed, on="session", how="anti", maintain_order="left").drop("place").tail(_MOST_SESSIONS),
    )
    logins = steps.filter(_STEP == "login").join(starts, on="session", how="left")
    earlier = (pl.col("place_right") < pl.col("place")).fill_null(True)
    joined = (pl.coalesce(name, pl.when(earlier).then(f"{name}_right")) for name in ("service", "source_port"))
    return _update(records, logins.select("place", *joined))
