"""`sitcast serve` and `sitcast init`."""

import logging
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from sitcast.cli.log_options import Every, Model, Pages, log_command
from sitcast.cli.output import note


@log_command
def serve(
    logs: dict[str, Any],
    store: Annotated[Path | None, Option(metavar="DIR", help="Where alerts and warnings are kept.")] = None,
    port: Annotated[int | None, Option(metavar="N", help="0 takes any free one. Default: 8470.")] = None,
    host: Annotated[
        str | None, Option(metavar="ADDRESS", help="Any but loopback needs a token. Default: 127.0.0.1.")
    ] = None,
    model: Model = None,
    pages_per_week: Pages = None,
    every: Every = None,
) -> None:
    """Follow logs, warn, and serve the dashboard, the API and /metrics.

    Example: sitcast serve /var/log/suricata --store sitcast-store
    """
    from sitcast.web import serve

    logging.basicConfig(format="%(asctime)s %(message)s", datefmt="%Y-%m-%dT%H:%M:%S%z")
    logging.getLogger("sitcast").setLevel(logging.INFO)
    logs |= {"store": store, "ready": lambda url: note(f"Serving on {url}. Stop with Ctrl-C.")}
    serve(host=host, port=port, model=model, pages_per_week=pages_per_week, every=every, **logs)


def init() -> None:
    """Print a starter config, with every setting explained.

    Example: sitcast init > sitcast.toml
    """
    print(files("sitcast").joinpath("starter.toml").read_text("utf-8"), end="")
