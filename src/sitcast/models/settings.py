"""Checks a model's settings against the annotations of its dataclass."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, get_type_hints

from sitcast.core.errors import SitcastError


def configure(kind: Any, name: str, seed: object, settings: Mapping[str, object]) -> Any:
    known = [field.name for field in fields(kind) if field.init]
    if not str(seed).isdecimal():
        raise SitcastError(f"the seed must be a whole number from 0 up, not {seed!r}")
    chosen: dict[str, object] = {"seed": int(str(seed))} if "seed" in known else {}
    for typed, value in settings.items():
        key = typed.strip().lower().replace("-", "_")
        if key not in known:
            offer = ", ".join(key for key in known if key != "seed") or "none"
            raise SitcastError(f"the model {name} has no setting {typed!r}; it has {offer}")
        chosen[key] = _checked(value, get_type_hints(kind, include_extras=True)[key], f"{name}: {key}")
    return kind(**chosen)


def _checked(value: object, annotation: Any, what: str) -> object:
    from pydantic import TypeAdapter, ValidationError

    try:
        return TypeAdapter(annotation).validate_python(value.strip().lower() if isinstance(value, str) else value)
    except ValidationError as error:
        raise SitcastError(f"{what} cannot be {value!r}: {error.errors()[0]['msg'].lower()}") from None
