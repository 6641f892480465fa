"""Small sites built alert by alert."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np
import polars as pl

from sitcast.app.config.settings import Settings
from sitcast.app.views.situation import Situation
from sitcast.core.alerts import ALERT_SCHEMA
from sitcast.risk.assessment import Assessment
from sitcast.risk.settings import Site
from sitcast.warn.describe import describe

MONDAY = datetime(2026, 3, 2, tzinfo=UTC)
HOUR = timedelta(hours=1)
DEFAULTS = {
    "site": "default",
    "sensor": "ids",
    "signature": "probe",
    "severity": "medium",
    "action": "allowed",
    "protocol": "tcp",
    "source": "203.0.113.9",
    "source_port": 50000,
    "target": "10.0.0.1",
    "target_port": 80,
    "count": 1,
}


def at(hours):
    return MONDAY + hours * HOUR


def alert(hours=0.0, **fields):
    return DEFAULTS | {"time": at(hours)} | fields


def frames(alerts):
    table = pl.DataFrame(alerts, schema=ALERT_SCHEMA)
    activity = table.select(pl.col("site", "sensor").cast(pl.String), pl.col("time").dt.truncate("1m")).unique()
    return table.lazy(), activity


def assessed(alerts, step=HOUR, now=None, **site):
    return Assessment.of(*frames(alerts), Site("default", **site), step, now)


def series(site, host=None, service=None, measure="risk"):
    assert (host, service) in site.tree
    return site.values(site.tree.numbers([(host, service)]), measure)[0].tolist()


def office(days, seed=0, hosts=3, shift_from=None):
    """Low alerts in office hours on weekdays, over a trickle. From hour `shift_from` the day starts an hour early."""
    rng, alerts = np.random.default_rng(seed), []
    for hour in range(days * 24):
        clock = hour + (shift_from is not None and hour >= shift_from)
        rate = 60 if 8 <= clock % 24 < 18 and clock // 24 % 7 < 5 else 6
        for quarter, count in enumerate(rng.poisson(rate / 4, 4)):
            target = f"10.0.0.{1 + quarter % hosts}"
            fields = {"signature": "policy", "severity": "low", "target": target, "source": f"198.51.100.{hour % 50}"}
            alerts += [alert(hour + quarter / 4, count=int(count), **fields)] * bool(count)
    return alerts


def warnings_of(alerts, settings=None, kind=None, **site):
    settings = Settings.model_validate(settings or {})
    situation = Situation.replayed(settings, assessed(alerts, mutes=settings.mute, events=settings.event, **site))
    found = describe(situation.site, situation.episodes, settings.warnings)
    return [warning.model_dump() for warning in found if kind in (None, warning.kind)]


def as_eve(alerts):
    priorities = {"high": 1, "medium": 2, "low": 3}
    records = (
        {
            "timestamp": each["time"].strftime("%Y-%m-%dT%H:%M:%S.%f%z"),
            "event_type": "alert",
            "src_ip": each["source"],
            "src_port": each["source_port"],
            "dest_ip": each["target"],
            "dest_port": each["target_port"],
            "proto": "TCP",
            "alert": {
                "action": each["action"],
                "gid": 1,
                "signature_id": each.get("sid", 1),
                "signature": each["signature"],
                "category": each.get("category", "Misc activity"),
                "severity": priorities[each["severity"]],
            },
        }
        for each in sorted(alerts, key=lambda each: each["time"])
        for _ in range(each["count"])
    )
    return "".join(json.dumps(record) + "\n" for record in records)
