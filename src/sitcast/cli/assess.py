"""`sitcast assess`."""

import sys
from typing import Annotated, Any, Literal

from typer import Option

from sitcast.cli.log_options import Every, log_command
from sitcast.cli.output import note


@log_command
def assess(
    logs: dict[str, Any],
    every: Every = None,
    by: Annotated[
        Literal["network", "host", "service", "tree"], Option(help="tree: all three, with a parent column.")
    ] = "network",
    measure: Annotated[Literal["risk", "alerts"], Option(help="The risk index, or plain counts.")] = "risk",
    categories: Annotated[
        list[str] | None, Option("--category", metavar="WORD", help="Keep categories with this word; repeatable.")
    ] = None,
    formula: Annotated[Literal["damped", "linear"] | None, Option(help="How repeats count. Default: damped.")] = None,
    finished: Annotated[bool, Option("--finished", help="Leave out the bucket in which the logs end.")] = False,
) -> None:
    """Print risk over time as CSV: unique_id,ds,y.

    Example: sitcast assess eve.json --every 1h --by host
    """
    from sitcast.app.assess import series_of
    from sitcast.app.logs import open_logs
    from sitcast.render.csv import write_csv

    opened = open_logs(overrides={"every": every, "risk": {"formula": formula}}, **logs)
    assessments = opened.assessments()
    note(*opened.notes(assessments))
    for number, part in enumerate(series_of(opened, assessments, by, measure, categories or (), finished=finished)):
        write_csv(part, sys.stdout.buffer, header=not number)
