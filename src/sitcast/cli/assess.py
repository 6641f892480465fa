"""`sitcast assess`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from sitcast.cli.log_options import Every, Until, log_command
from sitcast.cli.output import destination, note


@log_command
def assess(
    logs: dict[str, Any],
    every: Every = None,
    by: Annotated[
        Literal["network", "host", "service", "tree", "source"],
        Option(case_sensitive=False, help="tree: the first three, with a parent column. source: the leading 1,000."),
    ] = "network",
    measure: Annotated[
        Literal["risk", "alerts"], Option(case_sensitive=False, help="The risk index, or plain counts.")
    ] = "risk",
    categories: Annotated[
        list[str] | None, Option("--category", metavar="WORD", help="Keep categories with this word; repeatable.")
    ] = None,
    formula: Annotated[
        Literal["damped", "linear"] | None, Option(case_sensitive=False, help="How repeats count. Default: damped.")
    ] = None,
    finished: Annotated[bool, Option("--finished", help="Leave out the bucket in which the logs end.")] = False,
    until: Until = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write the CSV here.")] = None,
) -> None:
    """Print risk over time as CSV: unique_id,ds,y.

    Example: sitcast assess eve.json --every 1h --by host
    """
    from sitcast.app.assess import series_of
    from sitcast.app.io.logs import open_logs
    from sitcast.render.csv import write_csv

    opened = open_logs(overrides={"every": every, "risk": {"formula": formula}}, output=output, **logs)
    assessments = opened.assessments(until)
    note(*opened.notes(assessments))
    parts = series_of(opened, assessments, by, measure, categories or (), finished=finished)
    with destination(output) as file:
        for number, part in enumerate(parts):
            write_csv(part, file, header=not number)
