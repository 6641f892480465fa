"""The arguments that every log command takes."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sitcast.cli.series_options import pairs
from sitcast.cli.sharing import Command, with_arguments

Every = Annotated[str | None, Option(metavar="SIZE", help="The bucket, such as 15m, 1h or 3d. Default: 1h.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Model = Annotated[str | None, Option(metavar="NAME", help="The forecaster. Default: auto.")]
Pages = Annotated[float | None, Option(metavar="N", help="The page budget for the whole site. Default: 3.")]
Until = Annotated[
    str | None, Option(metavar="TIME", help="Judge as of this time, or 'now'. Default: the logs' last record.")
]
Port = Annotated[int | None, Option(metavar="N", help="To serve on; 0 takes any free one. Default: 8470.")]
Page = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write the .html report here.")]


def log_command(command: Command) -> Command:
    """Adds the shared arguments to a command, which receives them as the Python call's keyword arguments."""
    return with_arguments(_log_arguments, command)


def _log_arguments(
    paths: Annotated[
        list[str] | None, Argument(metavar="PATH", help="Files, folders, patterns, or - for standard input.")
    ] = None,
    store: Annotated[Path | None, Option(metavar="DIR", help="Read this store, in place of paths.")] = None,
    home: Annotated[
        list[str] | None, Option(metavar="CIDR", help="Your own addresses; repeatable. Default: the private ranges.")
    ] = None,
    tz: Annotated[
        str | None, Option(metavar="ZONE", help="For results, and times written without one. Default: this machine's.")
    ] = None,
    year: Annotated[
        int | None, Option(metavar="N", help="Of each file's first line, if the log omits it. Default: inferred.")
    ] = None,
    config: Annotated[Path | None, Option(metavar="FILE", help="Settings; `sitcast init` prints a starter.")] = None,
    inventory: Annotated[
        list[str] | None, Option(metavar="FILE", help="Hosts, as CSV or nmap XML; repeatable.")
    ] = None,
    site: Annotated[str | None, Option(metavar="NAME", help="Picks one site, and names that of the paths.")] = None,
    columns: Annotated[
        list[str] | None, Option("--column", metavar="FIELD=NAME", help="An event table's unusual column; repeatable.")
    ] = None,
    date_format: Annotated[
        str | None, Option(metavar="PATTERN", help="An event table's dates, such as %d/%m/%Y.")
    ] = None,
) -> dict[str, Any]:
    return locals() | {"paths": paths or (), "columns": pairs(columns, "--column")}
