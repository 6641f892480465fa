"""The routes, behind the guard."""

import sqlite3
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from sitcast.app.live.service import Service
from sitcast.core.errors import SitcastError
from sitcast.web import api, dashboard, monitoring, sessions
from sitcast.web.dashboard.visit import Missing, Visit, explain
from sitcast.web.guard import Guard
from sitcast.web.uploads import Uploads


def create_app(service: Service, host: str = "127.0.0.1") -> FastAPI:
    """`host` is the address that the app will listen on. Routes find the service at `request.app.state.service`."""
    service.config.tokens(host)
    app = FastAPI(
        title="sitcast",
        version=version("sitcast"),
        openapi_url="/api/v1/openapi.json",
        docs_url=None,  # these pages would load scripts from a CDN
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={
            RequestValidationError: _invalid,
            HTTPException: _not_served,
            SitcastError: _refused,
            ClientDisconnect: _cut_off,
            OSError: _unavailable,
            sqlite3.OperationalError: _unavailable,
        },
    )
    app.state.service, app.state.sessions = service, sessions.Sessions(service.store.folder)
    app.state.uploads = Uploads()
    for router in (api.router, monitoring.router, sessions.router, dashboard.router):
        app.include_router(router)
    app.add_middleware(Guard, host=host)
    return app


async def _invalid(request: Request, error: RequestValidationError) -> JSONResponse:
    """In the shape of every other refusal, and without quoting the request."""
    return JSONResponse({"detail": "; ".join(map(_in_words, error.errors()))}, 400)


def _in_words(fault: dict[str, Any]) -> str:
    if fault["loc"] == ("body",) or fault["type"] == "json_invalid":
        return "send a JSON object, with Content-Type: application/json"
    return f"{fault['loc'][-1]}: {fault['msg'].removeprefix('Value error, ')}"


async def _not_served(request: Request, error: HTTPException) -> Response:
    """A mistyped address gets a page, unless it is the API's."""
    if error.status_code in (404, 405) and not request.url.path.startswith(("/api/", "/static/")):
        return await run_in_threadpool(explain, Visit(request), Missing("there is no view at this address"))
    return JSONResponse({"detail": error.detail}, error.status_code, error.headers)


async def _refused(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, 400)


async def _cut_off(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": "the connection closed before the body had arrived"}, 400)


async def _unavailable(request: Request, error: Exception) -> JSONResponse:
    reason = error.strerror if isinstance(error, OSError) and error.strerror else error
    return JSONResponse({"detail": f"the store cannot be used now: {reason}"}, 503, {"Retry-After": "5"})
