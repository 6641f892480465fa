"""What was read."""

from collections import Counter
from dataclasses import asdict
from typing import Any, Unpack
from zoneinfo import ZoneInfo

import polars as pl

from sitcast.app.io.logs import LogOptions, Logs, Paths, open_logs
from sitcast.core.alerts import SEVERITIES
from sitcast.risk.assessment import prepare, with_machines
from sitcast.risk.charge import UNASSIGNED


def inspect(paths: Paths = (), **options: Unpack[LogOptions]) -> dict[str, Any]:
    """Accounts for every record of the logs: alerts by severity and host, ignored records, and the first rejects."""
    logs = open_logs(paths, **options)
    hosts: Counter[str] = Counter()
    severity = dict.fromkeys([*SEVERITIES[1:], "unrated"], 0)
    times, notes, sensors, muted, unassigned = [], logs.reading_notes(), [], 0, 0
    for site, alerts, activity in logs.sites():
        prepared, home = prepare(alerts, with_machines(site, alerts))
        time = pl.col("time")
        totals = prepared.group_by("host", "severity", "muted").agg(
            pl.col("count").cast(pl.Int64).sum(), first=time.min(), last=time.max()
        )
        table = totals.collect(engine="streaming")
        prefix = logs.prefix(site)
        by_host = dict(table.group_by("host").agg(pl.col("count").sum()).iter_rows())
        unassigned += by_host.pop(UNASSIGNED, 0)
        hosts.update({prefix + host: count for host, count in by_host.items()})
        for level, count in table.group_by("severity").agg(pl.col("count").sum()).iter_rows():
            severity[level] += count
        muted += int(table.filter("muted")["count"].sum())
        times += table.select(pl.col("first").min(), pl.col("last").max()).drop_nulls().rows()
        notes += filter(None, [home.note])
        sensors += [prefix + sensor for sensor in activity["sensor"].unique().sort()]
    zone = ZoneInfo(logs.settings.tz)
    return {
        "alerts": sum(severity.values()),
        **account(logs),
        "first": min(times)[0].astimezone(zone).isoformat() if times else None,
        "last": max(last for _, last in times).astimezone(zone).isoformat() if times else None,
        "severity": severity,
        "muted": muted,
        "unassigned": unassigned,
        "hosts": dict(sorted(hosts.items(), key=lambda entry: (-entry[1], entry[0]))),
        "sensors": sensors,
        "notes": notes,
    }


def account(logs: Logs) -> dict[str, Any]:
    reading = logs.own_reading
    return {
        **{key: sum(getattr(file, key) for file in reading.files) for key in ("records", "ignored", "rejected")},
        "merged": reading.merged,
        "files": [asdict(file) | {"formats": list(file.formats)} for file in reading.files],
        "rejects": [asdict(reject) for reject in reading.rejects],
    }
