"""HTTP requests to servers that the config names."""

import json
import logging
import re
import time
from email.utils import mktime_tz, parsedate_tz
from pathlib import Path
from typing import Any

from sitcast.core.connections import TIMEOUT, RemoteError, reaching, tls
from sitcast.core.endpoints import HttpLogin
from sitcast.core.errors import SitcastError, missing_extra

try:
    import httpx
except ImportError:
    raise missing_extra("server") from None

LONGEST_PAUSE = 3600.0
FAULTS = (httpx.HTTPError, httpx.InvalidURL)

# These log whole URLs, and a webhook's URL is its password.
for _library in ("httpx", "httpcore"):
    logging.getLogger(_library).setLevel(logging.WARNING)


def client(url: str, ca_file: Path | None, login: HttpLogin | None = None, timeout: float = TIMEOUT) -> httpx.Client:
    """It follows no redirect, and uses the environment's proxy for all but this machine."""
    local = re.match(r"(?i)https?://(localhost|127\.[\d.]+|\[::1\])([:/]|$)", url)
    trust = tls(ca_file)
    try:
        made = httpx.Client(verify=trust, timeout=timeout, trust_env=not local, headers={"User-Agent": "sitcast"})
    except (ImportError, ValueError):
        raise SitcastError("the environment's proxy cannot be used; it must be an http:// or https:// URL") from None
    if login and login.username is not None and login.password:
        made.auth = httpx.BasicAuth(login.username, login.password.reveal())
    if login and login.token:
        made.headers["Authorization"] = f"Bearer {login.token.reveal()}"
    return made


def host_of(url: str) -> str:
    """The part of a URL that is safe to show."""
    return re.split(r"[/?#]", url)[2]


def refusal(place: str, response: httpx.Response, detail: str = "") -> RemoteError:
    status = f"{response.status_code} {httpx.codes.get_reason_phrase(response.status_code)}".strip()
    error = RemoteError(f"{place} answered {status}" + (f": {detail}" if detail else ""))
    error.retry_after = _seconds(response.headers.get("Retry-After", ""))
    return error


def _seconds(retry_after: str) -> float:
    try:
        date = parsedate_tz(retry_after)
        seconds = mktime_tz(date) - time.time() if date else float(retry_after)
    except (ValueError, OverflowError):
        return 0
    return min(seconds, LONGEST_PAUSE) if seconds > 0 else 0


def post(url: str, body: Any, ca_file: Path | None, login: HttpLogin | None = None, **headers: str) -> None:
    """The reply's body is never read: it could be endless, and error pages quote the URL."""
    content, headers = json.dumps(body), headers | {"Content-Type": "application/json"}
    with (
        reaching(host_of(url), *FAULTS),
        client(url, ca_file, login) as session,
        session.stream("POST", url, content=content, headers=headers) as response,
    ):
        if not response.is_success:
            raise refusal(host_of(url), response)
