"""Decides who may ask what, before any route or body is looked at."""

from base64 import b64decode
from hmac import compare_digest
from urllib.parse import urlencode, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sitcast.app.live.settings import INGEST_PATH, LIST_PATH, NARROW_TOKENS, ServerSettings, is_loopback
from sitcast.core.errors import SitcastError
from sitcast.web.uploads import with_time_limit

PUBLIC = ("/healthz", "/sign-in", "/sign-out")
SMALL_BODY = 64 << 10
HEADERS = {
    # Plotly styles its charts inline. No style can send anything away, since nothing outside may be fetched.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def matches(offered: str, secret: str | None) -> bool:
    return secret is not None and compare_digest(offered.strip().encode(errors="replace"), secret.encode())


class Guard:
    """Sets `request.state.signed_in`, which is true for a browser with a session. A route may override `HEADERS`."""

    def __init__(self, app: ASGIApp, host: str) -> None:
        self._app, self._host = app, host

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        request = Request(scope)
        settings = request.app.state.service.config.settings.server
        limit = settings.max_batch_mb << 20 if scope["path"] == INGEST_PATH else SMALL_BODY
        refusal = self._from_elsewhere(request, settings) or self._unauthorised(request)
        app = refusal or RequestBodyLimitMiddleware(self._app, limit)
        return await app(scope, with_time_limit(receive), send_with_headers)

    def _from_elsewhere(self, request: Request, settings: ServerSettings) -> Response | None:
        """Any page in the user's browser can aim requests at loopback, also under a name that it has pointed there."""
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        name = _name_in(host)
        known = is_loopback(name) or (settings.public_url and name == urlsplit(settings.public_url).hostname)
        if is_loopback(self._host) and not known:
            return _refusal(400, "unknown Host; use localhost, or set public_url under [server]")
        own = f"{request.scope['scheme']}://{host}", settings.public_url
        if origin not in (None, *own) or (request.method not in ("GET", "HEAD") and _is_forged(request, own)):
            return _refusal(403, "requests from another Origin are refused; behind a proxy, set public_url")
        return None

    def _unauthorised(self, request: Request) -> Response | None:
        path = request.scope["path"]
        try:
            tokens = request.app.state.service.config.tokens(self._host)
        except SitcastError:
            return _refusal(503, "the server's token cannot be used; see its log")
        token = tokens.get("token")
        request.state.signed_in = token is not None and request.app.state.sessions.admits(request, token)
        scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
        offered = credentials if scheme.lower() == "bearer" else ""
        if token is None or request.state.signed_in or matches(offered, token):
            return None
        if path in PUBLIC or path.startswith("/static/"):
            return None
        # A firewall's alias takes only a URL, which can hold a password. Browsers keep those, so no other token may be.
        if path == LIST_PATH and not offered:
            if scheme.lower() == "basic" and matches(_password_in(credentials), tokens.get("list_token")):
                return None
            return _refusal(401, "send the list_token as the password", {"WWW-Authenticate": 'Basic realm="sitcast"'})
        for name, allowed in NARROW_TOKENS.items():
            if matches(offered, tokens.get(name)):
                return None if path == allowed else _refusal(403, f"the {name} is good only for {allowed}")
        if request.method == "GET" and not offered and not path.startswith(("/api/", "/metrics")):
            wanted = request.scope["raw_path"] + b"?" + request.scope["query_string"]
            return RedirectResponse(f"/sign-in?{urlencode({'next': wanted.rstrip(b'?')})}", 303)
        return _refusal(401, "send the header Authorization: Bearer TOKEN", {"WWW-Authenticate": "Bearer"})


def _password_in(basic_credentials: str) -> str:
    try:
        return b64decode(basic_credentials).decode().partition(":")[2]
    except ValueError:
        return ""


def _is_forged(request: Request, own_origins: tuple[str | None, ...]) -> bool:
    """Whether another site's page sent it, by the signs that remain if a proxy has dropped the Origin header."""
    if fetched_by := request.headers.get("sec-fetch-site"):
        return fetched_by not in ("same-origin", "none")
    referrer = request.headers.get("referer")
    return referrer is not None and "/".join(referrer.split("/")[:3]) not in own_origins


def _name_in(host: str) -> str | None:
    try:
        parts = urlsplit(f"//{host}")
        return parts.hostname if parts.netloc == host and "@" not in host else None
    except ValueError:
        return None


def _refusal(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": detail}, status, headers)
