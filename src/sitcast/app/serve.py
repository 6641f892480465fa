"""Sets up the service from the options that every log command takes."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from sitcast.app.config.settings import Settings
from sitcast.app.io.logs import LogOptions, Paths, listed, settings_for, sources_in
from sitcast.app.live.config import LiveConfig
from sitcast.app.live.service import Service
from sitcast.core.errors import SitcastError
from sitcast.core.reading import Source


def open_service(
    paths: Paths,
    folder: str | PathLike[str],
    overrides: Mapping[str, Any] | None = None,
    clock: Callable[[], datetime] = lambda: datetime.now(UTC),
    **options: Unpack[LogOptions],
) -> Service:
    """A service on the store in `folder`, not yet started. `overrides` go over the config."""
    if "-" in (files := listed(paths)):
        raise SitcastError("the service cannot follow standard input; give it a file, or post to /api/v1/ingest")

    def sources(settings: Settings) -> list[Source]:
        return sources_in(files, settings, options) if files or settings.source else []

    path = options.get("config")
    config = LiveConfig(path, partial(settings_for, overrides, **options), Path(folder))
    if path and not files and not Path(path).read_bytes().strip():
        raise SitcastError("the config is empty, so no log would be followed; restore it, or leave out --config", path)
    return Service(Path(folder), config, sources, clock, options.get("site"))
