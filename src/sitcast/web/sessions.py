"""Signing in from a browser. The cookie is signed with the token, so it outlasts a restart but not a new token."""

import hmac
import re
import secrets
import time
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse

from sitcast.web.dashboard.visit import Form, render
from sitcast.web.guard import matches

LIFETIME = 7 * 86400  # seconds

router = APIRouter(include_in_schema=False)


class Sessions:
    def __init__(self) -> None:
        self.ended: set[str] = set()

    def admits(self, request: Request, token: str) -> bool:
        cookie = request.cookies.get(_cookie_name(request), "")
        claim = cookie.rpartition(".")[0]
        if cookie in self.ended or not hmac.compare_digest(cookie.encode(), _signed(claim, token).encode()):
            return False
        return time.time() < int(claim.partition(".")[0])


@router.get("/sign-in")
def sign_in_form(next: str = "/", failed: str = "") -> Response:
    """It is public, so it is drawn without the service."""
    return render("sign_in.html", next=next, failed=failed)


@router.post("/sign-in")
async def sign_in(request: Request, form: Form) -> RedirectResponse:
    """Takes a form with `token` and `next`. A wrong token leads back to the form, with `failed=1`."""
    settings = request.app.state.service.config.settings.server
    token = settings.tokens()[0]
    # Only a path of this server: browsers read //host and /\host as another one.
    wanted = form["next"] if re.fullmatch(r"/(?![/\\])[!-~]*", form.get("next", "")) else "/"
    if token and not matches(form.get("token", ""), token):
        return RedirectResponse(f"/sign-in?{urlencode({'failed': 1, 'next': wanted})}", 303)
    response = RedirectResponse(wanted, 303)
    if token:
        cookie = _signed(f"{int(time.time()) + LIFETIME}.{secrets.token_hex(8)}", token)
        secure = request.headers.get("origin", request.scope["scheme"]).startswith("https")
        # Lax, so that the link in a notification opens signed in. The guard refuses other sites' posts.
        response.set_cookie(_cookie_name(request), cookie, LIFETIME, httponly=True, samesite="lax", secure=secure)
    return response


@router.post("/sign-out")
async def sign_out(request: Request) -> RedirectResponse:
    if request.state.signed_in:
        request.app.state.sessions.ended.add(request.cookies[_cookie_name(request)])
    response = RedirectResponse("/sign-in", 303)
    response.delete_cookie(_cookie_name(request))
    return response


def _signed(claim: str, token: str) -> str:
    return f"{claim}.{hmac.digest(token.encode(), claim.encode(), 'sha256').hex()}"


def _cookie_name(request: Request) -> str:
    """Browsers share a host's cookies between its ports."""
    return f"sitcast-{request.scope['server'][1]}"
