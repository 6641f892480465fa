"""Single alerts, and the search."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import Field

from sitcast.app.views.alerts import Selection, newest, totals
from sitcast.app.views.scope import Scope, host_called, span_asked
from sitcast.app.views.search import search as search_site
from sitcast.web.api.asked import Limit, View
from sitcast.web.api.schemas import Moment, Reply, Time

router = APIRouter(tags=["investigation"])
DEEPEST = 100_000  # rows; a narrower span reaches the older ones


class Alert(Reply):
    time: Moment
    host: str
    service: str
    direction: Literal["inbound", "outbound", "internal", "local"]
    """By who opened the connection. Internal: both ends are at home. Local: the log names no other end."""
    source: str | None
    source_port: int | None
    target: str | None
    target_port: int | None
    signature: str
    rule: str | None
    severity: str
    action: str
    user: str | None
    sensor: str | None
    muted: bool
    count: int
    """How many alerts the row stands for. It is 0 for context, such as a successful login."""


class Alerts(Reply):
    """The totals are of all the rows, whatever the limit."""

    alerts: int
    context: int
    inbound: int
    outbound: int
    first: Moment | None
    last: Moment | None
    rows: list[Alert]


class Match(Reply):
    name: str
    exact: bool
    aliases: list[str] = Field(default_factory=list)
    """A host's other names and addresses that hold the text."""
    rule: str | None = None
    last: Time | None = None
    """When a source, user or signature was last seen."""


class Matches(Reply):
    count: int
    rows: list[Match]


@router.get("/alerts", response_model=Alerts)
def alerts(
    view: View,
    host: str | None = None,
    service: str | None = None,
    signature: str | None = None,
    rule: str | None = None,
    source: str | None = None,
    user: str | None = None,
    last: str = "24h",
    start: str = "",
    end: str = "",
    limit: Limit = 100,
    offset: Annotated[int, Query(ge=0, le=DEEPEST)] = 0,
) -> Any:
    """Newest first. Asking for a user, a source or a signature also gives its context records."""
    site = view.situation.site
    scope = Scope(host and host_called(site, host), service, signature, rule, source)
    chosen = Selection(site, scope, *span_asked(site, last, start, end), user).alerts(with_context=True)
    return totals(chosen, site.site.zone) | {"rows": newest(chosen, site.site.zone, limit, offset).to_dicts()}


@router.get("/search", response_model=dict[Literal["hosts", "sources", "users", "signatures"], Matches])
def search(view: View, q: Annotated[str, Query(pattern=r"\S", max_length=500)], limit: Limit = 50) -> Any:
    """The hosts, sources, users and signatures whose names hold the text, in any letter case."""
    return search_site(view.situation.site, q, limit)
