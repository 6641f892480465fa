"""Settings for reaching another server."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated, Any, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, model_validator

from sitcast.core.secrets import Secret
from sitcast.core.settings import ConfigPath, Section


def checked_url(url: str) -> str:
    """The errors never quote the URL, which may hold a secret."""
    try:
        parts = urlsplit(url.strip())
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise ValueError("write a URL like https://host:port/path")
    if "@" in parts.netloc:
        raise ValueError("a password does not belong in a URL; use the username and password settings")
    return url.strip()


def distinct_names(sections: Sequence[Any]) -> Sequence[Any]:
    for name, uses in Counter(section.name for section in sections).items():
        if uses > 1:
            raise ValueError(f'{uses} entries are called {name}; give the one that you added a name = "..."')
    return sections


Url = Annotated[str, AfterValidator(checked_url)]
Name = Annotated[str, Field(pattern=r"^\w[\w .-]{0,63}$")]


class Endpoint(Section):
    ca_file: ConfigPath | None = None  # trusted in place of the system's authorities


class Login(Endpoint):
    username: str | None = None
    password: Secret | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if (self.username is None) != (self.password is None):
            raise ValueError("username and password go together")
        return self


class HttpLogin(Login):
    token: Secret | None = None

    @model_validator(mode="after")
    def _is_one_way(self) -> Self:
        if self.token and self.password:
            raise ValueError("give a token or a password, not both")
        return self
