"""`sitcast backtest`."""

import json
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from sitcast.cli.output import destination, note, print_json, print_table
from sitcast.cli.series_options import series_command
from sitcast.core.errors import SitcastError

OUTPUTS = (".html", ".csv", ".json")
FULL_TABLE_WIDTH = 100
Models = Annotated[
    list[str] | None,
    Option(
        "--model",
        "--models",
        metavar="NAMES",
        help="Names, 'all', or a variant such as cmaes-svr:accumulation=none. Repeatable. "
        "Default: auto,ga-elman,cmaes-svr. The baselines always take part.",
    ),
]


@series_command
def backtest(
    series: dict[str, Any],
    models: Models = None,
    horizon: Annotated[
        int | None, Option(metavar="N", help="Buckets ahead. Default: a day of hours, a week of days.")
    ] = None,
    origins: Annotated[int, Option(metavar="N", help="How many moments to forecast from.")] = 10,
    refit_every: Annotated[int, Option(metavar="N", help="Fit afresh only at every Nth origin.")] = 1,
    as_json: Annotated[bool, Option("--json", help="Print the scores as JSON.")] = False,
    as_csv: Annotated[bool, Option("--csv", help="Print the leaderboard as CSV.")] = False,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="Also write a .html report, a .csv or a .json.")
    ] = None,
    forecasts: Annotated[Path | None, Option(metavar="FILE", help="Write every forecast and its error as CSV.")] = None,
) -> None:
    """Compare models on the past of a series, as a leaderboard.

    Example: sitcast backtest risk.csv --model auto,ga-elman -o backtest.html
    """
    from sitcast.app import backtest as use_case
    from sitcast.app.io.outputs import check_output
    from sitcast.render.csv import write_csv
    from sitcast.render.leaderboard import board_cells

    if as_json and as_csv:
        raise SitcastError("choose one of --json and --csv")
    if output and output.suffix.lower() not in OUTPUTS:
        raise SitcastError(f"-o takes a name that ends in {', '.join(OUTPUTS)}", output)
    check_output(output, [series["frame"]])
    check_output(forecasts, [series["frame"], output])
    with _progress_bar() as progress:
        result = use_case.backtest(
            horizon=horizon,
            models=models or use_case.DEFAULT_MODELS,
            origins=origins,
            refit_every=refit_every,
            progress=progress,
            **series,
        )
    note(*result.notes, result.method)
    # The files come first: a closed pipe must not cost a long run its results.
    if forecasts:
        with destination(forecasts) as file:
            write_csv(result.forecasts, file)
    if output:
        with destination(output) as file:
            if (kind := output.suffix.lower()) == ".csv":
                write_csv(result.leaderboard, file)
            else:
                file.write((result.to_html() if kind == ".html" else json.dumps(result.to_dict(), indent=2)).encode())
    if as_json:
        print_json(result.to_dict())
    elif as_csv:
        write_csv(result.leaderboard, sys.stdout.buffer)
    else:
        narrow = sys.stdout.isatty() and shutil.get_terminal_size().columns < FULL_TABLE_WIDTH
        header, rows = board_cells(result.leaderboard, result.levels, narrow=narrow)
        print_table(header, rows, numbers=header[1:])
    note(*(f"{name} failed: {outcome.failure}" for name, outcome in result.outcomes.items() if outcome.failure))


@contextmanager
def _progress_bar() -> Iterator[Callable[[int, int], None]]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()) as bar:
        task = bar.add_task("Backtesting", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
