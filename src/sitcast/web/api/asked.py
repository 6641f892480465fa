"""What several routes need of a request."""

from typing import Annotated, cast

from fastapi import Depends, HTTPException, Query, Request

from sitcast.app.live.service import Service
from sitcast.app.live.site import SiteView


async def _service(request: Request) -> Service:
    return cast(Service, request.app.state.service)


TheService = Annotated[Service, Depends(_service)]


async def refuse_unknown_parameters(request: Request) -> None:
    """Or `?lst=7d` and `?level=high` would get an answer to another question."""
    operations = (each for path in request.app.openapi()["paths"].values() for each in path.values())
    own = next(each for each in operations if each["operationId"] == request.scope["route"].name)
    known = [each["name"] for each in own.get("parameters", ()) if each["in"] == "query"]
    if known and (unknown := request.query_params.keys() - known):
        raise HTTPException(400, f"there is no parameter {min(unknown)!r}; choose from {', '.join(sorted(known))}")


async def _views(service: TheService) -> dict[str, SiteView]:
    if service.snapshot is None:
        raise HTTPException(503, "the logs are still being loaded", {"Retry-After": "2"})
    return service.views


Views = Annotated[dict[str, SiteView], Depends(_views)]


async def _view(
    service: TheService, views: Views, site: Annotated[str | None, Query(description="Needed with several.")] = None
) -> SiteView:
    if not views:
        raise HTTPException(404, "no record has arrived yet")
    # No refusal names another site, since it may be passed on to this one's people.
    if site is None and len(service.site_names) > 1:
        raise HTTPException(400, "choose a site with ?site=NAME; /api/v1/sites lists them")
    if site is not None and site not in views:
        known = site in service.site_names
        raise HTTPException(404, "no record of this site has arrived yet" if known else f"there is no site {site!r}")
    return views[site or next(iter(views))]


View = Annotated[SiteView, Depends(_view)]
Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, le=10**9)]
