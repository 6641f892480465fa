"""Previews of mutes and known events, made in the background for the dashboard and the API."""

from sitcast.app.live.background import BackgroundJobs, Job
from sitcast.app.live.service import Service
from sitcast.app.views.mute import alert_counts, preview_from_store
from sitcast.app.views.situation import Situation
from sitcast.risk.settings import Mute
from sitcast.store.service.tuning import Rule

_previews = BackgroundJobs()


def preview_job(service: Service, situation: Situation, rule: Rule, as_of: int | str) -> Job:
    """`as_of` is the site's number of alerts when the preview was asked for. The same number gives the same job."""
    site, settings, folder = situation.site, situation.settings, service.store.folder
    if isinstance(rule, Mute):
        # An expiry that lies ahead changes nothing in the past.
        expires = rule.expires if rule.expires and rule.expires < site.now else None
        rule = rule.model_copy(update={"reason": "", "expires": expires})
    key = folder, repr((rule, site.site, settings.warnings)), str(as_of)
    return _previews.ask(key, preview_from_store, folder, settings, site.site, site.now, rule, alert_counts(site))
