"""The commands: parse, call, print. Each imports its use case when it runs, which keeps `--help` quick."""

import atexit
import gc
import os
import sys

import typer

from sitcast.cli import assess, backtest, forecast, ingest, inspect, notify, replay, report, serve
from sitcast.core.errors import SitcastError
from sitcast.core.text import printable

app = typer.Typer(
    help="A weather forecast for network security. Start with: sitcast demo",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    report.demo,
    report.report,
    inspect.inspect,
    assess.assess,
    forecast.forecast,
    backtest.backtest,
    replay.replay,
    ingest.ingest,
    serve.serve,
    serve.init,
    notify.notify_test,
):
    app.command()(command)


def main() -> None:
    # Our matrices are small and our own threads fill the cores; NumPy reads this when it is first imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # spares the exit a last walk through every object
    try:
        app(prog_name="sitcast")
    except (SitcastError, OSError) as error:
        print(f"sitcast: {printable(error)}", file=sys.stderr)
        sys.exit(2)
