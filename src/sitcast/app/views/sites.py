"""Sites, with those that need someone first."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from sitcast.app.views.drivers import drivers
from sitcast.app.views.now import known, now
from sitcast.app.views.scope import recent
from sitcast.app.views.situation import Situation
from sitcast.app.views.trust import silent_sensors
from sitcast.risk.levels import LEVELS
from sitcast.risk.tree import NETWORK

# A site that cannot be seen comes before one that is known to be well.
_URGENCY = (*LEVELS[:3], "unknown", *LEVELS[3:])
_SURPRISE = (None, "usual", "above", "far above")


def ranked_sites(
    sites: Iterable[tuple[Situation, dict[str, Any] | None, Sequence[dict[str, Any]]]],
) -> list[dict[str, Any]]:
    """From each site's situation, outlook and open warnings. Intrusions come first, then the worst level."""
    rows = sorted((_summary(*each) for each in sites), key=lambda row: row["site"])
    return sorted(rows, key=_urgency, reverse=True)


def _urgency(row: dict[str, Any]) -> tuple[float, ...]:
    worst = max(map(_URGENCY.index, filter(None, (row["level"], row["warning_level"]))))
    return row["intrusions"] > 0, worst, row["open_warnings"], _SURPRISE.index(row["unusual"]), row["risk"] or 0


def _summary(
    situation: Situation, outlook: dict[str, Any] | None, warnings: Sequence[dict[str, Any]]
) -> dict[str, Any]:
    site, present = situation.site, now(situation)
    levels = [each["level"] for each in warnings]
    return {
        "site": site.site.name,
        "zone": site.site.zone,
        **{key: present[key] for key in ("time", "level", "risk", "unusual")},
        "open_warnings": len(levels),
        "intrusions": sum(each["kind"] == "intrusion" for each in warnings),
        "warning_level": max(levels, key=LEVELS.index, default=None),
        "chance_of_high": outlook["chances"][0]["high"] if outlook and outlook["chances"] else None,
        "riskiest_host": next((row["host"] for row in drivers(site, "host", *recent(site), 1)["rows"]), None),
        "silent_sensors": len(silent_sensors(site)),
        "recent_risk": list(map(known, site.values(np.array([NETWORK]), "risk", *recent(site))[0])),
    }
