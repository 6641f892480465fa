"""Numbers and times as people read them."""

from datetime import datetime, timedelta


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


def when(moment: datetime) -> str:
    return f"{moment:%a} {moment.day} {moment:%b %Y, %H:%M}"


def lasting(span: timedelta) -> str:
    minutes = span.total_seconds() / 60
    if minutes < 60:
        return count(minutes, "minute")
    return count(minutes / 60, "hour") if minutes < 48 * 60 else count(minutes / 1440, "day")
