"""The commands: parse, call, print. Each imports its use case when it runs, which keeps `--help` quick."""

import atexit
import gc
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from sitcast.cli import (
    assess,
    attackers,
    backtest,
    backup,
    demo,
    forecast,
    ingest,
    init,
    inspect,
    notify_test,
    replay,
    report,
    serve,
)
from sitcast.cli.output import note
from sitcast.core.errors import SitcastError

FAULT, CLOSED_PIPE = 2, 141


class _Commands(TyperGroup):
    def invoke(self, ctx: Any) -> None:
        """Every command fails in the same way. Typer would give a closed pipe exit code 1, which is `--fail-on`'s."""
        try:
            try:
                super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the flush at exit would complain
            raise typer.Exit(CLOSED_PIPE) from None
        except SitcastError as error:
            note(f"sitcast: {error}")
            raise typer.Exit(FAULT) from None
        except OSError as error:
            note(": ".join(map(str, filter(None, ["sitcast", error.filename, error.strerror or error]))))
            raise typer.Exit(FAULT) from None


app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
)
for command in (
    demo.demo,
    report.report,
    inspect.inspect,
    assess.assess,
    attackers.attackers,
    forecast.forecast,
    backtest.backtest,
    replay.replay,
    ingest.ingest,
    backup.backup,
    serve.serve,
    init.init,
    notify_test.notify_test,
):
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("sitcast", version("sitcast"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """A weather forecast for network security. Start with: sitcast demo"""


def main() -> None:
    # Our matrices are small and our own threads fill the cores; NumPy reads this when it is first imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(100_000)  # imports make many objects and no garbage: looking for it took a tenth of a short run
    atexit.register(gc.freeze)  # spares the exit a last walk through every object
    app(prog_name="sitcast")
