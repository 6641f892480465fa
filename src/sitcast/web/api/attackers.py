"""Who will be back, and the list that firewalls fetch."""

from datetime import datetime, timedelta
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, HTTPException, Query
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field

from sitcast.app.attackers import findings, one_source
from sitcast.app.live.attackers import Kept
from sitcast.blocklist.forecast import DEFAULT_SIZE
from sitcast.blocklist.record import Record
from sitcast.core.grid import parse_duration
from sitcast.render import block_lists
from sitcast.web.api.asked import TheService, View

router = APIRouter(tags=["attackers"])


class Attacker(BaseModel):
    source: str = Field(description="An address, or the /64 of an IPv6 source that has used several.")
    chance: float = Field(description="That it attacks within the horizon.")
    expected_hours: float = Field(description="In which it will be active.")
    expected_alerts: float
    last_seen: datetime
    expires: datetime
    why: str


class OutsideSource(Attacker):
    never_listed: str | None = Field(description="The safety rule that keeps it off every list.")


class Attackers(BaseModel):
    origin: datetime
    expires: datetime
    size: int
    sources: int = Field(description="The outside sources of the last 28 days.")
    never_listed: dict[str, int] = Field(description="How many of them each safety rule keeps off the list.")
    record: Record | None = Field(description="How lists of this size would have done on earlier days.")
    attackers: list[Attacker]
    notes: list[str]


def _kept(
    service: TheService, view: View, horizon: Annotated[str, Query(description="From 1h to 7d.")] = "24h"
) -> Kept:
    return service.attackers(view.situation.site.site.name, parse_duration(horizon))


Forecast = Annotated[Kept, Depends(_kept)]


@router.get("/attackers", response_model=Attackers)
def attackers(kept: Forecast, size: Annotated[int, Query(ge=1, le=10_000)] = DEFAULT_SIZE) -> Any:
    """The outside sources that are most worth blocking, best first, with the record of such a list."""
    return findings(kept.forecast, size) | {"notes": kept.notes}


@router.get("/attackers/{address:path}", response_model=OutsideSource)
def attacker(kept: Forecast, address: str) -> Any:
    """One outside source, whether it is listed or not."""
    if found := one_source(kept.forecast, address):
        return found
    raise HTTPException(404, f"{address!r} is no outside address that has attacked in the last 28 days")


@router.get("/firewall-list", response_class=PlainTextResponse)
def firewall_list(
    service: TheService,
    kept: Forecast,
    size: Annotated[int, Query(ge=1, le=100_000)] = DEFAULT_SIZE,
    layout: Annotated[Literal["text", "nft"], Query(alias="format")] = "text",
) -> str:
    """The same list for a firewall. The `list_token` allows this and nothing else."""
    if service.is_loading:  # the logins and calls that keep a source off the list may be still unread
        raise HTTPException(503, "the logs are still being loaded", {"Retry-After": "10"})
    forecast = kept.forecast
    left = min(max(forecast.expires - service.clock(), timedelta(0)), forecast.horizon)
    if layout == "nft":
        return block_lists.as_nftables(forecast.entries(size), left)
    if not left:
        return f"# The logs have ended, and their last list expired at {forecast.expires:%Y-%m-%d %H:%M %Z}.\n"
    return block_lists.as_text(forecast.entries(size))
