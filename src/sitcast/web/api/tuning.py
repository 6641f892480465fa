"""Mutes and known events."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, HTTPException, Query, Response
from fastapi.responses import PlainTextResponse
from pydantic import ConfigDict, Field

from sitcast.app.config import tuning
from sitcast.app.live.previews import preview_job
from sitcast.app.live.service import Service
from sitcast.app.live.site import SiteView
from sitcast.app.views.mute import alert_counts, intrusions_hidden
from sitcast.core.warning import SiteWarning
from sitcast.store.service.tuning import Rule
from sitcast.web.api.asked import TheService, View
from sitcast.web.api.schemas import Reply, Signed, Time

router = APIRouter(tags=["tuning"])
Text = Annotated[str, Field(max_length=2000)]


class Typed(Reply):
    """Times are on the site's clock unless they have an offset. A field that is left out sets no limit."""

    model_config = ConfigDict(extra="forbid")

    kind: tuning.RuleKind = "mute"
    reason: Text = ""
    """For a known event, also its name on charts."""
    host: Text = ""
    """Names, addresses or ranges, with commas between."""
    start: Text = ""
    signature: Text = ""
    """For a mute: a rule such as 1:2010935, or a signature's text with * for any part."""
    source: Text = ""
    hours: Text = ""
    """For a mute: a span of the day, such as 02:00-04:00."""
    expires: Text = ""
    """For a mute: a time, or a duration from now such as 30d."""
    end: Text = ""
    """For a known event."""


class Application(Signed, Typed):
    confirm: bool = False
    """Apply it even though it covers evidence of an intrusion."""


class Ending(Signed):
    undo: bool = False
    """Take it out of the past too."""


class Listed(Reply):
    id: int | None
    """Null for one in the config file, which only the file can change."""
    kind: tuning.RuleKind
    state: Literal["planned", "active", "ended"]
    reason: str
    signature: list[str]
    host: list[str]
    source: list[str]
    hours: str | None
    start: Time | None
    end: Time | None
    made: Time | None
    made_by: str | None
    ended: Time | None
    ended_by: str | None
    undone: bool


class Outcome(Reply):
    pages: int
    risk: float
    alerts: int


class Effect(Reply):
    start: Time
    end: Time
    before: Outcome
    after: Outcome
    removed: list[SiteWarning]
    added: list[SiteWarning]
    serious: int
    """High and critical alerts that it would mute."""


class Preview(Reply):
    as_of: int
    """Send it again with the same body, until `effect` is there."""
    intrusions: list[str]
    """The ids of those whose evidence it covers."""
    effect: Effect | None


@router.get("/tuning", response_model=list[Listed], responses={200: {"content": {"application/toml": {}}}})
def list_tuning(
    service: TheService, view: View, layout: Annotated[Literal["json", "toml"], Query(alias="format")] = "json"
) -> Any:
    """The site's mutes and known events. As TOML, the store's alone, as lines for a config file."""
    if layout == "toml":
        lines = tuning.exported(view.situation.site.site.name, service.config.tuning)
        return PlainTextResponse(lines, media_type="application/toml")
    return _listed(service, view)


@router.post("/tuning/preview", response_model=Preview, responses={202: {"model": Preview}})
def preview_tuning(service: TheService, view: View, typed: Typed, response: Response, as_of: int | None = None) -> Any:
    """Replays the last weeks with the rule and without it, and changes nothing. It answers 202 until that is done."""
    rule = _rule(service, view, typed.model_copy(update={"reason": typed.reason or "preview"}))
    as_of = alert_counts(view.situation.site)["alerts"] if as_of is None else as_of
    job = preview_job(service, view.situation, rule, as_of)
    if job.error:
        raise HTTPException(503, f"the preview failed: {job.error}")
    response.status_code = 200 if job.result else 202
    return {"as_of": as_of, "intrusions": [each["id"] for each in _hidden(service, view, rule)], "effect": job.result}


@router.post("/tuning", response_model=Listed)
def apply_tuning(service: TheService, view: View, asked: Application) -> Any:
    """Stores a mute or a known event for this site. It answers 409 if that covers evidence of an intrusion."""
    rule = _rule(service, view, asked)
    if not asked.confirm and (hidden := _hidden(service, view, rule)):
        ids = ", ".join(each["id"] for each in hidden)
        raise HTTPException(409, f"this covers evidence of an intrusion ({ids}); send confirm: true to apply it")
    return _entry(service, view, service.apply(rule, asked.name))


@router.post("/tuning/{entry_id}/end", response_model=Listed)
def end_tuning(service: TheService, view: View, entry_id: int, asked: Ending) -> Any:
    """From now on it covers nothing. What it covered so far stays covered, unless `undo` is set."""
    _entry(service, view, entry_id)
    service.end(entry_id, asked.name, undo=asked.undo)
    return _entry(service, view, entry_id)


def _rule(service: Service, view: SiteView, typed: Typed) -> Rule:
    given = typed.model_dump(include=set(Typed.model_fields) - {"kind"}, exclude_defaults=True)
    if foreign := given.keys() - tuning.FIELDS[typed.kind]:
        raise tuning.FieldError(min(foreign), f"there is no such field for kind {typed.kind!r}")
    return tuning.rule_from(typed.kind, given, view.situation.site, service.clock())


def _hidden(service: Service, view: SiteView, rule: Rule) -> list[dict[str, Any]]:
    return intrusions_hidden(view.situation.site, rule, service.warnings(site=rule.site, kind="intrusion"))


def _listed(service: Service, view: SiteView) -> list[dict[str, Any]]:
    return tuning.listed(view.situation.site, service.config.configured, service.config.tuning, service.clock())


def _entry(service: Service, view: SiteView, entry_id: int) -> dict[str, Any]:
    for entry in _listed(service, view):
        if entry["id"] == entry_id:
            return entry
    raise HTTPException(404, f"this site has no mute or event {entry_id}")
