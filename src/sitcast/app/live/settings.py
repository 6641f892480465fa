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
    tls_cert: ConfigPath | None = None
    tls_key: ConfigPath | None = None
    max_batch_mb: int = Field(64, ge=1, le=1024)

    @model_validator(mode="after")
    def _has_whole_certificate(self) -> Self:
        if self.tls_key and not self.tls_cert:
            raise ValueError("tls_key needs tls_cert")
        return self

    def tokens(self, host: str | None = None) -> tuple[str | None, str | None]:
        """The user's and the shippers', if they are fit for a server that listens on `host`."""
        token, ingest_token = (each.reveal() if each else None for each in (self.token, self.ingest_token))
        if token is None:
            advice = 'set SITCAST_TOKEN, or token = { file = "PATH" } under [server]; `openssl rand -hex 24` makes one'
            for name in (host or self.host, self.public_url and urlsplit(self.public_url).hostname):
                if name and not is_loopback(name):
                    raise SitcastError(f"other machines can reach {name}, so a token is required: {advice}")
            if ingest_token:
                raise SitcastError(f"with only an ingest token, a shipper could still read: {advice}")
        elif token == ingest_token:
            raise SitcastError("the token and the ingest token must differ, or a shipper could read")
        if any(each and (len(each) < SHORTEST_TOKEN or not each.isascii()) for each in (token, ingest_token)):
            raise SitcastError(f"a token needs {SHORTEST_TOKEN} or more ASCII characters; try `openssl rand -hex 24`")
        return token, ingest_token
