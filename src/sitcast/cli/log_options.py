"""The arguments that every log command takes."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from sitcast.cli.series_options import pairs

Every = Annotated[str | None, Option(metavar="SIZE", help="The bucket, such as 15m, 1h or 3d. Default: 1h.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
Model = Annotated[str | None, Option(metavar="NAME", help="The forecaster. Default: auto.")]
Pages = Annotated[float | None, Option(metavar="N", help="The page budget for the whole site. Default: 3.")]
Until = Annotated[
    str | None, Option(metavar="TIME", help="Judge as of this time, or 'now'. Default: the logs' last record.")
]
Config = Annotated[Path | None, Option(metavar="FILE", help="A TOML file of settings.")]


def _log_arguments(
    paths: Annotated[
        list[str] | None, Argument(metavar="PATH...", help="Files, folders, or - for standard input.")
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
    config: Config = None,
    inventory: Annotated[
        list[str] | None, Option(metavar="FILE", help="Hosts, as CSV or nmap XML; repeatable.")
    ] = None,
    site: Annotated[str | None, Option(metavar="NAME", help="The site that the logs belong to.")] = None,
    columns: Annotated[
        list[str] | None, Option("--column", metavar="FIELD=NAME", help="An event table's unusual column; repeatable.")
    ] = None,
    date_format: Annotated[
        str | None, Option(metavar="PATTERN", help="An event table's dates, such as %d/%m/%Y.")
    ] = None,
) -> None: ...


def log_command(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the shared arguments to a command, which receives them as one dictionary, `logs`.

    One that the command declares itself is left to it.
    """
    declared = signature(command).parameters
    shared = {name: each for name, each in signature(_log_arguments).parameters.items() if name not in declared}
    own = [parameter for name, parameter in declared.items() if name != "logs"]

    @wraps(command)
    def run(**arguments: Any) -> None:
        logs = {name: arguments.pop(name) for name in shared}
        command(logs | {"paths": logs["paths"] or (), "columns": pairs(logs["columns"], "--column")}, **arguments)

    parameters = [parameter.replace(kind=Parameter.KEYWORD_ONLY) for parameter in (*own, *shared.values())]
    run.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
