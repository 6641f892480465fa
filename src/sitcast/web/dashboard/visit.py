"""What every page does: find its site, make links, and answer with HTML or CSV."""

import re
import shlex
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from io import BytesIO
from typing import Annotated, Any, TypeVar
from urllib.parse import parse_qsl, quote, urlencode

import polars as pl
from fastapi import APIRouter, Depends, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.routing import APIRoute
from jinja2 import ChoiceLoader, Environment, PackageLoader
from pydantic import BaseModel, ValidationError

from sitcast.app.config.tuning import FieldError
from sitcast.app.inspect import account
from sitcast.app.io.logs import Logs
from sitcast.app.live.service import Service
from sitcast.app.live.site import SiteView
from sitcast.app.live.status import site_faults, status, why_unseen
from sitcast.app.views.drivers import host_marks
from sitcast.app.views.trust import data_quality
from sitcast.core.alerts import DEFAULT_SITE
from sitcast.core.errors import SitcastError
from sitcast.render.csv import write_csv
from sitcast.render.page import environment
from sitcast.simulate.rules import SENSOR
from sitcast.store.alerts import Snapshot
from sitcast.web.api.schemas import LONGEST_NAME, LONGEST_NOTE
from sitcast.web.dashboard import assets

Model = TypeVar("Model", bound=BaseModel)


class Missing(SitcastError):
    """The address names something that is not there."""


class NoData(Exception):
    """There is no site to show yet."""


class NoSiteChosen(Exception):
    """There are several sites, and the address names none."""


class Visit:
    def __init__(self, request: Request) -> None:
        self.request, self.query = request, request.query_params
        self.service: Service = request.app.state.service
        self.snapshot: Snapshot | None = self.service.snapshot
        self.views: dict[str, SiteView] = self.service.views
        self.site_names = self.service.site_names
        only_site = self.site_names[0] if len(self.site_names) == 1 else DEFAULT_SITE
        self.site_name = self.query.get("site") or only_site

    @property
    def view(self) -> SiteView:
        if self.site_name in self.views:
            return self.views[self.site_name]
        if self.site_name in self.site_names or not self.site_names:
            raise NoData
        if not self.query.get("site"):
            raise NoSiteChosen
        raise Missing(f"there is no site {self.site_name!r}")

    @cached_property
    def open_warnings(self) -> list[dict[str, Any]]:
        return self.warnings(is_open=True)

    def marked(self, table: dict[str, Any]) -> dict[str, Any]:
        """A table of hosts, in which each row says whether its host is the victim of an open `intrusion`."""
        marks = host_marks(self.open_warnings)
        return table | {"rows": [row | {"intrusion": marks.get(row.get("host"))} for row in table["rows"]]}

    def number(self, name: str, default: int, most: int) -> int:
        written = self.query.get(name, str(default))
        if not (written.isascii() and written.isdecimal() and len(written) < 19 and 1 <= int(written) <= most):
            raise SitcastError(f"{name} is a number from 1 to {most}")
        return int(written)

    def logs(self) -> Logs:
        """With the account of this site alone."""
        reading = (self.snapshot or self.service.store.snapshot()).reading.accounting_for(self.site_name)
        return Logs(self.view.situation.settings, [], reading)

    def data(self, logs: Logs) -> dict[str, Any]:
        return data_quality(self.view.situation.site) | account(logs)

    def warnings(self, **which: Any) -> list[dict[str, Any]]:
        """Newest first, each with a `link`. By default they are this site's."""
        which.setdefault("site", self.site_name)
        found = self.service.warnings(**which)
        return [each | {"link": f"/warnings/{quote(each['id'], safe='')}"} for each in found]

    def url(self, path: str, **query: object) -> str:
        """An address within this site."""
        site = self.site_name if self.site_name in self.site_names else None
        named = site != DEFAULT_SITE or len(self.site_names) > 1
        pairs = {key: value for key, value in ({"site": site if named else None} | query).items() if value is not None}
        return f"{path}?{urlencode(pairs)}" if pairs else path

    def here(self, **changes: object) -> str:
        return self.url(self.request.url.path, **dict(self.query) | changes)

    def at_site(self, name: str, section: str) -> str:
        """This view of another site, with the range and the filters that mean something there."""
        if self.request.url.path not in ("/", f"/{section}", "/alerts", "/search"):
            return self.url(f"/{section or 'now'}", site=name)
        kept = {key: value for key, value in self.query.items() if key not in ("page", "warning", "done")}
        if name not in self.views or (kept.get("host"), None) not in self.views[name].situation.site.tree:
            kept.pop("host", None)
        return self.url(self.request.url.path, **kept | {"site": name})

    def linker(self, path: str, **query: object) -> Callable[[Mapping[str, object]], str]:
        return lambda part: self.url(path, **query | dict(part))

    @property
    def wants_csv(self) -> bool:
        return self.query.get("format") == "csv"

    def csv(self, name: str, table: pl.DataFrame) -> Response:
        file = BytesIO()
        write_csv(table, file)
        return self.download(f"{name}.csv", file.getvalue(), "text/csv")

    def download(self, name: str, content: bytes | str, kind: str) -> Response:
        site = "" if self.site_name == DEFAULT_SITE else f"{self.site_name[:60]}-"
        file = re.sub(r"[^A-Za-z0-9._-]", "_", f"sitcast-{site}{name}")
        return Response(content, headers={"Content-Disposition": f'attachment; filename="{file}"'}, media_type=kind)

    def page(self, template: str, code: int = 200, /, **values: Any) -> Response:
        view, health = self.views.get(self.site_name), status(self.service)
        frame = {
            "visit": self,
            "view": view,
            "simulated": view is not None and SENSOR in view.situation.site.coverage.spans,
            "faults": site_faults(self.service, health, self.site_name),
            "waiting": sum(each["needs_attention"] for each in self.open_warnings),
            "longest": {"name": LONGEST_NAME, "note": LONGEST_NOTE},
            "signed_in": self.request.state.signed_in,
        }
        return render(template, code, **frame | values)


async def _form(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


Visited = Annotated[Visit, Depends()]
Form = Annotated[dict[str, str], Depends(_form)]


def checked(model: type[Model], form: Mapping[str, str]) -> Model:
    """The form's fields that the model knows, under the API's rules."""
    fields = {key: value.replace("\r\n", "\n") for key, value in form.items() if key in model.model_fields}
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        is_blank = fault["type"] in ("missing", "string_too_short")
        raise FieldError(str(fault["loc"][0]), "it must be filled in" if is_blank else fault["msg"]) from None


def render(template: str, code: int = 200, **values: Any) -> Response:
    return HTMLResponse(_templates().get_template(template).render(asset=assets.address, **values), code)


@cache
def _templates() -> Environment:
    loaders = [PackageLoader("sitcast.web.dashboard"), PackageLoader("sitcast.render")]
    return environment().overlay(loader=ChoiceLoader(loaders))


class _Page(APIRoute):
    """Says in a page, not in JSON, why there is nothing to show."""

    def get_route_handler(self) -> Callable[[Request], Any]:
        handle = super().get_route_handler()

        async def explained(request: Request) -> Response:
            try:
                return await handle(request)
            except NoSiteChosen:
                return RedirectResponse("/sites", 303)
            except (NoData, SitcastError) as error:
                return await run_in_threadpool(explain, Visit(request), error)

        return explained


def explain(visit: Visit, error: Exception) -> Response:
    if isinstance(error, SitcastError):
        return visit.page("problem.html", 404 if isinstance(error, Missing) else 400, problem=str(error))
    assessed, behind = visit.snapshot, any(part.behind for part in visit.service.health.values())
    loading = behind or assessed is None or assessed.version != visit.service.store.snapshot().version
    store = shlex.quote(str(visit.service.store.folder.absolute()))
    site = "" if visit.site_name == DEFAULT_SITE else f" --site {shlex.quote(visit.site_name)}"
    return visit.page(
        "no_data.html",
        loading=loading,
        command=f"sitcast ingest /var/log/suricata --store {store}{site}",
        unread=why_unseen(visit.service, visit.site_name),
        rejects=assessed.reading.accounting_for(visit.site_name).rejects if assessed else (),
    )


def pages() -> APIRouter:
    return APIRouter(route_class=_Page)
