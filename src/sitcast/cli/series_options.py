"""Arguments and options of the commands that read a series file."""

from collections.abc import Iterable
from typing import Annotated

from typer import Argument, Option

from sitcast.core.errors import SitcastError

SeriesPath = Annotated[
    str, Argument(metavar="SERIES", help="CSV or Parquet with unique_id,ds,y, or just date,count. - reads stdin.")
]
Settings = Annotated[list[str] | None, Option("--set", metavar="KEY=VALUE", help="A model's setting. Repeatable.")]
Seed = Annotated[int, Option(help="Seeds models that draw random numbers.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler, to work on its workers.")]
Zone = Annotated[str | None, Option("--tz", metavar="ZONE", help="The zone whose clock the series follow.")]
Every = Annotated[str | None, Option(metavar="SIZE", help="The bucket size, such as 1h, if the rows do not show it.")]
DateFormat = Annotated[str | None, Option(metavar="PATTERN", help="For ambiguous dates, such as %d/%m/%Y.")]
Decimal = Annotated[str | None, Option(metavar="MARK", help="For ambiguous numbers: point or comma.")]
Columns = Annotated[
    list[str] | None,
    Option("--column", metavar="FIELD=NAME", help="The column for unique_id, ds, y or parent. Repeatable."),
]


def pairs(typed: Iterable[str] | None, flag: str) -> dict[str, str]:
    found = {}
    for pair in typed or ():
        key, equals, value = pair.partition("=")
        if not (key.strip() and equals):
            raise SitcastError(f"{flag} takes KEY=VALUE, not {pair!r}")
        found[key.strip()] = value.strip()
    return found


def levels(typed: str) -> list[float]:
    try:
        return [float(level) for level in typed.replace(",", " ").split()]
    except ValueError:
        raise SitcastError(f"--quantiles takes numbers such as 0.1,0.5,0.9, not {typed!r}") from None
