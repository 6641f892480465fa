"""`sitcast forecast`."""

import warnings
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from sitcast.cli.output import destination, note
from sitcast.cli.series_options import series_command
from sitcast.core.errors import SitcastWarning


@series_command
def forecast(
    series: dict[str, Any],
    horizon: Annotated[int, Option(metavar="N", help="How many buckets ahead.")] = 24,
    model: Annotated[str, Option(metavar="NAME", help="auto, ga-elman, cmaes-svr, a baseline or another.")] = "auto",
    total: Annotated[bool, Option("--total", help="Forecast the sum over the horizon.")] = False,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write the CSV here.")] = None,
) -> None:
    """Forecast series, as CSV with a column for each quantile.

    Example: sitcast assess eve.json --by host | sitcast forecast - --horizon 24
    """
    from sitcast.app import forecast as use_case
    from sitcast.app.io.outputs import check_output
    from sitcast.render.csv import write_csv

    check_output(output, [series["frame"]])
    with warnings.catch_warnings(record=True, action="always", category=SitcastWarning) as notes:
        result = use_case.forecast(horizon=horizon, model=model, total=total, **series)
    note(*(str(each.message) for each in notes))
    result = result.with_columns(result[name].round_sig_figs(7) for name in result.columns[2:])
    with destination(output) as file:
        write_csv(result, file)
