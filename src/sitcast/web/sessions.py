"""Signing in from a browser."""

import hmac
import re
import secrets
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from sitcast.web.dashboard.visit import Form, render
from sitcast.web.guard import matches

LIFETIME = 7 * 86400  # seconds

router = APIRouter(include_in_schema=False)


class Sessions:
    """One empty file in the store's folder for each session, so that signing in and out both outlast a restart."""

    def __init__(self, store: Path) -> None:
        self._folder = store / "sessions"

    def begin(self, token: str) -> str:
        """Returns the cookie's value."""
        self._folder.mkdir(0o700, exist_ok=True)
        for file in self._folder.iterdir():
            if not _is_current(file):
                file.unlink(missing_ok=True)
        cookie = secrets.token_hex(24)
        self._file(cookie, token).touch(0o600)
        return cookie

    def admits(self, request: Request, token: str) -> bool:
        cookie = request.cookies.get(_cookie_name(request))
        return cookie is not None and _is_current(self._file(cookie, token))

    def end(self, request: Request, token: str) -> None:
        self._file(request.cookies[_cookie_name(request)], token).unlink(missing_ok=True)

    def _file(self, cookie: str, token: str) -> Path:
        """Its name does not give the cookie away, and a new token ends every session."""
        return self._folder / hmac.digest(token.encode(), cookie.encode(), "sha256").hex()


def _is_current(session: Path) -> bool:
    with suppress(OSError):
        return time.time() < session.stat().st_mtime + LIFETIME
    return False


@router.get("/sign-in")
def sign_in_form(next: str = "/", failed: str = "") -> Response:
    """It is public, so it is drawn without the service."""
    return render("sign_in.html", next=next, failed=failed)


@router.post("/sign-in")
async def sign_in(request: Request, form: Form) -> RedirectResponse:
    """Takes a form with `token` and `next`. A wrong token leads back to the form, with `failed=1`."""
    token = _token(request)
    # Only a path of this server: browsers read //host and /\host as another one.
    wanted = form["next"] if re.fullmatch(r"/(?![/\\])[!-~]*", form.get("next", "")) else "/"
    if token and not matches(form.get("token", ""), token):
        return RedirectResponse(f"/sign-in?{urlencode({'failed': 1, 'next': wanted})}", 303)
    response = RedirectResponse(wanted, 303)
    if token:
        cookie = request.app.state.sessions.begin(token)
        secure = request.headers.get("origin", request.scope["scheme"]).startswith("https")
        # Lax, so that the link in a notification opens signed in. The guard refuses other sites' posts.
        response.set_cookie(_cookie_name(request), cookie, LIFETIME, httponly=True, samesite="lax", secure=secure)
    return response


@router.post("/sign-out")
async def sign_out(request: Request) -> RedirectResponse:
    if request.state.signed_in:
        request.app.state.sessions.end(request, _token(request))
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(_cookie_name(request))
    return response


def _token(request: Request) -> str | None:
    tokens: dict[str, str] = request.app.state.service.config.tokens()
    return tokens.get("token")


def _cookie_name(request: Request) -> str:
    """Browsers share a host's cookies between its ports."""
    return f"sitcast-{request.scope['server'][1]}"
