"""`sitcast forecast`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from sitcast.cli import series_options as shared
from sitcast.cli.output import note


def forecast(
    series: shared.SeriesPath,
    horizon: Annotated[int, Option(help="How many buckets ahead.")] = 24,
    model: Annotated[str, Option(metavar="NAME", help="auto, ga-elman, cmaes-svr, a baseline or another.")] = "auto",
    quantiles: Annotated[str, Option(metavar="LIST", help="Levels between 0 and 1.")] = "0.1,0.5,0.9",
    total: Annotated[bool, Option("--total", help="Forecast the sum over the horizon.")] = False,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write the CSV here.")] = None,
    settings: shared.Settings = None,
    seed: shared.Seed = 0,
    cluster: shared.Cluster = None,
    tz: shared.Zone = None,
    every: shared.Every = None,
    date_format: shared.DateFormat = None,
    decimal: shared.Decimal = None,
    columns: shared.Columns = None,
) -> None:
    """Forecast series, as CSV with a column for each quantile.

    Example: sitcast assess eve.json --by host | sitcast forecast - --horizon 24
    """
    from sitcast.app.cluster import spreading
    from sitcast.app.forecast import check_request, forecast_panel
    from sitcast.app.frames import load_panel
    from sitcast.app.outputs import check_output
    from sitcast.models import get_model
    from sitcast.render.csv import write_csv

    check_output(output, [series])
    levels = check_request(horizon, shared.levels(quantiles))
    chosen = get_model(model, **{"seed": seed, **shared.pairs(settings, "--set")})  # type: ignore[arg-type]
    names = shared.pairs(columns, "--column")
    panel = load_panel(series, tz=tz, every=every, date_format=date_format, decimal=decimal, columns=names)
    with spreading(cluster) as spread:
        result, notes = forecast_panel(panel, horizon, levels, chosen, total=total, spread=spread)
    result = result.with_columns(result[name].round_sig_figs(7) for name in result.columns[2:])
    note(*notes)
    if output is None:
        write_csv(result, sys.stdout.buffer)
    else:
        with output.open("wb") as file:
            write_csv(result, file)
