"""Warnings, and the addresses behind them."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import PlainTextResponse

from sitcast.app.live.service import Service
from sitcast.app.sites import never_blocked
from sitcast.store.state import StoredWarning
from sitcast.warn import evidence
from sitcast.web.api import schemas
from sitcast.web.api.asked import Limit, Offset, TheService, Views

router = APIRouter(tags=["warnings"])


@router.get("/warnings", response_model=list[StoredWarning])
def warnings(
    service: TheService,
    site: str | None = None,
    is_open: Annotated[bool | None, Query(alias="open")] = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Any:
    """Newest first."""
    _check_site(service, site)
    return service.warnings(site=site, is_open=is_open, limit=limit, offset=offset)


@router.get("/warnings/{warning_id}", response_model=StoredWarning)
def warning(service: TheService, warning_id: str) -> Any:
    for found in service.warnings(warning_id=warning_id):
        return found
    raise HTTPException(404, f"there is no warning {warning_id!r}")


@router.post("/warnings/{warning_id}/acknowledge", response_model=StoredWarning)
def acknowledge(service: TheService, warning_id: str, said: schemas.Acknowledgement) -> Any:
    """Says who is looking into it. The warning stays open until its cause has passed."""
    service.acknowledge(warning_id, said.name, said.note)
    return warning(service, warning_id)


@router.get("/block-list", response_model=list[str], responses={200: {"content": {"text/plain": {}}}})
def block_list(
    service: TheService,
    views: Views,
    site: str | None = None,
    ids: Annotated[list[str] | None, Query(alias="warning", description="Default: the open ones.")] = None,
    layout: Annotated[Literal["json", "text"], Query(alias="format")] = "json",
) -> Any:
    """The outside addresses behind surges. Home networks and `[warnings] allow` are never listed."""
    _check_site(service, site)
    situations = [view.situation for name, view in views.items() if site in (None, name)]
    if unknown := set(ids or ()) - {episode.id for each in situations for episode in each.episodes}:
        raise HTTPException(404, f"there is no warning {min(unknown)!r} in the last eight weeks")
    never = never_blocked(service.config.settings, [view.situation.site.home for view in views.values()])
    addresses: set[str] = set()
    for each in situations:
        chosen = [one for one in each.episodes if (one.id in ids if ids else one.resolved is None)]
        addresses.update(evidence.block_list(each.site, chosen, never))
    listed = sorted(addresses)
    return listed if layout == "json" else PlainTextResponse("".join(f"{address}\n" for address in listed))


def _check_site(service: Service, site: str | None) -> None:
    """A mistyped name must not read as "all is well"."""
    if site is not None and service.snapshot and site not in service.views:
        raise HTTPException(404, f"there is no site {site!r}")
