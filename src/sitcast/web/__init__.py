"""The service over HTTP. It needs the `server` extra, so nothing of it is imported before it is used."""

from collections.abc import Callable
from datetime import timedelta
from typing import Unpack

from sitcast.app.io.logs import LogOptions, Paths
from sitcast.core.errors import SitcastError, missing_extra


def serve(
    paths: Paths = (),
    *,
    host: str | None = None,
    port: int | None = None,
    every: str | timedelta | None = None,
    model: str | None = None,
    pages_per_week: float | None = None,
    ready: Callable[[str], object] = lambda url: None,
    restart: Callable[[], object] | None = None,
    **options: Unpack[LogOptions],
) -> None:
    """Follows the sources, warns, and serves until interrupted. `ready` is given the address once it is open.

    With a retention, `restart` is called, after a clean stop, when only a new process can free old addresses' memory.
    """
    try:
        from sitcast.app.serve import open_service
        from sitcast.web.server import run
    except ModuleNotFoundError as error:
        raise missing_extra("server") from error
    if (store := options.get("store")) is None:
        raise SitcastError("give --store DIR, the folder in which the service keeps alerts and warnings")
    warnings = {"model": model, "pages_per_week": pages_per_week}
    overrides = {"every": every, "warnings": warnings, "server": {"host": host, "port": port}}
    with open_service(paths, store, overrides, **options) as service:
        wants_restart = run(service, ready, may_restart=restart is not None)
    if restart and wants_restart:
        restart()
