"""Style sheets and scripts. Their addresses change with their content, so browsers keep them for good."""

from functools import cache
from importlib.resources import files
from zlib import crc32

from fastapi import APIRouter, HTTPException, Request, Response
from isal.igzip import compress

from sitcast.render.page import static

SHARED = ("page.css", "charts.js", "plotly.js")
OWN = ("dashboard.css", "dashboard.js", "forms.js", "morph.js", "theme.js", "icon.svg")
_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}

router = APIRouter()


@router.get("/static/{name}")
def asset(name: str, request: Request) -> Response:
    if name not in SHARED + OWN:
        raise HTTPException(404)
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    if packed := "gzip" in request.headers.get("accept-encoding", ""):
        headers["Content-Encoding"] = "gzip"
    return Response(_packed(name) if packed else _content(name), 200, headers, _TYPES[name.rpartition(".")[2]])


@cache
def address(name: str) -> str:
    return f"/static/{name}?v={crc32(_content(name)):x}"


@cache
def _content(name: str) -> bytes:
    if name in OWN:
        return files(__package__).joinpath("static", name).read_bytes()
    # With this hint Chromium compiles a script in the background as it arrives, and not later on the page's thread.
    return ("//# allFunctionsCalledOnLoad\n" * (name == "plotly.js") + static(name)).encode()


@cache
def _packed(name: str) -> bytes:
    return compress(_content(name))
