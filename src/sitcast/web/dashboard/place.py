"""The part of a site and the time that an address names. The drill-down and the list of alerts share it."""

from dataclasses import dataclass, replace
from typing import Any

from sitcast.app.views.scope import NAMED, PARTS, Scope, host_called
from sitcast.app.views.warning_scope import pairs_behind
from sitcast.risk.assessment import Assessment
from sitcast.web.dashboard.visit import Missing, Visit


@dataclass(frozen=True)
class Place:
    scope: Scope
    time: dict[str, str]  # `last`, or `start` and `end`, as they were written
    warning: dict[str, Any] | None  # whose alerts alone are shown

    @property
    def is_zoomed(self) -> bool:
        return "start" in self.time or "end" in self.time

    @property
    def parameters(self) -> dict[str, str | None]:
        return {**self.scope.given, "warning": self.warning["id"] if self.warning else None, **self.time}

    def trail(self, visit: Visit, **kept: str | None) -> list[dict[str, str]]:
        """The steps from the network down to here."""
        given, path = self.scope.given, replace(self, scope=Scope()).parameters | kept
        trail = [{"name": "Network", "link": visit.url("/why", **path)}]
        for part in PARTS:
            if part in given:
                path |= {part: given[part]} | ({"rule": self.scope.rule} if part == "signature" else {})
                trail.append({"name": given[part], "link": visit.url("/why", **path)})
        return trail

    def file_name(self, site: Assessment, start: int, end: int) -> str:
        parts = [value[:40] for value in self.scope.given.values() if value] or ["network"]
        return "-".join([*parts, *(f"{site.moment(time):%Y%m%dT%H%M}" for time in (start, end))])


def place_asked(visit: Visit, *, any_host: bool = False) -> Place:
    """`any_host` allows one that has had no alert, which may still have context records."""
    situation, query = visit.view.situation, visit.query
    named = {name: query[name] for name in NAMED if name in query}
    if host := named.get("host"):
        named["host"] = host_called(situation.site, host)
    if not any_host and (named.get("host"), None) not in situation.site.tree:
        raise Missing(f"no alert has been charged to a host {host!r}")
    warning = None
    if wanted := query.get("warning"):
        warning = next(iter(visit.warnings(warning_id=wanted)), None)
        if warning is None:
            raise Missing(f"there is no warning {wanted!r}")
    scope = Scope(**named, pairs=pairs_behind(situation, warning) if warning else None)
    return Place(scope, {key: query[key] for key in ("last", "start", "end") if query.get(key)}, warning)
