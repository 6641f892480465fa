"""Numbers and times as people read them."""

from collections.abc import Mapping
from datetime import datetime, timedelta
from operator import itemgetter
from typing import Any


def number(value: float | None) -> str:
    if value is None or value != value:
        return "n/a"
    return f"{value:,.0f}" if abs(value) >= 10 else f"{round(value, 3):.2g}"


def percent(share: float | None) -> str:
    if share is None or share != share:
        return "n/a"
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def count(amount: float, noun: str) -> str:
    return f"{amount:,.0f} {noun}{'' if round(amount) == 1 else 's'}"


def tally(counts: Mapping[str, Any]) -> list[str]:
    """Where the records went, and why their number may differ from that of the alerts."""
    records, alerts, ignored, rejected, merged = itemgetter("records", "alerts", "ignored", "rejected", "merged")(
        counts
    )
    lines = [f"{count(records, 'record')}: {count(alerts, 'alert')}, {ignored:,} ignored, {rejected:,} rejected."]
    surplus = alerts + merged + ignored + rejected - records
    if surplus > 0:
        lines.append(f"Records that stand for repeats, such as 'message repeated', add {count(surplus, 'alert')}.")
    if surplus < 0:
        lines.append(f"Left out by --until or the store's retention: {count(-surplus, 'alert')}.")
    if merged:
        lines.append(f"Merged with a copy from another output: {count(merged, 'alert')}.")
    return lines


def when(moment: datetime) -> str:
    return f"{moment:%a} {moment.day} {moment:%b %Y, %H:%M}"


def lasting(span: timedelta) -> str:
    minutes = span.total_seconds() / 60
    if minutes < 60:
        return count(minutes, "minute")
    return count(minutes / 60, "hour") if minutes < 48 * 60 else count(minutes / 1440, "day")


def ago(age: timedelta) -> str:
    """Whole days or years, so that a log's age reads the same wherever it is told."""
    if age.days >= 730:
        return f"{count(age.days // 365, 'year')} ago"
    return f"{count(age.days, 'day') if age.days else lasting(age)} ago"


def old_logs(age: timedelta) -> str:
    return f"'Now' is the logs' last record, {ago(age)}; `--until now` judges the present."


def last(seconds: float) -> str:
    return "last " + lasting(timedelta(seconds=seconds)).removeprefix("1 ")
