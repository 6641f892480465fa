"""Checks a model's settings against the annotations of its dataclass."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Annotated, Any, get_type_hints

from annotated_types import Interval

from sitcast.core.errors import SitcastError

Lags = Annotated[int, Interval(ge=1, le=500)]
Budget = Annotated[int, Interval(ge=1, le=1_000_000)]  # evaluations of the objective
Share = Annotated[float, Interval(ge=0, le=1)]


def settings_of(kind: Any) -> list[str]:
    return [field.name for field in fields(kind) if field.init]


def setting_name(typed: str) -> str:
    return typed.strip().lower().replace("-", "_")


def configure(kind: Any, name: str, seed: object, settings: Mapping[str, object]) -> Any:
    known = settings_of(kind)
    if not str(seed).isdecimal():
        raise SitcastError(f"the seed must be a whole number from 0 up, not {seed!r}")
    chosen: dict[str, object] = {"seed": int(str(seed))} if "seed" in known else {}
    for typed, value in settings.items():
        key = setting_name(typed)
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
        reasons = "; or ".join(reason["msg"].lower() for reason in error.errors())
        raise SitcastError(f"{what} cannot be {value!r}: {reasons}") from None
