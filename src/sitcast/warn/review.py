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
from sitcast.risk.tree import NETWORK, between, engine_for
from sitcast.warn.budget import clusters
from sitcast.warn.episodes import COOLDOWN
from sitcast.warn.evidence import cells_behind
from sitcast.warn.meanings import with_meanings
from sitcast.warn.state import Episode

NOISY_SHARE = 0.05  # of all alerts
LEAST_RISK_SHARE = 0.01  # muting a rule with less, that has raised no warning, would change nothing
_NETWORK = (None, None)


def level_crossings(site: Assessment, episodes: Sequence[Episode], level: str, start: int) -> list[dict[str, Any]]:
    """Each time from bucket `start` that the network rose to the level, and how early a warning had opened."""
    risk = site.tree.dense(np.array([NETWORK]), "risk", 0, site.length)[0]
    reached = np.flatnonzero(risk >= site.all_thresholds[:, LEVELS.index(level) - 1])
    rises = clusters(reached, site.buckets(COOLDOWN))
    found = []
    for bucket in rises[rises >= start].tolist():
        since, until = site.edges[bucket : bucket + 2].tolist()
        opened = (each for each in episodes if each.kind in ("surge", "outlook") and each.opened < until)
        standing = [each for each in opened if (each.resolved or until) > since]
        cells = between(site.cells, bucket, bucket + 1)
        host, signature = (contributions(cells, part)[part][0] for part in ("host", "signature"))
        foretold = [each for each in standing if _foretells(each, host, signature)]
        # A warning on something else is credited only with the rise that it took in, and with no lead.
        covering = (each for each in standing if each.until >= until and (host in each.hosts or _NETWORK in each.nodes))
        first = foretold[0] if foretold else next(covering, None)
        lead = first and round(max(since - first.opened, 0) * MICROSECOND / HOUR, 2) * bool(foretold)
        found.append({"time": site.iso(since), "risk": risk[bucket], "warning": first and first.id, "lead_hours": lead})
    return found


def _foretells(episode: Episode, host: str, signature: str) -> bool:
    """Whether it is about the host or the signature that leads a bucket's risk."""
    if episode.kind == "surge":
        return episode.signatures[0] == signature or (episode.paged and episode.hosts[:1] == [host])
    return host in episode.hosts or not episode.hosts


def noisy_rules(site: Assessment, episodes: Sequence[Episode], most: int = 5) -> list[dict[str, Any]]:
    """Candidates for a mute: rules below high severity that fire on most days, and often or into warnings.

    None is part of a running attack, or can be a sign of a break-in.
    """
    labels = "signature", "rule", "category", "tags", "severity", "muted"
    daily = site.cells.lazy().filter(~pl.col("muted")).group_by(*labels, day=pl.col("bucket") // site.buckets(DAY))
    cells = daily.agg(pl.col("risk", "count").sum()).collect(engine=engine_for(site.cells))
    days = dict(cells.group_by("signature").agg(pl.col("day").n_unique()).iter_rows())
    total, watched = int(cells["count"].sum()), cells["day"].n_unique()
    rules = contributions(cells, "signature").filter(~pl.col("severity").is_in(["high", "critical"]))
    signs = with_meanings(site, cells).filter(pl.col("outcome").is_in(["success", "weak sign"]))
    running = [each for each in episodes if each.kind == "surge" and each.news and each.resolved is None]
    spared = pl.concat(part["signature"] for part in (signs, *(cells_behind(site, each) for each in running)))
    rules = rules.filter(~pl.col("signature").is_in(spared.unique().cast(pl.String).implode()))
    found = []
    for rule in rules.sort("alerts", descending=True, maintain_order=True).head(10 * most).iter_rows(named=True):
        warnings = sum(episode.signatures[:1] == [rule["signature"]] for episode in episodes)
        is_loud = rule["alerts"] >= NOISY_SHARE * total and (rule["share"] >= LEAST_RISK_SHARE or warnings)
        if 2 * days[rule["signature"]] > watched and (is_loud or warnings > 1):
            mute = {"signature": rule["rule"] or rule["signature"], "site": site.site.name, "reason": "noisy rule"}
            snippet = config_lines("mute", mute)
            found.append(rule | {"share_of_alerts": rule["alerts"] / total, "warnings": warnings, "mute": snippet})
    return found[:most]


def config_lines(section: str, fields: dict[str, Any]) -> str:
    """A mute or an event as lines for the config file. JSON's string escapes are TOML's too, but for DEL."""
    quoted = {key: json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f") for key, value in fields.items()}
    return "\n".join([f"[[{section}]]", *(f"{key} = {value}" for key, value in quoted.items())])
