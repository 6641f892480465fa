"""The JSON API."""

from fastapi import APIRouter, Depends
from fastapi.security import HTTPBearer

from sitcast.web.api import alerts, attackers, ingest, report, risk, tuning, warnings
from sitcast.web.api.asked import refuse_unknown_parameters
from sitcast.web.api.schemas import Problem

# The guard checks the token; this only puts it into the OpenAPI description.
_token = HTTPBearer(auto_error=False, scheme_name="token", description="Needed unless the server is set to be open.")

router = APIRouter(
    prefix="/api/v1",
    dependencies=[Depends(_token), Depends(refuse_unknown_parameters)],
    responses={status: {"model": Problem, "description": "See `detail`."} for status in ("4XX", "503")},
)
for part in (risk, alerts, warnings, tuning, attackers, report, ingest):
    router.include_router(part.router)
