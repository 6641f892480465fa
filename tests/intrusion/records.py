"""Made-up records about one host, timed in minutes."""

import polars as pl
from made_sites import HOUR, alert, frames

from sitcast.intrusion.finder import IntrusionFinder
from sitcast.risk.assessment import Assessment
from sitcast.risk.settings import Site

VICTIM = "10.0.0.1"
CONTROL, EXPLOIT = "ET MALWARE Example CnC Beacon", "ET EXPLOIT Example Remote Code Execution"


def called(minutes, signature, **fields):
    ends = {"source": VICTIM, "source_port": 50000, "target": "198.51.100.7", "target_port": 443}
    return alert(minutes / 60, signature=signature, **ends | fields)


def logged(minutes, signature, **fields):
    """By the host itself. With a count of 0, it is context."""
    no_packet = dict.fromkeys(["source", "source_port", "target", "target_port", "protocol"])
    return alert(minutes / 60, signature=signature, **no_packet | {"host": VICTIM} | fields)


def login(minutes, source="203.0.113.9", guessed=False, signature="SSH login with a password"):
    signature = "SSH login succeeded after failures" if guessed else signature
    return logged(minutes, signature, source=source, user="ann", count=int(guessed))


def tries(count, step=1, start=0, **fields):
    fields = {"source": "203.0.113.9", "user": "ann"} | fields
    return [logged(start + number * step, "SSH login failed", **fields) for number in range(count)]


def site_of(records, now=None, **site):
    rows, activity = frames(records)
    alerts, context = rows.filter(pl.col("count") > 0), rows.filter(pl.col("count") == 0)
    return Assessment.of(alerts, activity, Site("default", **site), HOUR, now, context)


def found(records, **site):
    return IntrusionFinder().find(site_of(records, **site))
