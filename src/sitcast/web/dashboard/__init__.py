"""The dashboard: pages that say who needs attention, why, and what comes next."""

from fastapi import APIRouter

from sitcast.web.dashboard import assets, attackers, mute, now, trust, warnings, why

router = APIRouter(include_in_schema=False)
for _pages in (assets, now, why, warnings, mute, trust, attackers):
    router.include_router(_pages.router)
