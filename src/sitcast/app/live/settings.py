"""What the user can set about the server: `[server]`."""

import os
from ipaddress import ip_address
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from sitcast.core.endpoints import checked_url
from sitcast.core.errors import SitcastError
from sitcast.core.secrets import Secret
from sitcast.core.settings import ConfigPath, Section

SHORTEST_TOKEN = 16
INGEST_PATH, LIST_PATH = "/api/v1/ingest", "/api/v1/firewall-list"
# The settings whose token allows one path and nothing else.
NARROW_TOKENS = {"ingest_token": INGEST_PATH, "list_token": LIST_PATH}


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def _origin(url: str) -> str:
    parts = urlsplit(checked_url(url))
    if parts.path.strip("/") or parts.query or parts.fragment:
        raise ValueError("sitcast needs a host or port of its own; write it like https://sitcast.example.org")
    return f"{parts.scheme}://{parts.netloc.lower()}".removesuffix(":443" if parts.scheme == "https" else ":80")


def _from_environment(name: str) -> Secret | None:
    return Secret(env=name) if name in os.environ else None


class ServerSettings(Section):
    host: str = Field("127.0.0.1", min_length=1)
    port: int = Field(8470, ge=0, le=65535)
    public_url: Annotated[str, AfterValidator(_origin)] | None = None
    token: Secret | None = Field(default_factory=lambda: _from_environment("SITCAST_TOKEN"))
    ingest_token: Secret | None = Field(default_factory=lambda: _from_environment("SITCAST_INGEST_TOKEN"))
    list_token: Secret | None = Field(default_factory=lambda: _from_environment("SITCAST_LIST_TOKEN"))
    open: bool = False  # do without a token, which is allowed on loopback only
    tls_cert: ConfigPath | None = None
    tls_key: ConfigPath | None = None
    max_batch_mb: int = Field(64, ge=1, le=1024)

    @model_validator(mode="after")
    def _has_whole_certificate(self) -> Self:
        if self.tls_key and not self.tls_cert:
            raise ValueError("tls_key needs tls_cert")
        return self

    @property
    def is_open(self) -> bool:
        return self.open and self.token is None

    def tokens(self, host: str | None = None) -> dict[str, str]:
        """The configured tokens by their setting's name. Raises if they are unsafe for a server on `host`."""
        secrets = {name: getattr(self, name) for name in ("token", *NARROW_TOKENS)}
        tokens = {name: checked_token(secret) for name, secret in secrets.items() if secret}
        if len(set(tokens.values())) < len(tokens):
            raise SitcastError(f"{' and '.join(tokens)} must differ, or one would allow what another does")
        if self.is_open:
            advice = "take `open = true` out of [server]"
            for name in (host or self.host, self.public_url and urlsplit(self.public_url).hostname):
                if name and not is_loopback(name):
                    raise SitcastError(f"other machines can reach {name}, so a token is required: {advice}")
            if tokens:
                raise SitcastError(f"{min(tokens)} limits nothing on a server that needs no token: {advice}")
        return tokens


def checked_token(secret: Secret) -> str:
    token = secret.reveal()
    if len(token) < SHORTEST_TOKEN or not token.isascii():
        raise SitcastError(f"a token needs {SHORTEST_TOKEN} or more ASCII characters; try `openssl rand -hex 24`")
    return token
