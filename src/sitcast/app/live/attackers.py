"""Keeps each site's forecast of attackers ready, so that a firewall or a page never waits for one."""

import threading
from dataclasses import dataclass
from datetime import datetime, timedelta
from time import monotonic

from sitcast.app.attackers import forecast_attackers, forecast_notes
from sitcast.app.config.settings import Settings
from sitcast.app.config.sites import never_blocked
from sitcast.app.live.site import SiteView
from sitcast.blocklist.forecast import AttackerForecast
from sitcast.core.grid import DAY
from sitcast.store.alerts import Snapshot

# A forecast is kept for 50 times as long as it took, within these seconds, so that renewing costs 2% of the time.
REST, SHORTEST_REST, LONGEST_REST = 50, 5.0, 600.0
OTHER_HORIZONS = 3  # that are kept ready for a site, beside a day


@dataclass(frozen=True)
class Kept:
    forecast: AttackerForecast
    notes: list[str]
    settings: Settings
    data: tuple[object, datetime]  # the store's version and the site's time
    renew_at: float


class LiveAttackers:
    def __init__(self) -> None:
        self._kept: dict[tuple[str, timedelta], Kept] = {}  # replaced, never changed, so that any thread may read it
        self._making, self.is_renewed = threading.Lock(), False

    def get(self, views: dict[str, SiteView], snapshot: Snapshot, site: str, horizon: timedelta = DAY) -> Kept:
        """It may lag the data by a rest, but never the settings, which say who must not be blocked."""
        kept = self._kept.get((site, horizon))
        is_attended = kept and self.is_renewed and monotonic() < kept.renew_at + LONGEST_REST
        if kept and is_attended and kept.settings is views[site].situation.settings:
            return kept
        return self._up_to_date(views, snapshot, site, horizon)

    def renew(self, views: dict[str, SiteView], snapshot: Snapshot) -> None:
        self.is_renewed = True
        for site, horizon in dict.fromkeys([*((site, DAY) for site in views), *self._kept]):
            kept = self._kept.get((site, horizon))
            if site in views and (kept is None or monotonic() >= kept.renew_at):
                self._up_to_date(views, snapshot, site, horizon)

    def _up_to_date(self, views: dict[str, SiteView], snapshot: Snapshot, name: str, horizon: timedelta) -> Kept:
        site, settings = views[name].situation.site, views[name].situation.settings
        with self._making:
            started, data = monotonic(), (snapshot.version, site.now)
            kept = self._kept.get((name, horizon))
            if kept and kept.settings is settings and kept.data == data:
                return kept
            protected = never_blocked(settings, [view.situation.site.home for view in views.values()])
            forecast = forecast_attackers(site, protected, horizon)
            forecast.past_lists  # noqa: B018 - worked out now, while nobody waits
            rest = min(max(REST * (monotonic() - started), SHORTEST_REST), LONGEST_REST)
            kept = Kept(forecast, forecast_notes(site, forecast), settings, data, monotonic() + rest)
            everything = self._kept | {(name, horizon): kept}
            dropped = [key for key in everything if key[0] == name and key[1] != DAY][:-OTHER_HORIZONS]
            self._kept = {key: each for key, each in everything.items() if key[0] in views and key not in dropped}
            return kept
