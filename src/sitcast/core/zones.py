"""Time zones by name."""

from importlib.resources import files

from sitcast.core.errors import SitcastError


def check_zone(name: str) -> str:
    """The zone's name in its proper letter case."""
    # tzdata's own list: the system's folder is slow to walk, and holds names that Polars does not know.
    zones = {zone.lower(): zone for zone in files("tzdata").joinpath("zones").read_text("utf-8").split()}
    zones.pop("factory", None)
    if name.lower() not in zones:
        raise SitcastError(f"{name!r} is not a time zone; write it like Europe/Berlin or UTC")
    return zones[name.lower()]
