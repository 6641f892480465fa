"""The arguments that every command on a series file takes."""

from collections.abc import Iterable
from typing import Annotated, Any

from typer import Argument, Option

from sitcast.cli.sharing import Command, with_arguments
from sitcast.core.errors import SitcastError


def series_command(command: Command) -> Command:
    """Adds the shared arguments to a command, which receives them as the Python call's keyword arguments."""
    return with_arguments(_series_arguments, command)


def _series_arguments(
    series: Annotated[
        str, Argument(metavar="SERIES", help="CSV or Parquet with unique_id,ds,y, or just date,count. - reads stdin.")
    ],
    quantiles: Annotated[str, Option(metavar="LIST", help="Levels between 0 and 1.")] = "0.1,0.5,0.9",
    settings: Annotated[
        list[str] | None, Option("--set", metavar="KEY=VALUE", help="A model's setting. Repeatable.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Seeds models that draw random numbers.")] = 0,
    cluster: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler, to work on its workers.")] = None,
    tz: Annotated[str | None, Option(metavar="ZONE", help="The zone whose clock the series follow.")] = None,
    every: Annotated[
        str | None, Option(metavar="SIZE", help="The bucket size, such as 1h, if the rows do not show it.")
    ] = None,
    date_format: Annotated[str | None, Option(metavar="PATTERN", help="For ambiguous dates, such as %d/%m/%Y.")] = None,
    decimal: Annotated[str | None, Option(metavar="MARK", help="For ambiguous numbers: point or comma.")] = None,
    columns: Annotated[
        list[str] | None,
        Option("--column", metavar="FIELD=NAME", help="The column for unique_id, ds, y or parent. Repeatable."),
    ] = None,
) -> dict[str, Any]:
    return {
        "frame": series,
        "quantiles": _levels(quantiles),
        "settings": pairs(settings, "--set"),
        "seed": seed,
        "cluster": cluster,
        "tz": tz,
        "every": every,
        "date_format": date_format,
        "decimal": decimal,
        "columns": pairs(columns, "--column"),
    }


def pairs(typed: Iterable[str] | None, flag: str) -> dict[str, str]:
    found = {}
    for pair in typed or ():
        key, equals, value = pair.partition("=")
        if not (key.strip() and equals):
            raise SitcastError(f"{flag} takes KEY=VALUE, not {pair!r}")
        found[key.strip()] = value.strip()
    return found


def _levels(typed: str) -> list[float]:
    try:
        return [float(level) for level in typed.replace(",", " ").split()]
    except ValueError:
        raise SitcastError(f"--quantiles takes numbers such as 0.1,0.5,0.9, not {typed!r}") from None
