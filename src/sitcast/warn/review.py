"""How well past warnings served, and which rules made the most noise."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from sitcast.core.grid import DAY, HOUR, MICROSECOND
from sitcast.risk.assessment import Assessment
from sitcast.risk.contributions import contributions
from sitcast.risk.levels import LEVELS
from sitcast.risk.tree import NETWORK, engine_for
from sitcast.warn.budget import clusters
from sitcast.warn.episodes import COOLDOWN
from sitcast.warn.state import Episode

NOISY_SHARE = 0.05  # of all alerts


def level_crossings(site: Assessment, episodes: Sequence[Episode], level: str, start: int) -> list[dict[str, Any]]:
    """Each time from bucket `start` that the network rose to the level, and how early a warning had opened."""
    risk = site.tree.dense(np.array([NETWORK]), "risk", 0, site.length)[0]
    reached = np.flatnonzero(risk >= site.all_thresholds[:, LEVELS.index(level) - 1])
    rises = clusters(reached, site.buckets(COOLDOWN))
    found = []
    for bucket in rises[rises >= start]:
        since, until = map(int, site.edges[bucket : bucket + 2])
        standing = (each for each in episodes if each.kind != "silence" and (each.resolved or until) > since)
        first = next((each for each in standing if each.opened < until), None)
        lead = first and round(max(since - first.opened, 0) * MICROSECOND / HOUR, 2)
        found.append({"time": site.iso(since), "risk": risk[bucket], "warning": first and first.id, "lead_hours": lead})
    return found


def noisy_rules(site: Assessment, episodes: Sequence[Episode], most: int = 5) -> list[dict[str, Any]]:
    """Candidates for a mute: rules below high severity that fire on most days, and often or into warnings."""
    labels = "signature", "rule", "category", "severity", "muted"
    daily = site.cells.lazy().filter(~pl.col("muted")).group_by(*labels, day=pl.col("bucket") // site.buckets(DAY))
    cells = daily.agg(pl.col("risk", "count").sum()).collect(engine=engine_for(site.cells))
    days = dict(cells.group_by("signature").agg(pl.col("day").n_unique()).iter_rows())
    total, watched = int(cells["count"].sum()), cells["day"].n_unique()
    rules = contributions(cells, "signature").filter(~pl.col("severity").is_in(["high", "critical"]))
    found = []
    for rule in rules.sort("alerts", descending=True, maintain_order=True).head(10 * most).iter_rows(named=True):
        warnings = sum(episode.signatures[:1] == [rule["signature"]] for episode in episodes)
        if 2 * days[rule["signature"]] >= watched and (rule["alerts"] >= NOISY_SHARE * total or warnings > 1):
            mute = {"signature": rule["rule"] or rule["signature"], "site": site.site.name, "reason": "noisy rule"}
            snippet = config_lines("mute", mute)
            found.append(rule | {"share_of_alerts": rule["alerts"] / total, "warnings": warnings, "mute": snippet})
    return found[:most]


def config_lines(section: str, fields: dict[str, Any]) -> str:
    """A mute or an event as lines for the config file. JSON's string escapes are TOML's too, but for DEL."""
    quoted = {key: json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f") for key, value in fields.items()}
    return "\n".join([f"[[{section}]]", *(f"{key} = {value}" for key, value in quoted.items())])
