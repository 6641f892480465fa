"""Passwords, tokens and secret URLs. The config says only where one is kept, so settings are safe to print."""

import os
import re
from typing import Any

from pydantic import model_validator

from sitcast.core.errors import SitcastError
from sitcast.core.settings import ConfigPath, Section


class Secret(Section):
    """Written as `{ env = "NAME" }` or `{ file = "PATH" }`."""

    env: str | None = None
    file: ConfigPath | None = None

    @model_validator(mode="before")
    @classmethod
    def _is_a_reference(cls, written: Any) -> Any:
        if not isinstance(written, dict) or list(written) not in (["env"], ["file"]) or None in written.values():
            raise ValueError('a secret does not belong in the config; write { env = "NAME" } or { file = "PATH" }')
        if "env" in written and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", str(written["env"])):
            raise ValueError("env takes the name of an environment variable, such as SITCAST_TOKEN")
        return written

    def reveal(self) -> str:
        """Read on each use, so a rotated secret needs no restart, and a command that uses none needs no access."""
        if self.file is None:
            place, value = f"the environment variable {self.env}", os.environ.get(self.env or "")
            if value is None:
                raise SitcastError(f"{place} is not set")
        else:
            place = f"the secret's file {self.file}"
            try:
                value = self.file.read_text("utf-8-sig")
            except OSError as error:
                raise SitcastError(f"{place} cannot be read: {error.strerror}") from None
            except UnicodeDecodeError:
                raise SitcastError(f"{place} is not UTF-8 text") from None
        value = value.strip()
        # Libraries quote a value that they cannot put in a header.
        if not value or not value.isprintable():
            raise SitcastError(f"{place} must hold one line of text")
        return value
