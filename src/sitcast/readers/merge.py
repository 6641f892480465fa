"""Finds the alerts that another file or output also reports. The rule is in docs/inputs.md.

Rows have ROW_SCHEMA, the number of their "file", and whether they were last found to be a "duplicate". The result does
not depend on their order.
"""

from collections.abc import Iterator, Sequence
from datetime import timedelta

import polars as pl

from sitcast.core.alerts import IS_ALERT
from sitcast.readers.fields import FAILED_LOGIN

_WINDOW_ROWS = 3_000_000  # that are compared at once, at about 40 bytes each
_MARGIN = timedelta(minutes=1)
_TIME, _PLACE = pl.col("time"), ["part", "row"]
_MINUTE = _TIME.dt.truncate("1m")
_IS_FINDING = pl.col("finding").is_not_null()
_IS_SSH_FAILURE = (pl.col("category") == FAILED_LOGIN) & (pl.col("service") == "ssh") & IS_ALERT
_SSH_SERVERS, _REPEATING_SSHD = ["sshd", "dropbear"], ["fail2ban", "wazuh"]
# Of equal reports, the one that says most is kept.
_PREFERRED = ["suricata-eve", "wazuh-eve", "snort-json", "journald", "syslog-rfc3339", "suricata-fast", "snort-fast"]
_CHANGES = pl.Schema({"part": pl.UInt32(), "row": pl.UInt32(), "time": pl.Datetime("us", "UTC")})


def changed_flags(
    parts: Sequence[pl.LazyFrame], minutes: pl.Series | None = None, findings: bool = True
) -> pl.DataFrame:
    """The rows whose "duplicate" flag must change: the number of their "part", their "row" in it, and their "time".

    With `minutes`, only the alerts in or next to those are judged. The versions of `findings` can be any time apart.
    """
    numbered = (part.with_row_index("row").with_columns(part=pl.lit(n, pl.UInt32)) for n, part in enumerate(parts))
    rows = pl.concat(numbered)
    alerts = rows.filter(~_IS_FINDING)
    judged = [_judge(alerts, *window) for window in _contested(alerts, minutes)]
    judged += [_judge_findings(rows)] if findings else []
    return pl.concat([_CHANGES.to_frame(), *judged], rechunk=True)


def _judge_findings(rows: pl.LazyFrame) -> pl.DataFrame:
    """Of the versions of one finding, the most severe is kept, and of those the earliest."""
    columns = *_CHANGES, "duplicate", "site", "finding", "file", "severity", "signature"
    versions = rows.filter(_IS_FINDING).select(columns).collect(engine="streaming")
    versions = versions.sort(
        -pl.col("severity").to_physical().cast(pl.Int8), "time", "file", pl.col("signature").cast(pl.String)
    )
    is_later = ~pl.struct("site", "finding").is_first_distinct()
    return versions.filter(is_later != pl.col("duplicate")).select(_CHANGES.names())


def _around(minutes: pl.Series) -> pl.Series:
    return pl.concat([minutes - _MARGIN, minutes, minutes + _MARGIN]).unique().sort()


def _within(rows: pl.LazyFrame, minutes: pl.Series) -> pl.LazyFrame:
    """The first filter lets Parquet skip row groups."""
    span = _TIME.is_between(minutes[0], minutes[-1] + _MARGIN, closed="left")
    return rows.filter(span).filter(_MINUTE.is_in(minutes.implode()))


def _contested(alerts: pl.LazyFrame, only: pl.Series | None) -> Iterator[tuple[pl.Series, list[str]]]:
    """The minutes in which a site has several files or outputs nearby, in windows of bounded size, with all outputs."""
    if only is not None:
        if only.is_empty():
            return
        only = _around(only)
        alerts = _within(alerts, _around(only))
    counts = alerts.group_by("site", "file", "output", minute=_MINUTE).agg(pl.len(), pl.col("duplicate").any())
    sizes, minute = counts.collect(engine="streaming"), pl.col("minute")
    reporter = pl.col("file").cast(pl.Int64) * (1 << 32) + pl.col("output").to_physical()
    ranges = sizes.group_by("site", "minute").agg(low=reporter.min(), high=reporter.max())
    near = pl.concat(ranges.with_columns(minute + step * _MARGIN) for step in (-1, 0, 1))
    shared = near.group_by("site", "minute").agg(pl.col("low").min(), pl.col("high").max())
    wanted = pl.concat([shared.filter(pl.col("low") != pl.col("high"))["minute"], sizes.filter("duplicate")["minute"]])
    wanted = wanted if only is None else wanted.filter(wanted.is_in(only.implode()))
    totals = sizes.filter(minute.is_in(wanted.implode())).group_by("minute").agg(pl.col("len").sum()).sort("minute")
    windows = totals.with_columns(window=pl.col("len").cast(pl.Int64).cum_sum() // _WINDOW_ROWS)
    for window in windows.partition_by("window"):
        yield window["minute"], sizes["output"].unique().to_list()


def _judge(alerts: pl.LazyFrame, minutes: pl.Series, outputs: list[str]) -> pl.DataFrame:
    """Only hashes of the fields are loaded, which takes a third of the memory."""
    ends = [pl.col(name) for name in ("site", "source", "source_port", "target", "target_port")]
    key = _hash(
        pl.coalesce("rule", "signature"), *ends, pl.coalesce("host_name", "host"), IS_ALERT, _TIME.dt.truncate("1s")
    )
    ranked = sorted(outputs, key=lambda name: (_PREFERRED.index(name) if name in _PREFERRED else len(_PREFERRED), name))
    rank = pl.col("output").replace_strict(pl.Series(ranked, dtype=pl.Categorical), range(len(ranked)))
    nearby = _within(alerts, _around(minutes))
    rows = nearby.select(*_CHANGES, "duplicate", "file", "count", key=key, rank=rank.cast(pl.UInt16))
    loaded = rows.collect(engine="streaming").with_row_index("number")
    is_duplicate = pl.repeat(False, loaded.height, eager=True).scatter(_copies(loaded), True)
    if len(outputs) > 1 and (logins := _duplicate_logins(nearby)).height:
        is_duplicate.scatter(loaded.join(logins, on=_PLACE, how="semi")["number"], True)
    changed = loaded.filter(is_duplicate != loaded["duplicate"])
    return changed.filter(_MINUTE.is_in(minutes.implode())).select(_CHANGES.names())


def _hash(*parts: pl.Expr) -> pl.Expr:
    return pl.sum_horizontal(part.to_physical().hash(seed) for seed, part in enumerate(parts))


def _copies(rows: pl.DataFrame) -> pl.Series:
    """Outputs round times differently, but two files of one output agree to the microsecond."""
    keys = rows["key"].sort()
    repeated = keys.filter(keys == keys.shift())
    rivals = kept = rows.filter(pl.col("key").is_in(repeated.implode()))
    if rivals.select("file", "rank").n_unique() > rivals["rank"].n_unique():
        kept = _keep_fullest(kept, _hash(pl.col("key"), _TIME, pl.col("rank")), "file")
    if rivals["rank"].n_unique() > 1:
        kept = _keep_fullest(kept, pl.col("key"), "rank")
    return rivals["number"].filter(~rivals["number"].is_in(kept["number"].implode()))


def _keep_fullest(rows: pl.DataFrame, key: pl.Expr, reporter: str) -> pl.DataFrame:
    """For each key, the rows of the reporter that has it most often. On a tie, the lowest reporter wins."""
    rows = rows.with_columns(group=key)
    times = pl.col("count").clip(1).cast(pl.Int64).sum().over("group", reporter)
    rows = rows.with_columns(score=times * (1 << 32) - pl.col(reporter))
    return rows.filter(pl.col("score") == pl.col("score").max().over("group"))


def _duplicate_logins(alerts: pl.LazyFrame) -> pl.DataFrame:
    """fail2ban and Wazuh report sshd's failures again, at their own pace, and some more than once."""
    key = ["site", "source", "target", "minute"]
    failures = alerts.filter(_IS_SSH_FAILURE).with_columns(minute=_MINUTE)
    again = failures.filter(pl.col("format").is_in(_REPEATING_SSHD)).select(*_PLACE, *key).collect(engine="streaming")
    if again.is_empty():
        return again
    own = failures.filter(pl.col("format").is_in(_SSH_SERVERS)).select(key).unique().collect(engine="streaming")
    near = pl.concat(own.with_columns(pl.col("minute") + step * _MARGIN) for step in (-1, 0, 1))
    # fail2ban does not name the machine.
    near = pl.concat([near, near.with_columns(target=pl.lit(None, pl.Categorical))])
    return again.join(near, on=key, how="semi", nulls_equal=True)


def with_changed_flags(rows: pl.DataFrame, changed: pl.Series) -> pl.DataFrame:
    """`changed` has the "row" numbers that `changed_flags` gave for this part."""
    flags = rows["duplicate"]
    return rows.with_columns(flags.clone().scatter(changed, ~flags.gather(changed)))
