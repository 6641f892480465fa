"""What is known of each source at an origin."""

from dataclasses import dataclass

import numpy as np

from sitcast.blocklist.activity import ActiveHours, Activity, Floats, Ids
from sitcast.blocklist.networks import neighbourhoods

MEMORY = 28 * 24  # hours after which a silent source is forgotten
GROUPS = ("service", "subnet", "provider", "region")
_AGES = np.arange(MEMORY)


@dataclass(frozen=True)
class Features:
    """Of the sources that were active within the memory."""

    sources: Ids
    rate: Floats  # active hours an hour, by fading averages: the guess before anything is learnt
    alerts_an_hour: Floats  # when it is active
    days: Floats  # on which it was active
    hours: Floats
    last_seen: Floats  # hours ago
    columns: dict[str, Floats]


def features_at(activity: Activity, lag: int) -> Features:
    """As they were `lag` hours ago, from earlier rows alone."""
    rows, span = activity.rows.before(lag, MEMORY), min(max(activity.hours - lag, 24), MEMORY)
    firsts, lasts = rows.firsts, rows.lasts
    faded = {half_life: rows.total(_fading(half_life)[rows.age]) for half_life in (2, 8, 48, 120)}
    rate = (_rate(faded[8], 8, span) + _rate(faded[48], 48, span) + _rate(faded[120], 120, span)) / 3

    gaps = -np.diff(rows.age, prepend=np.int16(0))
    gaps[firsts] = 0
    day = rows.age // 24
    is_new_day = np.diff(day, prepend=np.int16(-1)) != 0
    is_new_day[firsts] = True
    hours, days, last_seen = (lasts - firsts + 1).astype(np.float32), rows.total(is_new_day), rows.last_seen[lasts]
    lifetime = rows.last_seen[firsts] - last_seen
    alerts_an_hour = rows.total(rows.alerts * _fading(48)[rows.age]) / faded[48]
    one_hour, one_day = (hours == 1).astype(np.float32), (days == 1).astype(np.float32)

    columns = {
        "rate": np.log(24 * rate),
        "last hours": np.log1p(faded[2]),
        "last day": np.log1p(faded[8]),
        "last days": np.log1p(faded[48]),
        "silence": np.log(last_seen + 0.25),
        "lifetime": np.log1p(lifetime),
        "hours": np.log(hours),
        "one hour": one_hour,
        "one day": one_day,
        "days": np.log1p(rows.total(is_new_day * _fading(72)[day * 24])),
        "alerts": np.log(alerts_an_hour),
        "hosts": np.log(np.bitwise_count(np.bitwise_or.reduceat(rows.host_bits, firsts)), dtype=np.float32),
        "services": np.log(np.bitwise_count(np.bitwise_or.reduceat(rows.service_bits, firsts)), dtype=np.float32),
        "silence over mean gap": np.log1p(last_seen * hours / (lifetime + 24)),
        "silence over longest gap": np.log1p(last_seen / (np.maximum.reduceat(gaps, firsts) + 1)) * (1 - one_hour),
        "same weekday": np.log1p(rows.total(day % 7 == 6)),
        "history": np.full(len(firsts), np.log(np.clip(activity.hours - lag, 12, MEMORY) / 24), np.float32),
        **_of_groups(activity, rows, faded, span),
    }
    # A newcomer has no rhythm of its own yet, so other things tell more about it.
    for name in ("silence", "hosts", "alerts", *(f"{group} returns" for group in GROUPS)):
        columns[f"{name}, if one hour"] = columns[name] * one_hour
    for name in ("silence", "last day"):
        columns[f"{name}, if one day"] = columns[name] * one_day
    return Features(rows.source[firsts], rate, alerts_an_hour, days, hours, last_seen, columns)


def _of_groups(activity: Activity, rows: ActiveHours, faded: dict[int, Floats], span: int) -> dict[str, Floats]:
    """How the others behave that attack the same service, or lie in the same networks."""
    sources = rows.source[rows.firsts]
    weights = activity.weights[sources]
    repeats = np.maximum(faded[120] - _fading(120)[rows.age[rows.firsts]], 0)  # the hours after its first
    share_of_repeats = float((weights @ repeats + 0.5) / (weights @ faded[120] + 1))
    groups = {"service": rows.service[rows.lasts].astype(np.int64)}
    for name, networks in neighbourhoods(activity.keys[sources]).items():
        groups[name] = np.cumsum(np.diff(networks, prepend=networks[:1]) != 0)  # the keys are in order

    columns = {}
    for name, group in groups.items():
        returned, lately, usually = (_of_others(group, weights * each) for each in (repeats, faded[8], faded[120]))
        columns[f"{name} returns"] = np.log((returned + 1) / (usually * share_of_repeats + 1))
        columns[f"{name} activity"] = np.log1p(lately)
        columns[f"{name} trend"] = np.log((24 * _rate(lately, 8, span) + 1) / (24 * _rate(usually, 120, span) + 1))
    return columns


def _of_others(group: Ids, values: Floats) -> Floats:
    """For each source, the sum over its group without it."""
    return np.maximum(np.bincount(group, values).astype(np.float32)[group] - values, 0)


def _fading(half_life: int) -> Floats:
    """The weight of an hour, by its age. The floor keeps sums clear of the slow, denormal numbers."""
    return np.maximum(0.5 ** (_AGES / half_life), 1e-12).astype(np.float32)


def _rate(faded_hours: Floats, half_life: int, span: int) -> Floats:
    """As a share of what a source that was active in every hour of the span would have."""
    return faded_hours / float(_fading(half_life)[:span].sum())
