"""Counts once an alert that several outputs report. The rule is in docs/inputs.md.

The functions take alerts with three more columns: "origin", an integer for the file or stream that each came from,
and "output" and "finding" as `read_block` gives them. Their result does not depend on the order of the rows.
"""

from collections import Counter
from datetime import timedelta

import polars as pl

from sitcast.readers.fields import FAILED_LOGIN
from sitcast.readers.spool import Spool

ECHOING = ["fail2ban", "wazuh"]  # the formats that report sshd's failures again
_WINDOW_ROWS = 500_000
_MARGIN = timedelta(minutes=1)
_MINUTE = pl.col("time").dt.truncate("1m")
_IDENTITY = ["site", "what", "source", "source_port", "target", "target_port", "host"]
# Of equal accounts, the one that says most is kept.
_PREFERRED = ["suricata-eve", "wazuh-eve", "snort-json", "journald", "syslog-rfc3339", "suricata-fast", "snort-fast"]


def merge(alerts: pl.DataFrame) -> pl.DataFrame:
    """The alerts that remain. An alert's fate depends only on those within two minutes of it, and on its "finding"."""
    return _drop_echoes(_drop_copies(_first_findings(alerts)))


def merge_lazily(alerts: pl.LazyFrame) -> tuple[pl.LazyFrame, Counter[str]]:
    """`merge` in bounded memory, and how many alerts each site lost. Only minutes with several outputs are loaded."""
    dropped: Counter[str] = Counter()
    finding = pl.col("finding")
    versions = alerts.drop_nulls("finding").group_by("finding").len().filter(pl.col("len") > 1)
    if (repeated := versions.collect(engine="streaming")["finding"]).len():
        is_repeated = finding.is_in(repeated.implode()).fill_null(False)
        findings = alerts.filter(is_repeated).collect(engine="streaming")
        firsts = _first_findings(findings)
        alerts = pl.concat([alerts.filter(~is_repeated), firsts.lazy()])
        dropped += _totals(findings) - _totals(firsts)
    contested = _contested_minutes(alerts)
    if contested.is_empty():
        return alerts, dropped
    spool = Spool(alerts.collect_schema())
    for window in contested.partition_by("window"):
        minutes = window["minute"]
        inside = _MINUTE.is_in(minutes.implode())
        near = pl.concat([minutes - _MARGIN, minutes, minutes + _MARGIN]).unique()
        span = pl.col("time").is_between(minutes[0] - _MARGIN, minutes[-1] + 2 * _MARGIN)
        loaded = alerts.filter(span).filter(_MINUTE.is_in(near.implode())).collect(engine="streaming")
        kept = _drop_echoes(_drop_copies(loaded)).filter(inside)
        dropped += _totals(loaded.filter(inside)) - _totals(kept)
        spool.add(kept)
    return pl.concat([alerts.filter(~_MINUTE.is_in(contested["minute"].implode())), spool.scan()]), dropped


def _totals(alerts: pl.DataFrame) -> Counter[str]:
    return Counter(dict(alerts.group_by("site").agg(pl.col("count").cast(pl.Int64).sum()).iter_rows()))


def _contested_minutes(alerts: pl.LazyFrame) -> pl.DataFrame:
    """The minutes with another output's alerts in or next to them, in numbered windows of bounded size."""
    counts = alerts.group_by("origin", "output", minute=_MINUTE).len().collect(engine="streaming")
    minute = pl.col("minute")
    near = pl.concat(counts.with_columns(minute + step * _MARGIN) for step in (-1, 0, 1))
    shared = near.unique(["minute", "origin", "output"]).filter(minute.is_duplicated())
    sizes = counts.join(shared, on="minute", how="semi").group_by("minute").agg(pl.col("len").sum()).sort("minute")
    return sizes.select("minute", window=pl.col("len").cast(pl.Int64).cum_sum() // _WINDOW_ROWS)


def _first_findings(alerts: pl.DataFrame) -> pl.DataFrame:
    is_finding = pl.col("finding").is_not_null()
    versions = alerts.filter(is_finding).sort("time", "origin", "severity", pl.col("signature").cast(pl.String))
    return pl.concat([alerts.filter(~is_finding), versions.unique(["site", "finding"], keep="first")])


def _drop_copies(alerts: pl.DataFrame) -> pl.DataFrame:
    # Outputs round times differently, but two files of one output agree to the microsecond.
    rank = pl.col("output").cast(pl.String).replace_strict(_PREFERRED, range(len(_PREFERRED)), default=len(_PREFERRED))
    order = alerts.select(pl.col("output").unique()).sort(rank, pl.col("output").cast(pl.String)).with_row_index("rank")
    keyed = alerts.join(order, on="output").with_columns(
        what=pl.coalesce("finding", "rule", "signature"), second=pl.col("time").dt.truncate("1s")
    )
    if keyed.select("origin", "rank").n_unique() > order.height:
        keyed = _keep_fullest(keyed, [*_IDENTITY, "time", "rank"], "origin")
    if order.height > 1:
        keyed = _keep_fullest(keyed, [*_IDENTITY, "second"], "rank")
    return keyed.select(alerts.columns)


def _keep_fullest(alerts: pl.DataFrame, key: list[str], teller: str) -> pl.DataFrame:
    """For each key, the rows of the teller that reports it most often; of those, the lowest teller's."""
    alerts = alerts.with_columns(key=pl.struct(key).hash())
    told = pl.col("count").cast(pl.Int64).sum().over("key", teller)
    alerts = alerts.with_columns(score=told * (1 << 32) - pl.col(teller))
    return alerts.filter(pl.col("score") == pl.col("score").max().over("key"))


def _drop_echoes(alerts: pl.DataFrame) -> pl.DataFrame:
    """fail2ban and Wazuh report sshd's failures at their own pace, and some more than once."""
    failure = (pl.col("category") == FAILED_LOGIN) & (pl.col("service") == "ssh")
    tries = (
        alerts.filter(failure, pl.col("format") == "sshd").select("site", "source", "target", minute=_MINUTE).unique()
    )
    if tries.is_empty():
        return alerts
    near = pl.concat(tries.with_columns(pl.col("minute") + step * _MARGIN) for step in (-1, 0, 1))
    # fail2ban does not name the machine.
    near = pl.concat([near, near.with_columns(target=pl.lit(None, pl.Categorical))]).unique()
    heard = alerts.with_columns(minute=_MINUTE).join(
        near.with_columns(heard=True), on=["site", "source", "target", "minute"], how="left", nulls_equal=True
    )
    echo = pl.col("heard") & failure & pl.col("format").is_in(ECHOING)
    return heard.filter(~echo.fill_null(False)).select(alerts.columns)
