"""`sitcast serve` and `sitcast init`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from sitcast.cli.log_options import Every, Model, Pages, Port, log_command
from sitcast.cli.output import note


@log_command
def serve(
    logs: dict[str, Any],
    store: Annotated[
        Path | None, Option(metavar="DIR", help="Where alerts and warnings are kept; made if need be.")
    ] = None,
    port: Port = None,
    host: Annotated[str | None, Option(metavar="ADDRESS", help="To listen on. Default: 127.0.0.1.")] = None,
    model: Model = None,
    pages_per_week: Pages = None,
    every: Every = None,
) -> None:
    """Follow logs, warn, and serve the dashboard and the API.

    Example: sitcast serve /var/log/suricata --store sitcast-store
    """
    import logging
    import os
    import sys

    from sitcast.web import serve

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%S%z")
    logging.getLogger("sitcast").setLevel(logging.INFO)
    logs |= {"store": store, "ready": lambda url: note(f"Serving on {url}. Stop with Ctrl-C.")}
    logs["restart"] = lambda: os.execv(sys.executable, sys.orig_argv)
    serve(host=host, port=port, model=model, pages_per_week=pages_per_week, every=every, **logs)
