"""The dashboard: pages that say who needs attention, why, and what comes next."""

from fastapi import APIRouter

router = APIRouter(include_in_schema=False)
