"""Warnings, and the addresses behind them."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query
from fastapi.responses import PlainTextResponse

from sitcast.app import attackers
from sitcast.app.config.sites import never_blocked
from sitcast.app.live.service import Service
from sitcast.app.views.break_ins import break_ins
from sitcast.core.warning import Kind
from sitcast.store.service import verdicts
from sitcast.store.service.actions import ActionKind
from sitcast.web.api import schemas
from sitcast.web.api.asked import Limit, Offset, TheService, View, Views

router = APIRouter(tags=["warnings"])


@router.get("/warnings", response_model=list[schemas.HandledWarning])
def warnings(
    service: TheService,
    site: str | None = None,
    is_open: Annotated[bool | None, Query(alias="open")] = None,
    kind: Kind | None = None,
    limit: Limit = 100,
    offset: Offset = 0,
) -> Any:
    """Newest first."""
    _check_site(service, site)
    return service.warnings(site=site, is_open=is_open, kind=kind, limit=limit, offset=offset)


@router.get("/warnings/{warning_id}", response_model=schemas.HandledWarning)
def warning(service: TheService, warning_id: str) -> Any:
    for found in service.warnings(warning_id=warning_id):
        return found
    raise HTTPException(404, f"there is no warning {warning_id!r}")


@router.post("/warnings/{warning_id}/acknowledge", response_model=schemas.HandledWarning)
def acknowledge(service: TheService, warning_id: str, said: schemas.Noted) -> Any:
    """Says who is looking into it. The warning stays open, and asks for attention again if it escalates."""
    return _act(service, warning_id, "acknowledge", said)


@router.post("/warnings/{warning_id}/unacknowledge", response_model=schemas.HandledWarning)
def unacknowledge(service: TheService, warning_id: str, said: schemas.Noted) -> Any:
    """Takes an acknowledgement back. Both stay in the history."""
    return _act(service, warning_id, "unacknowledge", said)


@router.post("/warnings/{warning_id}/note", response_model=schemas.HandledWarning)
def add_note(service: TheService, warning_id: str, said: schemas.Note) -> Any:
    return _act(service, warning_id, "note", said)


@router.post("/warnings/{warning_id}/verdict", response_model=schemas.HandledWarning)
def give_verdict(service: TheService, warning_id: str, said: schemas.Judgement) -> Any:
    """A false alarm, or an expected event, is closed too. A confirmed warning stays open."""
    return _act(service, warning_id, said.verdict, said)


@router.post("/warnings/{warning_id}/close", response_model=schemas.HandledWarning)
def close(service: TheService, warning_id: str, said: schemas.Noted) -> Any:
    """It stays closed unless it escalates, gets an update or is reopened."""
    return _act(service, warning_id, "close", said)


@router.post("/warnings/{warning_id}/reopen", response_model=schemas.HandledWarning)
def reopen(service: TheService, warning_id: str, said: schemas.Noted) -> Any:
    """It stays open until a person closes it."""
    return _act(service, warning_id, "reopen", said)


def _act(service: Service, warning_id: str, action: ActionKind, said: schemas.Noted) -> Any:
    service.act(warning_id, action, said.name, said.note, said.revision)
    return warning(service, warning_id)


class BreakIns(schemas.Reply):
    answer: Literal["yes", "earlier", "no sign", "cannot tell"]
    """Yes: an intrusion is open. Earlier: all are closed. False alarms and expected events do not count."""
    intrusions: list[schemas.HandledWarning]
    """The open ones first."""
    blind_spots: list[str]
    """What these logs could not have shown."""


@router.get("/break-ins", response_model=BreakIns)
def has_anyone_got_in(service: TheService, view: View) -> Any:
    site = view.situation.site
    intrusions = {each["id"]: each for each in service.warnings(site=site.site.name, kind="intrusion")}
    found = break_ins(site, intrusions.values())
    return found | {"intrusions": [intrusions[each["id"]] for each in found["intrusions"]]}


@router.get("/verdicts", response_model=dict[str, int])
def verdict_counts(service: TheService, view: View) -> Any:
    """How many `pages` the site has had, how many of them got each verdict, and how many are `unjudged`."""
    with service.state.transaction() as db:
        return verdicts.tally(db, view.situation.site.site.name)


@router.get("/block-list", response_model=list[str], responses={200: {"content": {"text/plain": {}}}})
def block_list(
    service: TheService,
    views: Views,
    site: str | None = None,
    ids: Annotated[list[str] | None, Query(alias="warning", description="Default: the open ones.")] = None,
    layout: Annotated[Literal["json", "text"], Query(alias="format")] = "json",
) -> Any:
    """The outside addresses behind surges. The safety rules are those of the attackers' list."""
    _check_site(service, site)
    situations = [view.situation for name, view in views.items() if site in (None, name)]
    if unknown := set(ids or ()) - {episode.id for each in situations for episode in each.episodes}:
        raise HTTPException(404, f"there is no warning {min(unknown)!r} in the last eight weeks")
    never = never_blocked(service.config.settings, [view.situation.site.home for view in views.values()])
    ids = ids or [each["id"] for each in service.warnings(site=site, is_open=True)]
    addresses: set[str] = set()
    for each in situations:
        chosen = [one for one in each.episodes if one.id in ids]
        addresses.update(attackers.block_list(each.site, chosen, never))
    listed = sorted(addresses)
    return listed if layout == "json" else PlainTextResponse("".join(f"{address}\n" for address in listed))


def _check_site(service: Service, site: str | None) -> None:
    """A mistyped name must not read as "all is well"."""
    if site is not None and service.snapshot and site not in service.site_names:
        raise HTTPException(404, f"there is no site {site!r}")
