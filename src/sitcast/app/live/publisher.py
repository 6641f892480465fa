"""Writes down each change of a warning, and queues its messages in the same transaction."""

from collections.abc import Callable, Sequence
from datetime import datetime
from time import monotonic
from typing import Any

from sitcast.app.deliver import channels_for
from sitcast.app.settings import Settings
from sitcast.risk.assessment import Assessment
from sitcast.store import outbox, state
from sitcast.warn.describe import describe
from sitcast.warn.state import Episode

Stage = tuple[int, bool]  # escalations so far, and whether it has resolved
REFRESH_SECONDS = 15  # at least, between fresh descriptions of an open warning; longer if they take long


def _stage(warning: dict[str, Any]) -> Stage:
    return len(warning["escalations"]), warning["resolved"] is not None


class Publisher:
    def __init__(self, stored: Sequence[dict[str, Any]], link: Callable[[str], str | None]) -> None:
        self.stages = {warning["id"]: _stage(warning) for warning in stored}
        self.paged = {warning["id"] for warning in stored if warning["paged"]}
        self._link, self._refresh_at = link, 0.0
        self._retracted: set[str] = set()

    def pending(
        self, site: Assessment, episodes: Sequence[Episode], settings: Settings
    ) -> list[tuple[Episode, dict[str, Any]]]:
        """The warnings that have moved on, described. Now and then the open ones too, since their figures grow."""
        moved = [
            each for each in episodes if self.stages.get(each.id) != (len(each.levels) - 1, each.resolved is not None)
        ]
        started = monotonic()
        due = moved or [each for each in episodes if each.resolved is None and started >= self._refresh_at]
        described = describe(site, due, settings.warnings)
        if due:
            self._refresh_at = monotonic() + max(REFRESH_SECONDS, 20 * (monotonic() - started))
        return list(zip(due, described, strict=True))

    def write(
        self,
        db: state.Db,
        episode: Episode,
        warning: dict[str, Any],
        settings: Settings,
        live_since: int | None,
        wall: datetime,
    ) -> bool:
        """Returns whether the warning has been paged. What came before `live_since` is history, and pages nobody."""
        warning = warning | {"url": self._link(episode.id)}
        paged, (escalations, resolved) = episode.id in self.paged, self.stages.get(episode.id, (-1, False))
        events: list[outbox.Event] = []
        if len(episode.levels) - 1 > escalations and live_since is not None and episode.levels[-1][0] >= live_since:
            events.append("escalated" if paged else "opened")
            paged = True
        if paged and episode.resolved is not None and not resolved:
            events.append("resolved")
        state.save_warning(db, warning, paged=paged)
        for event in events:
            said = warning if event == "resolved" else warning | {"resolved": None}
            outbox.enqueue(db, channels_for(settings, said), event, said, wall)
        return paged

    def committed(self, warning: dict[str, Any], *, paged: bool) -> None:
        self.stages[warning["id"]] = _stage(warning)
        if paged:
            self.paged.add(warning["id"])

    def retract(self, ids: set[str]) -> None:
        """For warnings that only a partly loaded history gave rise to."""
        self._retracted |= ids
        self.stages = {key: stage for key, stage in self.stages.items() if key not in ids}

    def write_retractions(self, db: state.Db) -> None:
        for warning_id in self._retracted - self.stages.keys():
            state.forget_warning(db, warning_id)
