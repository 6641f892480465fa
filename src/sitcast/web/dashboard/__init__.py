"""The dashboard: pages that say who needs attention, why, and what comes next."""

from fastapi import APIRouter

from sitcast.web.dashboard import alerts, assets, attackers, now, report, trust, tuning, warnings, why

router = APIRouter(include_in_schema=False)
for _pages in (assets, now, why, alerts, warnings, tuning, trust, attackers, report):
    router.include_router(_pages.router)
